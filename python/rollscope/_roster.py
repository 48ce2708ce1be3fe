"""Who is writing a run, and how those who left have fared.

This is kept in a hidden file beside the run's. Each writer holds a shared lock on it, which the system releases
when a process dies, so whoever can lock it exclusively is alone. Its text is a list of events, one a line.
Use it only with the run's own file locked.
"""

from __future__ import annotations

import os
import sys
import weakref
from collections import Counter
from contextlib import suppress
from io import FileIO
from typing import Literal

from ._locking import flock

Event = Literal["entered", "exited", "stopped", "failed"]

# The locked file of each roster that has joined. It is kept here so that a copy of the roster does not carry it.
_memberships: weakref.WeakKeyDictionary[Roster, FileIO] = weakref.WeakKeyDictionary()


class Roster:
    def __init__(self, run_path: str) -> None:
        folder, name = os.path.split(run_path)
        self._path = os.path.join(folder, f".{name}.writers")

    @property
    def has_joined(self) -> bool:
        """False in a copy that another process got by a fork or a pickle."""
        return self in _memberships

    def is_open_in_this_process(self) -> bool:
        return any(other._path == self._path for other in list(_memberships))

    def join(self) -> bool:
        """Returns whether no other writer is there."""
        file = _memberships[self] = FileIO(self._path, "a+")
        weakref.finalize(self, file.close)
        is_alone = flock(file, "try_exclusive")
        flock(file, "shared")
        return is_alone

    def leave(self) -> bool:
        """Returns whether no other writer is left."""
        with _memberships.pop(self) as file:
            flock(file, "unlock")
        with FileIO(self._path, "a+") as file:
            is_alone = flock(file, "try_exclusive")
            flock(file, "unlock")
        return is_alone

    def note(self, event: Event) -> None:
        with open(self._path, "a", encoding="utf-8") as file:
            file.write(f"{event}\n")

    def events(self) -> Counter[str]:
        with open(self._path, "a+", encoding="utf-8") as file:
            file.seek(0)
            return Counter(file.read().split())

    def clear(self) -> None:
        os.truncate(self._path, 0)

    def remove(self) -> None:
        # In a shared folder it may be another user's. The next launch clears it.
        with suppress(OSError):
            os.remove(self._path)


def _drop_inherited_locks() -> None:
    """A data loader's worker that outlives its parent would pass for a writer, and hide the next resume."""
    for file in _memberships.values():
        file.close()
    _memberships.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_drop_inherited_locks)
