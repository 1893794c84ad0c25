"""How LLVM spells types and numbers, and Flang's layout of descriptors."""

from __future__ import annotations

import struct
from math import prod

from compiler_core.codegen.targets import Target
from compiler_core.codegen.writer import Operand, struct_of
from compiler_core.ir import Unsupported, sizes
from compiler_core.ir import types as t
from compiler_core.ir.names import quote
from compiler_core.ir.nodes import Number
from compiler_core.ir.numbers import float_bits
from compiler_core.sema.layout_rules import addendum_words

DESCRIPTOR_VERSION = 20240719
DESCRIPTOR_HEADER = ("ptr", "i64", "i32", "i8", "i8", "i8", "i8")
"""Base address, element bytes, version, rank, type code, attribute and flags. The dimensions follow."""

_LONGEST_SPELLED = 200
_REALS = {16: "half", 32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}
REAL_KINDS = {80: 10, 128: 16}
_TYPE_CODES: dict[t.Type, int] = {
    **{t.Integer(8 << power): 7 + power for power in range(5)},
    **{t.Float(bits): code for bits, code in ((16, 25), (32, 27), (64, 28), (80, 29), (128, 31))},
    **{t.Complex(t.Float(bits)): code for bits, code in ((16, 32), (32, 34), (64, 35), (80, 36), (128, 38))},
    **{t.Logical(kind): code for kind, code in ((1, 39), (2, 13), (4, 14), (8, 15))},
}


def type_code(element: t.Type) -> int:
    """The `CFI_type_` constant of Flang's ISO_Fortran_binding.h."""
    return _TYPE_CODES.get(element, 40 if isinstance(element, t.Char) else 42)


def descriptor_attribute(box: t.Box) -> int:
    """`CFI_attribute_pointer`, `CFI_attribute_allocatable` or 0."""
    return 1 if isinstance(box.element, t.Ptr) else 2 if isinstance(box.element, t.Heap) else 0


class LlvmTypes:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._structures: dict[t.Type, str] = {}
        self.definitions: list[str] = []
        """Those of the structures that have names."""

    def llvm(self, type_: t.Type) -> str:
        if type_ in self._target.missing_types:
            what = f"real kind {REAL_KINDS[type_.bits]}" if isinstance(type_, t.Float) else "integer kind 16"
            raise Unsupported(None, f"{what} is not available on {self._target.title}")
        match type_:
            case t.Integer(bits):
                return f"i{bits}"
            case t.Logical(kind):
                return f"i{8 * kind}"
            case t.Float(bits):
                return _REALS[bits]
            case t.Address() | t.Function():
                return "ptr"
            case t.TypeDescriptor():
                return "i64"
            case t.Box():
                dimensions = f"[{t.rank_of(t.pointee(type_))} x [3 x i64]]"
                addendum = ["i64"] * addendum_words(sizes.describes_record(type_))
                return struct_of([*DESCRIPTOR_HEADER, dimensions, *addendum])
            case t.Char() | t.Array():
                count, element = self._repeated(type_)
                return f"[{count} x {self.llvm(element)}]"
        return self._structures.get(type_) or self._structure(type_)

    def _structure(self, type_: t.Type) -> str:
        """A long one gets a name, since each use of a component spells its whole type."""
        spelled = struct_of([self.llvm(field) for field in self.fields(type_)])
        if isinstance(type_, t.RecordType) and len(spelled) > _LONGEST_SPELLED:
            name = "%" + quote(f"{type_.name}.{len(self.definitions)}")
            self.definitions.append(f"{name} = type {spelled}")
            spelled = name
        self._structures[type_] = spelled
        return spelled

    def size(self, type_: t.Type) -> int:
        """Refuses a type whose size is not constant, or whose components are not known here."""
        if isinstance(type_, t.Char | t.Array):
            self.size(self._repeated(type_)[1])
        elif isinstance(type_, t.RecordType):
            self.fields(type_)
        return sizes.layout_of(type_).size

    def fields(self, type_: t.Type) -> tuple[t.Type, ...]:
        if isinstance(type_, t.Complex):
            return type_.part, type_.part
        if isinstance(type_, t.RecordType) and type_.fields is not None:
            return t.parts_of(type_)
        raise Unsupported(None, f"the layout of {type_} is not known here")

    def number(self, value: Number, type_: t.Type) -> Operand:
        spelled = self.llvm(type_)
        if not isinstance(type_, t.Float):
            return Operand(spelled, str(int(value)))
        bits = float_bits(value, type_)
        if type_.bits == 32:  # LLVM writes a float as the double of the same value.
            bits = float_bits(struct.unpack("f", struct.pack("I", bits))[0], t.F64)
        elif type_.bits != 64:
            return Operand(spelled, f"bitcast (i{type_.bits} {bits} to {spelled})")
        return Operand(spelled, f"0x{bits:016X}")

    def _repeated(self, type_: t.Char | t.Array) -> tuple[int, t.Type]:
        if not t.has_static_size(type_):
            raise Unsupported(None, "a string or array whose size is not constant cannot be handled whole")
        if isinstance(type_, t.Char):
            return type_.length or 0, t.I8
        return prod(extent or 0 for extent in type_.extents), type_.element
