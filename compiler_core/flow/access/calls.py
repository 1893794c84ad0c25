"""The procedure whose statements stand for a call, and whether a procedure leads to device code.

The call graph in `sema` says what a call may run. The analyses here follow a call only if that is one
procedure with source. Any other call is unknown to them, and may do anything with what it can reach.
"""

from __future__ import annotations

from pathlib import Path

from compiler_core.flow.access.tree import Invocation
from compiler_core.openmp.declared import has_variants
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.query import Database, cyclic_query, query
from compiler_core.sema.call_graph import callees, candidates
from compiler_core.sema.program import is_builtin
from compiler_core.sema.symbols import Procedure
from compiler_core.source.reader import source_file


def is_library(call: Invocation) -> bool:
    """A routine of OpenMP or of an intrinsic module, which touches nothing but its arguments."""
    unit = call.procedure.unit if call.procedure else None
    return is_builtin(unit) if unit else call.name.startswith("omp_")


def callee_of(db: Database, caller: UnitId, procedure: Procedure | None) -> UnitId | None:
    """Where several files define an external procedure, it is the nearest."""
    definitions = candidates(db, caller, procedure) if procedure else ()
    if len(definitions) != 1:
        return None
    nearest = definitions[0][0]
    if is_builtin(nearest) or has_variants(db, nearest):
        return None
    is_external = not nearest.host and nearest.path != caller.path
    is_other_program = is_external and _has_main(db, nearest.path) and _has_main(db, caller.path)
    return None if is_other_program else nearest


@query
def _has_main(db: Database, path: Path) -> bool:
    """Two files that each have a main program are never linked together."""
    return any(not unit.host and unit_kind(db, unit) == "program" for unit in file_units(db, path))


@query
def _mentions_target(db: Database, path: Path) -> bool:
    statements = source_file(db, path).statements
    return any(statement.kind == "omp" and "target" in statement.text.lower() for statement in statements)


@cyclic_query(lambda _: False)
def leads_to_device(db: Database, unit: UnitId) -> bool:
    """A cheap test, which spares most procedures a flow tree. It skips files without a target directive."""
    if device_constructs(db, unit):
        return True
    return any(
        _mentions_target(db, callee.path) and leads_to_device(db, callee) for callee in callees(db, unit)
    )
