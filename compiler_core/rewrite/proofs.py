"""Decides whether a remedy is safe to apply unseen. A rule only proposes that; the answer here starts as no.

Every variable that a change names must be wholly in sight. A change that alters how the work is done needs a
proof of its own as well, read from the statements and not from the finding:

    private, lastprivate   no call can reach the variable (`privatising` has seen that no value is lost)
    reduction              the construct does nothing with the variable but accumulate, in its own type
    atomic                 the statement is such an accumulation, in a form that compilers take
    distribute             no clause or construct relies on there being one team

`other_builds` and `checks/trial.py` then have their own say.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.procedure import accesses_of, unit_flow
from compiler_core.flow.access.tree import Access, Choice, Invocation, Region, Step
from compiler_core.flow.parallel.kernels import device_code, shared_loops
from compiler_core.openmp.leaves import words
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.rewrite.remedies import Change, Remedy
from compiler_core.rewrite.sight import calls_may_reach, has_defined_operator, is_in_sight, uses
from compiler_core.sema.call_graph import is_recursive
from compiler_core.sema.symbols import Variable
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment, action_of
from compiler_core.xref.members import typer_at
from compiler_core.xref.sites import Site, sites

_KIND = regex(r"(\w*)(?:\((\S+): )?")
_QUOTED = regex(r"`([\w$]+)[^`]*`")
_PLAIN_TYPES = ("integer", "real", "complex", "logical")
_NOT_COPIED = frozenset({"allocatable", "declare target", "link", "optional", "protected", "intent(in)"})
_SAME_IN_ANY_TEAM = (
    "collapse", "default", "firstprivate", "if", "lastprivate", "num_threads", "private", "proc_bind",
    "safelen", "schedule", "shared", "simdlen",
)  # fmt: skip


def is_proved(db: Database, remedy: Remedy) -> bool:
    return remedy.is_safe and all(_is_proved(db, change) for change in remedy.changes)


@query
def _regions(db: Database, unit: UnitId) -> dict[int, tuple[Region, tree.Context]]:
    return {region.index: (region, context) for region, context in unit_flow(db, unit).regions}


def _names(db: Database, change: Change) -> list[str]:
    """A change to the opening of a clause is about the item that follows."""
    unit, index, end = change.loc.unit, change.loc.index, change.loc.end
    if change.kind == "replace" and change.text.endswith((": ", "(")) and end is not None:
        return re.findall(r"^[\w$]*", spelling(db, Loc(unit, index, end)).lower())
    return [name.lower() for name in _QUOTED.findall(change.text)]


def _is_proved(db: Database, change: Change) -> bool:
    unit, index = change.loc.unit, change.loc.index
    opening = _KIND.match(change.text)
    assert opening
    kind, operator = opening.groups()
    if kind == "atomic":
        return _can_be_atomic(db, change.loc)
    if kind == "distribute":
        return index not in _regions(db, unit) or _can_be_distributed(db, *_regions(db, unit)[index])
    for name in _names(db, change):
        site = sites(db, unit).get(index)
        variable = site.scope.resolve(name) if site else None
        if not (isinstance(variable, Variable) and is_in_sight(db, unit, variable, name)):
            return False
        if kind in ("private", "lastprivate") and not _can_be_private(db, unit, variable):
            return False
        if kind == "reduction" and not _can_be_reduced(db, _regions(db, unit)[index][0], name, operator):
            return False
    return True


def _is_plain_scalar(variable: Variable) -> bool:
    is_scalar = not variable.rank and variable.type.category in _PLAIN_TYPES
    return is_scalar and variable.attributes.isdisjoint(_NOT_COPIED)


def _keeps_type(db: Database, unit: UnitId, index: int, category: str) -> bool:
    """`i = i*1.5` truncates at every step."""
    site = sites(db, unit)[index]
    statement = action_of(site.stmt)
    if not isinstance(statement, Assignment) or category not in _PLAIN_TYPES:
        return False
    return typer_at(db, site).expr(statement.value).type.category == category


def _is_intrinsic_assignment(db: Database, site: Site, variable: Variable) -> bool:
    """A defined assignment may read the old value."""
    statement = action_of(site.stmt)
    value = (
        typer_at(db, site).expr(statement.value).type if isinstance(statement, Assignment) else variable.type
    )
    return value.category == variable.type.category or (value.is_numeric and variable.type.is_numeric)


def _can_be_private(db: Database, unit: UnitId, variable: Variable) -> bool:
    """Another call of a recursive procedure shares its saved variables."""
    setting = (use.site for use in uses(db, unit, variable.name) if use.is_assigned)
    if not all(_is_intrinsic_assignment(db, site, variable) for site in setting):
        return False
    is_shared = calls_may_reach(db, unit, variable) or (variable.is_static and is_recursive(db, unit))
    return _is_plain_scalar(variable) and not is_shared


def _may_call(db: Database, step: Step) -> bool:
    """An operator or an assignment may be a call if it takes a derived type."""
    return has_defined_operator(sites(db, step.loc.unit)[step.index].stmt) or any(
        not is_library(event)
        if isinstance(event, Invocation)
        else event.place.entity.type.category not in (*_PLAIN_TYPES, "character")
        for event in step.events
    )


def _own(step: Step, variable: Variable) -> list[Access]:
    return [access for access in accesses_of(step) if access.place.root == variable]


def _text(db: Database, step: Step, part: syntax.Expr) -> str:
    return "".join(spelling(db, Loc(step.loc.unit, step.index, part.start, part.end)).lower().split())


def kept_extreme(db: Database, choice: Choice, variable: Variable) -> tuple[str, list[Access]]:
    """`max` and the two accesses of `if (x > m) m = x`, and so on."""
    match choice.arms:
        case (
            tree.Arm(test, syntax.Chain(sides, (relation,)), _, (Step(stmt=Assignment() as set_) as step,)),
        ):
            compared = [_text(db, test, side) for side in sides]
            target, value = _text(db, step, set_.target), _text(db, step, set_.value)
            found = _own(test, variable) + _own(step, variable)
            is_repeatable = not (_may_call(db, step) or _may_call(db, test))
            is_choice = relation[0] in "<>" and sorted(compared) == sorted((target, value))
            if is_choice and is_repeatable and len(found) == 2:
                return "max" if (relation[0] == ">") == (compared[1] == target) else "min", found
    return "", []


def _updates(db: Database, region: Region, variable: Variable, operator: str) -> Iterator[Access]:
    """The accesses that make up the accumulations in the construct's shared loops."""
    for node, context in tree.walk(region.body, (region,)):
        found: list[Access] = []
        if isinstance(node, Choice):
            chosen, found = kept_extreme(db, node, variable)
            found *= chosen == operator
        elif isinstance(node, Step):
            found = [access for access in _own(node, variable) if access.operator == operator]
        if found and any(isinstance(frame, Region) and shared_loops(frame) for frame in context):
            write = found[-1].loc
            if _keeps_type(db, write.unit, write.index, variable.type.category):
                yield from found


def _can_be_reduced(db: Database, region: Region, name: str, operator: str) -> bool:
    unit = region.loc.unit
    variable = sites(db, unit)[region.index].scope.resolve(name)
    assert region.plan and isinstance(variable, Variable)
    explained = {access.loc for access in _updates(db, region, variable, operator)}
    for node, _ in tree.walk((region,)):
        if isinstance(node, Region):
            explained.update(
                item.loc
                for clause, item in node.items
                if node is region
                or clause.name == "shared"
                or (clause.name == "reduction" and words(clause.modifiers) == [operator])
            )
            explained.update(mapping.access.loc for mapping in node.mappings)
    inside = (use.loc for use in uses(db, unit, name) if region.index <= use.site.at <= region.plan.node.last)
    is_reached = calls_may_reach(db, unit, variable) and any(
        _may_call(db, step) for step, _ in tree.steps(region.body)
    )
    return _is_plain_scalar(variable) and explained.issuperset(inside) and not is_reached


def _can_be_atomic(db: Database, target: Loc) -> bool:
    """`x = x op expression` or the reverse, where nothing else in the statement touches `x`."""
    unit, index = target.unit, target.index
    code = [site for code in device_code(db, unit) for site in code.sites if site.step.index == index]
    write = next((site for site in code if site.access.loc == target), None)
    if write is None or not isinstance(statement := write.step.stmt, Assignment):
        return False
    place, value = write.access.place, statement.value
    if isinstance(value, syntax.Chain):
        operands = [_text(db, write.step, operand) for operand in value.operands]
        own = _text(db, write.step, statement.target)
        is_first = operands[0] == own and (len(operands) == 2 or "-" not in value.operators)
        is_formed = (is_first or operands[-1] == own) and not {".eqv.", ".neqv."} <= set(value.operators)
    else:
        is_formed = isinstance(value, syntax.Apply)
    name = re.split(r"[^\w$]", spelling(db, target).lower())[0]
    return (
        is_formed
        and sum(site.access.place == place for site in code) == 2
        and bool(place.entity.rank or not place.entity.is_indirect)
        and is_in_sight(db, unit, place.root, name)
        and _keeps_type(db, unit, index, place.entity.type.category)
    )


def _can_be_distributed(db: Database, region: Region, context: tree.Context) -> bool:
    """`distribute` cannot copy a value in or out of what each team has a copy of."""
    of_teams = {
        item.place.root
        for frame in context
        if isinstance(frame, Region) and "teams" in frame.names
        for clause, item in frame.items
        if clause.name != "shared"
    }
    code = next(
        code for code in device_code(db, region.loc.unit) if any(region is own for own, _ in code.regions)
    )
    return (
        all(clause.name in _SAME_IN_ANY_TEAM for clause in region.directive.clauses)
        and of_teams.isdisjoint(
            item.place.root for clause, item in region.items if clause.name in ("firstprivate", "lastprivate")
        )
        and code.leaves.isdisjoint(("critical", "ordered", "scan"))
        and not code.is_opaque
        and not any(name.startswith("omp_") for name in code.routines)
    )
