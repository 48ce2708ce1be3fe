"""Appends whole lines to a file that other threads, processes and machines append to."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from typing import Literal

from ._program import RollscopeWarning

if sys.platform != "win32":
    import fcntl

Operation = Literal["exclusive", "try_exclusive", "shared", "unlock"]


def flock(file: FileIO, operation: Operation) -> bool:
    """False if another holder is in the way. Where there are no locks, every writer goes on as if it were alone."""
    if sys.platform == "win32":
        return True
    flags = {
        "exclusive": fcntl.LOCK_EX,
        "try_exclusive": fcntl.LOCK_EX | fcntl.LOCK_NB,
        "shared": fcntl.LOCK_SH,
        "unlock": fcntl.LOCK_UN,
    }
    try:
        fcntl.flock(file, flags[operation])
    except BlockingIOError:
        return False
    except OSError as error:
        message = f"This file system has no locks ({error.strerror}), so log to each file from one process only."
        warnings.warn(message, RollscopeWarning, stacklevel=1)
    return True


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.locked_paths: set[str] = set()


_this_thread = _ThisThread()


@contextmanager
def locked(path: str) -> Iterator[FileIO]:
    """Opens a file to append to, with other writers kept out.

    NFS has no atomic append, but taking a lock refreshes the file's size there, and releasing it flushes. The file is
    opened afresh each time because a lock belongs to the open file, which threads and forked children would share.
    """
    with FileIO(path, "a+") as file:
        # A signal handler that logs would wait for ever on the code that it interrupted.
        if path in _this_thread.locked_paths:
            yield file
            return
        try:
            _this_thread.locked_paths.add(path)
            flock(file, "exclusive")
            yield file
        finally:
            # Closing is not enough if another thread has forked meanwhile.
            flock(file, "unlock")
            _this_thread.locked_paths.discard(path)


def is_empty(file: FileIO) -> bool:
    return file.seek(0, os.SEEK_END) == 0


def append(file: FileIO, lines: bytes) -> None:
    if not is_empty(file):
        file.seek(-1, os.SEEK_END)
        # A writer that was killed in the middle of a line costs that line alone.
        if file.read(1) != b"\n":
            lines = b"\n" + lines
    rest = memoryview(lines)
    while rest:
        rest = rest[file.write(rest) :]
