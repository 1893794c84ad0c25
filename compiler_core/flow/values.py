"""The integer variables whose value is known at a statement, as the procedure is read from the top."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from compiler_core.flow.affine import Affine
from compiler_core.openmp.leaves import base_name
from compiler_core.pft import nodes as pft
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.symbols import Procedure, Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Expr, Keyword, Name
from compiler_core.syntax.tree import walk

_MOST_KNOWN = 40
ANY_CALL = "call"
"""Stands for every variable that a procedure could change without being given it."""


def _changed_by_call(typer: Typer, call: stmt.Call) -> Iterator[Expr]:
    symbol = typer.scope.lookup(call.procedure.id) if isinstance(call.procedure, Name) else None
    signature = typer.program.signature(symbol) if isinstance(symbol, Procedure) else None
    dummies = signature.dummies if signature else ()
    kept = [isinstance(each, Variable) and "intent(in)" in each.attributes for each in dummies]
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
        case stmt.IfStatement(action=action):
            yield from _changed(typer, action)
        case stmt.Call():
            yield ANY_CALL
            yield from map(base_name, _changed_by_call(typer, statement))
        case stmt.Io(keyword="read" | "inquire"):
            yield from (each.id for each in walk(statement) if isinstance(each, Name))


class Values:
    def __init__(self, typer: Typer, body: pft.Body) -> None:
        self.known: dict[str, Affine] = {}
        self._sources: dict[str, frozenset[str]] = {}
        self._changes: set[str] = set()
        self._names: list[str] = []
        self._indices: list[int] = []
        self.unsteady: set[str] = set()
        """The variables that may have several values in one call of the procedure."""
        loop_end = -1
        for node in nodes_in(body):
            if isinstance(node, pft.DoConstruct):
                loop_end = max(loop_end, node.last)
            for name in filter(None, _changed(typer, statement_of(node))):
                if name in self._changes or node.index <= loop_end:
                    self.unsteady.add(name)
                self._changes.add(name)
                self._names.append(name)
                self._indices.append(node.index)

    def learn(self, name: str, value: Affine, is_local: bool) -> None:
        if name not in value.names and len(self.known) < _MOST_KNOWN:
            self.known[name] = value
            self._sources[name] = (
                self._sources.get(name, frozenset())
                | value.names
                | {name}
                | (set() if is_local else {ANY_CALL})
            )

    def forget(self, first: int, last: int) -> None:
        """What the statements in this range may change."""
        if self.known:
            changed = set(
                self._names[bisect_left(self._indices, first) : bisect_left(self._indices, last + 1)]
            )
            self.known = {
                name: value for name, value in self.known.items() if changed.isdisjoint(self._sources[name])
            }

    def changes(self, names: frozenset[str]) -> bool:
        return not self._changes.isdisjoint(names)
