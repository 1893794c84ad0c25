"""Joins lowered procedures into the module of one kernel, a whole file or a whole program.

It starts from the kernels or the main program, and adds each procedure that the IR so far calls. Those calls
were resolved by `sema/call_graph.py`. The graph's own edges would not do: they count every specific of a
generic, and lack the routines of `library.f90`.
"""

from __future__ import annotations

from collections.abc import Iterable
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
    stand_ins: dict[Op, tuple[Loc, str]] = field(default_factory=dict)
    """The opaque calls, each with its problem."""
    units: dict[UnitId, None] = field(default_factory=dict)

    def add(self, unit: UnitId, lowered: Lowered) -> None:
        for op in lowered.module.symbols.values():
            self.module.add(op)
        self.module.requirements |= lowered.module.requirements
        self.problems += lowered.problems
        self.stand_ins.update(lowered.stand_ins)
        self.units[unit] = None
        self.targets.update({Loc(unit, index): op for index, op in lowered.targets.items()})

    def add_kernels(self, unit: UnitId, lowered: Lowered) -> None:
        """A procedure may both hold kernels and run on the device, and its two functions need two names."""
        function, symbol = lowered.function, lowered.function.attributes["symbol"]
        if symbol in self.module.symbols:
            self.module.add(
                replace(function, attributes={**function.attributes, "symbol": f"{symbol}.kernels"})
            )
        self.add(unit, lowered)


def _add_reached(
    db: Database, linked: Linked, roots: Iterable[UnitId], only_in: Path | None = None
) -> list[UnitId]:
    """Adds these procedures and all that they call, and lists them."""
    reached = list(dict.fromkeys(roots))
    seen = set(reached)
    for unit in reached:
        if only_in in (None, unit.path):
            lowered = procedure(db, (unit, "device" if linked.module.device else "host"))
            linked.add(unit, lowered)
            reached += [callee for callee in lowered.callees if callee not in seen]
            seen.update(lowered.callees)
    return reached


def _add_kernels_of(
    db: Database,
    linked: Linked,
    units: Iterable[UnitId],
    roots: Iterable[UnitId] = (),
    only_in: Path | None = None,
) -> None:
    """With what they and the further `roots` call."""
    holders = {}
    for unit in units:
        if indexes := tuple(
            construct.index for construct in device_constructs(db, unit) if construct.is_kernel
        ):
            holders[unit] = kernels_alone(db, (unit, "device", indexes))
    callees = (callee for lowered in holders.values() for callee in lowered.callees)
    _add_reached(db, linked, [*callees, *roots], only_in)
    for unit, lowered in holders.items():
        linked.add_kernels(unit, lowered)


def kernel_module(db: Database, kernel: DeviceConstruct, side: Side) -> Linked:
    """One target region and, on the device, its callees from any file."""
    linked = Linked(Module(device=side == "device"))
    lowered = kernels_alone(db, (kernel.unit, side, (kernel.index,)))
    _add_reached(db, linked, lowered.callees if side == "device" else ())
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
    for unit in units:
        for variable in resident_variables(db, (unit, "device")):
            linked.module.add(variable)
    if with_other_files:
        _add_kernels_of(db, linked, units)
    else:
        declared = (unit for unit in units if device_type(db, unit) in ("any", "nohost"))
        _add_kernels_of(db, linked, units, declared, only_in=path)
    return linked


def whole_program(db: Database, main: UnitId) -> tuple[Linked, Linked]:
    """The host's module and the device's."""
    host, device = Linked(Module()), Linked(Module(device=True))
    units = _add_reached(db, host, [main])
    _add_kernels_of(db, device, units)
    # The host can copy to and from a `declare target` variable that no kernel uses.
    for op in host.module.symbols.values():
        if op.name == "fir.global" and "declare_target" in op.attributes:
            device.module.add(op)
    return host, device
