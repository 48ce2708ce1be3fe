"""Logs a run of TRL's `GRPOTrainer`. TRL's own files of completions overwrite a step's training with its validation.

TRL has no callback that sees a rollout, and a reward function sees only its own score. So three of the trainer's
methods are wrapped for a while. Nothing here imports TRL or PyTorch.
"""

from __future__ import annotations

import inspect
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from ._logger import Logger

__all__ = ["record"]


@contextmanager
def record(
    trainer: Any,
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    prompt_id: str | None = None,
    reference: str | None = None,
    tags: Sequence[str] = (),
    **details: object,
) -> Iterator[Logger]:
    """Logs the rollouts and curves of every `train()` and `evaluate()` within the block. Use it in every process.

    `prompt_id`, `reference` and `tags` name columns of the dataset. The first two default to the columns of those
    names, where there are such. The other arguments are the `Logger`'s.
    """
    if not hasattr(trainer, "_calculate_rewards"):
        raise TypeError(f"rollscope.trl needs a GRPOTrainer of TRL 0.23 or later, and got {type(trainer).__name__}.")
    if trainer.accelerator.process_index == 0:
        details = {**_details_of(trainer), **details}
    with Logger(path, name or trainer.args.run_name, **details) as log, ExitStack() as wrappers:
        recorder = _Recorder(trainer, log, {"prompt_id": prompt_id, "reference": reference}, tags)
        wrappers.enter_context(_wrapped(trainer, "_calculate_rewards", recorder.calculate_rewards))
        wrappers.enter_context(_wrapped(trainer, "evaluate", recorder.evaluate))
        wrappers.enter_context(_wrapped(trainer, "log", recorder.log))
        yield log


def _details_of(trainer: Any) -> dict[str, object]:
    model = getattr(trainer.model, "name_or_path", None)
    # `to_dict` hides the hub's token.
    return {"config": trainer.args.to_dict(), **({"model": model} if model else {})}


@contextmanager
def _wrapped(trainer: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Sends the calls of a method to `wrapper`, with the method itself as the first argument."""
    method = getattr(trainer, name)
    setattr(trainer, name, lambda *args, **kwargs: wrapper(method, *args, **kwargs))
    try:
        yield
    finally:
        setattr(trainer, name, method)


class _Recorder:
    def __init__(self, trainer: Any, log: Logger, columns: Mapping[str, str | None], tags: Sequence[str]) -> None:
        self._trainer = trainer
        self._log = log
        self._columns = columns
        self._tags = [tags] if isinstance(tags, str) else tags
        self._batches = 0
        self._total_steps = 0
        self._eval_prefix = "eval"

    def calculate_rewards(
        self, method: Callable[..., Any], inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Any:
        rewards = method(inputs, prompts, completions, completion_ids_list)
        trainer = self._trainer
        is_training = trainer.model.training
        # Training rollouts are scored before the step is counted, and TRL logs their curves after.
        step = trainer.state.global_step + (1 if is_training else 0)
        group_size = trainer.num_generations
        if not is_training:
            group_size = getattr(trainer, "num_generations_eval", group_size)
        # The rewards are those of all processes, and the rest is this one's slice. A group may span processes.
        first = trainer.accelerator.process_index * len(prompts)
        scores = rewards[first : first + len(prompts)].tolist()
        weights = trainer.reward_weights.tolist()
        ending_ids = _ending_token_ids(trainer)
        self._batches += 1

        rows = [
            {
                "split": "train" if is_training else "eval",
                "step": step,
                "group": f"{self._batches}-{(first + at) // group_size}",
                "prompt": _fit_to_log(prompts[at]),
                "completion" if isinstance(completions[at], str) else "messages": _fit_to_log(completions[at]),
                **self._dataset_fields(inputs[at]),
                **_reward_fields(trainer.reward_func_names, weights, scores[at]),
                "tokens": len(ids),
                "truncated": len(ids) > 0 and int(ids[-1]) not in ending_ids,
            }
            for at, ids in enumerate(completion_ids_list)
        ]
        self._log.rollouts(rows)
        return rewards

    def evaluate(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Given several datasets, the trainer calls this again for each, with the prefix `eval_<name>`."""
        outer_prefix = self._eval_prefix
        self._eval_prefix = inspect.signature(method).bind(*args, **kwargs).arguments.get("metric_key_prefix", "eval")
        try:
            return method(*args, **kwargs)
        finally:
            self._eval_prefix = outer_prefix

    def log(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        method(*args, **kwargs)
        if self._trainer.accelerator.process_index != 0:
            return
        state = self._trainer.state
        if state.max_steps and state.max_steps != self._total_steps:
            self._total_steps = state.max_steps
            self._log.describe(total_steps=state.max_steps)

        entry = state.log_history[-1]
        # The last entry sums up the whole run.
        if "train_runtime" in entry:
            return
        numbers = {name: value for name, value in entry.items() if name != "step" and isinstance(value, (int, float))}
        if self._trainer.model.training:
            self._log.scalars(numbers, step=state.global_step)
            return
        # TRL's own names begin with `eval_` whatever the set, and those of Transformers with the whole prefix.
        numbers = {
            name.removeprefix(f"{self._eval_prefix}_").removeprefix("eval_"): value for name, value in numbers.items()
        }
        split = f"eval/{self._validation_set}" if self._validation_set else "eval"
        self._log.scalars(numbers, step=state.global_step, split=split)

    @property
    def _validation_set(self) -> str | None:
        return None if self._eval_prefix == "eval" else self._eval_prefix.removeprefix("eval_")

    def _dataset_fields(self, example: Mapping[str, object]) -> dict[str, object]:
        for column in [*self._columns.values(), *self._tags]:
            if column is not None and column not in example:
                raise ValueError(f"The dataset has no column {column!r}. It has {', '.join(example)}.")
        columns = {field: column or field for field, column in self._columns.items()}
        fields = {field: example[column] for field, column in columns.items() if column in example}
        tags = {column: example[column] for column in self._tags}
        if self._validation_set:
            tags["validation_set"] = self._validation_set
        return {**fields, "tags": tags} if tags else fields


def _reward_fields(names: Sequence[str], weights: Sequence[float], scores: Sequence[float]) -> dict[str, object]:
    """As in TRL, the reward is the weighted sum of the functions that gave a score. One that gave None is NaN here."""
    given = [(name, weight, score) for name, weight, score in zip(names, weights, scores) if not math.isnan(score)]
    # Unweighted, as TRL's curves of them are. A function of weight 0, which is only watched, then shows too.
    components: dict[str, float] = {}
    for name, _, score in given:
        # Two functions can have one name, as lambdas do.
        while name in components:
            name += "_"
        components[name] = _without_noise(score)
    reward = _without_noise(sum(weight * score for _, weight, score in given)) if given else None
    return {"reward": reward, "components": components}


def _without_noise(number: float) -> float:
    """TRL's numbers are 32-bit, so weights of 0.7 and 0.3 would leave a perfect answer just off 1."""
    return float(f"{number:.7g}")


def _ending_token_ids(trainer: Any) -> set[int]:
    """TRL calls a completion truncated when it ends in no such token."""
    tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
    return {*getattr(trainer, "eos_token_ids", []), tokenizer.eos_token_id, tokenizer.pad_token_id}


def _fit_to_log(text: object) -> object:
    """Takes out images and credentials as TRL does for its own logs, in the versions that do."""
    utilities = sys.modules.get("trl.trainer.utils")
    for name in ("strip_images_from_messages", "redact_secrets"):
        if clean := getattr(utilities, name, None):
            text = clean(text)
    return text
