"""Finds the `rollscope` program, and runs it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import warnings
from collections.abc import Sequence
from importlib import metadata
from typing import Any

MESSAGE_PREFIX = "rollscope: "


class RollscopeError(Exception):
    """The program could not do what was asked. The message is its own."""


class RollscopeWarning(UserWarning):
    """Something was left out or guessed, and the work went on."""


def find_program() -> str:
    """The program that was installed with this module. One on the PATH could be of another version."""
    if chosen := os.environ.get("ROLLSCOPE_PROGRAM"):
        if path := shutil.which(chosen):
            return path
        raise RollscopeError(f"ROLLSCOPE_PROGRAM is {chosen!r}, which is not a program.")
    for distribution in metadata.distributions(name="rollscope"):
        for file in distribution.files or []:
            if file.name in ("rollscope", "rollscope.exe") and (path := shutil.which(str(file.locate()))):
                return os.path.normpath(path)
    raise RollscopeError("The rollscope program is missing. Install the wheel again, or set ROLLSCOPE_PROGRAM to its path.")


def run_program(arguments: Sequence[str], *, stacklevel: int) -> bytes:
    """Returns its output. Its messages become a warning, at `stacklevel` as the caller would count it."""
    try:
        result = subprocess.run([find_program(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise RollscopeError(f"Cannot start the rollscope program: {error}") from error
    if result.returncode != 0:
        raise failure(result.stderr, result.returncode)
    if message := _message(result.stderr):
        warnings.warn(message, RollscopeWarning, stacklevel=stacklevel + 1)
    return result.stdout


def parse_lines(output: bytes) -> list[dict[str, Any]]:
    # Split as bytes: as text, a U+2028 in a reply would end its line.
    return [json.loads(line) for line in output.splitlines()]


def failure(stderr: bytes, exit_code: int | None) -> RollscopeError:
    return RollscopeError(_message(stderr) or f"The rollscope program ended with code {exit_code}.")


def _message(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines()
    return "\n".join(line.removeprefix(MESSAGE_PREFIX) for line in lines)
