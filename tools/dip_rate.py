#!/usr/bin/env python3
"""Counts the dips marked in simulated runs where no question ever changes: each is a false alarm.

    dip_rate.py 'target/release/rollscope report --json'
"""

import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from calibrate import SCENARIOS, simulate


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    dips: Counter[str] = Counter()
    cells: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "run.jsonl"
        for index in range(100):
            rows, _ = simulate(SCENARIOS["still"], random.Random(f"0/still/{index}"))
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
            printed = subprocess.run([*shlex.split(sys.argv[1]), path], capture_output=True, check=True)
            for question in json.loads(printed.stdout)["questions"]:
                kind = "one answer" if question["scores"][0]["answers"] == 1 else "several answers"
                dips[kind] += len(question["dips"])
                cells[kind] += len(question["scores"]) - 2  # the first and last cannot be dips
    for kind in sorted(cells):
        print(f"{dips[kind] / cells[kind]:.2%} of {cells[kind]:,} cells of {kind}")


if __name__ == "__main__":
    main()
