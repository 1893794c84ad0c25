"""Pointer assignment, and the intrinsics that compare or convert addresses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, calls, designators, lifetime, strings
from compiler_core.lower.stmt import allocation, assignments
from compiler_core.lower.storage import ArrayPlace, Indirect, descriptor, extent_between
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Call, Expr, IntrinsicCall, is_null, named_entity, returns_pointer
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt


def first_address(ctx: Context, item: Expr) -> Value:
    """Of a scalar, or of an array's first element."""
    if not designators.is_designator(item):
        ctx.refuse("a variable is expected")
    found = (
        designators.addresses(ctx, item).at([ctx.b.index(0)] * item.rank)
        if item.rank
        else designators.address(ctx, item)
    )
    return ctx.b.box_addr(found) if isinstance(found.type, ir.Box) else found


def _box_type(storage: Indirect) -> ir.Box:
    type_ = ir.pointee(storage.address.type)
    assert isinstance(type_, ir.Box)
    return type_


def _array(ctx: Context, target: Expr) -> ArrayPlace:
    return designators.section(ctx, target) or ctx.refuse(
        "a pointer to this kind of array section is not supported"
    )


def describe(ctx: Context, target: Expr | None, type_: ir.Box) -> Value:
    """The descriptor of a pointer to `target`."""
    b = ctx.b
    if target is None or is_null(target):
        return b.empty_box(type_)
    if isinstance(target, Call) and returns_pointer(target):
        return b.convert(calls.emit(ctx, target).result, type_)
    if not designators.is_designator(assignments.valid(ctx, target)) or target.rank != ir.rank_of(
        ir.pointee(type_)
    ):
        ctx.refuse("this pointer assignment is not supported")
    if target.rank:
        return descriptor(b, _array(ctx, target), type_)
    address = designators.address(ctx, target)
    if ir.pointee(type_) == ir.Char(None):
        return b.convert(strings.described(ctx, strings.parts(ctx, address)), type_)
    return b.embox(
        b.convert(
            strings.parts(ctx, address).address if strings.is_string(address) else address, type_.element
        ),
        type_,
    )


def _with_bounds(ctx: Context, target: Expr, type_: ir.Box, given: Sequence[syntax.Expr]) -> Value:
    """`p(0:) => a` moves the lower bounds, and `p(1:n, 1:m) => a` gives a vector another shape."""
    b, place = ctx.b, _array(ctx, target)
    ranges = [each for each in given if isinstance(each, syntax.Triplet) and each.low]
    lowers = [expressions.index(ctx, ctx.typer.integer(each.low)) for each in ranges if each.low]
    uppers = [expressions.index(ctx, ctx.typer.integer(each.high)) for each in ranges if each.high]
    if (
        len(lowers) != ir.rank_of(ir.pointee(type_))
        or len(uppers) not in (0, len(lowers))
        or (not uppers and len(lowers) != target.rank)
    ):
        ctx.refuse("the bounds do not match the rank of the pointer")
    extents = [extent_between(b, *pair) for pair in zip(lowers, uppers, strict=False)]
    return b.rebox(descriptor(b, place), type_, b.shape(extents, lowers) if uppers else b.shift(lowers))


def assignment(ctx: Context, statement: stmt.PointerAssignment) -> None:
    left = statement.target
    pointer = ctx.typer.expr(left.base if isinstance(left, syntax.Apply) else left)
    storage, target = (
        allocation.changeable(ctx, pointer),
        assignments.valid(ctx, ctx.typer.expr(statement.value)),
    )
    same = (target.type.category, target.type.kind, target.type.record) == (
        pointer.type.category,
        pointer.type.kind,
        pointer.type.record,
    )
    if not is_null(target) and (not same or (pointer.type.polymorphic and target.type.polymorphic)):
        ctx.refuse("a pointer to another type than its own is not supported")
    if is_null(target):
        lifetime.nullify(ctx, storage)
        return
    type_ = _box_type(storage)
    box = (
        _with_bounds(ctx, target, type_, left.args)
        if isinstance(left, syntax.Apply)
        else describe(ctx, target, type_)
    )
    ctx.b.store(box, storage.address)


def nullify(ctx: Context, pointers: Sequence[syntax.Expr]) -> None:
    for pointer in pointers:
        lifetime.nullify(ctx, allocation.changeable(ctx, ctx.typer.expr(pointer)))


def _as_integer(ctx: Context, address: Value) -> Value:
    return ctx.b.convert(address, ir.I64)


def _c_address(ctx: Context, pointer: Expr) -> Value:
    if not pointer.type.is_c_pointer:
        ctx.refuse("a C pointer is expected")
    return ctx.b.value("fir.extract_value", ir.I64, aggregate=expressions.value(ctx, pointer), position=(0,))


def from_c(ctx: Context, address: Expr, pointer: Expr, shape: Expr | None) -> None:
    """`c_f_pointer`."""
    b, storage = ctx.b, allocation.changeable(ctx, pointer)
    type_ = _box_type(storage)
    if bool(shape) != bool(pointer.rank) or ir.element_of(ir.pointee(type_)) == ir.Char(None):
        ctx.refuse("this call of `c_f_pointer` is not supported")
    sizes = arrays.elements(ctx, shape) if shape else None
    extents = b.shape([sizes.at([b.index(n)]) for n in range(pointer.rank)]) if sizes else None
    b.store(b.embox(b.convert(_c_address(ctx, address), type_.element), type_, extents), storage.address)


def _points_to(ctx: Context, storage: Indirect, target: Expr) -> list[Value]:
    b, boxes = ctx.b, (ctx.b.load(storage.address), describe(ctx, target, _box_type(storage)))
    tests = [b.compare("==", *(_as_integer(ctx, b.box_addr(box)) for box in boxes))]
    if target.type.category == "character":
        tests += [b.compare(">", b.element_bytes(boxes[0]), 0), b.compare("==", *map(b.element_bytes, boxes))]
    for dimension in range(target.rank):
        (_, extent, stride), (_, its_extent, its_stride) = (b.box_dims(box, dimension) for box in boxes)
        in_step = b.binary("arith.ori", b.compare("==", extent, 1), b.compare("==", stride, its_stride))
        tests += [b.compare(">", extent, 0), b.compare("==", extent, its_extent), in_step]
    return tests


def intrinsic(ctx: Context, call: IntrinsicCall) -> Value:
    b, (first, *others) = ctx.b, [each for each in call.arguments if each]
    if call.name in ("loc", "c_loc"):
        address = _as_integer(ctx, first_address(ctx, first))
        return (
            address if call.name == "loc" else b.insert(b.undefined(scalar_type(ctx, call.type)), address, 0)
        )
    if call.name == "c_associated":
        address = _c_address(ctx, first)
        tests = [
            b.compare("/=", address, 0),
            *(b.compare("==", address, _c_address(ctx, each)) for each in others),
        ]
    else:
        storage = designators.storage_of(ctx, first) if named_entity(first) else None
        if not isinstance(storage, Indirect):
            ctx.refuse(f"`{call.name}` needs a pointer or an allocatable")
        tests = [
            lifetime.is_allocated(ctx, storage),
            *(test for each in others for test in _points_to(ctx, storage, each)),
        ]
    return reduce(partial(b.binary, "arith.andi"), tests)


INTRINSICS = frozenset({"loc", "c_loc", "c_associated", "allocated", "associated"})
