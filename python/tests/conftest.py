"""The tests use the module in this checkout, and the program that `ROLLSCOPE_PROGRAM` names or the release build."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ.setdefault("ROLLSCOPE_PROGRAM", str(ROOT / "target/release/rollscope"))


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "outputs" / "run.jsonl"
