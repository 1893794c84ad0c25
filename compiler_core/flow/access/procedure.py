"""Builds the flow tree of a procedure from its pre-FIR tree and its plans.

It reads the statements from the top, and carries along what they say about later ones: the values of
integers, what associate names stand for, and the bounds that `allocate` gave. That state is an argument of
the work on each chunk, so after an edit a chunk is built again only if it or its state has changed.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import ONE
from compiler_core.flow.access.condensed import Joined, Stretch, joined, stretch
from compiler_core.flow.access.conditions import Condition
from compiler_core.flow.access.directives import clause_items, mappings
from compiler_core.flow.access.expressions import Located, Reader, Surroundings
from compiler_core.flow.access.guards import outcomes, selected
from compiler_core.flow.access.labels import exit_label, jump_labels, labels_of
from compiler_core.flow.access.normalising import (
    assigned_condition,
    case_guard,
    guard_of,
    normalised,
    passes_of,
)
from compiler_core.flow.access.statements import read_statement
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Arm,
    Body,
    Choice,
    Jump,
    Loop,
    Names,
    Region,
    Step,
)
from compiler_core.flow.access.values import NOTHING_KNOWN, Changes, Known, Values, changes_in
from compiler_core.openmp.kernels import Plans, unit_plans
from compiler_core.openmp.leaves import words
from compiler_core.openmp.regions import ancestor_clause
from compiler_core.pft import nodes as pft
from compiler_core.pft.chunks import chunks
from compiler_core.pft.location import Loc
from compiler_core.pft.outline import contained, unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple, immutable
from compiler_core.sema.constructs import concurrent_typer, gathered, inner_typer
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive

_MOST_FACTS = 16
"""That an arm takes from those before it, or a long `else if` would cost the square of its length."""
_LEAVING: dict[str, Literal["return", "stop", "goto"]] = {
    "return": "return",
    "stop": "stop",
    "error stop": "stop",
    "include": "goto",
}


@immutable
class Flow:
    body: Body
    condensed: tree.CondensedBody
    regions: tuple[tuple[Region, tree.Context], ...]
    varying: Names
    """The variables that may have several values in one call."""
    changing: Names
    """Those too that it sets only once."""
    shapes: dict[tree.Place, tuple[tree.Subscript, ...]]
    """The bounds that `allocate` gives."""


@query
def has_directives(db: Database, unit: pft.UnitId) -> bool:
    return any(statement.kind == "omp" for statement in unit_statements(db, unit))


@query
def unit_flow(db: Database, unit: pft.UnitId) -> Flow:
    typer, body = unit_typer(db, unit), unit_tree(db, unit).body
    changes = changes_in(typer, body)
    labels = frozenset(gathered(typer, body, jump_labels))
    plans = unit_plans(db, unit) if has_directives(db, unit) else Plans({}, {})
    builder = _Builder(db, _State(unit, labels, changes, NOTHING_KNOWN, NO_NAMES, {}, {}, {}), plans)
    whole = builder.body(typer, body)
    return Flow(
        *whole, tree.regions(whole.condensed), changes.varying, changes.changing, builder.around.shapes
    )


def _step(reader: Reader, statement: stmt.Stmt | None) -> Step:
    return Step(
        Loc(reader.around.unit, reader.index), statement, tuple(reader.events), tuple(reader.intrinsics)
    )


def _skips(body: Body) -> Names | None:
    found = [around for inner, around in tree.walk(body) if isinstance(inner, Jump) and inner.kind != "stop"]
    arms = (frame.names for around in found for frame in around if isinstance(frame, Arm))
    return NO_NAMES.union(*arms) if found else None


def _in_section(subscript: tree.Subscript) -> tree.Subscript:
    """A section's bounds start at 1, wherever the array's do."""
    is_offset = subscript.form == "whole" and subscript.lower != ONE
    return subscript._replace(form="range") if is_offset else subscript


class _Chunk(NamedTuple):
    """Its nodes, and how things stand after them."""

    stretch: Stretch
    known: Known
    shapes: dict[tree.Place, tuple[tree.Subscript, ...]]
    jumps: int


class _State(NamedTuple):
    """All that a chunk takes from the statements before it and around it; see `Surroundings`."""

    unit: pft.UnitId
    labels: frozenset[tree.Label]
    """Those that some jump names."""
    changes: Changes
    known: Known
    counters: Names
    aliases: dict[Variable, Located]
    selectors: dict[Variable, Names]
    shapes: dict[tree.Place, tuple[tree.Subscript, ...]]


def _chunk(db: Database, typer: Typer, chunk: pft.Body, state: _State, plans: Plans) -> _Chunk:
    builder = _Builder(db, state, plans)
    nodes = tuple([built for node in chunk for built in builder.nodes(typer, node)])
    return _Chunk(stretch(nodes), builder.values.known, builder.around.shapes, builder.jumps)


class _Builder:
    def __init__(self, db: Database, state: _State, plans: Plans) -> None:
        self.db, self.plans, self.values = db, plans, Values(state.changes, state.known)
        self.around = Surroundings(
            state.unit,
            self.values,
            normalised,
            state.counters,
            state.aliases,
            state.selectors,
            dict(state.shapes),
        )
        self._planned = list(plans.constructs)
        self.labels, self.jumps = state.labels, 0

    def body(self, typer: Typer, body: pft.Body) -> Joined:
        """What it learns about values ends with it."""
        around, known, stretches = self.around, self.values.known, []
        shapes = dict(around.shapes)
        for name, chunk in chunks(body):
            first, last = chunk[0].index, pft.last_index(chunk[-1])
            changes = self.values.changes.within(first, last)
            state = _State(
                around.unit,
                self.labels,
                changes,
                known,
                around.counters,
                around.aliases,
                around.selectors,
                shapes,
            )
            built = self.db.kept(name, _chunk, self.db, typer, chunk, state, self._plans_within(first, last))
            known, shapes = built.known, built.shapes
            self.jumps += built.jumps
            stretches.append(built.stretch)
        around.shapes = dict(shapes)
        return joined(stretches)

    def _plans_within(self, first: int, last: int) -> Plans:
        inside = self._planned[bisect_left(self._planned, first) : bisect_right(self._planned, last)]
        kernels = self.plans.kernels
        return Plans(
            {index: self.plans.constructs[index] for index in inside},
            {index: kernels[index] for index in inside if index in kernels},
        )

    def nodes(self, typer: Typer, node: pft.Executable) -> Iterator[tree.Node]:
        yield from self._marks(node.index, node.label)
        yield from self._unmarked(typer, node)
        if isinstance(node, pft.IfConstruct | pft.SelectConstruct | pft.BlockConstruct | pft.Construct):
            yield from self._marks(node.last, node.end_label)
        yield from self._marks(pft.last_index(node), exit_label(node))

    def _marks(self, index: int, *labels: tree.Label | None) -> Body:
        wanted = (label for label in labels if label in self.labels)
        return tuple(Step(Loc(self.around.unit, index), None, (), label=label) for label in wanted)

    def _unmarked(self, typer: Typer, node: pft.Executable) -> Iterator[tree.Node]:
        if node.label is not None:
            self.values.forget_all()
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
                    yield from (_step(mask, branch.stmt), *self.body(typer, branch.body).body)
            case pft.DoConstruct(stmt=stmt.Do(control)) | pft.Construct(stmt=stmt.Forall(control)):
                yield self._loop(reader, node, control)
            case pft.OmpConstruct():
                yield self._region(reader, node.stmt, node)
            case pft.BrokenConstruct():
                yield self._jump(reader, "goto")
            case pft.Construct() | pft.BlockConstruct():
                inner = inner_typer(typer, node)
                if isinstance(node.stmt, stmt.Associate):
                    self._associate_all(reader, inner, node.stmt)
                yield from (_step(reader, node.stmt), *self.body(inner, node.body).body)
        self.values.forget(node.index, node.last)

    def _associate_all(self, reader: Reader, inner: Typer, statement: stmt.Associate) -> None:
        values = {}
        for association in statement.associations:
            self._associate(reader, inner, association.alias, association.selector)
            selector = reader.typer.expr(association.selector)
            if selector.type.category == "integer" and not selector.rank:
                values[association.alias.id] = reader.value(association.selector)
        self.values.forget(reader.index, reader.index)
        for name, value in values.items():
            if value and value.names.isdisjoint(values) and not reader.typer.scope.lookup(name):
                self.values.learn(name, value, is_local=False)

    def _associate(self, reader: Reader, inner: Typer, alias: syntax.Name, selector: syntax.Expr) -> None:
        symbol, access = inner.scope.lookup(alias.id), reader.access(selector, "escape")
        if isinstance(symbol, Variable):
            self.around.selectors = {**self.around.selectors, symbol: reader.names(selector)}
        if access is None:
            reader.read(selector)
        elif isinstance(symbol, Variable):
            keeps_bounds = not isinstance(selector, syntax.Apply) and access.place.entity.rank
            subscripts = access.subscripts if keeps_bounds else tuple(map(_in_section, access.subscripts))
            self.around.aliases = {**self.around.aliases, symbol: (access.place, subscripts)}
        else:
            reader.events.append(access)

    def _jump(self, reader: Reader, kind: tree.JumpKind, labels: Iterable[tree.Label] = ()) -> Jump:
        self.jumps += 1
        return Jump(Loc(self.around.unit, reader.index), kind, tuple(labels))

    def _simple(self, reader: Reader, statement: stmt.Stmt, is_certain: bool) -> Iterator[tree.Node]:
        inner = Reader(self.around, reader.typer, reader.index)
        match statement:
            case Directive():
                yield self._region(reader, statement, None)
            case stmt.IfStatement(condition, action):
                reader.read(condition)
                body = tuple(self._simple(inner, action, False))
                arm = Arm(
                    _step(reader, None),
                    condition,
                    reader.names(condition),
                    body,
                    body,
                    *outcomes(reader, condition),
                    guard_of(reader, condition),
                )
                yield Choice((arm,), False, reader.index)
            case stmt.WhereStatement(mask, action):
                reader.read(mask)
                yield from (_step(reader, None), *self._simple(inner, action, False))
            case stmt.ForallStatement(control, action):
                self.values.forget(reader.index, reader.index)
                inner.typer = concurrent_typer(reader.typer, control, reader.index)
                body = tuple(self._simple(inner, action, False))
                yield self._concurrent(reader, statement, control, Joined(body, body))
            case stmt.Jump(keyword):
                yield self._jump(reader, keyword, labels_of(statement))
            case _:
                read_statement(reader, statement)
                step = _step(reader, statement)
                if isinstance(statement, stmt.Assignment):
                    step.constant = reader.constant(statement.value)
                    step.condition = assigned_condition(reader, step, statement)
                yield step
                self._note_values(reader, statement, is_certain)
                if isinstance(statement, stmt.Goto | stmt.BadStatement):
                    yield self._jump(reader, "goto", labels_of(statement))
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
                is_alias = "construct" in variable.attributes
                value = (
                    reader.value(statement.value) if reader.has_sole_name(variable) and not is_alias else None
                )
        self.values.forget(reader.index, reader.index)
        if value and isinstance(variable, Variable) and not variable.attributes & {"target", "pointer"}:
            unit = self.around.unit
            is_local = variable.owner.unit == unit and not variable.common and not contained(self.db, unit)
            self.values.learn(variable.name, value, is_local)

    def _choice(self, reader: Reader, node: pft.IfConstruct | pft.SelectConstruct) -> Iterator[tree.Node]:
        names, arms, exhaustive = NO_NAMES, [], False
        failed: tuple[tree.Fact, ...] = ()
        if isinstance(node, pft.SelectConstruct):
            names = reader.names(node.stmt.selector)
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
            names |= test.names(condition)
            if isinstance(node, pft.SelectConstruct) and node.stmt.kind != "case":
                alias = node.stmt.alias or node.stmt.selector
                if isinstance(alias, syntax.Name):
                    self._associate(test, inner, alias, node.stmt.selector)
            is_case = isinstance(branch.stmt, stmt.Case) and (branch.stmt.values or branch.stmt.type)
            exhaustive |= not condition and not is_case
            holds, fails = outcomes(test, condition)
            if isinstance(node, pft.SelectConstruct) and node.stmt.kind == "case":
                holds = selected(test, node, branch.stmt)
            guard = guard_of(test, condition) if condition else True
            if isinstance(node, pft.SelectConstruct) and isinstance(branch.stmt, stmt.Case):
                guard = case_guard(reader, node.stmt, branch.stmt)
            body = self.body(inner, branch.body)
            arms.append(Arm(_step(test, branch.stmt), condition, names, *body, failed + holds, fails, guard))
            failed += fails[: _MOST_FACTS - len(failed)]
        yield Choice(tuple(arms), exhaustive, node.index)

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
        name = node.stmt.name and f"cycle {node.stmt.name}"
        if isinstance(node, pft.DoConstruct) and (marks := self._marks(node.last, node.end_label, name)):
            body = Joined(body.body + marks, body.condensed)
        skips = _skips(body.body) if self.jumps > jumps else None
        if isinstance(control, stmt.Concurrent):
            return self._concurrent(reader, node.stmt, control, body)
        if counted:
            return replace(counted, skips=skips, body=body.body, condensed=body.condensed)
        reader.read(control)
        guard = guard_of(reader, control.condition) if isinstance(control, stmt.While) else True
        head, names = _step(reader, node.stmt), reader.names(control)
        return Loop(head, None, None, None, None, names, skips, *body, guard=guard)

    def _counted(self, reader: Reader, statement: stmt.Stmt, bounds: stmt.Bounds, sets: bool = True) -> Loop:
        limits = (bounds.low, bounds.high, bounds.step)
        for limit in limits:
            reader.read(limit)
        if sets:
            reader.touch(bounds.variable, "write")
        lower, upper, step = map(reader.value, limits)
        names = NO_NAMES.union(*map(reader.names, limits))
        step = step if bounds.step else ONE
        symbol = reader.typer.scope.lookup(bounds.variable.id)
        counter = symbol.name if isinstance(symbol, Variable) else bounds.variable.id
        return Loop(
            _step(reader, statement),
            counter,
            lower,
            upper,
            step,
            names,
            None,
            (),
            (),
            *passes_of(reader, bounds),
        )

    def _concurrent(
        self, reader: Reader, statement: stmt.Stmt, control: stmt.Concurrent, body: Joined
    ) -> Loop:
        skips = reader.names(control.mask) if control.mask else None
        for bounds in reversed(control.ranges):
            head = Reader(self.around, reader.typer, reader.index)
            loop = self._counted(head, statement, bounds, sets=False)
            loop = replace(loop, skips=skips, body=body.body, condensed=body.condensed)
            body = Joined((loop,), (loop,))
        return loop

    def _region(self, reader: Reader, directive: Directive, node: pft.OmpConstruct | None) -> Region:
        plan, kernel = self.plans.constructs.get(reader.index), self.plans.kernels.get(reader.index)
        treatments = kernel.treatments if kernel else ()
        if node and node.end and node.end.clause("nowait"):
            directive = replace(directive, clauses=(*directive.clauses, *node.end.clauses))
        moved = tuple(mappings(reader, directive, treatments))
        items = tuple(clause_items(reader, directive))
        if ancestor_clause(directive):
            reader.events += [replace(mapping.access, mode="escape") for mapping in moved]
        head, aliases = _step(reader, directive), self.around.aliases
        named = (treatment.variable for treatment in treatments if treatment.variable in aliases)
        associated = tuple((variable, aliases[variable][0]) for variable in named)
        # A construct may make its own copy of an outer counter, so reads of it matter again.
        counters, self.around.counters = self.around.counters, NO_NAMES
        body = self.body(reader.typer, node.body if node else ())
        self.around.counters = counters
        return Region(
            head,
            directive,
            plan,
            *body,
            moved,
            treatments,
            items,
            associated,
            _device_guard(reader, directive),
        )


def _device_guard(reader: Reader, directive: Directive) -> Condition[tree.Place] | bool | None:
    for clause in directive.clauses if directive.name.startswith("target") else ():
        named = " ".join(words(clause.modifiers))
        if (
            clause.name == "if"
            and directive.name.startswith(named)
            and isinstance(clause.args[0], syntax.Expr)
        ):
            return guard_of(reader, clause.args[0])
    return True


def accesses_of(step: Step) -> Iterator[Access]:
    """Those that the statement makes itself, and not through calls."""
    return (event for event in step.events if isinstance(event, Access))


def passed_by(step: Step) -> Iterator[Access]:
    """The variables that it gives to procedures."""
    calls = (event for event in step.events if isinstance(event, tree.Invocation))
    return (argument.access for call in calls for argument in call.arguments if argument and argument.access)
