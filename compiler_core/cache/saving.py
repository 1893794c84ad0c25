"""Makes a snapshot of all that some roots have read.

Every query is saved with its results unless it is listed here, or its results cannot be pickled. A group
that was restored and has not changed keeps its pickles.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

from compiler_core.cache.pickling import pickled
from compiler_core.cache.restoring import ANONYMOUS, Restored, name_of
from compiler_core.cache.snapshot import Group, Name, Snapshot, comparable, file_of
from compiler_core.query import NEVER, NO_VALUE, Database, Input, Query, Slot

NOT_SAVED = frozenset(
    {
        # Equal only to themselves.
        *("source_file", "outline", "_leaves", "unit_flow", "indexed_events", "_outcomes", "device_code"),
        *("_device_calls", "_device_parts", "_call_changes"),
        # Large, and soon made again. A small result above each of them stops a change.
        *("specification", "unit_tree", "unit_scope", "_scope_as_host", "unit_plans", "_directives"),
        *("procedure_events", "procedure_slice", "trace", "_solution", "_placed", "scope_by_name", "_symbol"),
    }
)

_PROJECT = "compiler_core.project."


def is_leaf(query: Query[Any, Any] | None) -> bool:
    return query is None or query.function.__module__.startswith(_PROJECT)


@cache
def _is_saved(query: Query[Any, Any]) -> bool:
    module, name = name_of(query)
    return name not in NOT_SAVED and getattr(sys.modules[module], name, None) is query


def snapshot(
    db: Database, roots: Mapping[str, tuple[Slot, bytes]], earlier: Snapshot | None = None
) -> Snapshot:
    saver = _Saver(db)
    saver.made.roots.update((path, (saver.queued(slot), result)) for path, (slot, result) in roots.items())
    saver.follow()
    saver.pickle_groups(earlier.groups if earlier else {})
    return saver.made


class _Saver:
    def __init__(self, db: Database) -> None:
        self.made = Snapshot([], [], {}, {}, set(), set())
        self._db = db
        self._nodes: dict[Slot, int] = {}
        self._queue: list[Slot] = []
        self._anonymous: dict[tuple[int, ...], int] = {}
        self._members: dict[tuple[Name, str], list[Slot]] = {}
        self._inputs = {slot: owner for (owner, _), slot in db.slots.items() if slot.query is None}
        self._input_names = {
            value: (module, name)
            for module in list(sys.modules)
            if module.startswith(_PROJECT)
            for name, value in vars(sys.modules[module]).items()
            if isinstance(value, Input)
        }

    def _new(self, reads: tuple[int, ...] = ()) -> int:
        self.made.reads.append(reads)
        return len(self.made.reads) - 1

    def queued(self, slot: Slot) -> int:
        self._queue.append(slot)
        return self._nodes.setdefault(slot, self._new())

    def follow(self) -> None:
        for slot in self._queue:
            node = self._nodes[slot]
            self.made.reads[node] = self._reads(slot)
            if self._is_outdated(slot):
                self.made.outdated.add(node)
            elif slot.cyclic_at >= slot.computed_at:
                self.made.cyclic.add(node)

    def _reads(self, slot: Slot) -> tuple[int, ...]:
        nodes = self._nodes
        found = [nodes[read] if read in nodes else self._node(read) for read in slot.dependencies]
        return tuple(dict.fromkeys(found))

    def _is_outdated(self, slot: Slot) -> bool:
        since = slot.verified_at
        return since != self._db.revision and (
            since == NEVER or any(read.changed_at > since for read in slot.dependencies)
        )

    def _node(self, slot: Slot) -> int:
        query = slot.query
        if query is None or is_leaf(query):
            return self._leaf(slot)
        if type(slot) is Restored and slot.group:
            self._members.setdefault(slot.group, []).append(slot)
        elif query is not ANONYMOUS and _is_saved(query) and slot.value is not NO_VALUE:
            self._members.setdefault((name_of(query), file_of(slot.key)), []).append(slot)
        elif slot.cyclic_at < slot.computed_at and slot.verified_at != NEVER:
            return self._shared(slot)
        return self.queued(slot)

    def _shared(self, slot: Slot) -> int:
        """Anonymous nodes that read the same are one. Otherwise each process would add its own copies."""
        reads = self._reads(slot)
        if self._is_outdated(slot):
            self.made.outdated.add(node := self._new(reads))
        elif len(reads) == 1:
            node = reads[0]
        else:
            if reads not in self._anonymous:
                self._anonymous[reads] = self._new(reads)
            node = self._anonymous[reads]
        self._nodes[slot] = node
        return node

    def _leaf(self, slot: Slot) -> int:
        source: Any = slot.query or self._inputs[slot]
        name = name_of(slot.query) if slot.query else self._input_names.get(source)
        node = self._nodes[slot] = self._new()
        if name and (saved := pickled((slot.key, comparable(source(self._db, slot.key))))):
            self.made.leaves.append((node, name, saved))
        else:
            self.made.outdated.add(node)
        return node

    def pickle_groups(self, earlier: Mapping[tuple[Name, str], Group]) -> None:
        for name, slots in self._members.items():
            same = {slot.node: slot for slot in slots if type(slot) is Restored and slot.has_saved_value}
            if name in earlier and len(same) == len(slots) == len(earlier[name].nodes):
                nodes = [self._nodes[same[node]] for node in earlier[name].nodes]
                self.made.groups[name] = earlier[name]._replace(nodes=nodes)
            elif (values := pickled([slot.value for slot in slots])) and (
                keys := pickled([slot.key for slot in slots])
            ):
                self.made.groups[name] = Group([self._nodes[slot] for slot in slots], keys, values)
