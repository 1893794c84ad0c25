"""Typed helpers that build what computes, loads, stores or describes a value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from compiler_core.ir.cursor import Cursor
from compiler_core.ir.nodes import Value
from compiler_core.ir.types import (
    I1,
    I64,
    INDEX,
    Address,
    AnyRank,
    Array,
    Box,
    Char,
    Class,
    Complex,
    Float,
    Heap,
    Integer,
    LlvmPtr,
    Logical,
    RecordType,
    Ref,
    Shape,
    ShapeShift,
    Shift,
    Slice,
    Type,
    TypeDescriptor,
    element_of,
    pointee,
    rank_of,
)

Subscript = Value | int
"""Any integer; it is converted to `index`."""

_FOLDS: dict[str, Callable[[Any, Any], int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.maxsi": max,
    "arith.minsi": min,
}
_RIGHT_IDENTITIES = {"arith.addi": 0, "arith.subi": 0, "arith.muli": 1, "arith.divsi": 1}
_ARITHMETIC = {
    "+": ("arith.addi", "arith.addf", "fir.addc"),
    "-": ("arith.subi", "arith.subf", "fir.subc"),
    "*": ("arith.muli", "arith.mulf", "fir.mulc"),
    "/": ("arith.divsi", "arith.divf", "fir.divc"),
}
_PREDICATES = {
    "==": ("eq", "oeq"),
    "/=": ("ne", "une"),
    "<": ("slt", "olt"),
    "<=": ("sle", "ole"),
    ">": ("sgt", "ogt"),
    ">=": ("sge", "oge"),
}


class ValueBuilder(Cursor):
    is_volatile = False
    """Marks each new load and store."""

    # Values

    def constant(self, value: Any, type_: Type = INDEX) -> Value:
        """A number, truth value, complex number or pair of parts, `bytes`, or a tuple of fields or of
        elements in array element order. None is all zero bits, and a function builds the value itself."""
        if callable(value):
            return self.convert(value(), type_)
        if value is None:
            return self.zero(type_)
        slots: list[tuple[tuple[int, ...], Type]]
        match type_:
            case Logical():
                return self.value("fir.convert", type_, value=self.number(bool(value), I1))
            case Char():
                return self.value("fir.string_lit", type_, text=value)
            case Complex(part):
                real, imaginary = value if isinstance(value, tuple) else (value.real, value.imag)
                return self.complex(self.number(real, part), self.number(imaginary, part))
            case RecordType(_, fields):
                slots = [((at,), field) for at, (_, field) in enumerate(fields or ())]
            case Array(extents, element):
                positions = product(*(range(extent or 0) for extent in reversed(extents)))
                slots = [(position[::-1], element) for position in positions]
            case _:
                return self.number(value, type_)
        whole = self.undefined(type_)
        for (position, slot), item in zip(slots, value, strict=True):
            whole = self.insert(whole, self.constant(item, slot), *position)
        return whole

    def index(self, value: Subscript) -> Value:
        return self.number(value) if isinstance(value, int) else self.convert(value, INDEX)

    def zero(self, type_: Type) -> Value:
        return (
            self.number(0, type_)
            if isinstance(type_, Integer | Float)
            else self.value("fir.zero_bits", type_)
        )

    def undefined(self, type_: Type, hint: str = "") -> Value:
        return self.value("fir.undefined", type_, hint)

    def convert(self, value: Value, type_: Type) -> Value:
        """Fortran's conversion between numbers or truth values, or a change of an address's type."""
        if value.type == type_:
            return value
        if isinstance(value.type, Box) and isinstance(type_, Address):
            return self.convert(self.box_addr(value), type_)
        if isinstance(type_, Class) and type(value.type) is Box and isinstance(pointee(value.type), AnyRank):
            return self.value("fir.rebox_assumed_rank", type_, value=value)
        exact = isinstance(type_, Float) or (isinstance(type_, Integer) and type_ != I1)
        if exact and isinstance(value.type, Integer) and value.constant is not None:
            return self.number(value.constant, type_)
        hint = value.hint if isinstance(type_, Address) else ""
        return self.value("fir.convert", type_, hint, value=value)

    def unary(self, name: str, value: Value) -> Value:
        return self.value(name, value.type, value=value)

    def binary(self, name: str, lhs: Value, rhs: Value | int) -> Value:
        rhs = self.constant(rhs, lhs.type) if isinstance(rhs, int) else rhs
        if rhs.constant is not None:
            if lhs.constant is not None and name in _FOLDS:
                return self.number(_FOLDS[name](lhs.constant, rhs.constant), lhs.type)
            if _RIGHT_IDENTITIES.get(name) == rhs.constant:
                return lhs
        return self.value(name, lhs.type, lhs=lhs, rhs=rhs)

    def arithmetic(self, symbol: str, lhs: Value, rhs: Value | int) -> Value:
        """`+`, `-`, `*` or `/` of two integers, reals or complex numbers."""
        column = 2 if isinstance(lhs.type, Complex) else isinstance(lhs.type, Float)
        return self.binary(_ARITHMETIC[symbol][column], lhs, rhs)

    def compare(self, symbol: str, lhs: Value, rhs: Value | int) -> Value:
        """`==`, `/=`, `<`, `<=`, `>` or `>=` of two integers or reals, as an `i1`."""
        rhs = self.number(rhs, lhs.type) if isinstance(rhs, int) else rhs
        real = isinstance(lhs.type, Float)
        name = "arith.cmpf" if real else "arith.cmpi"
        return self.value(name, I1, predicate=_PREDICATES[symbol][real], lhs=lhs, rhs=rhs)

    def select(self, condition: Value, lhs: Value, rhs: Value) -> Value:
        return self.value("arith.select", lhs.type, condition=condition, lhs=lhs, rhs=rhs)

    def insert(self, aggregate: Value, value: Value, *position: int) -> Value:
        return self.value(
            "fir.insert_value", aggregate.type, aggregate=aggregate, value=value, position=position
        )

    def complex(self, real: Value, imaginary: Value) -> Value:
        assert isinstance(real.type, Float)
        return self.insert(self.insert(self.undefined(Complex(real.type)), real, 0), imaginary, 1)

    def complex_part(self, value: Value, position: int) -> Value:
        assert isinstance(value.type, Complex)
        return self.value("fir.extract_value", value.type.part, aggregate=value, position=(position,))

    # Memory

    def alloca(self, type_: Type, hint: str = "", extents: Sequence[Subscript] = ()) -> Value:
        """A local variable, with one of `extents` for each `?` in its type."""
        if extents:
            return self.value("fir.alloca", Ref(type_), hint, type=type_, extents=self._indices(extents))
        op = self.make("fir.alloca", (Ref(type_),), hint, type=type_)
        self.hoist(op)
        return op.result

    def allocmem(self, type_: Type, hint: str = "", extents: Sequence[Subscript] = ()) -> Value:
        return self.value("fir.allocmem", Heap(type_), hint, type=type_, extents=self._indices(extents))

    def freemem(self, address: Value) -> None:
        self.op("fir.freemem", address=self.convert(address, Heap(pointee(address.type))))

    def load(self, address: Value, hint: str = "") -> Value:
        address = self.data(address)
        return self.value("fir.load", pointee(address.type), hint, address=address, volatile=self.is_volatile)

    def store(self, value: Value, address: Value) -> None:
        self.op("fir.store", value=value, address=self.data(address), volatile=self.is_volatile)

    def data(self, address: Value) -> Value:
        """The plain address of a scalar, which has a descriptor for its address if it is polymorphic."""
        return self.box_addr(address, address.hint) if isinstance(address.type, Class) else address

    def address_of(self, symbol: str, type_: Type, hint: str = "") -> Value:
        """The address of the global of that type."""
        return self.value("fir.address_of", Ref(type_), hint, symbol=symbol)

    def field(self, base: Value, name: str) -> Value:
        record = pointee(base.type)
        assert isinstance(record, RecordType)
        return self.value(
            "fir.coordinate_of", Ref(record.field(name)[1]), name, base=self.data(base), field=name
        )

    # Arrays and descriptors

    def shape(self, extents: Sequence[Subscript], lower_bounds: Sequence[Subscript] = ()) -> Value:
        """A `fir.shape`, or a `fir.shape_shift` if some lower bound is not 1."""
        sizes, lowers = self._indices(extents), self._indices(lower_bounds)
        if all(lower.constant == 1 for lower in lowers):
            return self.value("fir.shape", Shape(len(sizes)), "shape", values=sizes)
        pairs = [value for pair in zip(lowers, sizes, strict=True) for value in pair]
        return self.value("fir.shape_shift", ShapeShift(len(sizes)), "shape", values=pairs)

    def shift(self, lower_bounds: Sequence[Subscript]) -> Value:
        return self.value("fir.shift", Shift(len(lower_bounds)), "shift", values=self._indices(lower_bounds))

    def slice(self, subscripts: Sequence[tuple[Subscript, Subscript, Subscript] | Subscript]) -> Value:
        """One triplet for each dimension, or a scalar subscript where the section drops the dimension."""
        values: list[Value] = []
        for subscript in subscripts:
            triplet = subscript if isinstance(subscript, tuple) else (subscript, *[self.undefined(INDEX)] * 2)
            values += self._indices(triplet)
        return self.value("fir.slice", Slice(len(subscripts)), values=values)

    def array_coor(self, base: Value, shape: Value | None, indices: Sequence[Subscript]) -> Value:
        """An element's address. An address needs a shape; a descriptor counts from 1 unless given a shift."""
        values = [self.index(index) if isinstance(index, int) else index for index in indices]
        element = Ref(element_of(pointee(base.type)))
        return self.value("fir.array_coor", element, base=base, shape=shape, indices=values)

    def embox(
        self,
        base: Value,
        type_: Box,
        shape: Value | None = None,
        section: Value | None = None,
        length: Value | None = None,
        mold: Value | None = None,
    ) -> Value:
        """`length` is that of strings whose type has none. A `Class` gets the dynamic type of the descriptor
        `mold` or, without one, the type of `base`."""
        return self.value("fir.embox", type_, base=base, shape=shape, slice=section, length=length, mold=mold)

    def dynamic_type(self, box: Value) -> Value:
        """The `type_id` that a `Class` holds."""
        held = TypeDescriptor(element_of(pointee(box.type)))
        return self.convert(self.value("fir.box_tdesc", held, "type", value=box), I64)

    def empty_box(self, type_: Box, length: Value | None = None) -> Value:
        """A descriptor of nothing, which may still give the length of strings."""
        held, rank = pointee(type_), rank_of(pointee(type_))
        if isinstance(held, AnyRank):
            return self.convert(self.empty_box(type(type_)(held.element), length), type_)
        null = self.zero(type_.element if isinstance(type_.element, Address) else Ref(held))
        length = (length or self.index(0)) if element_of(held) == Char(None) else None
        return self.embox(null, type_, self.shape([0] * rank) if rank else None, length=length)

    def element_bytes(self, box: Value) -> Value:
        return self.value("fir.box_elesize", INDEX, "length", value=box)

    def rebox(
        self, box: Value, type_: Box, shape: Value | None = None, section: Value | None = None
    ) -> Value:
        return self.value("fir.rebox", type_, base=box, shape=shape, slice=section)

    def box_addr(self, box: Value, hint: str = "") -> Value:
        assert isinstance(box.type, Box)
        held = box.type.element
        return self.value("fir.box_addr", held if isinstance(held, Address) else Ref(held), hint, value=box)

    def box_dims(self, box: Value, dimension: Subscript) -> tuple[Value, Value, Value]:
        """The lower bound, extent and stride in bytes of a dimension, counted from 0."""
        op = self.op("fir.box_dims", (INDEX,) * 3, box=box, dimension=self.index(dimension))
        lower, extent, stride = op.results
        lower.hint, extent.hint, stride.hint = "lb", "extent", "stride"
        return lower, extent, stride

    def box_offset(self, address: Value) -> Value:
        """Where the descriptor at `address` keeps its base address."""
        return self.value("fir.box_offset", LlvmPtr(Ref(pointee(pointee(address.type)))), address=address)

    def absent(self, type_: Type) -> Value:
        return self.value("fir.absent", type_)

    def is_present(self, value: Value) -> Value:
        return self.value("fir.is_present", I1, value=value)

    def _indices(self, values: Sequence[Subscript]) -> list[Value]:
        return [self.index(value) for value in values]
