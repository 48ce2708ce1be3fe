#!/usr/bin/env python3
"""Scores how often the verdict's 95% bounds hold the truth, on simulated validation curves of several shapes.

    calibrate_trend.py 'rollscope report --json' [--runs 50] [--seed 0]

Each shape is run with few and many checks, and with a rise that is small, clear and large beside the noise of a check.
Exits 0 when every rate meets its target.
"""

from __future__ import annotations

import argparse
import itertools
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

# From the share of the run that is done, to the share of the rise.
Shape = Callable[[float], float]

SHAPES: dict[str, Shape] = {
    "a straight line": lambda done: done,
    "levels off slowly": lambda done: 1 - math.exp(-2 * done),
    "levels off early": lambda done: 1 - math.exp(-8 * done),
    "an S": lambda done: 1 / (1 + math.exp(-10 * (done - 0.5))),
    "rises late": lambda done: done**3,
    "a peak": lambda done: min(done / 0.4, 1.0) - 1.5 * max(done - 0.4, 0.0),
}
CHECKS = [6, 11, 21, 41]
CHECK_NOISE = 0.02
RISES = [2 * CHECK_NOISE, 5 * CHECK_NOISE, 12 * CHECK_NOISE]
STEPS_PER_CHECK = 10
# It leaves room for the luck of a few hundred runs.
TARGET = 0.92


def verdict_of(command: str, values: list[float]) -> dict[str, Any]:
    curve = [{"step": check * STEPS_PER_CHECK, "value": value} for check, value in enumerate(values)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        path.write_text(json.dumps({"format": "rollscope", "version": 1, "scalars": {"eval": {"mean_reward": curve}}}))
        printed = subprocess.run([*shlex.split(command), path], capture_output=True, check=True)
    verdict: dict[str, Any] = json.loads(printed.stdout)["verdict"]
    return verdict


def is_met(claim: str, results: list[bool]) -> bool:
    share = sum(results) / len(results)
    print(f"{'ok  ' if share >= TARGET else 'MISS'} {share:6.1%} (target {TARGET:.0%}) of {len(results)}: {claim}")
    return share >= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", help="prints the report JSON of the file named after it")
    parser.add_argument("--runs", type=int, default=50, help="runs for each shape, count of checks and rise")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()

    met = []
    plateaus = []
    for name, shape in SHAPES.items():
        trends = []
        for checks, rise, index in itertools.product(CHECKS, RISES, range(args.runs)):
            rng = random.Random(f"{args.seed}/{name}/{checks}/{rise}/{index}")
            truth = [0.3 + rise * shape(check / (checks - 1)) for check in range(checks)]
            verdict = verdict_of(args.command, [rng.gauss(level, CHECK_NOISE) for level in truth])
            trends.append(verdict["trend"]["low"] <= truth[-1] - truth[0] <= verdict["trend"]["high"])
            if verdict["flat_after"] is not None:
                given_up = truth[-1] - truth[verdict["flat_after"] // STEPS_PER_CHECK]
                plateaus.append(given_up <= verdict["max_given_up"])
        met.append(is_met(f"the trend's interval holds the true gain, {name}", trends))
    met.append(is_met("a plateau gives up no more than it says", plateaus))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
