"""Converts between lines and the units, statements and kernels on them, without analysing the whole file."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import replace
from pathlib import Path

from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained, outline, unit_statements
from compiler_core.query import Database
from compiler_core.results import Span
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.source.reader import source_file


def units_on(db: Database, path: Path, lines: range) -> list[UnitId]:
    """Those with a statement of their own that starts on the lines, or last before them."""
    starts = source_file(db, path).scanned.statements.lines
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
        for construct in device_constructs(db, unit):
            if construct.is_kernel and line_of(db, unit, construct.index) <= line <= last_line_of(
                db, unit, construct.last
            ):
                return construct
    return None


def line_of(db: Database, unit: UnitId, index: int) -> int:
    return locate(db, Loc(unit, index, SENTINEL_OFFSET)).line


def last_line_of(db: Database, unit: UnitId, index: int) -> int:
    return locate(db, Loc(unit, index)).end_line


def extent_of(db: Database, unit: UnitId, first: int, last: int) -> Span:
    start, end = locate(db, Loc(unit, first, SENTINEL_OFFSET)), locate(db, Loc(unit, last))
    return replace(start, end_line=end.end_line, end_column=end.end_column)


def unit_extent(db: Database, unit: UnitId) -> Span:
    extent = extent_of(db, unit, 0, unit_statements(db, unit).last)
    for child in contained(db, unit)[-1:]:  # A unit whose `end` is missing stops before its procedures.
        last = unit_extent(db, child)
        end_line, end_column = max((extent.end_line, extent.end_column), (last.end_line, last.end_column))
        extent = replace(extent, end_line=end_line, end_column=end_column)
    return extent
