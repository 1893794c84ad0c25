"""Finds the variables that a loop only accumulates into, and the clauses that make them reductions."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.checks.findings import local_name
from compiler_core.flow.access.tree import Access, Arm, Region
from compiler_core.flow.parallel.extremes import chosen_extreme
from compiler_core.flow.parallel.kernels import DeviceCode, Site, shared_loops
from compiler_core.flow.parallel.privacy import lanes_of, levels, sharing_levels
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Change, Remedy, move_item
from compiler_core.sema.symbols import Variable
from compiler_core.syntax.directives import Clause

_REPLACED = ("shared", "private", "firstprivate")


def only_accumulated(code: DeviceCode, region: Region, root: Variable) -> Site | None:
    """An update in a shared loop, if the region does nothing else with its copies of the variable."""
    inner = (nested for nested, around in code.regions if region in around)
    clauses = {clause.name for nested in inner for clause, item in nested.items if item.place.root == root}
    sites = [site for site in code.sites if site.access.place.root == root and region in site.context]
    writes = [
        site._replace(access=replace(site.access, operator=site.access.operator or chosen_extreme(site)))
        for site in sites
        if site.access.mode == "write"
    ]
    tests = [
        frame.test
        for write in writes
        if isinstance(frame := write.context[-1], Arm) and chosen_extreme(write)
    ]
    others = (site for site in sites if site.access.mode != "write" and site.step not in tests)
    operators = {site.access.operator for site in (*writes, *others)}
    if len(operators) != 1 or "" in operators or clauses - {"reduction", "shared"}:
        return None
    whole = (write for write in writes if not write.access.place.path)
    return next((write for write in whole if any(map(shared_loops, _regions(write)))), None)


def _regions(site: Site) -> list[Region]:
    return [frame for frame in site.context if isinstance(frame, Region)]


def _combining(site: Site, copier: Region | None) -> list[Region]:
    """The constructs that each need the clause."""
    found = [level.region for level, _ in sharing_levels(site)]
    if copier:
        found += [copier]
        found += (level.region for level in levels(site.context) if level.name in ("teams", "parallel"))
    if (lanes := lanes_of(site)) and "simd" in lanes.region.directive.leaves:
        found.append(lanes.region)
    return list(dict.fromkeys(found))


def reduction_remedy(
    db: Database, site: Site, operator: str, is_safe: bool, copier: Region | None = None
) -> Remedy | None:
    """`copier` is a construct whose private copies take the updates."""
    root, name, kernel = site.access.place.root, local_name(db, site.access), site.context[0]
    regions, opening = _combining(site, copier), f"reduction({operator}: "
    changes: list[Change] = []
    for region in regions:
        listed: list[tuple[Clause, Access]] = [
            (clause, item)
            for clause, item in region.items
            if item.place.root == root and clause.name != "depend"
        ]
        if region.names[-1] in ("target", "distribute") and "teams" not in region.names:
            return None  # It takes no reduction.
        if not listed:
            changes.append(Change("add clause", region.loc, f"{opening}`{name}`)"))
            continue
        (clause, item), *others = listed
        if clause.name == "reduction" and copier and not others:
            continue
        moved = move_item(db, item.loc, clause, opening)
        if others or not moved or clause.name not in (_REPLACED if region is copier else ("shared",)):
            return None
        changes += moved.changes
    # On a separate `teams` or `parallel`, the clause does not also map the result.
    if isinstance(kernel, Region) and kernel not in regions:
        for treatment in kernel.treatments:
            if treatment.variable == root and treatment.kind == "firstprivate" and treatment.rule:
                changes.append(Change("add clause", kernel.loc, f"map(tofrom: `{name}`)"))
    # Inside a larger region, the variable may be meant as each team's or thread's own.
    is_whole = all(len(region.body) == 1 for region in regions)
    if "declare target" in root.attributes:
        return None
    return Remedy(f"Add {opening}{name})", tuple(changes), is_safe and is_whole)
