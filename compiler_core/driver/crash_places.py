"""From a row of a crashed program's LLVM IR to its statement.

A run's code is written without lines, so that it outlasts edits. After a crash the program is written once
more, with them. A function has the same rows both times.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from compiler_core.codegen.device import emit_device
from compiler_core.codegen.host import emit_host
from compiler_core.codegen.products import CrashRow, DeviceCode, HostCode, ProgramCode
from compiler_core.codegen.unit import Naming
from compiler_core.driver.separate import region_names
from compiler_core.driver.sources import Translator
from compiler_core.ir import Op
from compiler_core.lower.modules import Linked
from compiler_core.pft.location import Loc


def with_places(
    translator: Translator,
    host: Linked,
    device: Linked,
    stops: Mapping[Op, tuple[Loc, str] | None],
    places: dict[Loc, int],
) -> tuple[HostCode, DeviceCode]:
    """Their `lines` are numbers in `places`, which this fills."""
    names = dict((*region_names(device), *region_names(host)))

    def naming(side: Linked) -> Naming:
        regions = {op: names[loc] for loc, op in side.targets.items()}
        return Naming(regions, translator.position, lambda loc: places.setdefault(loc, len(places)))

    messages = {op: stop and translator.error(*stop) for op, stop in stops.items()}
    kernels = [op for op in device.targets.values() if "ancestor" not in op.attributes]
    return (
        emit_host(host.module, replace(naming(host), stops=messages)),
        emit_device(device.module, "cpu", kernels, naming(device), whole=True),
    )


def place_number(crashed: ProgramCode, placed: ProgramCode, row: CrashRow) -> int | None:
    old, new = (program.host if row.on_host else program.device for program in (crashed, placed))
    old_rows, new_rows = old.llvm.splitlines(), new.llvm.splitlines()
    start = max(at for at in range(row.number + 1) if old_rows[at].startswith("define "))
    head = old_rows[start].partition("@")[2].partition("(")[0]
    for at, text in enumerate(new_rows):
        is_namesake = text.startswith("define ") and text.partition("@")[2].partition("(")[0] == head
        if is_namesake and new_rows.index("}", at) - at == old_rows.index("}", start) - start:
            return new.lines[at + row.number - start]
    return None
