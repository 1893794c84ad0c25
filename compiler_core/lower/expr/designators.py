"""From a designator, such as `g%cells(i, 2:n)`, to memory.

`address` gives the address of a scalar, and `addresses` a rule for the address of each element of an array.
`section` gives an array as one piece of memory, where a descriptor can describe it. `storage_of` stops at a
pointer or an allocatable, for the statements that change the descriptor itself.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import constants, declarations, scalars, strings
from compiler_core.lower.expr.trees import (
    Addressed,
    Computed,
    Held,
    has_effects,
    has_vector_subscript,
    is_designator,
    is_whole,
)
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    Register,
    Storage,
    dereference,
    described_array,
    descriptor,
    element_address,
    extent_between,
    spilled,
    upper_bound,
    with_words,
)
from compiler_core.lower.types import descriptor_type, scalar_type, size_of, stored_type
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    ArrayConstructor,
    Binary,
    Call,
    ComplexPart,
    Const,
    Expr,
    Field,
    Index,
    IntrinsicCall,
    Substring,
    Triplet,
    Unary,
    Var,
    returns_pointer,
)


def component_at(ctx: Context, record: Value, component: Variable) -> Storage:
    declarations.require_supported(ctx, component)
    type_ = stored_type(ctx, component)
    if "parent" not in component.attributes:
        address = ctx.b.convert(ctx.b.field(record, component.name), ir.Ref(type_))
    else:
        address = ctx.b.convert(record, ir.Ref(type_))
    return declarations.stored_at(ctx, component, address)


def storage_of(ctx: Context, expr: Expr) -> Storage:
    """Of a variable, or of a component of a scalar, without following it if it is a pointer."""
    if isinstance(expr, Var):
        return ctx.storage_of(expr.variable)
    if isinstance(expr, Field) and not expr.base.rank:
        return component_at(ctx, address(ctx, expr.base), expr.component)
    ctx.refuse("a variable or a component of a scalar is expected")


def dereferenced(ctx: Context, storage: Storage) -> Place:
    if isinstance(storage, Register):
        return Cell(storage.value if strings.is_string(storage.value) else spilled(ctx.b, storage.value))
    if isinstance(storage, Indirect):
        return dereference(ctx.b, storage)
    assert isinstance(storage, Cell | ArrayPlace)
    return storage


def whole_array(ctx: Context, expr: Expr) -> ArrayPlace:
    if isinstance(expr, Const):
        return constants.constant_array(ctx, expr)
    if isinstance(expr, Held):
        return expr.place
    if isinstance(expr, ArrayConstructor | IntrinsicCall | Unary | Binary):  # A constant that is not folded.
        return ctx.array_place(expr)
    if not is_whole(expr):
        ctx.refuse("subscripts on this kind of array are not supported")
    place = dereferenced(ctx, storage_of(ctx, expr))
    assert isinstance(place, ArrayPlace)
    return place


def address(ctx: Context, expr: Expr) -> Value:
    """Of a scalar. One that is not a variable is put in a temporary."""
    if is_whole(expr):
        cell = dereferenced(ctx, storage_of(ctx, expr))
        assert isinstance(cell, Cell)
        return cell.address
    match expr:
        case Addressed():
            return expr.address
        case Index():
            return _element(ctx, whole_array(ctx, expr.base), expr.subscripts)
        case Call() if returns_pointer(expr):
            cell = ctx.place(expr)
            assert isinstance(cell, Cell)
            return cell.address
        case Substring() | ComplexPart():
            return _part_at(ctx, expr, address(ctx, expr.base))
    if expr.type.category == "character":
        string = strings.text(ctx, expr)
        # The value of `trim` or `merge` is a part of its argument, which may change while this is in use.
        return strings.as_value(
            ctx, strings.resized(ctx, string, string.length) if isinstance(expr, IntrinsicCall) else string
        )
    if expr.type.polymorphic:
        value = ctx.value(expr)
        return value if isinstance(value.type, ir.Class) else spilled(ctx.b, value)
    return spilled(ctx.b, scalars.stored_value(ctx, expr))


def _part_at(ctx: Context, expr: Substring | ComplexPart, whole: Value) -> Value:
    if isinstance(expr, Substring):
        return strings.substring(ctx, whole, expr)
    pair = ctx.b.convert(whole, ir.Ref(ir.Array((2,), scalar_type(ctx, expr.type))))
    return ctx.b.array_coor(pair, ctx.b.shape([2]), [1 + expr.imaginary])


def _element(ctx: Context, array: ArrayPlace, subscripts: Sequence[Expr | Triplet]) -> Value:
    indices = [ctx.value(subscript) for subscript in subscripts if isinstance(subscript, Expr)]
    return element_address(ctx.b, array, indices)


def triplet(
    ctx: Context, array: ArrayPlace, dimension: int, subscript: Triplet
) -> tuple[Value, Value, Value]:
    lower = ctx.index(subscript.lower) if subscript.lower else array.lowers[dimension]
    upper = ctx.index(subscript.upper) if subscript.upper else upper_bound(ctx.b, array, dimension)
    return lower, upper, ctx.index(subscript.stride) if subscript.stride else ctx.b.index(1)


def _progression(ctx: Context, first: Value, stride: Value, extent: Value) -> Elements:
    return Elements((extent,), lambda at: ctx.b.arithmetic("+", ctx.b.arithmetic("*", at[0], stride), first))


def _axis(ctx: Context, array: ArrayPlace, dimension: int, subscript: Expr | Triplet) -> Elements | Value:
    if subscript == Triplet(None, None, None):
        return _progression(ctx, array.lowers[dimension], ctx.b.index(1), array.extents[dimension])
    if isinstance(subscript, Triplet):
        lower, upper, stride = triplet(ctx, array, dimension, subscript)
        return _progression(ctx, lower, stride, extent_between(ctx.b, lower, upper, stride))
    return ctx.elements(subscript) if subscript.rank else ctx.value(subscript)


def place_addresses(ctx: Context, array: ArrayPlace, subscripts: Sequence[Expr | Triplet] = ()) -> Elements:
    subscripts = subscripts or [Triplet(None, None, None)] * len(array.extents)
    axes = [_axis(ctx, array, dimension, subscript) for dimension, subscript in enumerate(subscripts)]

    def at(position: Position) -> Value:
        offsets = iter(position)
        indices = [axis.at([next(offsets)]) if isinstance(axis, Elements) else axis for axis in axes]
        return element_address(ctx.b, array, indices)

    return Elements(tuple(axis.extents[0] for axis in axes if isinstance(axis, Elements)), at)


def _fixed_bound(ctx: Context, bound: Expr) -> Expr:
    """Evaluated once for all elements."""
    return bound if isinstance(bound, Const) else Computed(bound.type, 0, ctx.value(bound))


def addresses(ctx: Context, expr: Expr) -> Elements:
    """Of the elements of an array designator."""
    if isinstance(part := expr, Substring | ComplexPart):
        wholes = addresses(ctx, part.base)
        if isinstance(part, Substring):
            lower, upper = (bound and _fixed_bound(ctx, bound) for bound in (part.lower, part.upper))
            upper = lower if part.lower == part.upper and not has_effects(part) else upper
            part = replace(part, lower=lower, upper=upper)
        return replace(wholes, at=lambda position: _part_at(ctx, part, wholes.at(position)))
    field, subscripts = (expr.base, expr.subscripts) if isinstance(expr, Index) else (expr, ())
    if not (isinstance(field, Field) and field.base.rank):
        return place_addresses(ctx, whole_array(ctx, field), subscripts)
    records, component = addresses(ctx, field.base), field.component
    indices = [ctx.value(subscript) for subscript in subscripts if isinstance(subscript, Expr)]

    def at(position: Position) -> Value:
        place = dereferenced(ctx, component_at(ctx, records.at(position), component))
        return place.address if isinstance(place, Cell) else element_address(ctx.b, place, indices)

    return replace(records, at=at)


def scalar_or_array_addresses(ctx: Context, expr: Expr) -> Elements:
    if expr.rank:
        return addresses(ctx, expr)
    only = address(ctx, expr)
    return Elements((), lambda _: only)


def section(ctx: Context, expr: Expr) -> ArrayPlace | None:
    """An array designator as one array in memory, if a descriptor can describe it."""
    if is_whole(expr) or isinstance(expr, Const | Held):
        return whole_array(ctx, expr)
    if not is_designator(expr) or has_vector_subscript(expr):
        return None
    if not (isinstance(expr, Index) and is_whole(expr.base)):
        return _parts(ctx, expr)
    b, array = ctx.b, whole_array(ctx, expr.base)
    cut = b.slice(
        [
            triplet(ctx, array, n, s) if isinstance(s, Triplet) else ctx.index(s)
            for n, s in enumerate(expr.subscripts)
        ]
    )
    kind = ir.Class if isinstance(array.base.type, ir.Class) else ir.Box
    type_ = kind(ir.Array((None,) * expr.rank, array.element_type))
    box = (b.embox if array.is_contiguous else b.rebox)(array.base, type_, array.shape, cut)
    contiguous = array.is_contiguous and _has_no_gaps(expr.subscripts)
    return described_array(b, box, [b.index(1)] * expr.rank, contiguous, "section")


def _parts(ctx: Context, expr: Expr) -> ArrayPlace:
    """The same part of each element, as in `a(1:n)%x`: the array's strides, from where the first part is."""
    b = ctx.b

    def with_first(part: Expr) -> tuple[ArrayPlace, Expr]:
        if is_whole(part) or (isinstance(part, Index) and is_whole(part.base)):
            array = section(ctx, part)
            assert array
            return array, Addressed(part.type, 0, element_address(b, array, array.lowers))
        assert isinstance(part, Index | Field | Substring | ComplexPart)
        array, base = with_first(part.base)
        return array, replace(part, base=base, rank=part.component.rank if isinstance(part, Field) else 0)

    array, first = with_first(expr)
    start, type_ = address(ctx, first), descriptor_type(ctx, expr.type, expr.rank)
    is_string = strings.is_string(start)
    size = (
        strings.parts(ctx, start).length if is_string else b.index(size_of(ctx, scalar_type(ctx, expr.type)))
    )
    box = with_words(b, b.convert(descriptor(b, array), type_), {0: b.convert(start, ir.Ref(ir.I8)), 1: size})
    return described_array(b, box, [b.index(1)] * expr.rank, False, "section")


def _has_no_gaps(subscripts: Sequence[Expr | Triplet]) -> bool:
    """Whole dimensions, then at most one range without a stride, then single subscripts."""
    rest = list(subscripts)
    while rest and rest[0] == Triplet(None, None, None):
        del rest[0]
    if rest and isinstance(rest[0], Triplet) and rest[0].stride is None:
        del rest[0]
    return not any(isinstance(subscript, Triplet) for subscript in rest)


def writable_descriptor(ctx: Context, expr: Expr) -> Indirect:
    storage = storage_of(ctx, ctx.valid(expr))
    if not isinstance(storage, Indirect):
        ctx.refuse("a pointer or an allocatable is expected")
    if storage.target:
        ctx.refuse("a target region cannot change what a mapped descriptor refers to in this way")
    return storage


def storage_address(ctx: Context, storage: Storage) -> Value:
    """Of a variable's data or, if it is a pointer or allocatable, its descriptor."""
    if isinstance(storage, Register):
        return spilled(ctx.b, storage.value)
    assert isinstance(storage, Cell | Indirect | ArrayPlace)
    return storage.base if isinstance(storage, ArrayPlace) else storage.address
