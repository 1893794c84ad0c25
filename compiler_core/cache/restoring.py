"""Puts a snapshot into a database.

The leaves are asked first. What leads to no changed leaf is in date at once. The rest is as after an edit:
the engine checks it when it is asked for. A slot is made only when something reaches it, and its parts are
unpickled only when they are used, so the cost follows the size of the change.
"""

from __future__ import annotations

import pickle
from collections.abc import Hashable
from importlib import import_module
from pathlib import Path
from typing import Any

from compiler_core.cache.snapshot import Name, Snapshot, comparable, file_of
from compiler_core.query import NEVER, Database, Query, Slot

_BEFORE = 0
"""The revision of all that is restored. Opening a workspace makes later ones."""


def _differs(*_: object) -> object:
    return object()


ANONYMOUS: Query[Any, object] = Query(_differs, on_cycle=_differs)
"""Stands in for a query whose key and result were not saved."""


def name_of(query: Query[Any, Any]) -> Name:
    return query.function.__module__, query.name


def _named(name: Name) -> Any:
    return getattr(import_module(name[0]), name[1])


class Saved:
    """A snapshot, compared with the workspace of a database as that is now."""

    def __init__(self, db: Database, snapshot: Snapshot) -> None:
        self.snapshot, self._db, self._revision = snapshot, db, db.revision
        self._leaves: dict[int, Slot] = {}
        self._changed: set[int] = set()
        for node, name, saved in snapshot.leaves:
            source, (key, value) = _named(name), pickle.loads(saved)
            if comparable(source(db, key)) != value:
                self._changed.add(node)
            self._leaves[node] = db.slots[source, key]
        self._suspect = self._leading_to(self._changed | snapshot.outdated)
        self._slots: dict[int, Slot] = {}
        self._groups: dict[int, tuple[Name, str]] = {}
        self._unopened: set[tuple[Name, str]] = set()

    def _leading_to(self, nodes: set[int]) -> set[int]:
        if not nodes:
            return nodes
        readers: list[list[int]] = [[] for _ in self.snapshot.reads]
        for reader, reads in enumerate(self.snapshot.reads):
            for read in reads:
                readers[read].append(reader)
        pending = list(nodes)
        for node in pending:
            pending += (unseen := [reader for reader in readers[node] if reader not in nodes])
            nodes.update(unseen)
        return nodes

    def result(self, path: Path) -> Any:
        """That of a root, if nothing that it read has changed. Otherwise None."""
        node, result = self.snapshot.roots.get(str(path), (None, b""))
        return None if node is None or node in self._suspect else pickle.loads(result)

    def restore(self) -> dict[str, tuple[Slot, bytes]]:
        """Gives the roots. The database must hold no results but those of `project`."""
        groups = self.snapshot.groups
        self._groups = {node: name for name, group in groups.items() for node in group.nodes}
        self._unopened = set(groups)
        self._db.restore = self._find
        return {path: (self._slot(node), result) for path, (node, result) in self.snapshot.roots.items()}

    def adopt(self) -> None:
        """Adds what a fork has worked out. Where the database has a result for a key, that one stands."""
        for name, group in self.snapshot.groups.items():
            query = _named(name[0])
            for node, key in zip(group.nodes, pickle.loads(group.keys), strict=True):
                self._groups[node] = name
                if own := self._db.slots.get((query, key)):
                    self._slots[node] = own
                else:
                    slot = self._db.slots[query, key] = self._slot(node)
                    slot.key = key

    def release(self) -> None:
        """The slots refer to this, and the collector does not free a frozen cycle."""
        self._slots.clear()

    def _find(self, query: Query[Any, Any], key: Hashable) -> None:
        if (name := (name_of(query), file_of(key))) in self._unopened:
            self._load_keys(name)

    def _load_keys(self, name: tuple[Name, str]) -> None:
        self._unopened.remove(name)
        group = self.snapshot.groups[name]
        for node, key in zip(group.nodes, pickle.loads(group.keys), strict=True):
            slot = self._slot(node)
            slot.key = key
            self._db.slots[slot.query, key] = slot

    def _load_values(self, name: tuple[Name, str]) -> None:
        group = self.snapshot.groups[name]
        for node, value in zip(group.nodes, pickle.loads(group.values), strict=True):
            if type(slot := self._slot(node)) is Restored:
                slot.value = value

    def fill(self, slot: Restored, part: str) -> None:
        if part == "dependencies":
            slot.dependencies = dict.fromkeys(map(self._slot, self.snapshot.reads[slot.node]))
        elif slot.group and part in ("key", "value"):
            (self._load_keys if part == "key" else self._load_values)(slot.group)
        else:
            raise AttributeError(part)

    def _slot(self, node: int) -> Slot:
        if known := self._slots.get(node):
            return known
        slot = self._slots[node] = Restored(self, node, self._groups.get(node))
        if node in self._leaves:
            # The leaf's own slot is younger than all that read it, so this one says whether it changed.
            slot.dependencies, slot.verified_at = {self._leaves[node]: None}, self._revision
            slot.changed_at = self._revision if node in self._changed else _BEFORE
        elif node not in self._suspect:
            slot.verified_at = self._revision
        elif node in self.snapshot.outdated:
            slot.verified_at = NEVER
        if node in self.snapshot.cyclic:
            slot.cyclic_at = _BEFORE
        return slot


class Restored(Slot):
    __slots__ = ("_saved", "group", "node")

    def __init__(self, saved: Saved, node: int, group: tuple[Name, str] | None) -> None:
        super().__init__(_named(group[0]) if group else ANONYMOUS, None)
        self._saved, self.node, self.group = saved, node, group
        self.changed_at = self.computed_at = self.verified_at = _BEFORE
        del self.dependencies
        if group:
            del self.key, self.value

    def __getattr__(self, part: str) -> Any:
        self._saved.fill(self, part)
        return getattr(self, part)

    @property
    def has_saved_value(self) -> bool:
        return self.changed_at == _BEFORE
