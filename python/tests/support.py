from __future__ import annotations

import json
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import rollscope


def lines_of(path: Path) -> list[dict[str, Any]]:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    return [json.loads(line.decode(), parse_constant=refuse) for line in path.read_bytes().splitlines()]


def rollouts_of(path: Path) -> list[dict[str, Any]]:
    return [line for line in lines_of(path) if "run" not in line and "scalars" not in line]


def statuses_of(path: Path) -> list[str]:
    return [line["run"]["status"] for line in lines_of(path) if "status" in line.get("run", {})]


def log_steps(log: rollscope.Logger, steps: range, reward: float = 0.5, worker: str = "a") -> None:
    for step in steps:
        for question in range(4):
            log.rollout(step=step, prompt=f"Question {question}", completion=f"From {worker}", reward=reward)


def start_python(code: str, *arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", "import os, sys, rollscope\n" + textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def read_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout is not None
    return process.stdout.readline().strip()


def wait_until(is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not is_done():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
