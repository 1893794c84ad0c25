"""Which procedure a call reaches, and how far calls are followed."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from compiler_core.flow.access.tree import Invocation
from compiler_core.openmp.declared import has_variants
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import Simple, UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, cyclic_query, query
from compiler_core.sema import calls, typed
from compiler_core.sema.mentions import nodes_in
from compiler_core.sema.program import is_builtin, unit_typer
from compiler_core.sema.symbols import Generic, Procedure
from compiler_core.source.reader import source_file
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.statements import action_of

_FILES_FOLLOWED = 2


class Callee(NamedTuple):
    unit: UnitId
    hops: int = _FILES_FOLLOWED
    """How many more times calls are followed into another file. It bounds the cost of opening one."""


@query
def file_offloads(db: Database, path: Path) -> bool:
    return any(
        each.kind == "omp" and "target" in each.text.lower() for each in source_file(db, path).statements
    )


@query
def _externals(db: Database, path: Path) -> dict[str, UnitId]:
    units = (each for each in file_units(db, path) if not each.host)
    return {each.name: each for each in units if unit_kind(db, each) in ("subroutine", "function")}


def is_library(call: Invocation) -> bool:
    """A routine of OpenMP or of an intrinsic module, which touches nothing but its arguments."""
    unit = call.procedure.unit if call.procedure else None
    return is_builtin(unit) if unit else call.name.startswith("omp_")


def callee_of(db: Database, caller: Callee, procedure: Procedure | None) -> Callee | None:
    """An external procedure is looked for only in the caller's file, since a search reads the workspace."""
    if procedure is None or procedure.indirect:
        return None
    unit = procedure.unit or _externals(db, caller.unit.path).get(procedure.name)
    if unit is None or is_builtin(unit):
        return None
    hops = caller.hops - (unit.path != caller.unit.path)
    return Callee(unit, hops) if hops >= 0 and not has_variants(db, unit) else None


@query
def _called_subroutines(db: Database, unit: UnitId) -> tuple[Procedure, ...]:
    statements = (each.stmt for each in nodes_in(unit_tree(db, unit).body) if isinstance(each, Simple))
    actions = (action_of(each) for each in statements)
    typer = unit_typer(db, unit)
    found: dict[tuple[str, UnitId | None], Procedure] = {}
    for call in (each for each in actions if isinstance(each, stmt.Call)):
        if isinstance(call.procedure, Name):
            symbol = typer.scope.lookup(call.procedure.id) or Procedure(call.procedure.id)
        elif isinstance(bound := calls.subroutine(typer, call.procedure, call.args), typed.Call):
            symbol = bound.procedure
        else:
            continue
        specifics = symbol.specifics if isinstance(symbol, Generic) else (symbol,)
        found.update({(each.name, each.unit): each for each in specifics if isinstance(each, Procedure)})
    return tuple(found.values())


@cyclic_query(lambda _: False)
def leads_to_device(db: Database, caller: Callee) -> bool:
    """A cheap test, which spares most procedures a flow tree."""
    if device_constructs(db, caller.unit):
        return True
    called = _called_subroutines(db, caller.unit)
    near = (each for each in called if file_offloads(db, (each.unit or caller.unit).path))
    return any((callee := callee_of(db, caller, each)) and leads_to_device(db, callee) for each in near)
