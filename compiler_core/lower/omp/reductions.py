"""Reductions. A scalar has a recipe; the elements of an array are merged one at a time, atomically."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from compiler_core.ir import Binding, Value, bind
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime, looping, scalars
from compiler_core.lower.intrinsics import reducers
from compiler_core.lower.mangling import entity_symbol, type_in_symbol
from compiler_core.lower.storage import Cell, spilled
from compiler_core.lower.types import require_plain, scalar_type
from compiler_core.openmp.sharing import Reduction
from compiler_core.records import immutable
from compiler_core.sema.declarative import declared_reduction
from compiler_core.sema.typed import Var
from compiler_core.sema.types import Type
from compiler_core.syntax.statements import Stmt

_NAMES = {"+": "add", "*": "multiply"}


@immutable
class _Reducer:
    """It takes and gives values as they are stored."""

    symbol: str
    identity: Callable[[Value], Value]
    combine: Callable[[Value, Value], Value]


def _declared(ctx: Context, operator: str, type_: Type) -> _Reducer | None:
    found = declared_reduction(ctx.typer, operator, type_)
    if found is None:
        return None
    if isinstance(found, str):
        ctx.refuse(found)
    require_plain(ctx, type_, "a reduction")
    b = ctx.b

    def run(statement: Stmt | None, result: str, **values: Value) -> Value:
        cells = {found.variables[name]: Cell(spilled(b, value, name)) for name, value in values.items()}
        inner = replace(ctx.in_region(), typer=found.typer, storage=cells)
        if result == "omp_priv":
            lifetime.default_initialise(inner, type_, cells[found.variables[result]])
        if statement:
            inner.statement(statement)
        return b.load(cells[found.variables[result]].address)

    def identity(original: Value) -> Value:
        return run(found.initializer, "omp_priv", omp_priv=b.zero(original.type), omp_orig=original)

    return _Reducer(
        entity_symbol(ctx.db, found.owner, "R", operator),
        identity,
        lambda left, right: run(found.combiner, "omp_out", omp_out=left, omp_in=right),
    )


def _reducer(ctx: Context, reduction: Reduction) -> _Reducer:
    operator, type_ = reduction.operator, ctx.valid(reduction.item).type
    if reduction.modifier == "task" and not has_recipe(reduction):
        ctx.refuse("a reduction with `task` is not supported")
    if declared := _declared(ctx, operator, type_):
        return declared
    operator = "+" if operator == "-" else operator
    if type_.category not in reducers.CATEGORIES.get(operator, ()):
        ctx.refuse(f"no reduction `{operator}` is known for {type_}")

    def combine(left: Value, right: Value) -> Value:
        values = (scalars.from_memory(ctx, stored) for stored in (left, right))
        return ctx.b.convert(reducers.combine(ctx, operator, *values), left.type)

    return _Reducer(
        _NAMES.get(operator, operator.strip(".")),
        lambda like: reducers.identity(ctx, operator, like.type),
        combine,
    )


def has_recipe(reduction: Reduction) -> bool:
    return not reduction.variable.rank and not reduction.variable.is_indirect


def by_recipe(ctx: Context, reduction: Reduction) -> Binding | None:
    if not has_recipe(reduction):
        return None
    reducer, type_ = _reducer(ctx, reduction), scalar_type(ctx, reduction.variable.type)
    original = designators.address(ctx, reduction.item)
    symbol = ctx.b.reduction(
        f"{reducer.symbol}_{type_in_symbol(type_)}", type_, reducer.identity, reducer.combine
    )
    return bind(original, symbol, reduction.variable.name)


def _each_element(
    outer: Context, inner: Context, reduction: Reduction, act: Callable[[Value, Value], None]
) -> None:
    """`act` gets the addresses of an original element and of its copy."""
    if isinstance(reduction.item, Var) and reduction.variable.form == "assumed-size":
        outer.refuse(f"`{reduction.variable.name}` has no known size, so it cannot be reduced")
    # The subscripts keep the values that they have outside the construct.
    private = outer.binding({reduction.variable: inner.storage_of(reduction.variable)})
    originals, copies = (
        designators.scalar_or_array_addresses(context, reduction.item) for context in (outer, private)
    )
    # A scalar gets a loop too, as MLIR allows no other OpenMP operation beside a loop wrapper.
    with looping.positions(outer, originals.extents or [outer.b.index(1)]) as position:
        act(originals.at(position), copies.at(position))


def start(outer: Context, inner: Context, reduction: Reduction) -> None:
    b, reducer = outer.b, _reducer(outer, reduction)
    _each_element(
        outer, inner, reduction, lambda original, copy: b.store(reducer.identity(b.load(original)), copy)
    )


def _merge(ctx: Context, reducer: _Reducer, original: Value, copy: Value) -> None:
    part = ctx.b.load(copy)
    with ctx.b.atomic_update(original) as update:
        ctx.b.yield_(reducer.combine(update.arguments[0], part))


def finish(outer: Context, inner: Context, reduction: Reduction) -> None:
    _each_element(outer, inner, reduction, partial(_merge, outer, _reducer(outer, reduction)))
