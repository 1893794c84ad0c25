"""How many of a kernel's teams one multiprocessor holds at once, and what keeps it from holding more.

Warps, registers and team memory each allow some number of teams, and the least of those counts. A GPU hands
out registers and memory in blocks, and splits its registers among four schedulers, so both round up. The
tests compare the result with NVIDIA's `cuda_occupancy.h`, and with LLVM for AMD.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from compiler_core.records import NamedTuple
from compiler_core.sema.layout_rules import aligned

_SCHEDULERS = 4


class Multiprocessor(NamedTuple):
    warps: int
    teams: int
    team_kib: int
    team_block: int = 128
    reserved_bytes: int = 1024
    """Team memory that the driver takes for each team."""
    barriers: int = 0
    """0 if they never run out."""
    warp_size: int = 32
    registers: int = 512
    """For each lane of a scheduler."""
    register_block: int = 8


def _amd(waves: int, registers: int, block: int, kib: int = 64) -> Multiprocessor:
    """Only teams of several wavefronts take one of its 16 barriers."""
    return Multiprocessor(4 * waves, 4 * waves, kib, 512, 0, 16, 64, registers, block)


MULTIPROCESSORS = {
    # Those before sm_75 are measured as that; see `backend.py`.
    "sm_75": Multiprocessor(32, 16, 64, team_block=256, reserved_bytes=0),
    "sm_80": Multiprocessor(64, 32, 164),
    **dict.fromkeys(("sm_86", "sm_88"), Multiprocessor(48, 16, 100)),
    "sm_87": Multiprocessor(48, 16, 164),
    "sm_89": Multiprocessor(48, 24, 100),
    **dict.fromkeys(("sm_90", "sm_100"), Multiprocessor(64, 32, 228, barriers=64)),
    "sm_103": Multiprocessor(64, 32, 228, barriers=32),
    "sm_110": Multiprocessor(48, 24, 228, barriers=24),
    **dict.fromkeys(("sm_120", "sm_121"), Multiprocessor(48, 24, 100, barriers=24)),
    **dict.fromkeys(("gfx900", "gfx906", "gfx908"), _amd(10, 256, 4)),
    **dict.fromkeys(("gfx90a", "gfx942"), _amd(8, 512, 8)),
    "gfx950": _amd(8, 512, 8, 160)._replace(team_block=1280),
}


class Occupancy(TypedDict):
    threads: int
    teams: int
    percent: int
    """Of the warps that a multiprocessor can hold."""
    limited_by: str | None


def occupancy(arch: str, resources: Mapping[str, int | str], threads: int) -> Occupancy | None:
    """None if nothing counted the registers, or the processor is not in the table."""
    unit = MULTIPROCESSORS.get(arch)
    if unit is None or "registers" not in resources:
        return None
    used = {key: figure for key, figure in resources.items() if isinstance(figure, int)}
    warps = -(-threads // unit.warp_size)
    by_registers = unit.registers // aligned(max(used["registers"], 1), unit.register_block)
    if scalars := used.get("scalar_registers"):
        by_registers = min(
            by_registers, 10 if scalars <= 80 else 9 if scalars <= 88 else 8 if scalars <= 100 else 7
        )
    team_bytes = aligned(used["shared_bytes"] + unit.reserved_bytes, unit.team_block)
    barriers = used.get("barriers", int(warps > 1))
    limits = {
        "team size": min(unit.warps // warps, unit.teams),
        "registers": _SCHEDULERS * by_registers // warps,
        "team memory": 1024 * unit.team_kib // max(team_bytes, 1),
        "barriers": unit.barriers // barriers if unit.barriers and barriers else unit.teams,
    }
    cause = min(limits, key=limits.__getitem__)
    resident = limits[cause] * warps
    return {
        "threads": threads,
        "teams": limits[cause],
        "percent": 100 * resident // unit.warps,
        "limited_by": cause if resident < unit.warps else None,
    }
