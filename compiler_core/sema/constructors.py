"""Array constructors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from compiler_core.sema.fold import fits
from compiler_core.sema.symbols import Constant, Symbol, Variable
from compiler_core.sema.typed import (
    ArrayConstructor,
    Const,
    Expr,
    ImpliedDo,
    Invalid,
    integer_value,
    invalid,
    scalar,
)
from compiler_core.sema.types import IN_STATEMENT, INTEGER, Owner, Type, character
from compiler_core.syntax import expressions as syntax

if TYPE_CHECKING:
    from compiler_core.sema.typer import Typer

# Implied loops are written out so that they fold, up to this many iterations in one constructor.
_MAX_UNROLLED = 5000
# One that does not fold stays a loop, unless it has no more items than an array has dimensions.
_SHORT = 15


def index_variable(typer: Typer, name: str, spec: syntax.TypeSpec | None, owner: Owner) -> Variable:
    """The index of an implied loop, `forall` or `do concurrent`, which takes only its type from outside."""
    outer = typer.scope.resolve(name)
    type_ = (
        typer.type(spec)
        if spec
        else outer.type
        if isinstance(outer, Variable)
        else typer.kinded("integer", None)
    )
    return Variable(name, owner, type_, attributes=frozenset({"construct", "index"}))


def _leaves(items: Sequence[Expr | ImpliedDo]) -> Iterator[Expr]:
    for item in items:
        if isinstance(item, ImpliedDo):
            yield from _leaves(item.items)
        else:
            yield item


class _Items:
    def __init__(self, type_: Type | None, unrolls_all: bool, budget: int) -> None:
        self.type = type_
        self._unrolls_all = unrolls_all
        self._budget = budget

    def typed(self, typer: Typer, nodes: Sequence[syntax.Expr]) -> Iterator[Expr | ImpliedDo]:
        for node in nodes:
            if isinstance(node, syntax.ImpliedDo):
                yield from self._loop(typer, node)
            else:
                value = typer.expr(node)
                self.type = self.type or value.type.declared
                yield typer.converted(value, self.type)

    def _loop(self, typer: Typer, node: syntax.ImpliedDo) -> Iterator[Expr | ImpliedDo]:
        owner = Owner(typer.scope.owner.unit, IN_STATEMENT - node.start)
        index = index_variable(typer, node.variable.id, node.type, owner)
        low, high = typer.integer(node.low), typer.integer(node.high)
        step = typer.integer(node.step) if node.step else scalar(INTEGER, 1)
        first, last, stride = map(integer_value, (low, high, step))

        def items(symbol: Symbol, times: int = 1) -> Iterator[Expr | ImpliedDo]:
            scope = typer.scope.nested(owner, {index.name: symbol})
            return self.typed(replace(typer, scope=scope, repeats=typer.repeats * times), node.items)

        if first is not None and last is not None and stride and 0 <= (last - first) // stride < self._budget:
            values = range(first, last + (1 if stride > 0 else -1), stride)
            self._budget -= len(values)
            unrolled = [
                element
                for value in values
                for element in items(Constant(index.name, scalar(index.type, value)), len(values) + 1)
            ]
            if (
                self._unrolls_all
                or len(unrolled) <= _SHORT
                or all(isinstance(element, Const) for element in unrolled)
            ):
                yield from unrolled
                return
        low, high, step = (typer.converted(limit, index.type) for limit in (low, high, step))
        yield ImpliedDo(index, low, high, step, tuple(items(index)))


def array(typer: Typer, node: syntax.ArrayConstructor, unrolls_all: bool = False) -> Expr:
    builder = _Items(
        typer.type(node.type) if node.type else None, unrolls_all, _MAX_UNROLLED // typer.repeats
    )
    items = tuple(builder.typed(typer, node.items))
    if problem := next((leaf for leaf in _leaves(items) if isinstance(leaf, Invalid)), None):
        return problem
    if builder.type is None or not builder.type.is_known:
        return invalid("the type of an array constructor is unknown")
    if node.type and node.type.length and builder.type == character(None):
        length = typer.integer(node.type.length)
        return length if isinstance(length, Invalid) else ArrayConstructor(builder.type, 1, items, length)
    constants = [item for item in items if isinstance(item, Const)]
    size = sum(len(constant.values) for constant in constants)
    if len(constants) == len(items) and fits(builder.type, size):
        return Const(
            builder.type, 1, tuple(value for constant in constants for value in constant.values), (size,)
        )
    return ArrayConstructor(builder.type, 1, items)
