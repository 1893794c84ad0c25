"""Gives a GPU's loop a second version, in which the offsets of array elements have 32 bits.

A GPU's registers have 32 bits, so such an element takes one or two instructions to find, and any other five
or more. A test before the loop chooses the version.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from compiler_core.codegen.arrays import FARTHEST_NEIGHBOUR, FIXED_SIZE, view_of
from compiler_core.codegen.frame import Frame
from compiler_core.codegen.writer import Operand, i1, i64
from compiler_core.ir import Op
from compiler_core.ir import types as t


def with_narrow_offsets(
    frame: Frame, loop: Op, quick: Callable[[], None], general: Callable[[], None]
) -> None:
    """`quick` runs if the loop's arrays have unit strides and fewer than 2**31 elements."""
    out, elements = frame.out, [op for op in loop.walk() if _can_be_narrow(frame, op)]
    if not elements:
        quick()
        return
    arrays = {(op.operand("base"), op.operands.get("shape", ())): op for op in elements}
    fits = reduce(partial(out.binary, "and"), (_fits(frame, op) for op in arrays.values()))
    with out.when(fits, "narrow"):
        frame.narrow_elements = frozenset(elements)
        quick()
        frame.narrow_elements = ()
    with out.when(out.binary("xor", fits, i1(True)), "wide"):
        general()


def _can_be_narrow(frame: Frame, op: Op) -> bool:
    """Its array is known before the loop, and needs a multiplication by a variable."""
    if op.name != "fir.array_coor" or not isinstance(t.pointee(op.result.type), FIXED_SIZE):
        return False
    base = op.operand("base")
    has_strides = isinstance(base.type, t.Box) or len(op.operands["indices"]) > 1
    is_known = all(value in frame.values for value in (base, *op.operands.get("shape", ())))
    return has_strides and is_known


def _fits(frame: Frame, op: Op) -> Operand:
    out, dimensions = frame.out, view_of(frame, op).dimensions
    size = frame.types.size(t.pointee(op.result.type))
    fits, span = out.compare("eq", dimensions[0].stride, size), i64(0)
    # The last extent of an assumed-size array is not its own, nor is the 1 that old code writes for `*`.
    fits = out.binary("and", fits, out.compare("sgt", dimensions[-1].extent, 1))
    for dimension in dimensions:
        # Without sign, a backward stride is too large.
        for factor in (dimension.extent, dimension.stride):
            fits = out.binary("and", fits, out.compare("ult", factor, 2**31))
        span = out.intrinsic("uadd.sat", span, out.binary("mul", dimension.extent, dimension.stride))
    return out.binary("and", fits, out.compare("ult", span, size * (2**31 - FARTHEST_NEIGHBOUR)))
