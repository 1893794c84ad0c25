"""The procedure whose statements stand for a call, and whether a procedure leads to device code.

The call graph in `sema` says what a call may run. The analyses here follow a call only if all of that
has source. Any other call is unknown to them, and may do anything with what it can reach.
"""

from __future__ import annotations

from pathlib import Path

from compiler_core.flow.access.tree import Invocation
from compiler_core.openmp.declared import has_variants
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.project.index import files_naming
from compiler_core.query import Database, query
from compiler_core.sema.call_graph import callees, candidates, component
from compiler_core.sema.program import is_builtin
from compiler_core.sema.symbols import Procedure


def is_library(call: Invocation) -> bool:
    """A routine of OpenMP or of an intrinsic module, which touches nothing but its arguments."""
    unit = call.procedure.unit if call.procedure else None
    return is_builtin(unit) if unit else call.name.startswith("omp_")


def _is_followed(db: Database, caller: UnitId, callee: UnitId) -> bool:
    """An external procedure in the file of a main program belongs to it, and to the files beside it."""
    is_external = not callee.host and callee.path != caller.path
    is_foreign = is_external and callee.path.parent != caller.path.parent and _has_main(db, callee.path)
    return not (
        is_builtin(callee)
        or has_variants(db, callee)
        or is_foreign
        or (is_external and are_other_programs(db, caller, callee))
    )


def callee_of(db: Database, caller: UnitId, procedure: Procedure | None) -> UnitId | None:
    """For a call in device code. Where several files define an external procedure, it is the nearest."""
    definitions = candidates(db, caller, procedure) if procedure else ()
    return (
        definitions[0][0] if len(definitions) == 1 and _is_followed(db, caller, definitions[0][0]) else None
    )


def callees_of(db: Database, caller: UnitId, procedure: Procedure | None) -> tuple[UnitId, ...]:
    """For a call on the host: one for each override that it may run, or none if it cannot be followed.

    Projects keep a host and a device version of a procedure, and the build that offloads has the second.
    """
    found = [
        max(
            versions,
            key=lambda version: (has_device_constructs(db, version.path), leads_to_device(db, version)),
        )
        if versions[1:]
        else versions[0]
        for versions in (candidates(db, caller, procedure) if procedure else ())
    ]
    return tuple(found) if all(_is_followed(db, caller, callee) for callee in found) else ()


def why_unknown(db: Database, caller: UnitId, call: Invocation) -> str:
    """A clause to follow the procedure's name."""
    definitions = candidates(db, caller, call.procedure) if call.procedure else ()
    if any(has_variants(db, versions[0]) for versions in definitions):
        return "which has variants"
    if definitions:
        return "whose definition does not match the call"
    return "which is chosen at run time" if call.is_indirect else "whose source was not found"


def are_other_programs(db: Database, first: UnitId, second: UnitId) -> bool:
    """Two files that each have a main program are never linked together."""
    return first.path != second.path and _has_main(db, first.path) and _has_main(db, second.path)


@query
def _has_main(db: Database, path: Path) -> bool:
    return any(not unit.host and unit_kind(db, unit) == "program" for unit in file_units(db, path))


@query
def has_device_constructs(db: Database, path: Path) -> bool:
    return any(device_constructs(db, unit) for unit in file_units(db, path))


@query
def offloads_nearby(db: Database, path: Path) -> bool:
    """Whether any file that the call graph can reach from this one seems to have a target directive."""
    return has_device_constructs(db, path) or bool(files_naming(db, ("offload", "target", path)))


@query
def leads_to_device(db: Database, unit: UnitId) -> bool:
    """It reads only the call graph, which spares most procedures a flow tree."""
    if device_constructs(db, unit):
        return True
    if not offloads_nearby(db, unit.path):
        return False
    members = component(db, unit)
    if members[0] != unit:
        return leads_to_device(db, members[0])
    inside = set(members)
    below = (callee for member in members for callee in callees(db, member) if callee not in inside)
    return any(device_constructs(db, member) for member in members) or any(
        leads_to_device(db, callee) for callee in below
    )
