"""`allocated`, `associated`, and the intrinsics that compare dynamic types or convert C addresses."""

from __future__ import annotations

from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime, pointers, polymorphic
from compiler_core.lower.storage import Indirect, spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import (
    Call,
    Expr,
    IntrinsicCall,
    has_assumed_rank,
    named_entity,
    returns_pointer,
)
from compiler_core.sema.types import PROCEDURE

NAMES = frozenset(
    {"loc", "c_loc", "c_funloc", "c_associated", "allocated", "associated", "same_type_as", "extends_type_of"}
)


def _as_integer(ctx: Context, address: Value) -> Value:
    return ctx.b.convert(address, ir.I64)


def _c_address(ctx: Context, pointer: Expr) -> Value:
    if not (pointer.type.is_c_pointer or pointer.type.is_c_function_pointer):
        ctx.refuse("a C pointer is expected")
    return ctx.b.value("fir.extract_value", ir.I64, aggregate=ctx.value(pointer), position=(0,))


def c_f_pointer(ctx: Context, address: Expr, pointer: Expr, shape: Expr | None) -> None:
    """`c_f_pointer`."""
    b, storage = ctx.b, designators.writable_descriptor(ctx, pointer)
    type_ = pointers.box_type(storage)
    entity, length = named_entity(pointer), lifetime.kept_length(ctx, storage)
    if (
        bool(shape) != bool(pointer.rank)
        or (entity and entity.has_deferred_length)
        or pointer.type.polymorphic
    ):
        ctx.refuse("this call of `c_f_pointer` is not supported")
    sizes = ctx.elements(shape) if shape else None
    extents = b.shape([sizes.at([b.index(n)]) for n in range(pointer.rank)]) if sizes else None
    b.store(
        b.embox(b.convert(_c_address(ctx, address), type_.element), type_, extents, length=length),
        storage.address,
    )


def c_f_procpointer(ctx: Context, address: Expr, pointer: Expr) -> None:
    ctx.b.store(ctx.b.convert(_c_address(ctx, address), ir.CODE), designators.address(ctx, pointer))


def _dynamic_type(ctx: Context, item: Expr) -> Value:
    """What is not allocated or associated has its declared type, which for `class(*)` is 0."""
    b, declared = ctx.b, polymorphic.type_id(ctx, item.type)
    polymorphic.note_dynamic_type(ctx, item.type)
    if not item.type.polymorphic:
        return declared
    box = (
        designators.address(ctx, item)
        if has_assumed_rank(item)
        else ctx.elements(item).at([b.index(0)] * item.rank)
    )
    dynamic = b.dynamic_type(polymorphic.require_described(ctx, box))
    is_there = b.binary(
        "arith.andi", b.compare("/=", dynamic, 0), b.compare("/=", _as_integer(ctx, b.box_addr(box)), 0)
    )
    return b.select(is_there, dynamic, declared)


def _compare_types(ctx: Context, name: str, first: Expr, second: Expr) -> Value:
    b, one, other = ctx.b, _dynamic_type(ctx, first), _dynamic_type(ctx, second)
    if name == "same_type_as":
        return b.binary("arith.andi", b.compare("==", one, other), b.compare("/=", one, 0))
    return b.binary(
        "arith.ori", b.compare("==", other, 0), polymorphic.extends(ctx, one, other, first.type.record)
    )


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
    if call.name in ("same_type_as", "extends_type_of"):
        return _compare_types(ctx, call.name, first, others[0])
    if call.name in ("loc", "c_loc", "c_funloc"):
        address = _as_integer(
            ctx, ctx.value(first) if first.type == PROCEDURE else pointers.first_address(ctx, first)
        )
        return (
            address if call.name == "loc" else b.insert(b.undefined(scalar_type(ctx, call.type)), address, 0)
        )
    if call.name == "c_associated":
        address = _c_address(ctx, first)
        tests = [
            b.compare("/=", address, 0),
            *(b.compare("==", address, _c_address(ctx, other)) for other in others),
        ]
    elif first.type == PROCEDURE:
        code, *targets = (
            _as_integer(ctx, ctx.value(ctx.valid(ctx.typer.converted(given, PROCEDURE))))
            for given in (first, *others)
        )
        tests = [b.compare("/=", code, 0), *(b.compare("==", code, target) for target in targets)]
    else:
        storage = designators.storage_of(ctx, first) if named_entity(first) else None
        if isinstance(first, Call) and returns_pointer(first):
            storage = Indirect(spilled(b, ctx.call(first).result), contiguous=False)
        if not isinstance(storage, Indirect):
            ctx.refuse(f"`{call.name}` needs a pointer or an allocatable")
        tests = [
            lifetime.is_allocated(ctx, storage),
            *(test for other in others for test in _points_to(ctx, storage, other)),
        ]
    return reduce(partial(b.binary, "arith.andi"), tests)
