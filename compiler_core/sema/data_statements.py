"""The initial values that `data` statements give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from math import prod
from typing import cast

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.sema import fold
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Constant, Variable
from compiler_core.sema.typed import (
    Const,
    Expr,
    Field,
    Index,
    Invalid,
    Substring,
    Triplet,
    base_variable,
    constant_shape,
    integer_value,
    is_null,
    named_entity,
    scalar,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import IN_STATEMENT, INT64, INTEGER, Owner
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.declarations import Data, DataSet
from compiler_core.syntax.tree import walk


class _NotUnderstood(Exception):
    pass


Part = tuple[int | str, ...]
"""The way from a variable to a scalar: offsets of elements, names of components, and a substring's start."""


def _offsets(whole: Variable, subscripts: tuple[Expr | Triplet, ...]) -> list[int]:
    shape = constant_shape(whole)
    if shape is None or not fold.fits(whole.type, prod(shape)):
        raise _NotUnderstood
    lowers = tuple(integer_value(bounds.lower) or 0 for bounds in whole.dims)
    offsets: Expr = Const(INT64, whole.rank, cast("tuple[int, ...]", range(prod(shape))), shape, lowers)
    if subscripts:
        rank = sum(isinstance(subscript, Triplet) or subscript.rank for subscript in subscripts)
        offsets = fold.subscripted(Index(INT64, rank, offsets, subscripts))
    if not isinstance(offsets, Const):
        raise _NotUnderstood
    return [int(str(offset)) for offset in offsets.values]


def _parts(target: Expr) -> list[Part]:
    """The scalars that a designator covers, in order."""
    if isinstance(target, Substring):
        first = integer_value(target.lower) if target.lower else 1
        if first is None or target.type.length is None:
            raise _NotUnderstood
        return [(*part, first - 1) for part in _parts(target.base)]
    named, subscripts = (target.base, target.subscripts) if isinstance(target, Index) else (target, ())
    if (entity := named_entity(named)) is None:
        raise _NotUnderstood
    parts: list[Part] = (
        [(*part, entity.name) for part in _parts(named.base)] if isinstance(named, Field) else [()]
    )
    if not entity.rank or entity.is_indirect:
        return parts
    offsets = _offsets(entity, subscripts)
    return [(*part, offset) for part in parts for offset in offsets]


def _objects(typer: Typer, item: syntax.Expr) -> Sequence[Expr]:
    if not isinstance(item, syntax.ImpliedDo):
        return [typer.expr(item)]
    first, last, step = (
        integer_value(typer.expr(limit)) if limit else 1 for limit in (item.low, item.high, item.step)
    )
    if first is None or last is None or not step or not fold.fits(INT64, (last - first) // step):
        raise _NotUnderstood
    found: list[Expr] = []
    for value in range(first, last + (1 if step > 0 else -1), step):
        counter = {item.variable.id: Constant(item.variable.id, scalar(INTEGER, value))}
        inner = typer.within(typer.scope.nested(Owner(typer.scope.owner.unit, IN_STATEMENT), counter))
        found += (target for inside in item.items for target in _objects(inner, inside))
        if not fold.fits(INT64, len(found)):
            raise _NotUnderstood
    return found


def _values(typer: Typer, item: syntax.Expr) -> Iterator[Expr]:
    if isinstance(item, syntax.Chain) and item.operators == ("*",):
        return repeat(typer.expr(item.operands[1]), integer_value(typer.expr(item.operands[0])) or 0)
    return iter([typer.expr(item)])


def _pairs(typer: Typer, data_set: DataSet) -> Iterator[tuple[Variable, Part, Expr]]:
    values = chain.from_iterable(_values(typer, item) for item in data_set.values)
    for target in (target for item in data_set.objects for target in _objects(typer, item)):
        variable = base_variable(target)
        for part in _parts(target):
            given = next(values, None)
            value = given if given is None or is_null(given) else typer.converted(given, target.type)
            if variable is None or value is None or isinstance(value, Invalid) or value.rank:
                raise _NotUnderstood
            yield variable, part, value


@query
def data_values(db: Database, unit: UnitId) -> dict[str, dict[Part, Expr]]:
    """By name. A variable is left out if a statement that names it is not understood."""
    spec, typer = specification(db, unit), unit_typer(db, unit)
    statements = (
        stmt for stmt in (*(node.stmt for node in spec.declarations), *spec.late) if isinstance(stmt, Data)
    )
    found: dict[str, dict[Part, Expr]] = {}
    doubtful: set[str] = set()
    for data_set in (data_set for statement in statements for data_set in statement.sets):
        try:
            for variable, scalar_part, value in _pairs(typer, data_set):
                found.setdefault(variable.name, {})[scalar_part] = value
        except _NotUnderstood:
            doubtful.update(part.id for part in walk(data_set) if isinstance(part, syntax.Name))
    return {name: value for name, value in found.items() if name not in doubtful}
