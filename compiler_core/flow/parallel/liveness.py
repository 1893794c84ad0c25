"""The variables whose values flow into each construct and out of it, which a private copy would lose.

Each node is summarised by the values that it may read and those that it surely overwrites. One backward pass
then gives what is live after each construct. Doubt counts as a read: a loop may run no times, and a `go to`
may lead to any statement of its construct or procedure. So may an `err=`, an alternate return and the `exit`
of a named construct. A procedure may read whatever it is given.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import passed_by, unit_flow
from compiler_core.flow.access.tree import Access, Body, Choice, Context, Jump, Loop, Node, Region, Step
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.pft.nodes import BlockConstruct, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.usage import variables_of
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.parser import parse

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

    def needs_last_value(self, variable: Variable) -> bool:
        """Whether `lastprivate`, and not `private`, keeps the meaning of the sequential loop."""
        key = identity(variable)
        return (
            key in self.flowing_out and key in self.always_set and "loop" not in self.region.directive.leaves
        )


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


def _sets_all(step: Step, write: Access) -> bool:
    """Unlike `z%re = 0` and `s(1:1) = ""`, or an input statement, which may leave its item as it was."""
    match step.stmt:
        case stmt.Assignment(Name() as target) | stmt.Do(stmt.Bounds(target)):
            root = write.place.root
            is_whole = not (write.place.path or write.subscripts or root.type.category == "derived")
            return is_whole and write.loc.start == target.start and not write.inside
    return False


def _sizing_blocks(node: Statement, typer: Typer) -> Iterator[tuple[int, Variables]]:
    """The flow tree leaves out a block's declarations, which read their bounds on entry."""
    if isinstance(node, BlockConstruct):
        used = (variable for variable in variables_of(typer, node) if variable.owner.construct != node.index)
        yield node.index, frozenset(map(identity, used))


class _Search:
    """A `scope` is the body of the innermost construct, or of the procedure."""

    def __init__(self, db: Database, unit: UnitId) -> None:
        self._db, self._unit = db, unit
        self._summaries: dict[Node, _Summary] = {}
        self._reads_anywhere: dict[int, Variables] = {}
        self._blocks = dict(gathered(unit_typer(db, unit), unit_tree(db, unit).body, _sizing_blocks))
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
                flowing_in = self.body((node.head, *node.body), node.body).reads
                yield Liveness(node, context, flowing_in, always_set, live)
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
                return self._leaping(scope) if stmt.branch_labels(node.stmt) else self._step(node)
            case Jump(kind=kind):
                jump = stmt.action_of(parse(unit_statements(self._db, self._unit)[node.index]))
                is_named = kind == "exit" and isinstance(jump, stmt.Jump) and jump.name
                return (
                    self._leaping(scope) if kind == "goto" or is_named else _Summary(may_leave=kind != "stop")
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
                is_counted = (
                    isinstance(node.head.stmt, stmt.Do) and type(node.head.stmt.control) is stmt.Bounds
                )
                return whole if node.trips and is_counted else whole._replace(overwrites=_NONE)
            case Region():
                items = [(clause.name, identity(item.place.root)) for clause, item in node.items]
                inner = self.body(node.body, node.body).reads - {
                    item for by, item in items if by == "private"
                }
                listed = {item for by, item in items if by not in _NOT_READING}
                listed |= {identity(mapping.access.place.root) for mapping in node.mappings if mapping.clause}
                return _Summary(self._step(node.head).reads | inner | listed)  # It may write only copies.

    def _leaping(self, scope: Body) -> _Summary:
        if id(scope) not in self._reads_anywhere:
            self._reads_anywhere[id(scope)] = _NONE.union(*self._all_reads(scope))
        return _Summary(self._reads_anywhere[id(scope)], _NONE, may_leave=True)

    def _step(self, step: Step) -> _Summary:
        reads = {
            *self._blocks.get(step.index, ()),
            *(identity(given.place.root) for given in passed_by(step)),
        }
        overwrites: set[Identity] = set()
        for access in accesses(self._db, self._unit, step):
            root = access.place.root
            if "save" in root.attributes:
                self.saved.add(identity(root))
            if access.mode != "write":
                reads |= {identity(root)} - overwrites
            elif _sets_all(step, access):
                overwrites.add(identity(root))
        return _Summary(frozenset(reads), frozenset(overwrites))

    def _all_reads(self, body: Body) -> Iterator[Variables]:
        for node in body:
            if isinstance(node, Choice):
                for arm in node.arms:
                    yield from self._all_reads((arm.test, *arm.body))
            elif isinstance(node, Loop):
                yield from self._all_reads((node.head, *node.body))
            elif isinstance(node, Step):
                yield self._step(node).reads
            elif isinstance(node, Region):
                yield self._summary(node, body).reads
