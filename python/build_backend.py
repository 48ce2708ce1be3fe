"""What pip calls to build from a checkout or a git URL: maturin, once the viewer that goes into the program is built."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    subprocess.run(["make", "site.tar"], check=True)
    # `make` may have just installed Rust there.
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("ROLLSCOPE_CACHE") or user_cache / "rollscope")
    os.environ["PATH"] = os.pathsep.join([str(cache / "toolchain" / "bin"), os.environ["PATH"]])
    name: str = maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    return name
