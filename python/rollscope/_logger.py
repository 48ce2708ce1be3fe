"""Appends a training loop's rollouts and curves to a file of rows."""

from __future__ import annotations

import codecs
import enum
import operator
import os
import re
import traceback
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from io import FileIO
from types import TracebackType
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex, Union

from ._encoding import curve_value, encode_line
from ._locking import append, is_empty, locked
from ._program import RollscopeWarning
from ._roster import Roster

if TYPE_CHECKING:
    from typing_extensions import Self

TextOrMessages = Union[str, Sequence[Mapping[str, Any]]]

# The reader refuses a whole file for one longer line.
MAX_LINE_BYTES = 64 << 20
KILLED_MESSAGE = "A process ended without closing its Logger. It may have been killed, or have run out of memory."

OPEN_TWICE_MESSAGE = (
    "This process has {path} open in another Logger, so the rows of both count as one launch. "
    "To start again, close both and open a new one."
)
PACKED_SUFFIXES = (".gz", ".zst", ".zip", ".parquet")


class _Unset(enum.Enum):
    UNSET = enum.auto()


class Logger:
    """Appends to a run's file. Every call is written before it returns, and `details` describe the run.

    Threads may share a Logger, and each process may open its own on the same path: the last to close ends the run.
    A copy that a process gets by a fork or a pickle writes rows too, and leaves the ending to the original.
    Opening a file that no other Logger has open resumes its run.
    """

    def __init__(self, path: str | os.PathLike[str], name: str | None = None, **details: object) -> None:
        self._path = os.path.realpath(path)
        self._roster = Roster(self._path)
        self._is_closed = False
        self._is_entered = False
        if name is not None:
            details = {"name": name, **details}

        if self._path.endswith(PACKED_SUFFIXES):
            raise ValueError(f"A Logger writes plain JSONL, and cannot write {self._path}. Give it a .jsonl file.")
        if self._roster.is_open_in_this_process():
            warnings.warn(OPEN_TWICE_MESSAGE.format(path=self._path), RollscopeWarning, stacklevel=2)
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        with locked(self._path) as file:
            if not _holds_rows(file):
                raise ValueError(f"{self._path} holds something other than JSONL rows, so nothing was added to it.")
            if self._roster.join() or is_empty(file):
                self._roster.clear()
                # Writers of one launch need not keep in step, so the reader looks for a restart at these lines only.
                append(file, encode_line({"run": {**details, "status": "active"}, "launch": True}))
            elif details:
                append(file, encode_line({"run": details}))

    def rollout(
        self,
        *,
        step: SupportsIndex,
        prompt: TextOrMessages | None = None,
        completion: TextOrMessages | None = None,
        reward: SupportsFloat | None | _Unset = _Unset.UNSET,
        split: str = "train",
        **fields: object,
    ) -> None:
        """Logs one rollout. A reward of None or NaN means unscored; with none given, it is the sum of `components`.

        `fields` are the others of a row, such as `prompt_id`, `reference`, `components`, `group`, `tokens`,
        `truncated` and `tags`.
        """
        if "scalars" in fields:
            raise TypeError("Curves are not part of a rollout. Log them with scalars().")
        row: dict[str, object] = {"split": split, "step": operator.index(step)}
        if prompt is not None:
            row["prompt"] = prompt
        if completion is not None:
            row["completion" if isinstance(completion, str) else "messages"] = completion
        if not isinstance(reward, _Unset):
            row["reward"] = None if reward is None else float(reward)
        self._write([{**row, **fields}])

    def rollouts(self, rows: Iterable[Mapping[str, object]]) -> None:
        """Logs rows of the run file in one write, which is much quicker on a network file system."""
        self._write(rows)

    def scalars(
        self,
        values: Mapping[str, SupportsFloat | None] | None = None,
        /,
        *,
        step: SupportsIndex,
        split: str = "train",
        **numbers: SupportsFloat | None,
    ) -> None:
        """Logs a point of each curve. The mapping is for names such as `actor/kl`. None is left out."""
        named = {**(values or {}), **numbers}
        scalars = {name: curve_value(value) for name, value in named.items() if value is not None}
        if scalars:
            self._write([{"split": split, "step": operator.index(step), "scalars": scalars}])

    def describe(self, **details: object) -> None:
        """Sets or updates the run's details, such as `model`, `total_steps` and `config`."""
        self._write([{"run": details}])

    def close(self) -> None:
        """Marks the run complete, unless another Logger is still open or one has failed or was stopped."""
        self._close(None)

    def __enter__(self) -> Self:
        self._require_open()
        if self._roster.has_joined and not self._is_entered:
            self._is_entered = True
            with locked(self._path):
                self._roster.note("entered")
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or (isinstance(error, SystemExit) and error.code in (0, None)):
            self._close(None)
            return
        try:
            self._close(error)
        except OSError as write_error:
            # A full disk must not take the place of the exception that the caller is waiting for.
            warnings.warn(f"Cannot mark the run as ended: {write_error}", RollscopeWarning, stacklevel=2)

    def _require_open(self) -> None:
        if self._is_closed:
            raise ValueError(f"The Logger of {self._path} is closed. Open a new one to resume the run.")

    def _write(self, rows: Iterable[Mapping[str, object]]) -> None:
        self._require_open()
        lines = []
        for line in map(encode_line, rows):
            if len(line) <= MAX_LINE_BYTES:
                lines.append(line)
            else:
                warnings.warn(f"A row of over {MAX_LINE_BYTES >> 20} MiB is left out.", RollscopeWarning, stacklevel=3)
        with locked(self._path) as file:
            append(file, b"".join(lines))

    def _close(self, error: BaseException | None) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        with locked(self._path) as file:
            is_member = self._roster.has_joined
            is_last = is_member and self._roster.leave()
            if is_member and self._is_entered:
                self._roster.note("exited")
            if isinstance(error, KeyboardInterrupt):
                self._mark_stopped(file)
            elif error is not None:
                self._mark_failed(file, _error_entry(error))
            if is_last:
                self._end_run(file)

    def _mark_stopped(self, file: FileIO) -> None:
        # A launcher interrupts the other processes when one has failed.
        if not self._roster.events()["failed"]:
            append(file, encode_line({"run": {"status": "cancelled"}}))
        self._roster.note("stopped")

    def _mark_failed(self, file: FileIO, entry: Mapping[str, str]) -> None:
        time = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        append(file, encode_line({"run": {"status": "failed"}, "logs": [{"time": time, "level": "ERROR", **entry}]}))
        self._roster.note("failed")

    def _end_run(self, file: FileIO) -> None:
        events = self._roster.events()
        if not events["failed"] and not events["stopped"]:
            # Only a `with` block is sure to close its Logger, so only there does silence mean death.
            if events["entered"] > events["exited"]:
                self._mark_failed(file, {"message": KILLED_MESSAGE})
            else:
                append(file, encode_line({"run": {"status": "complete"}}))
        self._roster.remove()


def _holds_rows(file: FileIO) -> bool:
    file.seek(0)
    start = file.read(64).removeprefix(codecs.BOM_UTF8).lstrip()
    # A document begins with its format, or with a brace on a line of its own.
    return not start or re.match(rb'\{ *("(?!format")|$)', start) is not None


def _error_entry(error: BaseException) -> dict[str, str]:
    return {
        "message": "".join(traceback.format_exception_only(type(error), error)).strip(),
        "traceback": "".join(traceback.format_exception(type(error), error, error.__traceback__)),
    }
