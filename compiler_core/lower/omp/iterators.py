"""Turns a map item that has iterators into a table and a mapper.

A directive has a fixed number of operands, but must map all its items at once. So a loop before it writes
the addresses and bounds of each item in a row of a table, and a mapper over the table lists them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, looping
from compiler_core.lower.omp import mappers
from compiler_core.lower.storage import Register, contiguous_array, element_address, extent_between, spilled
from compiler_core.openmp.iterators import IteratorRange


class Table:
    """On the heap, and the caller's to free."""

    def __init__(self, ctx: Context, iterators: Sequence[IteratorRange], width: int) -> None:
        """`width` is the most values that a row must hold."""
        b, self._ctx, self._width = ctx.b, ctx, width
        self._limits = {
            iterator.variable: [ctx.value(ctx.valid(limit)) for limit in iterator.limits]
            for iterator in iterators
        }
        counts = [extent_between(b, *map(b.index, limits)) for limits in self._limits.values()]
        extents = [b.index(width), arrays.size(ctx, counts)]
        self.place = contiguous_array(
            b, b.allocmem(ir.Array((None, None), ir.I64), "items", extents), extents
        )
        self._columns: dict[Value, int] = {}

    @contextmanager
    def filling(self) -> Iterator[tuple[Context, Callable[[Value], Value]]]:
        """Loops over the rows. Gives a context that has the iterators, and what keeps a value in the row."""
        ctx, b = self._ctx, self._ctx.b
        filled = spilled(b, b.index(0), "row")
        with ExitStack() as loops:
            for variable, limits in self._limits.items():
                value = loops.enter_context(looping.counting(ctx, limits, variable.name, as_blocks=False))
                ctx = ctx.binding({variable: Register(value)})
            b.store(row := b.arithmetic("+", b.load(filled), 1), filled)
            yield ctx, partial(self._keep, row)

    def _keep(self, row: Value, value: Value) -> Value:
        b = self._ctx.b
        if value.constant is None and value not in self._columns:
            column = self._columns[value] = len(self._columns) + 1
            assert column <= self._width
            b.store(b.convert(value, ir.I64), element_address(b, self.place, [b.index(column), row]))
        return value

    def define_mapper(self, symbol: str, entries: Callable[[Callable[[Value], Value]], list[Value]]) -> None:
        """`entries` is given what reads a kept value back."""
        b = self._ctx.b

        def recall(row: Value, value: Value) -> Value:
            if value.constant is not None:
                return b.constant(value.constant, value.type)
            place = contiguous_array(b, row, [b.index(self._width)])
            return b.convert(b.load(element_address(b, place, [b.index(self._columns[value])])), value.type)

        row_type = ir.Array((self._width,), ir.I64)
        mappers.define(self._ctx, symbol, row_type, "row", lambda row: entries(partial(recall, row)))
