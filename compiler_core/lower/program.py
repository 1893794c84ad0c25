"""Puts a whole program together: all that its main unit calls, and all that their kernels call."""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.ir import Module
from compiler_core.lower.modules import Linked
from compiler_core.lower.procedures import kernels_alone, procedure
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.results import Side


def _add_reached(db: Database, linked: Linked, roots: Iterable[UnitId], side: Side) -> list[UnitId]:
    reached = list(dict.fromkeys(roots))
    seen = set(reached)
    for unit in reached:
        lowered = procedure(db, (unit, side))
        linked.add(unit, lowered)
        reached += [each for each in lowered.callees if each not in seen]
        seen.update(lowered.callees)
    return reached


def whole_program(db: Database, main: UnitId) -> tuple[Linked, Linked, list[UnitId]]:
    """The host's module, the device's, and the host's procedures."""
    host, device = Linked(Module()), Linked(Module(device=True))
    units, holders = _add_reached(db, host, [main], "host"), {}
    for unit in units:
        if indexes := tuple(each.index for each in device_constructs(db, unit) if each.is_kernel):
            holders[unit] = kernels_alone(db, (unit, "device", indexes))
    _add_reached(db, device, (callee for lowered in holders.values() for callee in lowered.callees), "device")
    for unit, lowered in holders.items():
        device.add_kernels(unit, lowered)
    # The host can copy to and from a `declare target` variable that no kernel uses.
    for op in host.module.symbols.values():
        if op.name == "fir.global" and "declare_target" in op.attributes:
            device.module.add(op)
    return host, device, units
