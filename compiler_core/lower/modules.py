"""Puts the IR of procedures together: for one kernel, or for a whole file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from compiler_core.ir import Module, Op
from compiler_core.lower.procedures import Lowered, kernels_alone, procedure, resident_variables
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.query import Database
from compiler_core.results import Side

_WITHOUT_STATEMENTS = ("module", "submodule", "block data")


@dataclass
class Linked:
    module: Module
    targets: dict[Loc, Op] = field(default_factory=dict)
    problems: list[tuple[Loc, str]] = field(default_factory=list)

    def add(self, unit: UnitId, lowered: Lowered) -> None:
        for op in lowered.module.symbols.values():
            self.module.add(op)
        self.module.requirements |= lowered.module.requirements
        self.problems += lowered.problems
        self.targets.update({Loc(unit, index): op for index, op in lowered.targets.items()})

    def add_kernels(self, unit: UnitId, lowered: Lowered) -> None:
        """A procedure may both hold kernels and run on the device, and its two functions need two names."""
        function, symbol = lowered.function, lowered.function.attributes["symbol"]
        if symbol in self.module.symbols:
            self.module.add(
                replace(function, attributes={**function.attributes, "symbol": f"{symbol}.kernels"})
            )
        self.add(unit, lowered)


def _reached(db: Database, roots: Iterable[UnitId], only_in: Path | None) -> Iterator[tuple[UnitId, Lowered]]:
    """The device versions of these procedures and of all that they call."""
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    for unit in pending:
        if only_in in (None, unit.path):
            lowered = procedure(db, (unit, "device"))
            yield unit, lowered
            pending += [each for each in lowered.callees if each not in seen]
            seen.update(lowered.callees)


def kernel_module(db: Database, kernel: DeviceConstruct, side: Side) -> Linked:
    """One target region and, on the device, its callees from any file."""
    linked = Linked(Module(device=side == "device"))
    lowered = kernels_alone(db, (kernel.unit, side, (kernel.index,)))
    for unit, callee in _reached(db, lowered.callees if side == "device" else (), None):
        linked.add(unit, callee)
    linked.add_kernels(kernel.unit, lowered)
    return linked


def host_module(db: Database, path: Path) -> Linked:
    linked = Linked(Module())
    for unit in file_units(db, path):
        for variable in resident_variables(db, (unit, "host")):
            linked.module.add(variable)
        if unit_kind(db, unit) not in _WITHOUT_STATEMENTS:
            linked.add(unit, procedure(db, (unit, "host")))
    return linked


def device_module(db: Database, path: Path, with_other_files: bool = False) -> Linked:
    """The file's kernels, and what in it is `declare target`, if only by implication."""
    linked, units = Linked(Module(device=True)), file_units(db, path)
    holders = {}
    for unit in units:
        for variable in resident_variables(db, (unit, "device")):
            linked.module.add(variable)
        if indexes := tuple(each.index for each in device_constructs(db, unit) if each.is_kernel):
            holders[unit] = kernels_alone(db, (unit, "device", indexes))
    roots = [callee for lowered in holders.values() for callee in lowered.callees]
    if not with_other_files:
        roots += [unit for unit in units if device_type(db, unit) in ("any", "nohost")]
    for unit, lowered in _reached(db, roots, None if with_other_files else path):
        linked.add(unit, lowered)
    for unit, lowered in holders.items():
        linked.add_kernels(unit, lowered)
    return linked
