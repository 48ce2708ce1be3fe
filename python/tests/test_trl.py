"""The helper for TRL, on a stand-in that calls its own methods as `GRPOTrainer` does."""

from __future__ import annotations

import math
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy
import pytest
import rollscope
from support import lines_of, rollouts_of, statuses_of

END, PAD, OTHER_END = 2, 0, 9


class Trainer:
    num_generations = 4
    num_generations_eval = 2
    reward_func_names = ("correct", "concise")
    reward_weights = numpy.array([0.7, 0.3], dtype=numpy.float32)
    eos_token_ids = (END, OTHER_END)
    processing_class = SimpleNamespace(eos_token_id=END, pad_token_id=PAD)

    def __init__(self, process_index: int = 0, scores: list[list[float]] | None = None) -> None:
        self.accelerator = SimpleNamespace(process_index=process_index)
        self.args = SimpleNamespace(run_name="grpo", to_dict=lambda: {"learning_rate": 1e-6})
        self.model = SimpleNamespace(training=True, name_or_path="small-model")
        self.state = SimpleNamespace(global_step=0, max_steps=10, log_history=[])
        self.scores = numpy.array(scores or [[1, 1], [0, 0.5], [1, math.nan], [math.nan, math.nan]], dtype=numpy.float32)
        self.reply: object = [{"role": "assistant", "content": "Lima"}]

    def _calculate_rewards(self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any) -> Any:
        return self.scores

    def generate(self, count: int = 4) -> None:
        inputs = [{"prompt": "Peru?", "prompt_id": "peru", "answer": "Lima", "kind": "capital"}] * count
        ids = [[5, END], [5, 6, 7], [OTHER_END], [5, PAD]][:count]
        assert self._calculate_rewards(inputs, ["Peru?"] * count, [self.reply] * count, ids) is self.scores

    def log(self, logs: dict[str, object], start_time: float | None = None) -> None:
        self.state.log_history.append({**logs, "step": self.state.global_step})

    def step(self) -> None:
        self.model.training = True
        self.generate()
        self.state.global_step += 1
        self.log({"reward": 0.616667, "rewards/concise/mean": 0.75, "kl": None, "clip_ratio/region_mean": 0.25})

    def evaluate(self, eval_dataset: object = None, ignore_keys: object = None, metric_key_prefix: str = "eval") -> None:
        if isinstance(eval_dataset, dict):
            for name in eval_dataset:
                self.evaluate(eval_dataset=name, metric_key_prefix=f"{metric_key_prefix}_{name}")
            return
        self.model.training = False
        self.generate()
        self.log({f"{metric_key_prefix}_loss": 0.1, "eval_reward": 0.616667})


def curves_of(path: Path) -> list[tuple[str, int, dict[str, float]]]:
    return [(line["split"], line["step"], line["scalars"]) for line in lines_of(path) if "scalars" in line]


def test_a_rollout_has_what_trl_made_of_it(path: Path) -> None:
    trainer = Trainer()
    with rollscope.trl.record(trainer, path, reference="answer", tags=["kind"]):
        trainer.step()
    rows = rollouts_of(path)
    assert rows[0] == {
        "split": "train",
        "step": 1,
        "group": "1-0",
        "prompt": "Peru?",
        "messages": trainer.reply,
        "prompt_id": "peru",
        "reference": "Lima",
        "tags": {"kind": "capital"},
        "reward": 1,
        "components": {"correct": 1, "concise": 1},
        "tokens": 2,
        "truncated": False,
    }
    assert [row["reward"] for row in rows] == [1, 0.15, 0.7, None]
    assert [row["truncated"] for row in rows] == [False, True, False, False]
    details = {"name": "grpo", "model": "small-model", "config": {"learning_rate": 1e-6}, "status": "active"}
    assert [line["run"] for line in lines_of(path) if "run" in line] == [
        details,
        {"total_steps": 10},
        {"status": "complete"},
    ]


def test_training_and_validation_of_one_step_stay_apart(path: Path) -> None:
    trainer = Trainer()
    with rollscope.trl.record(trainer, path):
        trainer.evaluate()
        trainer.step()
        trainer.evaluate()
        trainer.log({"train_runtime": 3.0, "train_loss": 0.1})
    places = [(row["split"], row["step"], row["group"]) for row in rollouts_of(path)]
    assert places[::2] == [
        *[("eval", 0, "1-0"), ("eval", 0, "1-1")],
        *[("train", 1, "2-0"), ("train", 1, "2-0")],
        *[("eval", 1, "3-0"), ("eval", 1, "3-1")],
    ]
    assert curves_of(path) == [
        ("eval", 0, {"loss": 0.1, "reward": 0.616667}),
        ("train", 1, {"reward": 0.616667, "rewards/concise/mean": 0.75, "clip_ratio/region_mean": 0.25}),
        ("eval", 1, {"loss": 0.1, "reward": 0.616667}),
    ]


def test_each_validation_set_is_named(path: Path) -> None:
    trainer = Trainer()
    with rollscope.trl.record(trainer, path):
        trainer.evaluate({"math": [], "code": []})
        trainer.step()
    sets = [row.get("tags", {}).get("validation_set") for row in rollouts_of(path)]
    assert sets[::4] == ["math", "code", None]
    assert curves_of(path)[1] == ("eval/code", 0, {"loss": 0.1, "reward": 0.616667})


def test_each_process_logs_its_slice_and_the_first_logs_the_curves(path: Path) -> None:
    scores: list[list[float]] = [[0, 0], [0, 0], [0, 0], [0, 1], [1, 0], [1, 1]]
    first, second = Trainer(0, scores), Trainer(1, scores)
    with rollscope.trl.record(first, path), rollscope.trl.record(second, path):
        for trainer in (second, first):
            trainer.generate(3)
            trainer.log({"entropy": 1.0})
    rows = [(row["group"], row["reward"]) for row in rollouts_of(path)]
    assert rows == [("1-0", 0.3), ("1-1", 0.7), ("1-1", 1), ("1-0", 0), ("1-0", 0), ("1-0", 0)]
    assert len(curves_of(path)) == 1


def test_text_is_redacted_as_in_trl(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    utilities = SimpleNamespace(redact_secrets=lambda text: text.replace("Lima", "<REDACTED>"))
    monkeypatch.setitem(sys.modules, "trl.trainer.utils", utilities)
    trainer = Trainer()
    trainer.reply = "It is Lima"
    with rollscope.trl.record(trainer, path):
        trainer.step()
    assert rollouts_of(path)[0]["completion"] == "It is <REDACTED>"


def test_a_wrong_column_fails_the_run_and_the_trainer_is_left_as_it_was(path: Path) -> None:
    trainer = Trainer()
    with pytest.raises(ValueError, match="no column 'solution'"), rollscope.trl.record(trainer, path, reference="solution"):
        trainer.step()
    trainer.step()
    assert (rollouts_of(path), statuses_of(path)) == ([], ["active", "failed"])


def test_another_kind_of_trainer_is_refused(path: Path) -> None:
    with pytest.raises(TypeError, match="GRPOTrainer"), rollscope.trl.record(object(), path):
        pass
    assert not path.exists()


def test_the_program_knows_the_curves_by_trls_names(path: Path) -> None:
    trainer = Trainer()
    with rollscope.trl.record(trainer, path):
        trainer.step()
    report = rollscope.open(path).report()
    assert report["curves"]["train"][0]["mean_reward"] == pytest.approx(0.616667, abs=1e-5)
    [concise] = report["components"]["concise"]["train"]
    assert (concise["mean_reward"], concise["max_reward"]) == (0.75, 1)
    assert report["signals"]["clip_fraction"] == [{"step": 1, "value": 0.25}]
    assert report["notices"] == []
