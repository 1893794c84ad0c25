"""`allocated`, `associated`, and the intrinsics that compare or convert C addresses."""

from __future__ import annotations

from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime, pointers
from compiler_core.lower.storage import Indirect
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Expr, IntrinsicCall, named_entity

NAMES = frozenset({"loc", "c_loc", "c_associated", "allocated", "associated"})


def _as_integer(ctx: Context, address: Value) -> Value:
    return ctx.b.convert(address, ir.I64)


def _c_address(ctx: Context, pointer: Expr) -> Value:
    if not pointer.type.is_c_pointer:
        ctx.refuse("a C pointer is expected")
    return ctx.b.value("fir.extract_value", ir.I64, aggregate=ctx.value(pointer), position=(0,))


def c_f_pointer(ctx: Context, address: Expr, pointer: Expr, shape: Expr | None) -> None:
    """`c_f_pointer`."""
    b, storage = ctx.b, designators.writable_descriptor(ctx, pointer)
    type_ = pointers.box_type(storage)
    if bool(shape) != bool(pointer.rank) or ir.element_of(ir.pointee(type_)) == ir.Char(None):
        ctx.refuse("this call of `c_f_pointer` is not supported")
    sizes = ctx.elements(shape) if shape else None
    extents = b.shape([sizes.at([b.index(n)]) for n in range(pointer.rank)]) if sizes else None
    b.store(b.embox(b.convert(_c_address(ctx, address), type_.element), type_, extents), storage.address)


def _points_to(ctx: Context, storage: Indirect, target: Expr) -> list[Value]:
    b, boxes = (
        ctx.b,
        (ctx.b.load(storage.address), pointers.describe(ctx, target, pointers.box_type(storage))),
    )
    tests = [b.compare("==", *(_as_integer(ctx, b.box_addr(box)) for box in boxes))]
    if target.type.category == "character":
        tests += [b.compare(">", b.element_bytes(boxes[0]), 0), b.compare("==", *map(b.element_bytes, boxes))]
    for dimension in range(target.rank):
        (_, extent, stride), (_, its_extent, its_stride) = (b.box_dims(box, dimension) for box in boxes)
        in_step = b.binary("arith.ori", b.compare("==", extent, 1), b.compare("==", stride, its_stride))
        tests += [b.compare(">", extent, 0), b.compare("==", extent, its_extent), in_step]
    return tests


def function(ctx: Context, call: IntrinsicCall) -> Value:
    b, (first, *others) = ctx.b, [given for given in call.arguments if given]
    if call.name in ("loc", "c_loc"):
        address = _as_integer(ctx, pointers.first_address(ctx, first))
        return (
            address if call.name == "loc" else b.insert(b.undefined(scalar_type(ctx, call.type)), address, 0)
        )
    if call.name == "c_associated":
        address = _c_address(ctx, first)
        tests = [
            b.compare("/=", address, 0),
            *(b.compare("==", address, _c_address(ctx, other)) for other in others),
        ]
    else:
        storage = designators.storage_of(ctx, first) if named_entity(first) else None
        if not isinstance(storage, Indirect):
            ctx.refuse(f"`{call.name}` needs a pointer or an allocatable")
        tests = [
            lifetime.is_allocated(ctx, storage),
            *(test for other in others for test in _points_to(ctx, storage, other)),
        ]
    return reduce(partial(b.binary, "arith.andi"), tests)
