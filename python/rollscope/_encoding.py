"""Turns what a training loop holds into a line of strict JSON."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from typing import SupportsFloat


def encode_line(row: Mapping[str, object]) -> bytes:
    text = json.dumps(_plain(row), ensure_ascii=False) + "\n"
    try:
        return text.encode()
    except UnicodeEncodeError:
        # A reply that was cut in the middle of a character can hold a lone surrogate. It becomes U+FFFD.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def curve_value(value: SupportsFloat) -> float | str:
    """A gradient norm that is not a number is a finding, so it is spelled out where a reward would be null."""
    number = float(value)
    return number if math.isfinite(number) else json.dumps(number)


def _plain(value: object) -> object:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (Sequence, set, frozenset)):
        return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    # Scalars and arrays of NumPy, PyTorch and JAX. NumPy's long double gives itself back.
    if hasattr(value, "tolist") and type(listed := value.tolist()) is not type(value):
        return _plain(listed)
    # A path or a device in a configuration must not stop the training.
    return str(value)
