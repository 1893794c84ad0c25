"""Which variables each leaf of a construct makes private, and which it takes from outside.

Plans are made from the inside out. The body gives the variables that it uses and the counters of its
sequential loops. Each leaf, the innermost first, takes out those that it makes private and adds those that
its clauses read. What is left is what the construct uses of its surroundings, which for `target` is what must
be mapped.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from compiler_core.openmp.leaves import Binding, Leaf, base_name, binding_inside, split, words
from compiler_core.openmp.loops import LoopNest, locality_clauses, loop_nest
from compiler_core.pft import nodes as pft
from compiler_core.pft.chunks import chunks
from compiler_core.pft.nodes import nested_in
from compiler_core.records import immutable, mutable
from compiler_core.sema.constructs import inner_typer, selecting
from compiler_core.sema.mentions import Statement, mentions, nodes_in, statement_of
from compiler_core.sema.symbols import Procedure, Variable, as_variable
from compiler_core.sema.typed import Expr, Invalid, base_variable, invalid, reference
from compiler_core.sema.typer import Typer
from compiler_core.sema.usage import variables_in, variables_of
from compiler_core.spec.directives import association
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.expressions import Expr as Syntax
from compiler_core.syntax.expressions import ImpliedDo, Name
from compiler_core.syntax.statements import Bounds, Do, Io, action_of

# In these, the counter of every sequential loop is private.
_GENERATING = frozenset({"target", "teams", "parallel", "task", "taskloop"})
_COPIES: dict[ClauseName, tuple[bool, bool]] = {
    "private": (False, False),
    "firstprivate": (True, False),
    "lastprivate": (False, True),
}

Variables = dict[Variable, None]
"""An ordered set."""


@immutable
class Private:
    variable: Variable
    first: bool = False
    last: bool = False
    rule: str = ""
    """The rule that makes it private, unless a clause does."""


@immutable
class Reduction:
    variable: Variable
    item: Expr
    """The variable, or a section of it."""
    operator: str
    modifier: str = ""


@dataclass(frozen=True)
class LeafPlan:
    leaf: Leaf
    privates: tuple[Private, ...]
    reductions: tuple[Reduction, ...]
    shared: tuple[Variable, ...]
    """What its region uses of the variables outside."""

    @property
    def name(self) -> DirectiveName:
        return self.leaf.name

    @cached_property
    def copies(self) -> dict[Variable, list[Private | Reduction]]:
        found: dict[Variable, list[Private | Reduction]] = {}
        made: tuple[Private | Reduction, ...] = (*self.privates, *self.reductions)
        for copy in made:
            found.setdefault(copy.variable, []).append(copy)
        return found


@immutable
class ConstructPlan:
    node: pft.OmpConstruct
    leaves: tuple[LeafPlan, ...]
    nest: LoopNest
    inner: tuple[ConstructPlan, ...]
    """The constructs in its body, outermost ones only."""

    @property
    def names(self) -> tuple[DirectiveName, ...]:
        return tuple(leaf.name for leaf in self.leaves)

    def walk(self) -> Iterator[ConstructPlan]:
        yield self
        for inner in self.inner:
            yield from inner.walk()


@mutable
class _Usage:
    free: Variables
    counters: Variables
    """Of the sequential loops that no construct has claimed yet."""
    plans: list[ConstructPlan]

    def add(self, other: _Usage) -> None:
        self.free.update(other.free)
        self.counters.update(other.counters)
        self.plans += other.plans


def listed(typer: Typer, clause: Clause) -> list[Variable]:
    """The variables that a clause's items are, or are part of."""
    symbols = []
    for name in filter(None, map(base_name, clause.args)):
        symbols += (
            typer.scope.common_block(name.strip("/")) if name.startswith("/") else [typer.scope.resolve(name)]
        )
    return list(filter(None, map(as_variable, symbols)))


def designators(typer: Typer, clause: Clause) -> Iterator[Expr]:
    """A clause's items, with each common block spelt out."""
    for item in clause.args:
        if isinstance(item, Name) and item.id.startswith("/"):
            members = [
                member
                for member in typer.scope.common_block(item.id.strip("/"))
                if isinstance(member, Variable)
            ]
            yield from (
                map(reference, members) if members else [invalid(f"the common block `{item.id}` is unknown")]
            )
        else:
            yield typer.expr(item) if isinstance(item, Syntax) else invalid("a list item is not a variable")


def items_by_variable(typer: Typer, clause: Clause) -> Iterator[tuple[Variable | None, Expr]]:
    """Each of `designators` with its variable, which is known also where a missing module hides its type."""
    for argument in clause.args:
        alone = replace(clause, args=(argument,))
        for variable, item in zip_longest(listed(typer, alone), designators(typer, alone)):
            if item is not None:
                yield variable if isinstance(item, Invalid) else base_variable(item), item


def reductions_in(typer: Typer, clause: Clause) -> Iterator[Reduction]:
    modifier, operator = ["", "", *words(clause.modifiers)][-2:]
    for variable, item in items_by_variable(typer, clause):
        if variable:
            yield Reduction(variable, item, operator, modifier)


def plan_constructs(typer: Typer, body: pft.Body, binding: Binding = "unknown") -> tuple[ConstructPlan, ...]:
    """A plan for each outermost construct in a body."""
    return tuple(_scan(typer, body, None, binding, in_construct=False).plans)


def _counters(node: Statement) -> Iterator[Name]:
    """Of a `do` loop, or of the implied loops of input and output."""
    statement = statement_of(node)
    action = action_of(statement)
    if isinstance(action, Do) and isinstance(action.control, Bounds):
        yield action.control.variable
    pending = list(action.items) if isinstance(action, Io) else []
    for item in pending:
        if isinstance(item, ImpliedDo):
            yield item.variable
            pending += item.items


def _scan(
    typer: Typer, body: tuple[Statement, ...], parent: Statement | None, binding: Binding, in_construct: bool
) -> _Usage:
    db, parent, whole = typer.program.db, selecting(parent), _Usage({}, {}, [])
    for name, chunk in chunks(body):
        whole.add(db.kept(name, _scan_chunk, typer, chunk, parent, binding, in_construct))
    return whole


def _scan_chunk(
    typer: Typer, chunk: tuple[Statement, ...], parent: Statement | None, binding: Binding, in_construct: bool
) -> _Usage:
    usage = _Usage({}, {}, [])
    for node in chunk:
        if isinstance(node, pft.OmpConstruct):
            usage.add(typer.program.db.kept(node.index, _plan, typer, node, binding))
            continue
        if in_construct:
            usage.free.update(dict.fromkeys(variables_of(typer, node)))
            usage.counters.update({v: None for name in _counters(node) for v in variables_in(typer, name)})
        if not isinstance(node, pft.Simple):
            usage.add(_scan(inner_typer(typer, node, parent), nested_in(node), node, binding, in_construct))
    return usage


def _plan(typer: Typer, node: pft.OmpConstruct, binding: Binding) -> _Usage:
    """The construct's plan, and what it uses from outside."""
    nest = loop_nest(typer, node)
    leaves = split(node, binding, locality_clauses(nest))
    inside = binding_inside([leaf.name for leaf in leaves], binding)
    body = nest.loops[-1].node.body if nest.loops and not nest.problem else node.body
    in_loops = inner_typer(typer, nest.loops[0].node) if nest.header else typer
    usage = _scan(in_loops, body, None, inside, in_construct=True)
    usage.free.update(dict.fromkeys(variables_in(in_loops, nest.header.mask) if nest.header else ()))
    free = {v: None for v in usage.free if v not in nest.variables and not is_declared_in(v, node)}
    counters = {v: None for v in usage.counters if v in free}
    limits = [
        v for loop in nest.loops for v in variables_in(in_loops, loop.control) if v not in nest.variables
    ]
    first_loop_leaf = next((leaf for leaf in leaves if association((leaf.name,)) == "loop"), None)
    plans: list[LeafPlan] = []
    for leaf in reversed(leaves):
        owns_counters = leaf.name in _GENERATING or nest.is_partial
        pointers = _procedure_pointers(typer, body) if _default(leaf) in _COPIES else {}
        plan = _plan_leaf(typer, leaf, leaves, free, counters if owns_counters else {}, pointers)
        plans.insert(0, plan)
        claimed = counters if owns_counters else {private.variable for private in plan.privates}
        counters = {variable: None for variable in counters if variable not in claimed}
        free = dict.fromkeys([*(limits if leaf is first_loop_leaf else ()), *_outside_uses(typer, plan)])
    whole = ConstructPlan(node, tuple(plans), nest, tuple(usage.plans))
    return _Usage(free, {v: None for v in counters if v in free}, [whole])


def _default(leaf: Leaf) -> str:
    return next((words(clause.args)[0] for clause in leaf.all("default")), "shared")


def _procedure_pointers(typer: Typer, body: tuple[Statement, ...]) -> Variables:
    names = (name.id for node in nodes_in(body) for name, _ in mentions(statement_of(node)))
    holders = (symbol.holder for symbol in map(typer.scope.lookup, names) if isinstance(symbol, Procedure))
    return {holder: None for holder in holders if holder and "pointer" in holder.attributes}


def is_declared_in(variable: Variable, node: pft.OmpConstruct) -> bool:
    construct = variable.owner.construct
    return (
        construct is not None
        and node.index < construct <= node.last
        and not variable.is_static
        and "dummy" not in variable.attributes
    )


def _plan_leaf(
    typer: Typer,
    leaf: Leaf,
    leaves: tuple[Leaf, ...],
    free: Variables,
    counters: Variables,
    pointers: Variables,
) -> LeafPlan:
    privates: dict[Variable, Private] = {}
    for clause in leaf.all(*_COPIES):
        first, last = _COPIES[clause.name]
        for variable in listed(typer, clause):
            known = privates.get(variable, Private(variable))
            privates[variable] = replace(known, first=known.first or first, last=known.last or last)
    reductions = tuple(
        reduction for clause in leaf.all("reduction") for reduction in reductions_in(typer, clause)
    )
    # What another leaf of the directive copies in or out has to reach it from outside.
    named = {
        v
        for sibling in leaves
        for c in sibling.all("reduction", "in_reduction", "firstprivate", "lastprivate", "linear")
        for v in listed(typer, c)
    }
    named |= {
        v for c in leaf.all("shared", "map", "is_device_ptr", "has_device_addr") for v in listed(typer, c)
    }
    default = _default(leaf)
    for variable in free | pointers:
        if variable in privates or variable in named:
            continue
        if variable in counters:
            privates[variable] = Private(variable, rule="the counter of a loop")
        elif default in ("private", "firstprivate") and not variable.attributes & {
            "threadprivate",
            "construct",
        }:
            privates[variable] = Private(
                variable, first=default == "firstprivate", rule=f"`default({default})`"
            )
    reduced = {reduction.variable for reduction in reductions}
    shared = tuple(variable for variable in free if variable not in privates and variable not in reduced)
    # The uses of a procedure pointer are not among those of variables.
    used = tuple(
        private
        for private in privates.values()
        if private.variable in free or private.last or private.variable.type.category == "procedure"
    )
    return LeafPlan(leaf, used, reductions, shared)


def _outside_uses(typer: Typer, plan: LeafPlan) -> Iterator[Variable]:
    yield from plan.shared
    yield from (private.variable for private in plan.privates if private.first or private.last)
    yield from (reduction.variable for reduction in plan.reductions)
    for clause in plan.leaf.clauses:
        # The host evaluates the size of a league.
        if clause.name not in (*_COPIES, "shared", "num_teams", "thread_limit"):
            yield from variables_in(typer, clause)
