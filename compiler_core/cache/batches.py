"""Which files share a saved graph.

A process checks a *batch* of files with one database, and saves that as one entry. A project's *catalogue*
says in which batch each file is, so the next `check` gives the same files to one process again. It is only
a guide: a batch holds all that is needed to tell whether its results are in date.
"""

from __future__ import annotations

import json
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from compiler_core.cache.pickling import pickled
from compiler_core.cache.restoring import Saved
from compiler_core.cache.saving import is_leaf, snapshot
from compiler_core.cache.spreading import spread
from compiler_core.project import store
from compiler_core.project.files import workspace_root
from compiler_core.project.settings import command_line, configuration_in_force
from compiler_core.query import Database, Slot
from compiler_core.results import Refusal

T = TypeVar("T")


class Catalogue:
    """`purpose` tells apart the kinds of result that a file can have."""

    def __init__(self, db: Database, purpose: str) -> None:
        project = workspace_root(db), command_line(db, None), configuration_in_force(db, None), purpose
        self._db, self._name = db, store.key("catalogue", repr(project))
        self._batches = self._load()

    def _load(self) -> dict[str, str]:
        batches: dict[str, str] = json.loads(store.load(self._name) or "{}")
        return batches

    def batch_of(self, path: Path) -> str | None:
        return self._batches.get(str(path))

    def new_batch(self, first: Path) -> str:
        return store.key("findings", self._name, os.fsencode(first))

    def results(self, batch: str, paths: Iterable[Path]) -> dict[Path, Any] | None:
        """Those that are in date. None if the batch is gone."""
        saved = _load(self._db, batch)
        if saved is None:
            return None
        return {path: result for path in paths if (result := saved.result(path)) is not None}

    def record(self, batches: Mapping[Path, str]) -> None:
        new = {str(path): batch for path, batch in batches.items() if self.batch_of(path) != batch}
        if new:
            store.save(self._name, json.dumps(self._load() | new).encode())


def _load(db: Database, batch: str) -> Saved | None:
    content = store.load(batch)
    return Saved(db, pickle.loads(content)) if content else None


def _attempted(work: Callable[[], T]) -> T | Exception:
    try:
        return work()
    except (Refusal, OSError) as error:
        return error


class Batch:
    """Until it is closed, the database draws on what was saved under its name."""

    def __init__(self, db: Database, name: str, has_all_cores: bool = False) -> None:
        self.name, self._db, self._saved = name, db, _load(db, name)
        self._roots: dict[str, tuple[Slot, bytes]] = {}
        if self._saved:
            self._keep_only_leaves()
            self._roots = self._saved.restore()
        elif has_all_cores:
            db.spread = partial(spread, db)

    def root(self, path: Path, work: Callable[[], T]) -> T:
        """The result of the work for a file. It is done only if something that it read has changed."""
        result: T
        if earlier := self._roots.pop(str(path), None):
            with suppress(Exception):  # The work meets the same failure, behind its own barriers.
                if self._db.still_holds(earlier[0]):
                    self._roots[str(path)], result = earlier, pickle.loads(earlier[1])
                    return result
        result, slot = self._db.watched(work)
        if store.is_on() and (saved := pickled(result)):
            self._roots[str(path)] = slot, saved
        return result

    def repeating(self, path: Path, work: Callable[[], T]) -> T:
        """For work that also reads the world in other ways. It is always done, and its queries are saved."""
        outcome, slot = self._db.watched(partial(_attempted, work))
        if store.is_on():
            self._roots[str(path)] = slot, b""
        if isinstance(outcome, Exception):
            if not self._saved:  # An earlier graph reaches further than this one.
                self.close()
            raise outcome
        return outcome

    def close(self) -> None:
        self._db.spread = None
        roots = {path: root for path, root in self._roots.items() if os.path.lexists(path)}
        with suppress(RecursionError):  # A chain of modules may be too long to follow.
            if roots:
                made = snapshot(self._db, roots, self._saved.snapshot if self._saved else None)
                store.save(self.name, pickle.dumps(made, pickle.HIGHEST_PROTOCOL))
        if self._saved:
            self._keep_only_leaves()
            self._saved.release()

    def _keep_only_leaves(self) -> None:
        """Two slots for one key could number a unit's statements differently."""
        self._db.restore = None
        self._db.slots = {name: slot for name, slot in self._db.slots.items() if is_leaf(slot.query)}
