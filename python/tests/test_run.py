"""`rollscope.open`, with the real program."""

from __future__ import annotations

import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
import rollscope
from support import log_steps, start_python


@pytest.fixture
def run(path: Path) -> rollscope.Run:
    chat = [{"role": "assistant", "content": [{"type": "text", "text": "Paris"}]}]
    with rollscope.Logger(path, name="capitals") as log:
        log.rollout(step=1, prompt_id="007", prompt="Peru?", completion="Lima\u2028é", components={"exact": 1}, tokens=3)
        log.rollout(step=1, prompt_id="007", prompt="Peru?", completion="Cusco", reward=-0.5, truncated=True)
        log.rollout(step=2, prompt_id=8, prompt="Chad?", completion=chat, reward=0.25, split="eval")
        log.rollout(step=2, prompt_id=8, prompt="Chad?", completion="", reward=None, split="eval")
        log.scalars(step=1, kl=0.01)
    return rollscope.open(path)


def stand_in_program(folder: Path, script: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "rollscope"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return program


def test_the_report(run: rollscope.Run) -> None:
    report = run.report()
    assert (report["run"]["name"], report["run"]["status"]) == ("capitals", "complete")
    assert (report["counts"]["rollouts"], report["counts"]["unscored"], report["notices"]) == (4, 1, [])


def test_the_verdict_can_go_by_a_component(path: Path) -> None:
    with rollscope.Logger(path) as log:
        for step in (0, 5):
            log.rollout(step=step, split="eval", prompt="q", components={"exact": 1, "brief": 0.5})
    assert rollscope.open(path, metric="brief").report()["verdict"]["metric"] == "brief"


def test_rollouts_are_a_flat_table(run: rollscope.Run) -> None:
    table = run.rollouts(sort="earliest")
    assert table["prompt_id"].tolist() == ["007", "007", "8", "8"]
    assert table["completion"].tolist()[:3] == ["Lima\u2028é", "Cusco", "Paris"]
    assert table["prompt"].tolist() == ["Peru?", "Peru?", "Chad?", "Chad?"]
    assert table["reward"].tolist()[:3] == [1, -0.5, 0.25] and math.isnan(table["reward"][3])
    assert table["truncated"].tolist() == [False, True, False, False]
    assert table["components.exact"][0] == 1


def test_filter_sort_and_limit(run: rollscope.Run) -> None:
    assert run.rollouts("-1 < reward < 0.5", sort="highest")["reward"].tolist() == [0.25, -0.5]
    assert run.rollouts(sort="lowest", limit=1)["completion"].tolist() == ["Cusco"]


def test_prompts_and_scalars(run: rollscope.Run) -> None:
    [prompt] = run.prompts("split = train").to_dict("records")
    assert (prompt["id"], prompt["text"], prompt["rollouts"], prompt["mean_reward"]) == ("007", "Peru?", 2, 0.25)
    assert {"split": "train", "name": "kl", "step": 1, "value": 0.01} in run.scalars().to_dict("records")


def test_an_empty_table_keeps_its_columns(run: rollscope.Run) -> None:
    for table in (run.rollouts, run.prompts):
        empty, full = table("reward > 5"), table()
        assert len(empty) == 0 and len(empty.columns) >= 7
        assert empty.dtypes.equals(full[empty.columns].dtypes)


def test_a_run_is_chosen_by_name_and_outlives_a_change_of_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name, reward in [("low", 0), ("high", 1)]:
        with rollscope.Logger(f"-{name}/run.jsonl", name=name) as log:
            log_steps(log, range(1, 3), reward)
    runs = [rollscope.open(["-low", Path("-high")], run=name) for name in ("low", "high")]
    monkeypatch.chdir("-low")
    assert [set(run.rollouts()["reward"]) for run in runs] == [{0}, {1}]


def test_a_folder_is_read_while_its_logger_is_open(path: Path) -> None:
    with rollscope.Logger(path) as log:
        log_steps(log, range(1, 3))
        report = rollscope.open(path.parent).report()
    assert (report["run"]["status"], report["notices"]) == ("active", [])


@pytest.mark.parametrize("columns", [{"reward": "b"}, "reward=b", ["reward=b"]])
def test_columns_can_be_mapped(tmp_path: Path, columns: dict[str, str] | str | list[str]) -> None:
    (tmp_path / "table.csv").write_text("step,prompt,a,b\n1,q,0.1,0.9\n")
    assert rollscope.open(tmp_path / "table.csv", map=columns).rollouts()["reward"].tolist() == [0.9]


def test_an_error_has_the_programs_message(run: rollscope.Run, path: Path) -> None:
    with pytest.raises(rollscope.RollscopeError, match="no file or folder"):
        rollscope.open(path.with_name("missing"))
    with pytest.raises(rollscope.RollscopeError, match="nonesuch") as caught:
        rollscope.open(path, run="nonesuch").report()
    assert not str(caught.value).startswith("rollscope:")


def test_a_warning_points_at_the_caller(run: rollscope.Run, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    program = stand_in_program(tmp_path, "echo 'rollscope: 2 rows were skipped.' >&2; echo {}")
    monkeypatch.setenv("ROLLSCOPE_PROGRAM", str(program))
    with pytest.warns(rollscope.RollscopeWarning, match="^2 rows were skipped") as caught:
        assert run.report() == {}
    assert caught[0].filename == __file__


def test_optional_packages_are_loaded_only_when_needed(run: rollscope.Run, monkeypatch: pytest.MonkeyPatch) -> None:
    output, _ = start_python("print({'pandas', 'anywidget', 'numpy', 'torch', 'trl'} & set(sys.modules))").communicate()
    assert output == "set()\n"
    for package, method in [("pandas", "rollouts"), ("anywidget", "show")]:
        monkeypatch.setitem(sys.modules, package, None)
        with pytest.raises(ImportError, match=f"pip install {package}"):
            getattr(run, method)()


def test_the_module_runs_the_program_that_its_distribution_records(tmp_path: Path) -> None:
    stand_in_program(tmp_path / "bin", 'echo "$@"; exit 3')
    record = tmp_path / "site" / "rollscope-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: rollscope\nVersion: 1\n")
    (record / "RECORD").write_text("../bin/rollscope,,\n")
    environment = {"PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], str(record.parent)])}
    command = [sys.executable, "-m", "rollscope", "report", "a b"]
    result = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (3, b"report a b\n")


def test_a_missing_program_is_named(run: rollscope.Run, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("ROLLSCOPE_PROGRAM", "./nonesuch")
    with pytest.raises(rollscope.RollscopeError, match="ROLLSCOPE_PROGRAM"):
        run.report()
