"""The variables whose values flow into each construct and out of it, which a private copy would lose.

Each node is summarised by the values that it may read and those that it surely overwrites. One backward pass
then gives what is live after each construct. Doubt counts as a read: a loop may run no times, and a `go to`
may lead to any statement of its construct or procedure.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Body, Choice, Context, Jump, Loop, Node, Region, Step
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.sema.symbols import Variable

Identity = tuple[object, str]
Variables = frozenset[Identity]

_NONE: Variables = frozenset()
_NOT_READING = ("private", "lastprivate", "shared", "depend")


class Liveness(NamedTuple):
    region: Region
    context: Context
    flowing_in: Variables
    always_set: Variables
    """By every iteration of the loops that the construct shares out."""
    flowing_out: Variables
    """Not counting reads under another name, or outside the procedure and what it calls."""


class _Summary(NamedTuple):
    reads: Variables = _NONE
    overwrites: Variables = _NONE
    may_leave: bool = False


def identity(variable: Variable) -> Identity:
    """A `block` can have a variable of the same name."""
    return variable.owner, variable.name


@query
def liveness(db: Database, unit: UnitId) -> dict[int, Liveness]:
    """By the index of each construct's directive."""
    search, body = _Search(db, unit), unit_flow(db, unit).body
    at_entry = search.body(body, body).reads
    return {found.region.index: found for found in search.backwards(body, (), at_entry & search.saved, _NONE)}


def _sets_all(write: Access) -> bool:
    """A string may be set in part, and a called procedure may return before it writes."""
    root = write.place.root
    is_whole = not (write.place.path or root.rank or root.type.category == "character")
    return is_whole and not (write.guarded or write.inside)


class _Search:
    """A `scope` is the body of the innermost construct, or of the procedure."""

    def __init__(self, db: Database, unit: UnitId) -> None:
        self._db, self._unit = db, unit
        self._summaries: dict[Node, _Summary] = {}
        self._reads_anywhere: dict[int, Variables] = {}
        self.saved: set[Identity] = set()

    def backwards(
        self, body: Body, context: Context, live: Variables, outside: Variables
    ) -> Iterator[Liveness]:
        """`live` holds at the end of the body, and `outside` where a jump out of it may land."""
        outside |= live
        for node in reversed(body):
            summary = self._summaries[node]
            if isinstance(node, Choice):
                for arm in node.arms:
                    yield from self.backwards(arm.body, (*context, arm), live, outside)
            elif isinstance(node, Loop):
                yield from self.backwards(node.body, (*context, node), live | summary.reads, outside)
            elif isinstance(node, Region):
                loops = shared_loops(node)
                always_set = self.body(loops[-1].body, node.body).overwrites if loops else _NONE
                yield Liveness(node, context, self.body(node.body, node.body).reads, always_set, live)
                yield from self.backwards(node.body, (*context, node), live, outside)
            live = summary.reads | (live - summary.overwrites) | (outside if summary.may_leave else _NONE)

    def body(self, body: Body, scope: Body) -> _Summary:
        reads: set[Identity] = set()
        overwrites: set[Identity] = set()
        covered: set[Identity] = set()
        may_leave = False
        for node in body:
            summary = self._summary(node, scope)
            reads |= summary.reads - covered
            covered |= summary.overwrites
            overwrites |= _NONE if may_leave else summary.overwrites
            may_leave |= summary.may_leave
        return _Summary(frozenset(reads), frozenset(overwrites), may_leave)

    def _summary(self, node: Node, scope: Body) -> _Summary:
        if node not in self._summaries:
            self._summaries[node] = self._summarise(node, scope)
        return self._summaries[node]

    def _summarise(self, node: Node, scope: Body) -> _Summary:
        match node:
            case Step():
                return self._step(node)
            case Jump(kind=kind):
                if kind == "goto" and id(scope) not in self._reads_anywhere:
                    self._reads_anywhere[id(scope)] = _NONE.union(*self._all_reads(scope))
                return _Summary(
                    self._reads_anywhere[id(scope)] if kind == "goto" else _NONE, _NONE, kind != "stop"
                )
            case Choice():
                arms = [self.body((arm.test, *arm.body), scope) for arm in node.arms]
                always = (
                    frozenset.intersection(*(arm.overwrites for arm in arms)) if node.exhaustive else _NONE
                )
                return _Summary(
                    _NONE.union(*(arm.reads for arm in arms)), always, any(arm.may_leave for arm in arms)
                )
            case Loop():
                whole = self.body((node.head, *node.body), scope)
                return whole if node.trips else whole._replace(overwrites=_NONE)
            case Region():
                items = [(clause.name, identity(item.place.root)) for clause, item in node.items]
                inner = self.body(node.body, node.body).reads - {
                    item for by, item in items if by == "private"
                }
                listed = {item for by, item in items if by not in _NOT_READING}
                return _Summary(self._step(node.head).reads | inner | listed)  # It may write only copies.

    def _step(self, step: Step) -> _Summary:
        reads: set[Identity] = set()
        overwrites: set[Identity] = set()
        for access in accesses(self._db, self._unit, step):
            root = access.place.root
            if "save" in root.attributes:
                self.saved.add(identity(root))
            if access.mode != "write":
                reads |= {identity(root)} - overwrites
            elif _sets_all(access):
                overwrites.add(identity(root))
        return _Summary(frozenset(reads), frozenset(overwrites))

    def _all_reads(self, body: Body) -> Iterator[Variables]:
        for node in body:
            if isinstance(node, Choice):
                for arm in node.arms:
                    yield from self._all_reads((arm.test, *arm.body))
            elif isinstance(node, Loop):
                yield from self._all_reads((node.head, *node.body))
            elif not isinstance(node, Jump):
                yield self._summary(node, body).reads
