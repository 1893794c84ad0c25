"""Finds the initial values of a program's common blocks.

Each unit defines a block's global with the values that it knows, and `Module.add` joins those. But a `block
data` unit is never called, so it is looked for: in the program's own files first, and then, for the blocks
that those leave without values, in the workspace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from compiler_core.ir import Module, Op
from compiler_core.lower.procedures import Lowered
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.project.index import files_naming
from compiler_core.query import Database


def _blocks_in(module: Module) -> Iterator[tuple[str, Op]]:
    return ((symbol, op) for symbol, op in module.symbols.items() if "common" in op.attributes)


def _elsewhere(db: Database, own: Iterable[Path], origin: Path) -> Iterator[UnitId]:
    """A file with a main program belongs to another program."""
    for path in files_naming(db, ("block data", "data", origin)):
        kinds = {unit: unit_kind(db, unit) for unit in file_units(db, path)}
        if path not in own and "program" not in kinds.values():
            yield from (unit for unit, kind in kinds.items() if kind == "block data")


def initialise(
    db: Database, modules: Iterable[Module], paths: Iterable[Path], blocks_of: Callable[[UnitId], Lowered]
) -> list[tuple[Loc, str]]:
    """Gives the modules' blocks their values, and lists the problems. `paths` are the program's files."""
    modules, own, problems = list(modules), list(dict.fromkeys(paths)), list[tuple[Loc, str]]()
    used = {symbol for module in modules for symbol, _ in _blocks_in(module)}
    if not used:
        return problems
    givers: dict[str, UnitId] = {}

    def take(unit: UnitId, lowered: Lowered, wanted: set[str]) -> None:
        for symbol, block in _blocks_in(lowered.module):
            if symbol in wanted:
                givers[symbol] = unit
                problems.extend(lowered.problems)
                for module in modules:
                    if symbol in module.symbols:
                        module.add(block)

    for unit in (unit for path in own for unit in file_units(db, path)):
        take(unit, blocks_of(unit), used)
    unset = used - givers.keys()
    for unit in _elsewhere(db, own, own[0]) if unset else ():
        lowered = blocks_of(unit)
        for symbol in sorted(unset & givers.keys() & lowered.module.symbols.keys()):
            rival = givers[symbol].path.name
            message = (
                f"`{rival}` also gives `/{symbol[:-1]}/` its values; name the file to use in the command"
            )
            problems.append((Loc(unit, 0), message))
        take(unit, lowered, unset)
    return problems
