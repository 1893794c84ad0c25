"""The integer variables whose value is known at a statement, as the procedure is read from the top.

After `m = n + 1`, the subscript `m - 1` is `n`. A value is forgotten at any statement, loop or call that may
change it or what it is made of.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping

from compiler_core.flow.access.affine import Affine
from compiler_core.openmp.leaves import base_name
from compiler_core.pft import nodes as pft
from compiler_core.records import NamedTuple
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.symbols import Procedure, Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Apply, Expr, Keyword, Name
from compiler_core.syntax.tree import walk

_MOST_KNOWN = 40
_NOT_COUNTS = ("real", "complex", "logical", "character")
ANY_CALL = "call"
"""Stands for every variable that a procedure could change without being given it."""


def _changed_by_call(typer: Typer, call: stmt.Call) -> Iterator[Expr]:
    symbol = typer.scope.lookup(call.procedure.id) if isinstance(call.procedure, Name) else None
    signature = typer.program.signature(symbol) if isinstance(symbol, Procedure) else None
    dummies = signature.dummies if signature else ()
    kept = [isinstance(dummy, Variable) and "intent(in)" in dummy.attributes for dummy in dummies]
    yield call.procedure
    for position, argument in enumerate(call.args):
        if isinstance(argument, Keyword):
            yield argument.value
        elif kept[position : position + 1] != [True]:
            yield argument


def _changed(typer: Typer, statement: stmt.Stmt | None) -> Iterator[str | None]:
    match statement:
        case stmt.Assignment(target) | stmt.PointerAssignment(target) | stmt.Do(stmt.Bounds(target)):
            yield base_name(target)
        case stmt.Do(stmt.Concurrent() as header) | stmt.Forall(header) | stmt.ForallStatement(header):
            # An index hides any variable of its name, and so that one's value.
            yield from (bounds.variable.id for bounds in header.ranges)
        case stmt.IfStatement(action=action):
            yield from _changed(typer, action)
        case stmt.Call():
            yield ANY_CALL
            yield from map(base_name, _changed_by_call(typer, statement))
        case stmt.Associate(associations):
            yield from (pair.alias.id for pair in associations)
            # What is named may change under its new name.
            yield from (pair.selector.id for pair in associations if isinstance(pair.selector, Name))
        case stmt.Io(keyword="read" | "inquire"):
            yield from (part.id for part in walk(statement) if isinstance(part, Name))


class _Change(NamedTuple):
    name: str
    at: int
    """The index of the statement. With an empty name, that of the last statement of a loop."""
    is_size: bool = False
    """The statement does not change it, but a size or a section depends on it."""
    is_count: bool = True
    """By its type it can be part of a subscript or a bound."""


def _changes(node: Statement, typer: Typer) -> Iterator[_Change]:
    statement = statement_of(node)
    if isinstance(node, pft.DoConstruct):
        yield _Change("", node.last)
    for name in filter(None, _changed(typer, statement)):
        symbol = typer.scope.lookup(name)
        is_count = not (isinstance(symbol, Variable) and symbol.type.category in _NOT_COUNTS)
        yield _Change(symbol.name if isinstance(symbol, Variable) else name, node.index, is_count=is_count)
    if isinstance(stmt.action_of(statement), stmt.Allocate | Directive) and statement:
        subscripts = (given for part in walk(statement) if isinstance(part, Apply) for given in part.args)
        names = {part.id for given in subscripts for part in walk(given) if isinstance(part, Name)}
        yield from (_Change(name, node.index, is_size=True) for name in sorted(names))


class Known(NamedTuple):
    values: Mapping[str, Affine]
    exposed: frozenset[str]
    """Those that a procedure could change without being given them."""


class Changes(NamedTuple):
    """Where a procedure changes the variables that subscripts and bounds can depend on."""

    changing: frozenset[str]
    varying: frozenset[str]
    """The variables that may have several values in one call of the procedure."""
    names: tuple[str, ...]
    indices: tuple[int, ...]
    """Of the statements that change `names`, in order."""

    def within(self, first: int, last: int) -> Changes:
        wanted = slice(bisect_left(self.indices, first), bisect_right(self.indices, last))
        return Changes(self.changing, self.varying, self.names[wanted], self.indices[wanted])


def changes_in(typer: Typer, body: pft.Body) -> Changes:
    changing, varying, names, indices = set(), set(), [], []
    found = gathered(typer, body, _changes)
    sizes = {change.name for change in found if change.is_size}
    loop_end = -1
    for name, index, is_size, is_count in found:
        if not name:
            loop_end = max(loop_end, index)
        elif not is_size and (is_count or name in sizes):
            if name in changing or index <= loop_end:
                varying.add(name)
            changing.add(name)
            names.append(name)
            indices.append(index)
    return Changes(frozenset(changing), frozenset(varying), tuple(names), tuple(indices))


NOTHING_KNOWN = Known({}, frozenset())


class Values:
    def __init__(self, changes: Changes, known: Known) -> None:
        self.changes, self.known = changes, known

    def learn(self, name: str, value: Affine, is_local: bool) -> None:
        values, exposed = self.known
        if name not in value.names and len(values) < _MOST_KNOWN:
            self.known = Known({**values, name: value}, exposed if is_local else exposed | {name})

    def forget_all(self) -> None:
        self.known = NOTHING_KNOWN

    def forget(self, first: int, last: int) -> None:
        """What the statements in this range may change."""
        values, exposed = self.known
        if values and (changed := set(self.changes.within(first, last).names)):
            lost = changed | exposed if ANY_CALL in changed else changed
            left = {
                name: value
                for name, value in values.items()
                if name not in lost and (not value.terms or changed.isdisjoint(value.names))
            }
            self.known = Known(left, exposed.intersection(left))
