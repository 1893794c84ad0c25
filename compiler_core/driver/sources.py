"""From units of source to LLVM IR. What cannot be translated exactly is a `Refusal` at its line.

For a run, `Translator.program` finds the one main program, has it lowered for both sides with all that it
calls, and checks that every procedure is defined by the sources, our runtime or the C library.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from compiler_core.codegen import calls
from compiler_core.codegen.abi import RUNTIME_ROUTINES
from compiler_core.codegen.device import emit_device
from compiler_core.codegen.host import emit_host, routines
from compiler_core.codegen.memory import is_defined
from compiler_core.codegen.products import DeviceCode, HostCode, ProgramCode, SourcePosition
from compiler_core.codegen.scalars import C_MATHS
from compiler_core.codegen.unit import Naming
from compiler_core.ir import Unsupported, verify
from compiler_core.lower.modules import Linked, whole_program
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.query import Database
from compiler_core.results import Note, Refusal, Span
from compiler_core.sema.program import unit_scope
from compiler_core.spec.services import PREFIX, SERVICES


@dataclass(frozen=True)
class Translator:
    db: Database
    root: Path
    name: Callable[[DeviceConstruct], str]
    previewed: Path | None = None
    """The file whose lines the code is to be traced to."""

    def device(self, linked: Linked, kernels: Sequence[Loc], arch: str, whole: bool = False) -> DeviceCode:
        self._refuse(linked.problems)
        verify(linked.module)
        with self._refusing(linked):
            targets = [linked.targets[loc] for loc in kernels]
            return emit_device(linked.module, arch, targets, self._naming(linked), whole)

    def host(self, linked: Linked) -> HostCode:
        """A statement that could not be lowered stays an opaque call."""
        verify(linked.module)
        with self._refusing(linked):
            return emit_host(linked.module, self._naming(linked))

    def program(self, paths: Sequence[Path], arch: str) -> ProgramCode:
        host, device, units = whole_program(self.db, self._main(paths))
        on_device = {*calls.INLINE_ROUTINES, *C_MATHS, *(f"{name}f" for name in C_MATHS)}
        self._refuse([*host.problems, *device.problems])
        self._refuse(
            [
                *_undefined(host, {*routines.INLINE_ROUTINES, *RUNTIME_ROUTINES}, has_libc=True),
                *_undefined(device, on_device, has_libc=arch == "cpu"),
            ]
        )
        constructs = (construct for unit in units for construct in device_constructs(self.db, unit))
        kernels = [Loc(construct.unit, construct.index) for construct in constructs if construct.is_kernel]
        shared = any("unified_shared_memory" in unit_scope(self.db, unit).requirements for unit in units)
        return ProgramCode(self.host(host), self.device(device, kernels, arch, whole=True), shared)

    def _main(self, paths: Sequence[Path]) -> UnitId:
        units = {unit: unit_kind(self.db, unit) for path in paths for unit in file_units(self.db, path)}
        mains = [unit for unit, kind in units.items() if kind == "program"]
        if not mains:
            raise Refusal(Note(Span(paths[0], 0, 0, 0, 0), "there is no main program to run"))
        self._refuse([(Loc(unit, 0), "this is a second main program") for unit in mains[1:]])
        self._refuse(
            [
                (Loc(u, 0), "`block data` is not supported")
                for u, kind in units.items()
                if kind == "block data"
            ]
        )
        return mains[0]

    def _naming(self, linked: Linked) -> Naming:
        units = dict.fromkeys(loc.unit for loc in linked.targets)
        constructs = {
            Loc(u, construct.index): construct for u in units for construct in device_constructs(self.db, u)
        }
        regions = {op: self.name(constructs[loc]) for loc, op in linked.targets.items()}
        return Naming(regions, self._position, cache(self._line) if self.previewed else None)

    def _line(self, loc: Loc) -> int | None:
        span = locate(self.db, loc)
        return span.line if span.path == self.previewed else None

    def _position(self, loc: Loc) -> SourcePosition:
        span = locate(self.db, loc)
        return SourcePosition(os.path.relpath(span.path, self.root), span.line + 1)

    def _refuse(self, problems: Sequence[tuple[Loc, str]]) -> None:
        if problems:
            raise Refusal(*dict.fromkeys(Note(locate(self.db, loc), message) for loc, message in problems))

    @contextmanager
    def _refusing(self, linked: Linked) -> Iterator[None]:
        try:
            yield
        except Unsupported as refusal:
            loc = refusal.loc or next(op.loc for op in linked.module.walk() if op.loc)
            raise Refusal(Note(locate(self.db, loc), refusal.message)) from None


def _undefined(linked: Linked, provided: set[str], has_libc: bool) -> Iterator[tuple[Loc, str]]:
    where = " on the device" * linked.module.device
    process = ctypes.CDLL(None) if has_libc else None
    provided = provided | {PREFIX + name for name in SERVICES}
    # What a reverse-offload region calls is the host's to define.
    reverse = (op for op in linked.targets.values() if linked.module.device and "ancestor" in op.attributes)
    skipped = {inner for op in reverse for inner in op.walk()}
    for op in linked.module.walk():
        name = op.attributes.get({"fir.call": "callee", "fir.address_of": "symbol"}.get(op.name, ""))
        if not (name and op.loc) or op in skipped or is_defined(linked.module.symbols[name]):
            continue
        if name not in provided and not (has_libc and hasattr(process, name)):
            yield op.loc, f"`{name}` is not defined{where}"
