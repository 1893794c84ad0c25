"""The edits that would have prevented a run's findings. None is safe: a run shows only one path."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.checks.report import unit_findings
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Privatisation, Remedy, add_clause, add_directive, retype


def of_the_static_rule(db: Database, finding: Finding) -> Remedy | Privatisation | None:
    """Where the rule of the same code finds the mistake too, it knows more about the code around it."""
    for static in unit_findings(db, finding.loc.unit):
        if static.code == finding.code and (static.loc.unit, static.loc.index) == (
            finding.loc.unit,
            finding.loc.index,
        ):
            return static.remedy
    return None


def retyped(
    db: Database, directive: Loc | None, name: str, types: Mapping[str, str], *added: str
) -> Remedy | None:
    """Changes the map type of the one item with that name, as `types` says."""
    regions = unit_flow(db, directive.unit).regions if directive else ()
    mappings = (
        mapping
        for region, _ in regions
        if directive and region.index == directive.index
        for mapping in region.mappings
    )
    found = [
        mapping for mapping in mappings if str(mapping.access.place) == name and mapping.map_type in types
    ]
    remedy = retype(db, found[0], types[found[0].map_type], *added) if len(found) == 1 else None
    return remedy and replace(remedy, is_safe=False)


def before(loc: Loc | None, directive: str) -> Remedy | None:
    return (
        add_directive(Loc(loc.unit, loc.index), directive, False)
        if loc and "(...)" not in directive
        else None
    )


def after_kernel(db: Database, kernel: Loc | None, directive: str) -> Remedy | None:
    for construct in device_constructs(db, kernel.unit) if kernel and "(...)" not in directive else ():
        if kernel and construct.index == kernel.index and not construct.directive.clause("nowait"):
            return add_directive(Loc(kernel.unit, construct.last), directive, False, after=True)
    return None


def with_clause(db: Database, directive: Loc | None, clause: str) -> Remedy | None:
    regions = unit_flow(db, directive.unit).regions if directive and "(...)" not in clause else ()
    found = (region for region, _ in regions if directive and region.index == directive.index)
    return next((add_clause(region.loc, clause, False) for region in found), None)
