"""A search of the workspace for the occurrences of a name, which goes on where it was cancelled.

It takes one file at a time, and keeps only what its visitor made of each. So its cost does not depend on how
often it is interrupted, and whoever waits for it can show the results so far.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.xref.occurrences import Occurrence, occurrences
from compiler_core.xref.resolution import meaning
from compiler_core.xref.sites import sites
from compiler_core.xref.uses import files_to_search, units_in

T = TypeVar("T")

Visitor = Callable[[Occurrence], tuple[Iterable[T], Iterable[str]]]
"""Gives what is found at an occurrence, and any other names that it gives to the same thing."""
Skimmer = Callable[[Path, str], list[T] | None]
"""Gives all that is found for a name in a file, where that needs no visits."""


class Search(Generic[T]):
    """The text must not change while it lasts."""

    def __init__(
        self,
        db: Database,
        origin: Occurrence,
        names: Iterable[str],
        visit: Visitor[T],
        skim: Skimmer[T] | None = None,
    ) -> None:
        self._skim = skim
        self._db, self._origin, self._visit = db, origin, visit
        self._target = meaning(db, origin)
        self._names = list(dict.fromkeys(names))
        self._names_taken = 0
        self._files: list[tuple[str, Path]] = []
        self.files_done = 0

    @property
    def files_found(self) -> int:
        """So far. Another name may add more."""
        return len(self._files)

    def has_more_files_than(self, most: int) -> bool:
        paths = files_to_search(self._db, self._origin, self._target, self._names[0])
        return any(islice(paths, most, None))

    def next_file(self) -> list[T] | None:
        """What is found there. None at the end."""
        while self.files_done == len(self._files):
            if self._names_taken == len(self._names):
                return None
            name = self._names[self._names_taken]
            paths = files_to_search(self._db, self._origin, self._target, name)
            self._files += [(name, path) for path in paths]
            self._names_taken += 1
        name, path = self._files[self.files_done]
        if self._skim and (skimmed := self._skim(path, name)) is not None:
            self.files_done += 1
            return skimmed
        units = units_in(self._db, path, self._origin, self._target)
        found, names = list[T](), set[str]()
        for use in (use for unit in units for use in _written_in(self._db, unit, name)):
            items, other_names = self._visit(use)
            found += items
            names.update(other_names)
        self._names += sorted(names.difference(self._names))
        self.files_done += 1
        return found


def _written_in(db: Database, unit: UnitId, name: str) -> Iterator[Occurrence]:
    """Only the statements that seem to have the name are read, and most units are never parsed."""
    for index, statement in unit_statements(db, unit).numbered():
        if name in statement.text.lower().replace(" ", "") and (site := sites(db, unit).get(index)):
            yield from (use for use in occurrences(site, statement.text) if use.name == name)
