"""Where a variable lives. `Context.storage` gives one of these for each variable in scope.

real :: x                  Cell, its address
real :: a(n), b(:)         ArrayPlace, an address or a descriptor with the bounds
real, allocatable :: c(:)  Indirect, the address of its descriptor
a shared loop's counter    Register, its value
a refused declaration      Unavailable, the reason to give where the variable is used
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from compiler_core.ir import Builder, Value
from compiler_core.ir import types as ir
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import bound_variables


@immutable
class Cell:
    """A scalar in memory. Its address is a descriptor if it is polymorphic, or a string whose length is not
    constant. A variable of assumed rank is also held so."""

    address: Value


@immutable
class Register:
    """A scalar that cannot change, such as the counter of a shared loop."""

    value: Value


@immutable
class ArrayPlace:
    base: Value
    """The address of a contiguous array, or else a descriptor."""
    lowers: tuple[Value, ...]
    extents: tuple[Value, ...]
    shape: Value | None

    @property
    def is_contiguous(self) -> bool:
        return not isinstance(self.base.type, ir.Box)

    @property
    def element_type(self) -> ir.Type:
        return ir.element_of(ir.pointee(self.base.type))


@immutable
class Indirect:
    """An allocatable or a pointer: the address of its descriptor."""

    address: Value
    contiguous: bool
    target: Cell | ArrayPlace | None = None
    """What it refers to, where that cannot change and so is read only once."""


@immutable
class Unavailable:
    reason: str


Place = Cell | ArrayPlace
Storage = Cell | Register | ArrayPlace | Indirect | Unavailable


def contiguous_array(
    b: Builder, address: Value, extents: Sequence[Value], lowers: Sequence[Value] = ()
) -> ArrayPlace:
    lowers = lowers or [b.index(1)] * len(extents)
    return ArrayPlace(address, tuple(lowers), tuple(extents), b.shape(extents, lowers))


def described_array(
    b: Builder, box: Value, lowers: Sequence[Value] | None, contiguous: bool, hint: str
) -> ArrayPlace:
    """The array behind a descriptor, with the descriptor's own lower bounds unless others are given."""
    dims = [b.box_dims(box, dimension) for dimension in range(ir.rank_of(ir.pointee(box.type)))]
    for number, (lower, extent, _) in enumerate(dims, 1):
        lower.hint, extent.hint = f"{hint}.lb{number}", f"{hint}.extent{number}"
    lowers = [lower for lower, _, _ in dims] if lowers is None else lowers
    extents = [extent for _, extent, _ in dims]
    if contiguous and has_static_elements(box):
        return contiguous_array(b, b.box_addr(box, f"{hint}.data"), extents, lowers)
    shift = None if all(lower.constant == 1 for lower in lowers) else b.shift(lowers)
    return ArrayPlace(box, tuple(lowers), tuple(extents), shift)


def has_static_elements(base: Value) -> bool:
    element = ir.element_of(ir.pointee(base.type))
    return ir.has_static_size(element) and element != ir.UNTYPED and not isinstance(base.type, ir.Class)


def base_of(place: Place) -> Value:
    return place.address if isinstance(place, Cell) else place.base


def counted_from_one(b: Builder, place: ArrayPlace) -> ArrayPlace:
    if place.is_contiguous:
        return contiguous_array(b, place.base, place.extents)
    return ArrayPlace(place.base, (b.index(1),) * len(place.extents), place.extents, None)


def with_words(b: Builder, box: Value, words: Mapping[int, Value]) -> Value:
    """A descriptor with some of its 8-byte words replaced, for what no operation on descriptors can say."""
    address = spilled(b, box, "descriptor")
    array = b.convert(address, ir.Ref(ir.Array((None,), ir.I64)))
    for position, word in words.items():
        b.store(b.convert(word, ir.I64), b.array_coor(array, b.shape([position + 1], [0]), [position]))
    return b.load(address)


def dereference(b: Builder, indirect: Indirect) -> Place:
    if indirect.target:
        return indirect.target
    hint = indirect.address.hint
    box = b.load(indirect.address, f"{hint}.box")
    assert isinstance(box.type, ir.Box)
    held = ir.pointee(box.type)
    if isinstance(held, ir.Array) and not isinstance(held, ir.AnyRank):
        return described_array(b, box, None, indirect.contiguous, hint)
    if isinstance(held, ir.AnyRank) or not has_static_elements(box):
        return Cell(b.convert(box, type(box.type)(held)))
    return Cell(b.convert(b.box_addr(box, f"{hint}.data"), ir.Ref(ir.pointee(box.type))))


def upper_bound(b: Builder, place: ArrayPlace, dimension: int) -> Value:
    return b.arithmetic("+", place.extents[dimension], b.arithmetic("-", place.lowers[dimension], 1))


def extent_between(b: Builder, lower: Value, upper: Value, step: Value | int = 1) -> Value:
    """How many values `lower:upper:step` has."""
    step = b.number(step, lower.type) if isinstance(step, int) else step
    span = b.arithmetic("-", upper, b.arithmetic("-", lower, step))
    if span.constant is not None and step.constant:
        return b.number(max(int(span.constant) // int(step.constant), 0), lower.type)
    return b.binary("arith.maxsi", b.arithmetic("/", span, step), 0)


def assumed_shape_type(place: ArrayPlace) -> ir.Box:
    kind = ir.Class if isinstance(place.base.type, ir.Class) else ir.Box
    return kind(ir.Array((None,) * len(place.extents), place.element_type))


def descriptor(b: Builder, place: ArrayPlace, type_: ir.Box | None = None) -> Value:
    """A descriptor for the array that has its lower bounds."""
    own = assumed_shape_type(place)
    type_ = type_ or own
    made = type_ if ir.pointee(type_) == own.element or isinstance(type_, ir.Class) else own
    if place.is_contiguous:
        return b.convert(b.embox(b.convert(place.base, ir.Ref(own.element)), made, place.shape), type_)
    return b.convert(b.rebox(place.base, made, place.shape), type_)


def element_address(b: Builder, place: ArrayPlace, indices: Sequence[Value]) -> Value:
    address = b.array_coor(place.base, place.shape, indices)
    address.hint = f"{place.base.hint.partition('.')[0]}.at" if place.base.hint else ""
    if isinstance(place.base.type, ir.Class):
        return b.embox(address, ir.Class(place.element_type), mold=place.base)
    if place.element_type != ir.Char(None):
        return address
    return b.embox(address, ir.Box(place.element_type), length=b.element_bytes(place.base))


def spilled(b: Builder, value: Value, hint: str = "") -> Value:
    address = b.alloca(value.type, hint or value.hint)
    b.store(value, address)
    return address


def has_gaps(b: Builder, place: ArrayPlace, element_bytes: Value) -> Value:
    """Of an array that has a descriptor."""
    expected, found = element_bytes, b.number(0, ir.I1)
    for dimension, extent in enumerate(place.extents):
        differs = b.compare("/=", b.box_dims(place.base, dimension)[2], expected)
        found = b.binary("arith.ori", found, b.binary("arith.andi", differs, b.compare(">", extent, 1)))
        expected = b.arithmetic("*", expected, extent)
    return found


def is_global(variable: Variable) -> bool:
    """A bare `save` does not reach automatic arrays."""
    return variable.is_static and next(bound_variables(variable), None) is None
