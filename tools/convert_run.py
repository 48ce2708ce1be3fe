#!/usr/bin/env python3
"""Writes the rows of make_run.py again as trainers write them, for benchmarks.

    convert_run.py verl run.jsonl FOLDER          # a file a step, in rollouts/ and validation/
    convert_run.py csv run.jsonl run.csv
    convert_run.py inspect run.jsonl log.eval     # a zip with an entry a sample
    convert_run.py trl run.jsonl FOLDER           # a Parquet file a step
    convert_run.py parquet run.jsonl run.parquet  # one file, with pyarrow's defaults

The last two need pyarrow.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def prompt_of(row: Row) -> str:
    return str(row["prompt"][0]["content"])


def reply_of(row: Row) -> str:
    return str(row["messages"][0]["content"])


def as_table_row(row: Row) -> Row:
    named = {name: row[name] for name in ["split", "step", "prompt_id"]}
    return named | {"prompt": prompt_of(row), "completion": reply_of(row), "reward": row["reward"]}


def save_parquet(rows: list[Row], path: Path) -> None:
    table = importlib.import_module("pyarrow").Table.from_pylist(rows)
    importlib.import_module("pyarrow.parquet").write_table(table, path)


def write_verl(rows: Iterator[Row], out: Path) -> None:
    for (split, step), batch in groupby(rows, lambda row: (row["split"], row["step"])):
        folder = out / ("rollouts" if split == "train" else "validation")
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"{step}.jsonl").open("w", encoding="utf-8") as file:
            for row in batch:
                record = {
                    "input": f"user\n{prompt_of(row)}\nassistant\n",
                    "output": reply_of(row),
                    "gts": "42",
                    "score": row["reward"],
                    "step": step,
                    **row["components"],
                }
                print(json.dumps(record, ensure_ascii=False), file=file)


def write_csv(rows: Iterator[Row], out: Path) -> None:
    with out.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, ["split", "step", "prompt_id", "prompt", "completion", "reward"])
        table.writeheader()
        table.writerows(map(as_table_row, rows))


def write_inspect(rows: Iterator[Row], out: Path) -> None:
    epochs: Counter[str] = Counter()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for row in rows:
            name = row["prompt_id"]
            epochs[name] += 1
            sample = {
                "id": name,
                "epoch": epochs[name],
                "input": prompt_of(row),
                "target": "42",
                "messages": row["prompt"] + row["messages"],
                "output": {"model": "toy/model", "choices": []},
                "scores": {"match": {"value": row["reward"]}},
                "metadata": {},
                "events": [],
            }
            archive.writestr(f"samples/{name}_epoch_{epochs[name]}.json", json.dumps(sample, ensure_ascii=False))
        header = {"version": 2, "status": "success", "eval": {"eval_id": "e1", "task": "t", "model": "toy/model"}}
        archive.writestr("header.json", json.dumps(header))


def write_trl(rows: Iterator[Row], out: Path) -> None:
    folder = out / "completions"
    folder.mkdir(parents=True)
    for step, batch in groupby(rows, lambda row: row["step"]):
        records = [
            {"step": step, "prompt": prompt_of(row), "completion": reply_of(row), **row["components"], "advantage": 0.0}
            for row in batch
        ]
        save_parquet(records, folder / f"completions_{step:05d}.parquet")


def write_parquet(rows: Iterator[Row], out: Path) -> None:
    save_parquet([as_table_row(row) for row in rows], out)


WRITERS: dict[str, Callable[[Iterator[Row], Path], None]] = {
    "verl": write_verl,
    "csv": write_csv,
    "inspect": write_inspect,
    "trl": write_trl,
    "parquet": write_parquet,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=WRITERS)
    parser.add_argument("rows", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    with args.rows.open(encoding="utf-8") as lines:
        WRITERS[args.kind](map(json.loads, lines), args.out)


if __name__ == "__main__":
    main()
