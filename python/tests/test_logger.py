"""What one Logger writes."""

from __future__ import annotations

import dataclasses
import errno
import math
import os
from pathlib import Path

import numpy
import pytest
import rollscope
from support import lines_of, log_steps, rollouts_of, statuses_of


def test_a_run_is_its_details_its_rows_and_its_end(path: Path) -> None:
    with rollscope.Logger(path, name="capitals", total_steps=9) as log:
        log.rollout(step=1, prompt="Chad?", completion="N'Djamena", reward=1, tokens=4)
        log.scalars({"actor/kl": 0.5, "unknown": None}, step=1, split="eval", entropy=2)
        assert len(lines_of(path)) == 3
    assert lines_of(path) == [
        {"run": {"name": "capitals", "total_steps": 9, "status": "active"}, "launch": True},
        {"split": "train", "step": 1, "prompt": "Chad?", "completion": "N'Djamena", "reward": 1, "tokens": 4},
        {"split": "eval", "step": 1, "scalars": {"actor/kl": 0.5, "entropy": 2}},
        {"run": {"status": "complete"}},
    ]
    assert os.listdir(path.parent) == [path.name]


def test_numbers_that_are_not_finite_stay_strict_json(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log.rollout(step=1, prompt="q", reward=math.nan, components={"judge": math.inf})
        log.scalars(step=1, grad_norm=math.nan, kl=-math.inf)
    _, rollout, curves, _ = lines_of(path)
    assert (rollout["reward"], rollout["components"]) == (None, {"judge": None})
    assert curves["scalars"] == {"grad_norm": "NaN", "kl": "-Infinity"}


def test_no_reward_is_not_a_reward_of_none(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log.rollout(step=1, prompt="q", components={"format": 0.1})
        log.rollout(step=1, prompt="q", components={"format": 0.1}, reward=None)
    assert ["reward" in row for row in rollouts_of(path)] == [False, True]


def test_numpy_values_and_other_objects_are_written(path: Path) -> None:
    @dataclasses.dataclass
    class Config:
        folder: Path
        betas: tuple[float, float]

    with rollscope.Logger(path, config=Config(Path("data"), (0.9, 0.99))) as log:
        metrics = {numpy.int64(3): numpy.float32("nan"), "wide": numpy.longdouble(2), "ids": numpy.arange(2)}
        log.rollout(step=numpy.int64(7), prompt="q", reward=numpy.float32(0.5), truncated=numpy.bool_(True), metrics=metrics)
    details, row, _ = lines_of(path)
    assert details["run"]["config"] == {"folder": "data", "betas": [0.9, 0.99]}
    assert (row["step"], row["reward"], row["truncated"]) == (7, 0.5, True)
    assert row["metrics"] == {"3": None, "wide": "2.0", "ids": [0, 1]}


def test_any_text_makes_one_line_of_utf8(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log.rollout(step=1, prompt="東京\u2028?\r\n", completion=[{"role": "assistant", "content": "🙂 \ud83d"}])
    [row] = rollouts_of(path)
    assert (row["prompt"], row["messages"][0]["content"]) == ("東京\u2028?\r\n", "🙂 \ufffd")
    assert "東京" in path.read_text(encoding="utf-8")


def test_a_row_that_the_reader_would_refuse_is_left_out(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("rollscope._logger.MAX_LINE_BYTES", 100)
    with rollscope.Logger(path) as log, pytest.warns(rollscope.RollscopeWarning, match="left out"):
        log.rollouts([{"step": 1, "prompt": "q" * 100}, {"step": 2, "prompt": "q"}])
    assert [row["step"] for row in rollouts_of(path)] == [2]


@pytest.mark.parametrize(
    ("error", "status"),
    [(KeyboardInterrupt(), "cancelled"), (SystemExit(0), "complete"), (SystemExit(), "complete"), (SystemExit(1), "failed")],
)
def test_the_way_out_decides_the_status(path: Path, error: BaseException, status: str) -> None:
    with pytest.raises(type(error)), rollscope.Logger(path):
        raise error
    assert statuses_of(path) == ["active", status]


def test_a_failure_has_its_traceback_and_a_resume_is_active(path: Path) -> None:
    with pytest.raises(RuntimeError), rollscope.Logger(path):
        raise RuntimeError("CUDA out of memory")
    [entry] = lines_of(path)[-1]["logs"]
    assert (entry["level"], entry["message"]) == ("ERROR", "RuntimeError: CUDA out of memory")
    assert 'raise RuntimeError("CUDA out of memory")' in entry["traceback"]

    rollscope.Logger(path).close()
    assert statuses_of(path) == ["active", "failed", "active", "complete"]


def test_a_write_that_fails_does_not_replace_the_exception(path: Path) -> None:
    log = rollscope.Logger(path)

    def lose_folder() -> None:
        path.parent.rename(path.parent.with_name("moved"))
        raise RuntimeError

    with pytest.warns(rollscope.RollscopeWarning), pytest.raises(RuntimeError), log:
        lose_folder()


def test_a_closed_logger_refuses_rows(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log.close()
    with pytest.raises(ValueError, match="is closed"):
        log.scalars(step=1, kl=0)
    assert statuses_of(path) == ["active", "complete"]


def test_a_file_system_without_locks_costs_a_warning(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(*_: object) -> None:
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(rollscope.RollscopeWarning, match="no locks"), rollscope.Logger(path) as log:
        log_steps(log, range(1))
    assert (len(rollouts_of(path)), statuses_of(path)) == (4, ["active", "complete"])


@pytest.mark.parametrize("held", [b"\x1f\x8b\x08", b"step,reward\n", b'{\n"rollouts": []}', b'{"format": "rollscope"}'])
def test_a_file_that_is_not_rows_is_left_as_it_was(path: Path, held: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(held)
    with pytest.raises(ValueError, match="other than JSONL rows"):
        rollscope.Logger(path)
    assert path.read_bytes() == held


def test_a_second_logger_in_one_process_is_warned_of(path: Path) -> None:
    with rollscope.Logger(path), pytest.warns(rollscope.RollscopeWarning, match="open in another Logger"):
        rollscope.Logger(path).close()


def test_a_list_of_tokens_does_not_break_the_table(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log.rollout(step=1, prompt="a", completion="b", reward=1, tokens=[1, 2, 3])
        log.rollout(step=1, prompt="a", completion="c", reward=0, tokens=4)
    assert list(rollscope.open(path).rollouts()["tokens"]) == [[1, 2, 3], 4]
