"""Runs some of the iterations of a collapsed loop nest, given their numbers.

An iteration's number has one digit for each loop, with that loop's trip count as its radix: in a nest of 4 by
10, number 23 is step 2 of the outer loop and step 3 of the inner. Division is slow, above all on a GPU. So
only the first number is divided into digits, and later ones are reached by adding with a carry.

Where a GPU's loop has a light body, even that would be much of the work. A single loop then counts its
iterations first, and a stencil is walked in columns. Both leave a plain loop, which `ptxas` unrolls.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce

from compiler_core.codegen.control import trip_count
from compiler_core.codegen.frame import Frame
from compiler_core.codegen.narrowing import with_narrow_offsets
from compiler_core.codegen.subscripts import centre_and_offset
from compiler_core.codegen.writer import Operand, Writer, i1, i64
from compiler_core.ir import Op
from compiler_core.records import immutable

_TALLEST_COLUMN = 8
_COLUMNS_FOR_EACH = 8
_WIDEST_WARP = 64
_MOST_LIGHT_OPS = 100
_MOST_LIGHT_ARRAYS = 3
"""Each holds registers throughout a column. With more, fewer threads would fit on a processor."""


@immutable
class _Level:
    """One of the nest's loops."""

    lower: Operand
    step: Operand
    trips: Operand
    name: str

    def digit(self, out: Writer, steps: Operand) -> Operand:
        return out.resize(steps, f"i{max(int(self.step.type[1:]), 32)}", "zext")

    def variable(self, out: Writer, digit: Operand) -> Operand:
        distance = out.binary("mul", out.resize(digit, self.step.type, "zext"), self.step)
        return out.binary("add", distance, self.lower, self.name)


class _Odometer:
    """How many steps each loop has taken. Adding with a carry is far cheaper than dividing again."""

    def __init__(self, out: Writer, levels: Sequence[_Level], first: Operand, stride: Operand) -> None:
        """`stride` is at most the number of iterations."""
        self._out, self._levels, self._strides = out, levels, _digits(out, levels, stride)
        self._slots = [out.spill(digit) for digit in _digits(out, levels, first)]

    def digits(self) -> list[Operand]:
        return [
            self._out.load(stride.type, slot) for stride, slot in zip(self._strides, self._slots, strict=True)
        ]

    def advance(self) -> Operand:
        """Gives whether that was past the last iteration."""
        out, carry = self._out, i1(False)
        for level, stride, slot in reversed([*zip(self._levels, self._strides, self._slots, strict=True)]):
            digit = out.load(stride.type, slot, "digit")
            added = out.binary("add", stride, out.cast("zext", carry, digit.type))
            # Compared with the room that is left, the sum cannot overflow.
            room = out.binary("sub", level.digit(out, level.trips), added)
            carry = out.compare("uge", digit, room)
            out.store(
                out.select(carry, out.binary("sub", digit, room), out.binary("add", digit, added)), slot
            )
        return carry


def _digits(out: Writer, levels: Sequence[_Level], number: Operand) -> list[Operand]:
    digits = list[Operand]()
    for level in reversed(levels[1:]):
        own, number = number, out.binary("udiv", number, level.trips)
        digits.insert(0, level.digit(out, out.binary("sub", own, out.binary("mul", number, level.trips))))
    return [levels[0].digit(out, number), *digits]


def _is_light(nest: Op) -> bool:
    """Whether counting and addressing would be much of the work, and copies of the body cost little."""
    ops = [op for top in nest.body.ops() for op in top.walk() if op.name != "omp.yield"]
    arrays = {op.operand("base") for op in ops if op.name == "fir.array_coor"}
    is_plain = not any(
        op.name.startswith(("omp.", "cf.", "fir.call", "fir.do_loop", "fir.alloc")) for op in ops
    )
    return is_plain and len(ops) <= _MOST_LIGHT_OPS and len(arrays) <= _MOST_LIGHT_ARRAYS


def _variables(out: Writer, levels: Sequence[_Level], digits: Sequence[Operand]) -> list[Operand]:
    return [level.variable(out, digit) for level, digit in zip(levels, digits, strict=True)]


def _product(out: Writer, levels: Sequence[_Level]) -> Operand:
    return reduce(lambda lhs, rhs: out.binary("mul", lhs, rhs, "total"), (level.trips for level in levels))


@contextmanager
def _spaced(
    out: Writer, levels: Sequence[_Level], first: Operand, end: Operand, stride: Operand
) -> Iterator[list[Operand]]:
    """Loops over the digits of every `stride`th number, up to the last of the nest."""
    with out.when(out.compare("ult", first, end), "iterations"):
        odometer = _Odometer(out, levels, first, out.intrinsic("umin", stride, end))
        again, done = out.label("iteration"), out.label("iterations.done")
        out.jump(again)
        out.place(again)
        yield odometer.digits()
        out.branch(odometer.advance(), done, again)
        out.place(done)


def quotient(frame: Frame, lhs: Operand, rhs: Operand) -> Operand:
    """A call hides the division: LLVM would redo all that depends on one in each vectorised iteration."""
    if frame.unit.target.is_simt or rhs.is_constant:
        return frame.out.binary("udiv", lhs, rhs)
    return frame.out.call("i64", "__omp_lsp_quotient", lhs, rhs)


class LoopNest:
    def __init__(self, frame: Frame, op: Op) -> None:
        self._frame, self._op, out = frame, op, frame.out
        bounds = ([frame[value] for value in op.operands[key]] for key in ("lower", "upper", "step"))
        self._levels = [
            _Level(lower, step, trip_count(out, lower, upper, step), variable.hint)
            for lower, upper, step, variable in zip(*bounds, op.arguments, strict=True)
        ]
        self.total = _product(out, self._levels)

    def run_spaced(self, first: Operand, end: Operand, stride: Operand, in_any_order: bool) -> None:
        """Runs every `stride`th iteration. With `in_any_order`, it may run others, as long as all threads
        together run each one once."""
        out, is_whole, is_single = self._frame.out, end == self.total, len(self._levels) == 1
        is_light = is_whole and self._frame.unit.target.is_simt and _is_light(self._op)
        if is_light and is_single:
            self._run_counted(first, stride)
        elif is_light and in_any_order and self._reads_neighbouring_layers():
            self._run_in_columns(first, stride)
        elif is_whole and not is_single:
            with _spaced(out, self._levels, first, end, stride) as digits:
                self._frame.iteration(self._op, *_variables(out, self._levels, digits))
        else:
            with out.loop(first, end, stride, "number") as number:
                digits = _digits(out, self._levels, number)
                self._frame.iteration(self._op, *_variables(out, self._levels, digits))

    def _reads_neighbouring_layers(self) -> bool:
        """Columns cost about ten registers, which only a stencil along the outermost loop repays."""
        subscripts = (
            index for op in self._op.walk() if op.name == "fir.array_coor" for index in op.operands["indices"]
        )
        parts = (centre_and_offset(subscript, self._frame.unit.without_overflow) for subscript in subscripts)
        return any(offset and centre is self._op.arguments[0] for centre, offset in parts)

    def _run_counted(self, first: Operand, stride: Operand) -> None:
        out, [level] = self._frame.out, self._levels
        with out.when(out.compare("ult", first, level.trips), "iterations"):
            further = out.binary("udiv", out.binary("sub", out.binary("sub", level.trips, 1), first), stride)
            step = out.binary("mul", out.resize(stride, level.step.type), level.step)
            count = level.digit(out, out.binary("add", further, 1))
            self._step_through(level.variable(out, first), step, count, [])

    def _run_in_columns(self, first: Operand, stride: Operand) -> None:
        """A thread takes a few consecutive steps of the outermost loop at one place of the inner ones. It
        advances its odometer once for them all, and finds in the cache what a stencil has just read."""
        out, (outer, *inner) = self._frame.out, self._levels
        # A warp should lie in one layer, and each thread have enough columns for all to end together.
        height = out.intrinsic(
            "umin",
            out.binary("udiv", _product(out, inner), _WIDEST_WARP),
            out.binary("udiv", self.total, out.binary("mul", stride, _COLUMNS_FOR_EACH)),
        )
        height = out.intrinsic("umax", out.intrinsic("umin", height, _TALLEST_COLUMN), 1)
        layers = out.binary("udiv", out.binary("add", outer.trips, out.binary("sub", height, 1)), height)
        levels = [replace(outer, trips=layers), *inner]
        with _spaced(out, levels, first, _product(out, levels), stride) as (layer, *digits):
            skipped = out.binary("mul", out.resize(layer, "i64", "zext"), height)
            count = out.resize(out.intrinsic("umin", out.binary("sub", outer.trips, skipped), height), "i32")
            self._step_through(
                outer.variable(out, skipped), outer.step, count, _variables(out, inner, digits)
            )

    def _step_through(self, start: Operand, step: Operand, count: Operand, inner: Sequence[Operand]) -> None:
        out = self._frame.out

        def loop(is_wide: bool) -> None:
            index_at = out.spill(start)
            with out.loop(count.like(0), count, 1, "iteration", self._frame.unit.without_unrolling()):
                index = out.load(start.type, index_at)
                # Seeing the steps, LLVM would keep a pair of registers for each element's address.
                self._frame.iteration(
                    self._op, out.value(index.type, f"freeze {index}") if is_wide else index, *inner
                )
                out.store(out.binary("add", index, step), index_at)

        with_narrow_offsets(self._frame, self._op, partial(loop, False), partial(loop, True))

    def run(self, first: Operand, count: Operand) -> None:
        """Row by row, so that the innermost loop is plain."""
        out, (*outer, innermost) = self._frame.out, self._levels
        if not outer:
            self._run_row([], first, count)
            return
        end = out.binary("add", first, count)
        with out.when(out.compare("ne", count, 0), "rows"):
            number = quotient(self._frame, first, innermost.trips)
            odometer = _Odometer(out, outer, number, i64(1))
            with out.loop(out.binary("mul", number, innermost.trips), end, innermost.trips, "row") as row:
                start = out.intrinsic("umax", row, first)
                stop = out.intrinsic("umin", out.binary("add", row, innermost.trips), end)
                self._run_row(
                    _variables(out, outer, odometer.digits()),
                    out.binary("sub", start, row),
                    out.binary("sub", stop, start),
                )
                odometer.advance()

    def _run_row(self, outer: Sequence[Operand], skipped: Operand, count: Operand) -> None:
        out, level = self._frame.out, self._levels[-1]
        index_at = out.spill(level.variable(out, skipped))
        with out.loop(i64(0), count, 1, "iteration"):
            index = out.load(level.step.type, index_at, level.name)
            self._frame.iteration(self._op, *outer, index)
            # This overflows only after the last iteration, when the sum is not used.
            out.store(out.binary("add nsw", index, level.step), index_at)
