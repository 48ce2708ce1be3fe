"""A run on disk, as the program reads it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Union

from ._optional import require
from ._program import RollscopeError, parse_lines, run_program

if TYPE_CHECKING:
    import pandas

    from ._widget import Viewer

Path = Union[str, os.PathLike[str]]
Choices = Union[str, Sequence[str], Mapping[str, object]]
Sort = Literal["earliest", "latest", "lowest", "highest", "longest"]


def open(
    paths: Path | Iterable[Path],
    *,
    run: str | None = None,
    metric: str | None = None,
    map: Choices = (),
    assume: Choices = (),
) -> Run:
    """Opens files or folders, as the command line does with `--run`, `--metric`, `--map` and `--assume`.

    `map` and `assume` are mappings, such as `{"reward": "score"}`, or the command line's own text.
    """
    given = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
    if not given:
        raise RollscopeError("There is no path to open.")
    # Absolute, so that the run stays the same when a notebook changes its folder.
    absolute = tuple(os.path.abspath(os.path.expanduser(path)) for path in given)
    for path in absolute:
        if not os.path.exists(path):
            raise RollscopeError(f"There is no file or folder at {path}.")
    return Run((*_choices("map", map), *_choices("assume", assume)), absolute, run, metric)


@dataclass(frozen=True, repr=False)
class Run:
    """What `open` returns. Each call reads the files again, and so sees the steps that were added since."""

    _reading_options: tuple[str, ...]
    _paths: tuple[str, ...]
    _name: str | None
    _metric: str | None

    def report(self) -> dict[str, Any]:
        """What `rollscope report --json` prints: the verdict, the findings and the curves."""
        report: dict[str, Any] = json.loads(self._ask("report", metric=self._metric))
        return report

    def rollouts(self, filter: str | None = None, *, sort: Sort | None = None, limit: int | None = None) -> pandas.DataFrame:
        """A row for each rollout that matches, in the viewer's filter language. `components.NAME` is a column."""
        require("pandas", "A table")
        from ._tables import rollouts_table

        return rollouts_table(parse_lines(self._ask("rollouts", filter=filter, sort=sort, limit=limit)))

    def prompts(
        self, filter: str | None = None, *, solved_above: float | None = None, solved_by: str | None = None
    ) -> pandas.DataFrame:
        """A row for each prompt, over the rollouts that match.

        One is solved when its reward, or the component `solved_by`, is above `solved_above`, which is 0 if not given.
        """
        require("pandas", "A table")
        from ._tables import PROMPT_COLUMNS, table

        lines = self._ask("prompts", filter=filter, solved_above=solved_above, solved_by=solved_by)
        return table(parse_lines(lines), PROMPT_COLUMNS)

    def scalars(self) -> pandas.DataFrame:
        """A row for each point of the curves, logged or computed: `split`, `name`, `step` and `value`."""
        require("pandas", "A table")
        from ._tables import SCALAR_COLUMNS, table

        return table(parse_lines(self._ask("scalars")), SCALAR_COLUMNS)

    def show(self, *, height_px: int = 680) -> Viewer:
        """The viewer as a notebook's widget, which follows the run as it grows. Make it a cell's last line."""
        require("anywidget", "The viewer in a notebook")
        from ._widget import Viewer

        return Viewer(self._source_arguments(), run=self._name, metric=self._metric, height_px=height_px)

    def __repr__(self) -> str:
        return f"<rollscope.Run {f'{self._name!r} in ' if self._name else ''}{', '.join(self._paths)}>"

    def _ask(self, command: str, **options: object) -> bytes:
        # Joined by `=`, a value may begin with a dash, as the filter `-1 < reward` does.
        given = {name: value for name, value in {"run": self._name, **options}.items() if value is not None}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        return run_program([command, "--json", *flags, *self._source_arguments()], stacklevel=3)

    def _source_arguments(self) -> tuple[str, ...]:
        return (*self._reading_options, "--", *self._paths)


def _choices(option: str, choices: Choices) -> list[str]:
    if isinstance(choices, Mapping):
        choices = [f"{key}={value}" for key, value in choices.items()]
    return [f"--{option}={choice}" for choice in ([choices] if isinstance(choices, str) else choices)]
