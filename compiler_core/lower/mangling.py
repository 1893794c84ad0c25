"""Symbol names, mangled as Flang does."""

from __future__ import annotations

import re

from compiler_core.ir import types as ir
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind, unit_statements
from compiler_core.query import Database
from compiler_core.sema.program import ancestor_module, entry_signatures, unit_signature
from compiler_core.sema.types import Owner


def _name(unit: UnitId) -> str:
    return f"{unit.name}.{unit.ordinals[-1]}" if unit.ordinals[-1] else unit.name


def _prefix(db: Database, unit: UnitId | None) -> str:
    if unit is None:
        return "_Q"
    match unit_kind(db, unit):
        case "module":
            return f"_QM{_name(unit)}"
        case "submodule":
            return f"_QM{ancestor_module(db, unit)}S{_name(unit)}"
        case "program":
            return "_QF" + _name(unit).removeprefix(unit.name)
    return f"{_prefix(db, unit.host)}F{_name(unit)}"


def procedure_symbol(db: Database, unit: UnitId) -> str:
    if unit_kind(db, unit) == "program":
        # Another kind of unit may have its name, or lack a name too. Only a second main program is renamed.
        first = next(other for other in file_units(db, unit.path) if unit_kind(db, other) == "program")
        return "_QQmain" + ("" if unit == first else _name(unit).removeprefix(unit.name))
    signature = unit_signature(db, unit)
    return (signature and signature.binding) or f"{_prefix(db, unit.host)}P{_name(unit)}"


def entry_symbol(db: Database, unit: UnitId, name: str) -> str:
    return entry_signatures(db, unit)[name].binding or f"{_prefix(db, unit.host)}P{name}"


def entity_symbol(db: Database, owner: Owner, letter: str, name: str) -> str:
    """`letter` is `E` for a variable and `T` for a derived type."""
    index = owner.construct
    if index is not None and index > 0:
        index = unit_statements(db, owner.unit).position(index)
    block = "" if index is None else f"B{index}"
    return f"{_prefix(db, owner.unit)}{block}{letter}{name}"


def type_in_symbol(type_: ir.Type) -> str:
    return re.sub(r"\W+", "_", str(type_).replace("!fir.", "")).strip("_")
