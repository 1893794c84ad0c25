"""Which construct gives each thread or team its own copy of a variable, by the plans of `openmp`.

The constructs around a statement are split into levels, one for each leaf, from the outside in:

    !$omp target teams distribute private(t)      target, teams, distribute (copies t)
    !$omp parallel do reduction(+: s)             parallel, do (copies s)

Here all the threads of a team share one `t`, because no level inside `parallel` copies it again.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.tree import Context, Region
from compiler_core.flow.parallel.kernels import Site, has_limit_of_one
from compiler_core.openmp.sharing import LeafPlan, Private, Reduction, is_declared_in
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable

SHARED_OUT_BY = {"teams": "distribute", "parallel": "do"}
_LIMITS = {"teams": ("num_teams",), "parallel": ("num_threads", "thread_limit")}


class Level(NamedTuple):
    """One leaf of a construct around a statement."""

    region: Region
    plan: LeafPlan
    depth: int
    """The position of the region in the context."""

    @property
    def name(self) -> str:
        return self.plan.name


class Copy(NamedTuple):
    at: int
    """The position among the levels."""
    leaf: str
    is_first: bool = False
    """It starts with the value from outside."""
    operator: str = ""
    """Of the reduction that makes it."""


def levels(context: Context) -> Iterator[Level]:
    for depth, frame in enumerate(context):
        if isinstance(frame, Region) and frame.plan:
            yield from (Level(frame, leaf, depth) for leaf in frame.plan.leaves)


def _through_aliases(variable: Variable, level: Level) -> list[Private | Reduction]:
    """The reductions that list an associate name for the variable, or for a part of it."""
    aliased = [
        reduction for reduction in level.plan.reductions if "construct" in reduction.variable.attributes
    ]
    listed = (item.place.root for clause, item in level.region.items if clause.name == "reduction")
    return [*aliased] if aliased and variable in listed else []


def copies(variable: Variable, around: list[Level]) -> Iterator[Copy]:
    """From the inside out. The copy that a kernel takes of a scalar by default does not count."""
    for at in reversed(range(len(around))):
        region, leaf, _ = around[at]
        assert region.plan
        if leaf is region.plan.leaves[-1] and (
            is_declared_in(variable, region.plan.node)
            or any(loop.variable == variable for loop in region.plan.nest.loops)
        ):
            yield Copy(at, leaf.name)
        if leaf is region.plan.leaves[-1] and (header := region.plan.nest.header):
            initialised = (locality.names for locality in header.locality if locality.kind == "local_init")
            if any(name.id == variable.name for names in initialised for name in names):
                yield Copy(at, leaf.name, is_first=True)
        for copy in leaf.copies.get(variable, ()) or _through_aliases(variable, around[at]):
            if isinstance(copy, Private):
                yield Copy(at, leaf.name, copy.first)
            else:
                yield Copy(at, leaf.name, operator=copy.operator)
        for clause, access in region.items if region.directive.clause("linear") else ():
            if clause.name == "linear" and access.place.root == variable:
                yield Copy(at, leaf.name)


def private_from(variable: Variable, context: Context) -> Copy | None:
    """The outermost copy, which is a first one only if every copy inside it is."""
    found = list(copies(variable, list(levels(context))))
    return found[-1]._replace(is_first=all(copy.is_first for copy in found)) if found else None


def sharing_levels(site: Site) -> Iterator[tuple[Level, list[Level]]]:
    """Each `parallel` and `teams` that shares the variable, from the inside out, with what it holds."""
    around = list(levels(site.context))
    made = {copy.at: copy for copy in copies(site.access.place.root, around)}
    is_covered = False
    for at in reversed(range(len(around))):
        level = around[at]
        if at in made:
            spans_teams = level.region.directive.leaves[-1] == "loop" and "distribute" in level.region.names
            if not made[at].operator or spans_teams:
                return
            is_covered |= level.name != "simd"
        if level.name in SHARED_OUT_BY:
            is_alone = any(has_limit_of_one(outer.region, *_LIMITS[level.name]) for outer in around[: at + 1])
            if not (is_covered or is_alone):
                yield level, around[at + 1 :]
            is_covered = False


def lanes_of(site: Site) -> Level | None:
    """The `simd` whose lanes share the variable."""
    around = list(levels(site.context))
    if not around or around[-1].name != "simd" or around[-1].region.directive.clause("safelen"):
        return None
    is_private = any(copy.at == len(around) - 1 for copy in copies(site.access.place.root, around))
    return None if is_private else around[-1]
