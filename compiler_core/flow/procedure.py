"""Builds the flow tree of a procedure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from compiler_core.flow import tree
from compiler_core.flow.affine import ONE
from compiler_core.flow.directives import clause_items, mappings
from compiler_core.flow.expressions import Reader, Surroundings, names_in
from compiler_core.flow.statements import read_statement
from compiler_core.flow.tree import NO_NAMES, Access, Arm, Body, Choice, Jump, Loop, Names, Region, Step
from compiler_core.flow.values import Values
from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.regions import ancestor_clause
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.outline import contained, unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.sema.constructs import concurrent_typer, inner_typer
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive

_LEAVING: dict[str, Literal["return", "stop", "goto"]] = {
    "return": "return",
    "stop": "stop",
    "error stop": "stop",
    "include": "goto",
}


@dataclass(frozen=True, slots=True)
class Flow:
    body: Body
    unsteady: Names
    """The variables that may have several values in one call."""
    shapes: dict[tree.Place, tuple[tree.Subscript, ...]]
    """The bounds that `allocate` gives."""


@query
def has_directives(db: Database, unit: pft.UnitId) -> bool:
    return any(each.kind == "omp" for each in unit_statements(db, unit))


@query
def unit_flow(db: Database, unit: pft.UnitId) -> Flow:
    typer, body = unit_typer(db, unit), unit_tree(db, unit).body
    around = Surroundings(unit, unit_statements(db, unit), Values(typer, body))
    return Flow(_Builder(db, around).body(typer, body), frozenset(around.values.unsteady), around.shapes)


def _step(reader: Reader, statement: stmt.Stmt | None) -> Step:
    return Step(
        Loc(reader.around.unit, reader.index), statement, tuple(reader.events), tuple(reader.intrinsics)
    )


def _skips(body: Body) -> Names | None:
    found = [around for each, around in tree.walk(body) if isinstance(each, Jump) and each.kind != "stop"]
    arms = (frame.names for around in found for frame in around if isinstance(frame, Arm))
    return NO_NAMES.union(*arms) if found else None


def _in_section(subscript: tree.Subscript) -> tree.Subscript:
    """A section's bounds start at 1, wherever the array's do."""
    is_offset = subscript.form == "whole" and subscript.lower != ONE
    return subscript._replace(form="range") if is_offset else subscript


class _Builder:
    def __init__(self, db: Database, around: Surroundings) -> None:
        self.db, self.around, self.values = db, around, around.values
        self.jumps = 0

    def body(self, typer: Typer, body: pft.Body) -> Body:
        """What it learns about values ends with it."""
        before = self.values.known
        self.values.known = dict(before)
        found = tuple(each for node in body for each in self._node(typer, node))
        self.values.known = before
        return found

    def _node(self, typer: Typer, node: pft.Executable) -> Iterator[tree.Node]:
        if node.label is not None:
            self.values.known = {}
        reader = Reader(self.around, typer, node.index)
        match node:
            case pft.Simple():
                yield from self._simple(reader, node.stmt, True)
                return
            case pft.IfConstruct() | pft.SelectConstruct():
                yield from self._choice(reader, node)
            case pft.WhereConstruct():
                for branch in node.branches:
                    mask = Reader(self.around, typer, branch.index)
                    mask.read(branch.stmt)
                    yield from (_step(mask, branch.stmt), *self.body(typer, branch.body))
            case pft.DoConstruct(stmt=stmt.Do(control)) | pft.Construct(stmt=stmt.Forall(control)):
                yield self._loop(reader, node, control)
            case pft.OmpConstruct():
                yield self._region(reader, node.stmt, node)
            case pft.BrokenConstruct():
                yield self._jump(reader, "goto")
            case pft.Construct() | pft.BlockConstruct():
                inner = inner_typer(typer, node)
                for each in node.stmt.associations if isinstance(node.stmt, stmt.Associate) else ():
                    self._associate(reader, inner, each.alias, each.selector)
                yield from (_step(reader, node.stmt), *self.body(inner, node.body))
        self.values.forget(node.index, node.last)

    def _associate(self, reader: Reader, inner: Typer, alias: syntax.Name, selector: syntax.Expr) -> None:
        symbol, access = inner.scope.lookup(alias.id), reader.access(selector, "escape")
        if access is None:
            reader.read(selector)
        elif isinstance(symbol, Variable):
            keeps_bounds = not isinstance(selector, syntax.Apply) and access.place.entity.rank
            subscripts = access.subscripts if keeps_bounds else tuple(map(_in_section, access.subscripts))
            self.around.aliases[symbol] = access.place, subscripts
        else:
            reader.events.append(access)

    def _jump(self, reader: Reader, kind: Literal["exit", "cycle", "return", "stop", "goto"]) -> Jump:
        self.jumps += 1
        return Jump(Loc(self.around.unit, reader.index), kind)

    def _simple(self, reader: Reader, statement: stmt.Stmt, is_certain: bool) -> Iterator[tree.Node]:
        inner = Reader(self.around, reader.typer, reader.index)
        match statement:
            case Directive():
                yield self._region(reader, statement, None)
            case stmt.IfStatement(condition, action):
                reader.read(condition)
                body = tuple(self._simple(inner, action, False))
                yield Choice((Arm(_step(reader, None), condition, names_in(condition), body),), False)
            case stmt.WhereStatement(mask, action):
                reader.read(mask)
                yield from (_step(reader, None), *self._simple(inner, action, False))
            case stmt.ForallStatement(control, action):
                inner.typer = concurrent_typer(reader.typer, control, reader.index)
                yield self._concurrent(reader, statement, control, tuple(self._simple(inner, action, False)))
            case stmt.Jump(keyword):
                yield self._jump(reader, keyword)
            case _:
                read_statement(reader, statement)
                yield _step(reader, statement)
                self._note_values(reader, statement, is_certain)
                if isinstance(statement, stmt.Goto | stmt.BadStatement):
                    yield self._jump(reader, "goto")
                elif isinstance(statement, stmt.Action) and statement.keyword in _LEAVING:
                    yield self._jump(reader, _LEAVING[statement.keyword])

    def _note_values(self, reader: Reader, statement: stmt.Stmt, is_certain: bool) -> None:
        variable = value = None
        if (
            is_certain
            and isinstance(statement, stmt.Assignment)
            and isinstance(statement.target, syntax.Name)
        ):
            variable = reader.typer.scope.resolve(statement.target.id)
            if isinstance(variable, Variable) and variable.type.category == "integer" and not variable.rank:
                value = reader.value(statement.value)
        self.values.forget(reader.index, reader.index)
        if value and isinstance(variable, Variable) and not variable.attributes & {"target", "pointer"}:
            unit = self.around.unit
            is_local = variable.owner.unit == unit and not variable.common and not contained(self.db, unit)
            self.values.learn(variable.name, value, is_local)

    def _choice(self, reader: Reader, node: pft.IfConstruct | pft.SelectConstruct) -> Iterator[tree.Node]:
        names, arms, exhaustive = NO_NAMES, [], False
        if isinstance(node, pft.SelectConstruct):
            names = names_in(node.stmt.selector)
            if node.stmt.kind == "case":
                reader.read(node.stmt.selector)
            yield _step(reader, node.stmt)
        for branch in node.branches:
            test, inner = (
                Reader(self.around, reader.typer, branch.index),
                inner_typer(reader.typer, branch, node),
            )
            condition = branch.stmt.condition if isinstance(branch.stmt, stmt.IfThen | stmt.Else) else None
            test.read(condition)
            names |= names_in(condition)
            if isinstance(node, pft.SelectConstruct) and node.stmt.kind != "case":
                alias = node.stmt.alias or node.stmt.selector
                if isinstance(alias, syntax.Name):
                    self._associate(test, inner, alias, node.stmt.selector)
            is_case = isinstance(branch.stmt, stmt.Case) and (branch.stmt.values or branch.stmt.type)
            exhaustive |= not condition and not is_case
            arms.append(Arm(_step(test, branch.stmt), condition, names, self.body(inner, branch.body)))
        yield Choice(tuple(arms), exhaustive)

    def _loop(
        self,
        reader: Reader,
        node: pft.DoConstruct | pft.Construct,
        control: stmt.Bounds | stmt.While | stmt.Concurrent | None,
    ) -> Loop:
        counted = self._counted(reader, node.stmt, control) if isinstance(control, stmt.Bounds) else None
        self.values.forget(node.index, node.last)
        jumps, counters = self.jumps, self.around.counters
        self.around.counters = counters | {counted.counter} if counted and counted.counter else counters
        body = self.body(inner_typer(reader.typer, node), node.body)
        self.around.counters = counters
        skips = _skips(body) if self.jumps > jumps else None
        if isinstance(control, stmt.Concurrent):
            return self._concurrent(reader, node.stmt, control, body)
        if counted:
            return replace(counted, skips=skips, body=body)
        reader.read(control)
        return Loop(_step(reader, node.stmt), None, None, None, None, names_in(control), skips, body)

    def _counted(self, reader: Reader, statement: stmt.Stmt, bounds: stmt.Bounds, sets: bool = True) -> Loop:
        limits = (bounds.low, bounds.high, bounds.step)
        for limit in limits:
            reader.read(limit)
        if sets:
            reader.touch(bounds.variable, "write")
        lower, upper, step = map(reader.value, limits)
        names = NO_NAMES.union(*map(names_in, limits))
        step = step if bounds.step else ONE
        return Loop(_step(reader, statement), bounds.variable.id, lower, upper, step, names, None, ())

    def _concurrent(self, reader: Reader, statement: stmt.Stmt, control: stmt.Concurrent, body: Body) -> Loop:
        skips = names_in(control.mask) if control.mask else None
        for bounds in reversed(control.ranges):
            head = Reader(self.around, reader.typer, reader.index)
            loop = replace(self._counted(head, statement, bounds, sets=False), skips=skips, body=body)
            body = (loop,)
        return loop

    def _region(self, reader: Reader, directive: Directive, node: pft.OmpConstruct | None) -> Region:
        plans = unit_plans(self.db, self.around.unit) if node else None
        plan = plans.constructs.get(reader.index) if plans else None
        kernel = plans.kernels.get(reader.index) if plans else None
        treatments = kernel.treatments if kernel else ()
        if node and node.end and node.end.clause("nowait"):
            directive = replace(directive, clauses=(*directive.clauses, *node.end.clauses))
        moved = tuple(mappings(reader, directive, treatments))
        items = tuple(clause_items(reader, directive))
        if ancestor_clause(directive):
            reader.events += [replace(each.access, mode="escape") for each in moved]
        head = _step(reader, directive)
        # A construct may make its own copy of an outer counter, so reads of it matter again.
        counters, self.around.counters = self.around.counters, NO_NAMES
        body = self.body(reader.typer, node.body) if node else ()
        self.around.counters = counters
        return Region(head, directive, plan, body, moved, treatments, items)


def accesses_of(step: Step) -> Iterator[Access]:
    """Those that the statement makes itself, and not through calls."""
    return (each for each in step.events if isinstance(each, Access))
