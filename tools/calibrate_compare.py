#!/usr/bin/env python3
"""Scores `report --against` on pairs of simulated runs that have only a logged validation curve.

    calibrate_compare.py 'rollscope report --json' [--runs 200]

Both runs of a pair follow one rising curve, each check with noise of its own, and one may lie higher throughout.
Exits 0 when every target is met.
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
from dataclasses import dataclass
from pathlib import Path

CHECK_NOISE = 0.01
LAST_STEP = 300


@dataclass(frozen=True)
class Scenario:
    checks: int
    lead: float
    outcome: str
    target: float


SCENARIOS = {
    "alike, 31 checks": Scenario(31, 0.0, "no_gain", 0.9),
    "alike, 11 checks": Scenario(11, 0.0, "no_gain", 0.9),
    "alike, 4 checks": Scenario(4, 0.0, "no_gain", 0.9),
    "one is higher by 6 times the noise of a check, 31 checks": Scenario(31, 6 * CHECK_NOISE, "gain", 0.85),
}


def write_run(path: Path, checks: int, lead: float, rng: random.Random) -> None:
    steps = range(0, LAST_STEP + 1, LAST_STEP // (checks - 1))
    curve = [
        {"step": step, "value": 0.5 - 0.2 * math.exp(-step / 80) + lead + rng.gauss(0, CHECK_NOISE)} for step in steps
    ]
    path.write_text(json.dumps({"format": "rollscope", "version": 1, "scalars": {"eval": {"mean_reward": curve}}}))


def outcome(command: str, scenario: Scenario, rng: random.Random) -> str:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.json"), Path(folder, "theirs.json")
        write_run(ours, scenario.checks, scenario.lead, rng)
        write_run(theirs, scenario.checks, 0.0, rng)
        arguments = [*shlex.split(command), str(ours), "--against", str(theirs)]
        printed = subprocess.run(arguments, capture_output=True, check=True)
    return str(json.loads(printed.stdout)["comparisons"][0]["outcome"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", help="prints the JSON report of the paths named after it")
    parser.add_argument("--runs", type=int, default=200, help="pairs per scenario")
    args = parser.parse_args()

    missed = 0
    for name, scenario in SCENARIOS.items():
        outcomes = [outcome(args.command, scenario, random.Random(f"{name}/{index}")) for index in range(args.runs)]
        share = outcomes.count(scenario.outcome) / args.runs
        is_met = share >= scenario.target
        missed += not is_met
        print(f"{'ok  ' if is_met else 'MISS'} {share:6.1%} (target {scenario.target:.0%}) {name}: {scenario.outcome}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
