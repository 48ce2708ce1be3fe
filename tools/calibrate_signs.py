#!/usr/bin/env python3
"""Scores the findings on training's own curves, and on sets and checks, over simulated runs of known truth.

    calibrate_signs.py 'rollscope report --json' [--runs 100] [--seed 0]

A healthy run has drifting, correlated noise and signals that wander as real ones do: entropy that falls or rises by
half, a gradient norm that doubles and has heavy tails, many cut-off answers at the start. Each other scenario
breaks one thing in such a run. Exits 0 when every rate meets its target.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Curves = dict[str, list[float]]
# Changes the curves of a healthy run, from an index on.
Fault = Callable[[Curves, int, random.Random], None]

MIN_HITS, MAX_FALSE_ALARMS = 0.85, 0.03
QUESTIONS, CHECKS = 60, 8


def noise(rng: random.Random, steps: int, size: float) -> list[float]:
    """Each value keeps 0.3 of the one before."""
    values = [rng.gauss(0, size)]
    while len(values) < steps:
        values.append(0.3 * values[-1] + rng.gauss(0, size * math.sqrt(1 - 0.3**2)))
    return values


def healthy(rng: random.Random) -> Curves:
    steps = rng.choice([60, 150, 400])

    def course(first: float, last: float) -> list[float]:
        return [last + (first - last) * math.exp(-3 * step / steps) for step in range(steps)]

    def share(first: float, last: float, size: float) -> list[float]:
        return [min(max(a + b, 0.0), 1.0) for a, b in zip(course(first, last), noise(rng, steps, size), strict=True)]

    def positive(first: float, times: float, size: float) -> list[float]:
        pairs = zip(course(first, first * times), noise(rng, steps, size), strict=True)
        return [level * math.exp(error) for level, error in pairs]

    return {
        "mean_reward": share(rng.uniform(0.2, 0.5), rng.uniform(0.5, 0.85), rng.uniform(0.02, 0.1)),
        "entropy": positive(rng.uniform(0.3, 1.0), rng.uniform(0.1, 1.6), 0.1),
        "grad_norm": positive(0.1, rng.uniform(0.7, 2.2), rng.uniform(0.1, 0.6)),
        "kl": [level * step / steps for step, level in enumerate(positive(rng.uniform(0.01, 1.0), 1.0, 0.3))],
        "sampler_mismatch": positive(0.004, rng.uniform(0.5, 1.3), 0.1),
        "response_length": positive(2000, rng.uniform(0.35, 1.2), 0.08),
        "truncation_rate": share(rng.uniform(0.0, 0.5), rng.uniform(0.0, 0.2), 0.03),
        "uniform_groups": share(0.2, rng.uniform(0.2, 0.8), 0.08),
    }


def ramp(values: list[float], onset: int, change: Callable[[float, float], float]) -> None:
    """Gives `change` each value from the onset on, and how far the fault has come: all the way in a tenth of the run."""
    for step in range(onset, len(values)):
        values[step] = change(values[step], min(1.0, (step - onset + 1) / (len(values) / 10)))


def multiplied(name: str, least: float, most: float) -> Fault:
    def fault(curves: Curves, onset: int, rng: random.Random) -> None:
        factor = rng.uniform(least, most)
        ramp(curves[name], onset, lambda value, done: value * factor**done)

    return fault


def entropy_runs_away(curves: Curves, onset: int, rng: random.Random) -> None:
    added = rng.uniform(2.0, 5.0)
    ramp(curves["entropy"], onset, lambda value, done: value + added * done)


def groups_agree(curves: Curves, onset: int, _: random.Random) -> None:
    ramp(curves["uniform_groups"], onset, lambda value, done: 1 - (1 - value) * (1 - 0.95 * done))


def gradient_stops(curves: Curves, onset: int, _: random.Random) -> None:
    ramp(curves["grad_norm"], onset, lambda _value, _done: 0.0)


def limit_bites(curves: Curves, onset: int, _: random.Random) -> None:
    ramp(curves["truncation_rate"], onset, lambda value, done: 1 - (1 - value) * (1 - 0.8 * done))
    ramp(curves["mean_reward"], onset, lambda value, done: value * (1 - 0.8 * done))


FAULTS: dict[str, Fault] = {
    "training_collapse": multiplied("mean_reward", 0.02, 0.35),
    "entropy_runaway": entropy_runs_away,
    "no_learning_signal": groups_agree,
    "unstable_updates": multiplied("grad_norm", 10, 100),
    "sampler_mismatch": multiplied("sampler_mismatch", 6, 30),
    "no_updates": gradient_stops,
    "length_collapse": multiplied("response_length", 0.01, 0.1),
    "truncation": limit_bites,
}
KINDS = [*FAULTS, "set_regression", "unreliable_check"]


def answers(rng: random.Random, kind: str | None) -> list[Json]:
    """Three sets of pass-or-fail answers, of which one rises and two stand still. A few are never scored."""
    rows = []
    for name, gain in [("a", 3.0), ("b", 0.0), ("c", -1.5 if kind == "set_regression" else 0.0)]:
        skills = [rng.gauss(0, 1.5) for _ in range(QUESTIONS)]
        for check in range(CHECKS):
            unscored = 0.4 if kind == "unreliable_check" and check == CHECKS - 1 else 0.03
            for index, skill in enumerate(skills):
                is_right = rng.random() < 1 / (1 + math.exp(-skill - gain * check / (CHECKS - 1)))
                reward = None if rng.random() < unscored else int(is_right)
                place = {"split": "eval", "step": 8 * check, "prompt_id": f"{name}{index}"}
                rows.append(place | {"reward": reward, "tags": {"validation_set": name}})
    return rows


def simulate(rng: random.Random, kind: str | None) -> Json:
    """A run with the fault of this kind, or with none."""
    curves = healthy(rng)
    if kind in FAULTS:
        FAULTS[kind](curves, int(len(curves["mean_reward"]) * rng.uniform(0.3, 0.65)), rng)
    points = {
        name: [{"step": step, "value": value} for step, value in enumerate(values, 1)]
        for name, values in curves.items()
    }
    rollouts = [] if kind in FAULTS else answers(rng, kind)
    return {"format": "rollscope", "version": 1, "scalars": {"train": points}, "rollouts": rollouts}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", help="prints the report JSON of the file named after it")
    parser.add_argument("--runs", type=int, default=100, help="runs with each fault; three times as many are healthy")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "run.json"

        def findings(kind: str | None, index: int) -> set[str]:
            path.write_text(json.dumps(simulate(random.Random(f"{args.seed}/{kind}/{index}"), kind)))
            printed = subprocess.run([*shlex.split(args.command), path], capture_output=True, check=True)
            return {finding["kind"] for finding in json.loads(printed.stdout)["findings"]}

        on_healthy = [findings(None, index) for index in range(3 * args.runs)]
        missed = 0
        for kind in KINDS:
            hits = sum(kind in findings(kind, index) for index in range(args.runs)) / args.runs
            false_alarms = sum(kind in found for found in on_healthy) / len(on_healthy)
            is_met = hits >= MIN_HITS and false_alarms <= MAX_FALSE_ALARMS
            missed += not is_met
            print(f"{'ok  ' if is_met else 'MISS'} {kind}: {hits:.1%} hits, {false_alarms:.1%} false alarms")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
