"""Recognises a maximum or a minimum that a loop keeps up to date with a comparison."""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.flow.access.expressions import names_in
from compiler_core.flow.access.tree import Access, Arm, Names, Place, Region
from compiler_core.flow.parallel.kernels import Site
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment


def running_extremes(sites: Iterable[Site], region: Region) -> Names:
    """The scalars that the construct changes, and that do not start afresh in each iteration."""
    made: dict[Place, list[Access]] = {}
    for site in sites:
        if not site.access.subscripts and region in site.context:
            made.setdefault(site.access.place, []).append(site.access)
    return frozenset(
        place.root.name
        for place, (first, *later) in made.items()
        if first.mode == "read" and any(access.mode == "write" for access in later)
    )


def chosen_extreme(site: Site) -> str:
    """`max` for `if (x > m) m = x`, and so on."""
    arm, statement = site.context[-1], site.step.stmt
    if not (
        isinstance(arm, Arm) and isinstance(arm.condition, syntax.Chain) and isinstance(statement, Assignment)
    ):
        return ""
    operator, operands = arm.condition.operators[0], arm.condition.operands
    sides = [names_in(operand) for operand in operands]
    target, value = names_in(statement.target), names_in(statement.value)
    if (
        operator[0] not in "<>"
        or len(arm.body) != 1
        or sides not in ([target, value], [value, target])
        or not value
    ):
        return ""
    return "max" if (operator[0] == ">") == (sides[1] == target) else "min"
