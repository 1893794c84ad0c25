"""Runs some of the iterations of a collapsed loop nest, given their numbers.

An iteration's number has one digit for each loop, with that loop's trip count as its radix: in a nest of 4 by
10, number 23 is step 2 of the outer loop and step 3 of the inner. Division is slow, above all on a GPU. So
only the first number is divided into digits, and later ones are reached by adding with a carry.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from compiler_core.codegen.control import trip_count
from compiler_core.codegen.frame import Frame
from compiler_core.codegen.writer import Operand, Writer, i1, i64
from compiler_core.ir import Op


@dataclass(frozen=True, slots=True)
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

    def variables(self) -> list[Operand]:
        parts = zip(self._levels, self._strides, self._slots, strict=True)
        return [level.variable(self._out, self._out.load(stride.type, slot)) for level, stride, slot in parts]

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
        trips = (level.trips for level in self._levels)
        self.total = reduce(lambda lhs, rhs: out.binary("mul", lhs, rhs, "total"), trips)

    def run_spaced(self, first: Operand, end: Operand, stride: Operand) -> None:
        out = self._frame.out
        if len(self._levels) == 1 or end != self.total:
            with out.loop(first, end, stride, "number") as number:
                digits = zip(self._levels, _digits(out, self._levels, number), strict=True)
                self._frame.iteration(self._op, *(level.variable(out, digit) for level, digit in digits))
            return
        with out.when(out.compare("ult", first, end), "iterations"):
            odometer = _Odometer(out, self._levels, first, out.intrinsic("umin", stride, end))
            again, done = out.label("iteration"), out.label("iterations.done")
            out.jump(again)
            out.place(again)
            self._frame.iteration(self._op, *odometer.variables())
            out.branch(odometer.advance(), done, again)
            out.place(done)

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
                    odometer.variables(), out.binary("sub", start, row), out.binary("sub", stop, start)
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
