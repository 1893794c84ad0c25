"""Joins lowered procedures into the module of one kernel, a whole file or a whole program.

It starts from the kernels or the main program, and adds each procedure that the IR so far calls. Those calls
were resolved by `sema/call_graph.py`. The graph's own edges would not do: they count every specific of a
generic, and lack the routines of `library.f90`.

The bodies of switches come last. Each needs the dynamic types of the whole module, and may call further
procedures that bring further types, so they are written again until nothing is added.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from compiler_core.ir import Module, Op
from compiler_core.lower import common_blocks, library
from compiler_core.lower.context import Switch
from compiler_core.lower.procedures import (
    Lowered,
    initialised_blocks,
    kernels_alone,
    procedure,
    resident_variables,
)
from compiler_core.lower.switches import switch_body
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.query import Database, Query
from compiler_core.records import mutable
from compiler_core.results import Side
from compiler_core.sema.call_graph import family_of
from compiler_core.sema.program import Semantics
from compiler_core.sema.types import RecordRef

_WITHOUT_STATEMENTS = ("module", "submodule", "block data")
_LOWERINGS: dict[str, Query[Any, Lowered]] = {
    "procedure": procedure,
    "kernels": kernels_alone,
    "switch": switch_body,
    "blocks": initialised_blocks,
}

Origin = tuple[str, Any]
"""Which of the lowerings, and its key."""
Lowering = Callable[[Database, Origin], Lowered]


def lowered_from(db: Database, origin: Origin) -> Lowered:
    return _LOWERINGS[origin[0]](db, origin[1])


def lowered_here(db: Database, origin: Origin) -> Lowered | None:
    """Its last lowering in this process. There is none if the cache on disk has made that needless."""
    return _LOWERINGS[origin[0]].previous(db, origin[1])


@mutable
class Linked:
    module: Module
    lower: Lowering = lowered_from
    origins: dict[Origin, Lowered] = field(default_factory=dict)
    """All that was included, in order."""
    targets: dict[Loc, Op] = field(default_factory=dict)
    problems: list[tuple[Loc, str]] = field(default_factory=list)
    stand_ins: dict[Op, tuple[Loc, str]] = field(default_factory=dict)
    """The opaque calls, each with its problem."""
    warnings: list[tuple[Loc, str]] = field(default_factory=list)
    units: dict[UnitId, None] = field(default_factory=dict)
    """The procedures that calls lead to."""
    switches: dict[Switch, None] = field(default_factory=dict)
    dynamic_types: dict[RecordRef, None] = field(default_factory=dict)

    @property
    def side(self) -> Side:
        return "device" if self.module.device else "host"

    def note(self, lowered: Lowered) -> None:
        self.switches.update(dict.fromkeys(lowered.switches))
        self.dynamic_types.update(dict.fromkeys(lowered.dynamic_types))

    def add(self, unit: UnitId, lowered: Lowered) -> None:
        self.note(lowered)
        self.warnings += lowered.warnings
        for op in lowered.module.symbols.values():
            self.module.add(op)
        self.module.requirements |= lowered.module.requirements
        self.module.only_for_nvidia |= lowered.module.only_for_nvidia
        self.problems += lowered.problems
        self.stand_ins.update(lowered.stand_ins)
        self.targets.update({Loc(unit, index): op for index, op in lowered.targets.items()})

    def add_kernels(self, unit: UnitId, lowered: Lowered) -> None:
        """A procedure may both hold kernels and run on the device, and its two functions need two names."""
        function, symbol = lowered.function, lowered.function.attributes["symbol"]
        if symbol in self.module.symbols:
            self.module.add(
                replace(function, attributes={**function.attributes, "symbol": f"{symbol}.kernels"})
            )
        self.add(unit, lowered)

    def include(self, origin: Origin, lowered: Lowered) -> None:
        self.origins[origin], (kind, key) = lowered, origin
        if kind == "kernels":
            self.add_kernels(key[0], lowered)
        else:
            self.add(library.MODULE if kind == "switch" else key[0], lowered)


def _add_reached(db: Database, linked: Linked, roots: Iterable[UnitId], only_in: Path | None = None) -> None:
    """Adds these procedures and all that they call."""
    pending = list(roots)
    for unit in pending:
        if unit not in linked.units:
            linked.units[unit] = None
            if only_in in (None, unit.path):
                lowered = linked.lower(db, origin := ("procedure", (unit, linked.side)))
                linked.include(origin, lowered)
                pending += lowered.callees


def _is_extension(db: Database, ref: RecordRef | None, declared: RecordRef | None) -> bool:
    while ref and ref != declared:
        record = Semantics(db).record(ref)
        ref = record.parent if record else None
    return ref == declared


def _add_switches(db: Database, linked: Linked, is_whole: bool, only_in: Path | None = None) -> None:
    """Part of a program may be given any extension that the workspace has."""
    bodies: dict[Origin, Lowered] = {}
    known = 0, len(linked.dynamic_types)
    while known != (known := (len(linked.switches), len(linked.dynamic_types))):
        bodies = {}
        for switch in list(linked.switches):
            family = [ref for ref in linked.dynamic_types if _is_extension(db, ref, switch.declared)]
            if switch.declared and not is_whole:
                family += (record.ref for record in family_of(db, switch.declared))
            origin = "switch", (switch, linked.side, tuple(dict.fromkeys(family)))
            body = bodies[origin] = linked.lower(db, origin)
            linked.note(body)
            _add_reached(db, linked, body.callees, only_in)
    for included in bodies.items():
        linked.include(*included)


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
            origin = "kernels", (unit, "device", indexes)
            holders[origin] = linked.lower(db, origin)
    callees = (callee for lowered in holders.values() for callee in lowered.callees)
    _add_reached(db, linked, [*callees, *roots], only_in)
    for included in holders.items():
        linked.include(*included)


def kernel_module(db: Database, kernel: DeviceConstruct, side: Side) -> Linked:
    """One target region and, on the device, its callees from any file."""
    linked = Linked(Module(device=side == "device"))
    lowered = kernels_alone(db, (kernel.unit, side, (kernel.index,)))
    _add_reached(db, linked, lowered.callees if side == "device" else ())
    linked.add_kernels(kernel.unit, lowered)
    if side == "device":
        _add_switches(db, linked, is_whole=False)
    return linked


def host_module(db: Database, path: Path) -> Linked:
    linked = Linked(Module())
    for unit in file_units(db, path):
        for variable in resident_variables(db, (unit, "host")):
            linked.module.add(variable)
        if unit_kind(db, unit) not in _WITHOUT_STATEMENTS:
            linked.add(unit, procedure(db, (unit, "host")))
            linked.units[unit] = None
    _add_switches(db, linked, is_whole=False, only_in=path)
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
    _add_switches(db, linked, is_whole=False, only_in=None if with_other_files else path)
    return linked


def whole_program(
    db: Database, main: UnitId, paths: Iterable[Path] = (), lower: Lowering = lowered_from
) -> tuple[Linked, Linked]:
    """The host's module and the device's. `paths` are files that belong to it even if nothing calls them."""
    host, device = Linked(Module(), lower), Linked(Module(device=True), lower)
    _add_reached(db, host, [main])
    _add_switches(db, host, is_whole=True)
    _add_kernels_of(db, device, host.units)
    device.dynamic_types.update(host.dynamic_types)
    _add_switches(db, device, is_whole=True)
    # The host can copy to and from a `declare target` variable that no kernel uses.
    for op in host.module.symbols.values():
        if op.name == "fir.global" and "declare_target" in op.attributes and "link" not in op.attributes:
            device.module.add(op)
    own = main.path, *paths, *(unit.path for unit in host.units)
    host.problems += common_blocks.initialise(
        db, (host.module, device.module), own, lambda unit: lower(db, ("blocks", unit))
    )
    return host, device
