"""Memoised queries with recorded dependencies, early cutoff, cycle recovery and cancellation.

A query is a pure function of a `Database` and one hashable key. It reads the world only through inputs and
other queries, and nobody changes its result. A result that equals the previous one counts as unchanged, so
the queries that read it do not run again.

When an input is set, nothing is recomputed. The next time a result is asked for, what it read is checked in
order, from the bottom up, and it runs again only if one of those has changed since:

    @query
    def line_count(db, path):
        return file_text(db, path).count("\\n")

An edit within a line runs `line_count` again, but nothing that reads it. `Database.kept` does the same for a
part of one query's work, such as one kernel of a long procedure.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, TypeVarTuple, cast

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Arguments = TypeVarTuple("Arguments")

NEVER = -1
NO_VALUE: Any = object()
_memos: list[Any] = []


class Cancelled(BaseException):
    """Newer input is waiting. Not an `Exception`, so that fault barriers let it through."""


class CycleError(Exception):
    """A query needs its own result, and none on the way has an `on_cycle` value."""


class StalePart(BaseException):
    """A kept part differs from a fresh one. Not an `Exception`, so that no fault barrier hides it."""


class _Part(NamedTuple):
    arguments: tuple[object, ...]
    value: Any
    computed_at: int
    dependencies: dict[Slot, None]
    inner: dict[Hashable, _Part]


class Slot:
    """One input or result, and what it read."""

    __slots__ = (
        "active",
        "changed_at",
        "computed_at",
        "cyclic_at",
        "dependencies",
        "earlier_parts",
        "frontier",
        "key",
        "parts",
        "query",
        "round",
        "value",
        "verified_at",
    )

    def __init__(self, query: Query[Any, Any] | None, key: Hashable) -> None:
        self.query = query
        self.key = key
        self.value: Any = NO_VALUE
        self.dependencies: dict[Slot, None] = {}
        self.parts: dict[Hashable, _Part] = {}
        self.earlier_parts = self.parts
        self.frontier: dict[Slot, None] | None = None
        """While none of these changes, nothing between them and this result does."""
        self.changed_at = self.computed_at = self.verified_at = self.cyclic_at = self.round = NEVER
        self.active = False


class Database:
    """Holds every input and result. One thread at a time may use it."""

    verifies_parts: ClassVar[bool] = False
    """Whether `kept` also does the work afresh whenever it reuses a part, and compares. The tests set it."""

    def __init__(self) -> None:
        self.revision = 0
        self.should_cancel: Callable[[], bool] = lambda: False
        self.on_compute: Callable[[str, Hashable], None] = lambda name, key: None
        self.restore: Callable[[Query[Any, Any], Hashable], None] | None = None
        """May add the slot of a key that is asked for the first time, from what an earlier process saved."""
        self.spread: Callable[[Callable[[Any], object], Mapping[Any, int]], None] | None = None
        """May do some work for each key ahead, on other cores. Each key has its number of statements."""
        self.slots: dict[tuple[object, Hashable], Slot] = {}
        self._stack: list[Slot] = []
        self._round = 0
        """Counts the questions from outside."""
        self._in_open_cycle: dict[Slot, int] = {}
        """The members of unfinished cycles, each with where its cycle starts on the stack."""

    def forget_unused(self, revisions: int, reloadable: Container[tuple[object, Hashable]] = ()) -> None:
        """Drop the results that nothing has asked for in the last `revisions` revisions, and all memos.

        Inputs stay, but for those that are `reloadable`. Each of these is a pair of an input and a key.
        """
        for remembering in _memos:
            remembering.cache_clear()
        oldest = self.revision - revisions
        wanted = [
            slot
            for name, slot in self.slots.items()
            if (slot.verified_at >= oldest if slot.query else name not in reloadable)
        ]
        found = set(wanted)
        for slot in wanted:
            wanted += (unseen := slot.dependencies.keys() - found)
            found |= unseen
        self.slots = {name: slot for name, slot in self.slots.items() if slot in found}

    def watched(self, work: Callable[[], V]) -> tuple[V, Slot]:
        """Also gives a slot with all that the work read. Unlike a query, it may catch their exceptions."""
        self._stack.append(slot := Slot(None, None))
        try:
            return work(), slot
        finally:
            self._stack.pop()
            slot.computed_at = slot.verified_at = self.revision

    def still_holds(self, watched: Slot) -> bool:
        """Whether all that some watched work read is as it was. It may run queries to find out."""
        if watched.verified_at == NEVER or self._has_changed(watched.dependencies, watched.verified_at):
            return False
        watched.verified_at = self.revision
        return True

    def kept(self, name: Hashable, work: Callable[[*Arguments], V], *arguments: *Arguments) -> V:
        """`work(*arguments)`, taken over from the running query's last run if nothing that it read changed.

        `name` tells the part from others with the same `work`. A closure is a new function each time, so it
        is never taken over: all that `work` reads comes through its arguments, which it must not change, or
        queries.
        """
        if not self._stack:
            return work(*arguments)
        owner, key = self._stack[-1], (work, name)
        part = owner.earlier_parts.get(key)
        if (
            part
            and part.arguments == arguments
            and not self._has_changed(part.dependencies, part.computed_at)
        ):
            owner.dependencies.update(part.dependencies)
            if self.verifies_parts:
                self._verify(owner, work, part)
        else:
            part = self._compute_part(owner, work, arguments)
        owner.parts.update(part.inner)
        owner.parts[key] = part
        value: V = part.value
        return value

    def _compute_part(self, owner: Slot, work: Callable[..., object], arguments: tuple[object, ...]) -> _Part:
        dependencies, parts = owner.dependencies, owner.parts
        owner.dependencies, owner.parts = {}, {}
        try:
            return _Part(arguments, work(*arguments), self.revision, owner.dependencies, owner.parts)
        finally:
            dependencies.update(owner.dependencies)
            owner.dependencies, owner.parts = dependencies, parts

    def _verify(self, owner: Slot, work: Callable[..., object], part: _Part) -> None:
        earlier, owner.earlier_parts = owner.earlier_parts, {}
        try:
            fresh = self._compute_part(owner, work, part.arguments)
        finally:
            owner.earlier_parts = earlier
        if not _are_alike(part.value, fresh.value, set()):
            raise StalePart(f"{work.__qualname__} reads something that it is not given")

    def _answer(self, slot: Slot) -> None:
        """Every edit makes every result suspect, so one that is asked for again keeps a short check."""
        self._round += 1
        frontier = slot.frontier
        if (
            frontier is not None
            and not self._has_changed(frontier, slot.verified_at)
            # A cycle can grow to take in what lies between, and its old members stay the same.
            and not any(read.cyclic_at == self.revision for read in frontier)
        ):
            slot.verified_at = self.revision
            return
        self._refresh(slot)
        slot.frontier = None if slot.computed_at == self.revision else self._frontier(slot)

    def _frontier(self, root: Slot) -> dict[Slot, None]:
        """What it reads, in order, through the results that this round merely found to be in date."""
        found: dict[Slot, None] = {}
        passed = set()
        pending = [root]
        while pending:
            slot = pending.pop()
            if slot.round != self._round or slot.computed_at == self.revision:
                found[slot] = None
            elif slot not in passed:
                passed.add(slot)
                pending += reversed(slot.dependencies)
        return found

    def _refresh(self, slot: Slot) -> None:
        slot.active, slot.round = True, self._round
        self._stack.append(slot)
        try:
            if (
                slot.verified_at == NEVER
                or slot.cyclic_at >= slot.computed_at  # A cycle can end, and its members stay the same.
                or self._has_changed(slot.dependencies, slot.verified_at)
                or slot.cyclic_at == self.revision
            ):
                self._compute(slot)
            # What lies below may have been computed again, from other things.
            slot.verified_at, slot.frontier = self.revision, None
        except BaseException:
            for member in self._in_open_cycle:
                member.verified_at = NEVER  # The rest of the cycle is found only through them.
            raise
        finally:
            self._stack.pop()
            slot.active = False
            if self._in_open_cycle:
                depth = len(self._stack)
                self._in_open_cycle = {member: at for member, at in self._in_open_cycle.items() if at < depth}

    def _has_changed(self, dependencies: dict[Slot, None], since: int) -> bool:
        revision = self.revision
        for dependency in dependencies:
            if dependency.verified_at != revision and dependency.query is not None:
                if dependency.active:
                    return True
                self._refresh(dependency)
            if dependency.changed_at > since or dependency in self._in_open_cycle:
                return True
        return False

    def _compute(self, slot: Slot) -> None:
        query = slot.query
        assert query is not None
        if self.should_cancel():
            raise Cancelled
        self.on_compute(query.name, slot.key)
        # An exception leaves the dependencies incomplete, so the slot must then run again.
        slot.verified_at, slot.computed_at, slot.frontier = NEVER, self.revision, None
        slot.dependencies, slot.parts = {}, {}
        value = query.function(self, slot.key)
        slot.earlier_parts = slot.parts
        if slot.cyclic_at == self.revision and query.on_cycle:
            value = query.on_cycle(slot.key)
        if slot.value is NO_VALUE or (slot.value is not value and slot.value != value):
            slot.value, slot.changed_at = value, self.revision

    def _break_cycle(self, slot: Slot) -> Any:
        assert slot.query is not None
        start = self._stack.index(slot)
        members = self._stack[start:]
        if slot.query.on_cycle is None:
            if not any(member.query and member.query.on_cycle for member in members):
                raise CycleError(f"{slot.query.name}({slot.key}) depends on itself")
            return slot.query.function(self, slot.key)  # It leads on to a member that has a fallback.
        self._join_cycle(start)
        return slot.query.on_cycle(slot.key)

    def _join_cycle(self, start: int) -> None:
        """Every member takes its fallback, so the result does not depend on where the cycle was entered."""
        start = self._in_open_cycle.get(self._stack[start], start)
        joining = [member for member, at in self._in_open_cycle.items() if at > start]
        for member in (*joining, *self._stack[start:]):
            member.cyclic_at, self._in_open_cycle[member] = self.revision, start


def _are_alike(first: Any, second: Any, compared: set[tuple[int, int]]) -> bool:
    """Like `==`, but it also looks inside the records that are equal only to themselves."""
    if first is second or (id(first), id(second)) in compared:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        first, second = list(first.items()), list(second.items())
    if isinstance(first, tuple | list):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(_are_alike(*pair, compared) for pair in pairs)
    if first == second or not is_dataclass(first):
        return bool(first == second)
    compared.add((id(first), id(second)))
    names = (field.name for field in fields(first))
    return all(_are_alike(getattr(first, name), getattr(second, name), compared) for name in names)


class Input(Generic[K, V]):
    """Values set from outside. `load` supplies one that is read before it is set."""

    def __init__(self, load: Callable[[K], V]) -> None:
        self._load = load

    def __call__(self, db: Database, key: K) -> V:
        slot = db.slots.get((self, key))
        if slot is None:
            value = self._load(key)
            slot = db.slots[self, key] = Slot(None, key)
            slot.value = value
        if db._stack:
            db._stack[-1].dependencies[slot] = None
        result: V = slot.value
        return result

    def set(self, db: Database, key: K, value: V) -> None:
        slot = db.slots.setdefault((self, key), Slot(None, key))
        if slot.value is NO_VALUE or slot.value != value:
            db.revision += 1
            slot.value, slot.changed_at = value, db.revision

    def keys(self, db: Database) -> list[K]:
        """Those that have been read or set."""
        return [cast(K, key) for owner, key in db.slots if owner is self]

    def reload(self, db: Database, key: K) -> None:
        """Load the value again, if anything has read it."""
        if (self, key) in db.slots:
            self.set(db, key, self._load(key))


class Query(Generic[K, V]):
    def __init__(
        self, function: Callable[[Database, K], V], on_cycle: Callable[[K], V] | None = None
    ) -> None:
        self.function = function
        self.on_cycle = on_cycle
        self.name = function.__name__

    def __call__(self, db: Database, key: K) -> V:
        slot = db.slots.get((self, key))
        if slot is None:
            if db.restore:
                db.restore(self, key)
            slot = db.slots.setdefault((self, key), Slot(self, key))
        result: V
        if stack := db._stack:
            stack[-1].dependencies[slot] = None
        if slot.active:
            result = db._break_cycle(slot)
            return result
        if slot.verified_at != db.revision:
            db._refresh(slot) if stack else db._answer(slot)
        elif slot in db._in_open_cycle:
            db._join_cycle(db._in_open_cycle[slot])
        result = slot.value
        return result

    def previous(self, db: Database, key: K) -> V | None:
        """The last result, for a query that is quicker to patch than to compute afresh."""
        slot = db.slots.get((self, key))
        result: V | None = None if slot is None or slot.value is NO_VALUE else slot.value
        return result


def query(function: Callable[[Database, K], V]) -> Query[K, V]:
    return Query(function)


def listed(find: Callable[[*Arguments], Iterable[V]], *arguments: *Arguments) -> tuple[V, ...]:
    """The work to give `Database.kept` for a generator."""
    return tuple(find(*arguments))


def memo(function: Callable[[K], V]) -> Callable[[K], V]:
    """Remembers a function that needs no database, until any database forgets what it does not use."""
    _memos.append(remembering := lru_cache(maxsize=1 << 18)(function))
    return remembering


def cyclic_query(on_cycle: Callable[[K], V]) -> Callable[[Callable[[Database, K], V]], Query[K, V]]:
    """A query that gives `on_cycle(key)` when it turns out to depend on itself."""
    return lambda function: Query(function, on_cycle)
