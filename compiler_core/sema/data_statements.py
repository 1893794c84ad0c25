"""The initial values that `data` statements give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from math import prod
from typing import cast

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.sema import constructors, fold
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    ArrayConstructor,
    Const,
    Expr,
    Index,
    Scalar,
    Var,
    constant_shape,
    integer_value,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import INT64
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.declarations import Data, DataSet
from compiler_core.syntax.tree import walk


class _NotUnderstood(Exception):
    pass


def _positions(target: Expr) -> Iterator[tuple[Variable, int]]:
    """The elements that a designator covers, by their offsets."""
    whole = target.base if isinstance(target, Index) else target
    shape = constant_shape(whole.variable) if isinstance(whole, Var) else None
    if not isinstance(whole, Var) or shape is None or not fold.fits(whole.type, prod(shape)):
        raise _NotUnderstood
    lowers = tuple(integer_value(bounds.lower) or 0 for bounds in whole.variable.dims)
    offsets: Expr = Const(INT64, whole.rank, cast("tuple[int, ...]", range(prod(shape))), shape, lowers)
    if isinstance(target, Index):
        offsets = fold.subscripted(Index(INT64, target.rank, offsets, target.subscripts))
    if not isinstance(offsets, Const):
        raise _NotUnderstood
    return ((whole.variable, int(str(offset))) for offset in offsets.values)


def _objects(typer: Typer, item: syntax.Expr) -> Sequence[Expr]:
    if not isinstance(item, syntax.ImpliedDo):
        return [typer.expr(item)]
    listed = constructors.array(
        typer, syntax.ArrayConstructor(None, (item,), item.start, item.end), unrolls_all=True
    )
    items = listed.items if isinstance(listed, ArrayConstructor) else ()
    if not items or not all(isinstance(element, Index) for element in items):
        raise _NotUnderstood
    return [element for element in items if isinstance(element, Expr)]


def _values(typer: Typer, item: syntax.Expr) -> Iterator[Expr]:
    if isinstance(item, syntax.Chain) and item.operators == ("*",):
        return repeat(typer.expr(item.operands[1]), integer_value(typer.expr(item.operands[0])) or 0)
    return iter([typer.expr(item)])


def _pairs(typer: Typer, data_set: DataSet) -> Iterator[tuple[Variable, int, Scalar]]:
    values = chain.from_iterable(_values(typer, item) for item in data_set.values)
    for target in (target for item in data_set.objects for target in _objects(typer, item)):
        for variable, offset in _positions(target):
            given = next(values, None)
            value = typer.converted(given, variable.type) if given else None
            if not isinstance(value, Const) or value.rank:
                raise _NotUnderstood
            yield variable, offset, value.value


@query
def data_values(db: Database, unit: UnitId) -> dict[str, Const]:
    """By name. A variable is left out if a statement that names it is not understood."""
    spec, typer = specification(db, unit), unit_typer(db, unit)
    statements = (
        stmt for stmt in (*(node.stmt for node in spec.declarations), *spec.late) if isinstance(stmt, Data)
    )
    given: dict[Variable, dict[int, Scalar]] = {}
    doubtful: set[str] = set()
    for data_set in (data_set for statement in statements for data_set in statement.sets):
        try:
            for variable, offset, value in _pairs(typer, data_set):
                given.setdefault(variable, {})[offset] = value
        except _NotUnderstood:
            doubtful.update(part.id for part in walk(data_set) if isinstance(part, syntax.Name))
    found = {}
    for variable, values in given.items():
        shape = constant_shape(variable) or ()
        unset = fold.represent("" if variable.type.category == "character" else 0, variable.type)
        elements = tuple(values.get(offset, unset) for offset in range(prod(shape)))
        found[variable.name] = Const(variable.type, variable.rank, elements, shape)
    return {name: value for name, value in found.items() if name not in doubtful}
