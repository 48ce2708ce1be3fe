"""The program's lines as pandas tables, whose usual columns are there, and of one type, even with no rows."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas

ColumnType = Literal["string", "int64", "float64", "bool", "object"]

ROLLOUT_COLUMNS: dict[str, ColumnType] = {
    "split": "string",
    "step": "int64",
    "prompt_id": "string",
    "prompt": "object",
    "completion": "string",
    "reference": "object",
    "reward": "float64",
    "tokens": "float64",
    "truncated": "bool",
}
PROMPT_COLUMNS: dict[str, ColumnType] = {
    "id": "string",
    "text": "string",
    "split": "string",
    "rollouts": "int64",
    "mean_reward": "float64",
    "solve_rate": "float64",
    "class": "string",
    "trend": "float64",
    "other_answer": "string",
}
SCALAR_COLUMNS: dict[str, ColumnType] = {"split": "string", "name": "string", "step": "int64", "value": "float64"}

NESTED_FIELDS = ("components", "metrics", "tags")


def rollouts_table(rows: Sequence[Mapping[str, Any]]) -> pandas.DataFrame:
    return table([_flattened(row) for row in rows], ROLLOUT_COLUMNS)


def table(rows: Sequence[Mapping[str, Any]], columns: Mapping[str, ColumnType]) -> pandas.DataFrame:
    names = dict.fromkeys([*columns, *(name for row in rows for name in row)])
    return pandas.DataFrame({name: _column([row.get(name) for row in rows], columns.get(name)) for name in names})


def _column(values: list[Any], kind: ColumnType | None) -> pandas.Series[Any]:
    if kind == "string":
        # Left to pandas, the ids 7 and null would become 7.0 and NaN.
        values = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
    # A row may hold anything under a usual name, such as a list of ids under `tokens`.
    is_mixed = kind in ("float64", "bool") and any(isinstance(value, (str, list, dict)) for value in values)
    return pandas.Series(values, dtype="object" if is_mixed else kind)


def _flattened(row: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if name in NESTED_FIELDS and isinstance(value, dict):
            flat.update({f"{name}.{key}": item for key, item in value.items()})
        else:
            flat[name] = value
    if flat.get("completion") is None and isinstance(flat.get("messages"), list):
        flat["completion"] = _last_reply(flat["messages"])
    return flat


def _last_reply(messages: list[Any]) -> str | None:
    replies = [message for message in messages if isinstance(message, dict) and message.get("role") == "assistant"]
    content = replies[-1].get("content") if replies else None
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else None
