"""Which variables share storage through `common` and `equivalence`, and where each one starts.

The members of a common block follow each other, each at a multiple of its alignment. Each `equivalence` then
joins the areas of its objects, shifting one so that the objects coincide. With `real a(4), b(2)`,
`equivalence (a(3), b)` gives one area of 16 bytes, with `a` at 0 and `b` at 8.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field

from compiler_core.pft.nodes import Simple, UnitId
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.records import mutable
from compiler_core.sema.layout import type_layout, variable_layout
from compiler_core.sema.layout_rules import aligned
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable, as_variable
from compiler_core.sema.typed import constant_shape, integer_value
from compiler_core.sema.typer import Typer
from compiler_core.syntax.declarations import Equivalence
from compiler_core.syntax.expressions import Apply, Expr, Name, Triplet


@mutable
class Area:
    common: str | None
    offsets: dict[Variable, int] = field(default_factory=dict)
    """In bytes."""
    size: int = 0
    problem: str = ""
    """Why the offsets cannot be trusted."""

    @property
    def is_static(self) -> bool:
        return self.common is not None or any(variable.is_static for variable in self.offsets)


def equivalence_sets(db: Database, unit: UnitId) -> Iterator[tuple[Expr, ...]]:
    for node in specification(db, unit).declarations:
        if isinstance(node, Simple) and isinstance(node.stmt, Equivalence):
            yield from (listed.objects for listed in node.stmt.sets)


def _start(typer: Typer, item: Expr) -> tuple[Variable | None, int | None]:
    """An object's variable, and the object's offset in it."""
    if not isinstance(item, Apply):
        return as_variable(typer.scope.resolve(item.id)) if isinstance(item, Name) else None, 0
    variable, offset = _start(typer, item.base)
    element = variable and type_layout(variable.type, typer.record_of)
    if not (variable and element) or offset is None:
        return variable, None
    if len(item.args) == 1 and isinstance(substring := item.args[0], Triplet):
        first = integer_value(typer.expr(substring.low)) if substring.low else 1
        return variable, None if first is None else offset + (first - 1) * variable.type.kind
    stride, shape = element.size, constant_shape(variable)
    if shape is None or len(item.args) != len(shape):
        return variable, None
    for subscript, bounds, extent in zip(item.args, variable.dims, shape, strict=True):
        if (number := integer_value(typer.expr(subscript))) is None:
            return variable, None
        offset, stride = offset + (number - (integer_value(bounds.lower) or 0)) * stride, stride * extent
    return variable, offset


def _common_block(typer: Typer, name: str) -> Area:
    area, end = Area(name), 0
    for symbol in typer.scope.common_block(name):
        variable = as_variable(symbol)
        layout = variable and variable_layout(variable, typer.record_of)
        if variable:
            area.offsets[variable] = end = aligned(end, layout.alignment if layout else 1)
        if layout:
            end += layout.size
        else:
            area.problem = f"the size of `{symbol.name}`, in the same common block, is unknown"
    return area


def _join(areas: dict[str, Area], first: tuple[Variable, int], second: tuple[Variable, int]) -> None:
    # A common block keeps its offsets.
    kept, moved = sorted((first, second), key=lambda start: areas[start[0].name].common is None)
    area, other = areas[kept[0].name], areas[moved[0].name]
    shift = area.offsets[kept[0]] + kept[1] - other.offsets[moved[0]] - moved[1]
    if (shift and area is other) or (area is not other and other.common is not None):
        area.problem = other.problem = f"the `equivalence` of `{moved[0].name}` contradicts its other storage"
    elif area is not other:
        area.problem = area.problem or other.problem
        area.offsets.update({variable: offset + shift for variable, offset in other.offsets.items()})
        areas.update({variable.name: area for variable in other.offsets})


def _measure(typer: Typer, area: Area) -> None:
    start = min(area.offsets.values(), default=0)
    if start < 0 and area.common is not None:
        area.problem = "an `equivalence` reaches before the start of a common block"
    for variable in area.offsets:
        area.offsets[variable] -= start
        if layout := variable_layout(variable, typer.record_of):
            area.size = max(area.size, area.offsets[variable] + layout.size)
        else:
            area.problem = area.problem or f"the size of `{variable.name}`, which shares storage, is unknown"


@query
def storage_areas(db: Database, unit: UnitId) -> dict[str, Area]:
    """By the name of each variable that the unit puts in one."""
    typer = unit_typer(db, unit)
    blocks = (_common_block(typer, name) for name in typer.scope.commons)
    areas = {variable.name: area for area in blocks for variable in area.offsets}
    for objects in equivalence_sets(db, unit):
        starts = [_start(typer, item) for item in objects]
        known = [(variable, offset or 0) for variable, offset in starts if variable]
        for variable, _ in known:
            areas.setdefault(variable.name, Area(None, {variable: 0}))
        for start in known[1:]:
            _join(areas, known[0], start)
        if known and any(None in start for start in starts):
            areas[known[0][0].name].problem = "an object of this `equivalence` is not understood"
    for area in {id(area): area for area in areas.values()}.values():
        _measure(typer, area)
    return areas
