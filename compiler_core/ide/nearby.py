"""The units and kernels on some lines, found without a look at the rest of the file."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from pathlib import Path

from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import outline
from compiler_core.query import Database
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.source.reader import source_file


def units_on(db: Database, path: Path, lines: range) -> list[UnitId]:
    """Those with a statement of their own that starts on the lines, or last before them."""
    starts = source_file(db, path).record.statements.lines
    above = bisect_right(starts, lines.start)
    first, stop = bisect_left(starts, starts[above - 1]) if above else 0, bisect_left(starts, lines.stop)
    return [
        unit
        for unit, extent in outline(db, path).units.items()
        if any(start < stop and first < end for start, end in extent.ranges)
    ]


def kernel_on(db: Database, path: Path, line: int) -> DeviceConstruct | None:
    """The first that holds the line."""
    for unit in units_on(db, path, range(line, line + 1)):
        for each in device_constructs(db, unit):
            if each.is_kernel and line_of(db, unit, each.index) <= line <= last_line_of(db, unit, each.last):
                return each
    return None


def line_of(db: Database, unit: UnitId, index: int) -> int:
    return locate(db, Loc(unit, index, SENTINEL_OFFSET)).line


def last_line_of(db: Database, unit: UnitId, index: int) -> int:
    return locate(db, Loc(unit, index)).end_line
