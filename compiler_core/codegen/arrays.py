"""Array elements, sections and descriptors.

Whether an array comes as an address with a shape or as a descriptor, it is first read into a `_View`: a base
address, and a lower bound, extent and stride in bytes for each dimension. An element is then the base plus
`(subscript - lower)*stride` for each. A descriptor is a structure value, and an absent one is all zero.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.llvm_types import (
    DESCRIPTOR_HEADER,
    DESCRIPTOR_VERSION,
    descriptor_attribute,
    type_code,
)
from compiler_core.codegen.subscripts import centre_and_offset
from compiler_core.codegen.writer import NULL, Operand, i32, i64
from compiler_core.ir import Op, Value
from compiler_core.ir import types as t
from compiler_core.records import immutable

HANDLERS = Handlers()

_BASE, _ELEMENT_BYTES, _VERSION, _RANK, _DIMENSIONS, _DYNAMIC_TYPE = 0, 1, 2, 3, 7, 8
_EXTENT, _STRIDE = 1, 2
FIXED_SIZE = t.Integer | t.Float | t.Complex | t.Logical
FARTHEST_NEIGHBOUR = 1024


@immutable
class _Dimension:
    lower: Operand
    extent: Operand
    stride: Operand
    """In bytes."""


@immutable
class _View:
    base: Operand
    element_bytes: Operand
    dimensions: list[_Dimension]


@HANDLERS.of("fir.shape", "fir.shape_shift", "fir.shift", "fir.slice")
def _dimensions(frame: Frame, op: Op) -> tuple[Operand, ...]:
    return tuple(map(frame.wide, op.operands["values"]))


def _listed(frame: Frame, value: Value) -> tuple[Operand, ...]:
    return cast(tuple[Operand, ...], frame.values[value])


def _contiguous(frame: Frame, shape: Value, stride: Operand) -> list[_Dimension]:
    values = _listed(frame, shape)
    shifted = isinstance(shape.type, t.ShapeShift)
    lowers, extents = (values[::2], values[1::2]) if shifted else ([i64(1)] * len(values), values)
    dimensions: list[_Dimension] = []
    for lower, extent in zip(lowers, extents, strict=True):
        if dimensions:
            stride = frame.out.binary("mul nsw", dimensions[-1].extent, stride)
        dimensions.append(_Dimension(lower, extent, stride))
    return dimensions


def view_of(frame: Frame, op: Op) -> _View:
    """The operation's array, with the bounds that its shape operand gives it."""
    out, base, type_ = frame.out, frame.operand(op, "base"), op.operand("base").type
    shape = op.operand("shape") if "shape" in op.operands else None
    array = t.pointee(type_)
    if not isinstance(type_, t.Box):
        is_text = "length" in op.operands
        if "mold" in op.operands:
            size = out.extract(frame.operand(op, "mold"), "i64", _ELEMENT_BYTES)
        else:
            size = frame.wide(op.operand("length")) if is_text else i64(frame.types.size(t.element_of(array)))
        return _View(base, size, _contiguous(frame, shape, size) if shape else [])
    dimensions = [
        _Dimension(i64(1), *(out.extract(base, "i64", _DIMENSIONS, at, part) for part in (_EXTENT, _STRIDE)))
        for at in range(t.rank_of(array))
    ]
    if isinstance(type_.element, t.Heap) and dimensions and isinstance(t.element_of(array), FIXED_SIZE):
        # An allocatable array is contiguous, and a constant stride lets loops over it vectorise.
        dimensions[0] = replace(dimensions[0], stride=i64(frame.types.size(t.element_of(array))))
    if (
        shape
        and op.name == "fir.rebox"
        and "slice" not in op.operands
        and not isinstance(shape.type, t.Shift)
    ):
        dimensions = _contiguous(frame, shape, dimensions[0].stride)
    elif shape and not isinstance(shape.type, t.Shape):
        lowers = _listed(frame, shape)[:: 1 if isinstance(shape.type, t.Shift) else 2]
        dimensions = [
            replace(dimension, lower=lower) for dimension, lower in zip(dimensions, lowers, strict=True)
        ]
    return _View(out.extract(base, "ptr", _BASE), out.extract(base, "i64", _ELEMENT_BYTES), dimensions)


def _element(frame: Frame, view: _View, subscripts: list[Operand], unit: int = 1) -> Operand:
    """Strides are multiples of `unit` bytes."""
    out, address = frame.out, view.base
    # The first subscript varies fastest, so it is applied last and the rest can leave its loop.
    for dimension, subscript in reversed([*zip(view.dimensions, subscripts, strict=True)]):
        stride, step = dimension.stride, "i8"
        if unit > 1 and dimension is view.dimensions[0] and not stride.is_constant:
            # Counted in elements, a stride that is 1 at run time gets a vectorised version of the loop.
            stride, step = out.binary("ashr exact", stride, unit.bit_length() - 1), f"i{8 * unit}"
        distance = out.binary("mul nsw", out.binary("sub nsw", subscript, dimension.lower), stride)
        address = out.value("ptr", f"getelementptr nusw {step}, {address}, {distance}", "element")
    return address


@HANDLERS.of("fir.array_coor")
def _array_element(frame: Frame, op: Op) -> Operand:
    view, element, indices = view_of(frame, op), t.pointee(op.result.type), op.operands["indices"]
    if op in frame.narrow_elements:
        return _narrow_element(frame, view, indices, element)
    if frame.unit.target.is_simt:
        return _neighbour(frame, view, indices)
    unit = frame.types.size(element) if isinstance(element, t.Integer | t.Float | t.Logical) else 1
    return _element(frame, view, [frame.wide(index) for index in indices], unit)


def _neighbour(frame: Frame, view: _View, subscripts: Sequence[Value]) -> Operand:
    """The points of a stencil share the multiplications that find its centre, which are slow in 64 bits."""
    parts = [centre_and_offset(subscript, frame.unit.without_overflow) for subscript in subscripts]
    address = _element(frame, view, [frame.wide(centre) for centre, _ in parts])
    for dimension, (_, offset) in zip(view.dimensions, parts, strict=True):
        if offset:
            address = frame.out.offset("i8", address, frame.out.binary("mul", dimension.stride, offset))
    return address


def _narrow_element(frame: Frame, view: _View, subscripts: Sequence[Value], element: t.Type) -> Operand:
    """The sums may wrap around, since the whole is in range. Neighbours in a row share one address."""
    out, size, offset = frame.out, frame.types.size(element), i32(0)
    centre, along = centre_and_offset(subscripts[0], frame.unit.without_overflow)
    if abs(along) > FARTHEST_NEIGHBOUR:
        centre, along = subscripts[0], 0
    for dimension, subscript in reversed([*zip(view.dimensions, (centre, *subscripts[1:]), strict=True)]):
        steps = out.binary("sub", out.resize(frame[subscript], "i32"), out.resize(dimension.lower, "i32"))
        if dimension is not view.dimensions[0]:
            steps = out.binary("mul", steps, out.resize(out.binary("udiv", dimension.stride, size), "i32"))
        offset = out.binary("add", offset, steps)
    return out.offset(f"[{size} x i8]", out.offset(f"[{size} x i8]", view.base, offset), i32(along))


def _section(frame: Frame, view: _View, triplets: tuple[Operand, ...]) -> _View:
    out, kept = frame.out, []
    for at, dimension in enumerate(view.dimensions):
        first, last, step = triplets[3 * at : 3 * at + 3]
        if last.text != "undef":
            count = out.binary("sdiv", out.binary("add", out.binary("sub", last, first), step), step)
            kept.append(_Dimension(i64(1), count, out.binary("mul", dimension.stride, step)))
    return _View(_element(frame, view, list(triplets[::3])), view.element_bytes, kept)


@HANDLERS.of("fir.embox", "fir.rebox")
def _describe(frame: Frame, op: Op) -> Operand:
    out, view, type_ = frame.out, view_of(frame, op), cast(t.Box, op.result.type)
    if "slice" in op.operands:
        view = _section(frame, view, _listed(frame, op.operand("slice")))
    source, element = op.operand("base"), t.element_of(t.pointee(type_))
    if isinstance(element, t.RecordType) and not isinstance(type_, t.Class):
        # The source's elements may be of an extension.
        view = replace(
            view, element_bytes=i64(frame.types.size(element) if element.fields is not None else 0)
        )
    codes = (
        len(view.dimensions),
        type_code(t.element_of(t.pointee(source.type)) if element == t.UNTYPED else element),
        descriptor_attribute(type_),
    )
    header = (
        view.base,
        view.element_bytes,
        i32(DESCRIPTOR_VERSION),
        *(Operand("i8", str(code)) for code in codes),
    )
    box = Operand(frame.result_type(op), "zeroinitializer")
    for position, value in enumerate(header):
        box = out.insert(box, value, position)
    for at, dimension in enumerate(view.dimensions):
        extent = out.intrinsic("smax", dimension.extent, 0)
        lower = out.select(out.compare("ne", extent, 0), dimension.lower, 1)
        for position, value in enumerate((lower, extent, dimension.stride)):
            box = out.insert(box, value, _DIMENSIONS, at, position)
    if isinstance(type_, t.Class):
        mold = op.operand("mold") if "mold" in op.operands else source
        box = out.insert(box, _type_id(frame, frame[mold], mold.type), _DYNAMIC_TYPE)
    return box


def _type_id(frame: Frame, value: Operand, type_: t.Type) -> Operand:
    """Of what an address or a descriptor refers to."""
    if isinstance(type_, t.Class):
        return frame.out.extract(value, "i64", _DYNAMIC_TYPE)
    return i64(t.type_id(t.element_of(t.pointee(type_))))


def converted(frame: Frame, value: Operand, source: t.Box, result: t.Box) -> Operand:
    """The same descriptor, in the layout of another element type, or to or from assumed rank."""
    out, spelled = frame.out, frame.types.llvm(result)
    box = value
    if value.type != spelled:
        box, known = Operand(spelled, "zeroinitializer"), t.rank_of(t.pointee(source))
        for position, field in enumerate(DESCRIPTOR_HEADER):
            box = out.insert(box, out.extract(value, field, position), position)
        if not isinstance(t.pointee(source), t.AnyRank):  # A static variable's descriptor starts as zeros.
            box = out.insert(box, Operand("i8", str(known)), _RANK)
        for at in range(t.rank_of(t.pointee(result))):
            single = Operand("[3 x i64]", "[i64 1, i64 1, i64 0]")
            dimension = out.extract(value, single.type, _DIMENSIONS, at) if at < known else single
            box = out.insert(box, dimension, _DIMENSIONS, at)
    if isinstance(result, t.Class) and (box is not value or not isinstance(source, t.Class)):
        box = out.insert(box, _type_id(frame, value, source), _DYNAMIC_TYPE)
    return box


@HANDLERS.of("fir.box_tdesc")
def _dynamic_type(frame: Frame, op: Op) -> Operand:
    return _type_id(frame, frame.operand(op, "value"), op.operand("value").type)


@HANDLERS.of("fir.box_rank")
def _rank(frame: Frame, op: Op) -> Operand:
    return frame.out.resize(frame.out.extract(frame.operand(op, "value"), "i8", _RANK), frame.result_type(op))


@HANDLERS.of("fir.box_addr")
def _base_address(frame: Frame, op: Op) -> Operand:
    return frame.out.extract(frame.operand(op, "value"), "ptr", _BASE, hint=op.result.hint)


@HANDLERS.of("fir.box_elesize")
def _element_bytes(frame: Frame, op: Op) -> Operand:
    return frame.out.extract(frame.operand(op, "value"), "i64", _ELEMENT_BYTES, hint=op.result.hint)


@HANDLERS.of("fir.box_offset")
def _base_address_field(frame: Frame, op: Op) -> Operand:
    return frame.operand(op, "address")


@HANDLERS.of("fir.box_dims")
def _box_dimension(frame: Frame, op: Op) -> list[Operand]:
    out, box, dimension = frame.out, frame.operand(op, "box"), op.operand("dimension")
    parts = enumerate(result.hint for result in op.results)
    if isinstance(dimension.constant, int):
        return [out.extract(box, "i64", _DIMENSIONS, dimension.constant, at, hint=hint) for at, hint in parts]
    row = out.offset(box.type, out.spill(box), i32(0), i32(_DIMENSIONS), frame.wide(dimension))
    return [out.load("i64", out.offset("i64", row, i32(at)), hint) for at, hint in parts]


@HANDLERS.of("fir.is_present")
def _is_present(frame: Frame, op: Op) -> Operand:
    value = frame.operand(op, "value")
    if isinstance(op.operand("value").type, t.Box):
        return frame.out.compare("ne", frame.out.extract(value, "i32", _VERSION), 0)
    return frame.out.compare("ne", value, NULL)
