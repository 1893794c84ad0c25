"""Cuts a kernel's IR down before it is printed, which for a long body takes as long as lowering it."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from compiler_core.ir import Op


def shortened(op: Op, kept: int) -> Op:
    """A copy in which each run of plain operations has only `kept` at either end, apart from constants."""
    regions = [
        replace(region, blocks=[replace(block, ops=_cut(block.ops, kept)) for block in region.blocks])
        for region in op.regions
    ]
    return replace(op, regions=regions)


def _cut(ops: list[Op], kept: int) -> list[Op]:
    found: list[Op] = []
    for is_plain, group in groupby(ops, key=lambda op: not (op.regions or op.name.startswith("omp."))):
        run = list(group)
        counted = [at for at, op in enumerate(run) if op.name != "arith.constant"]
        if not is_plain:
            found += (shortened(op, kept) for op in run)
        elif len(counted) > 2 * kept:
            found += run[: counted[kept]] + run[counted[-kept] :]
        else:
            found += run
    return found
