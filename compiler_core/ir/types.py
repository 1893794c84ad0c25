"""The types of values. `str` gives a type's MLIR spelling."""

from __future__ import annotations

import hashlib
import re
from typing import ClassVar

from compiler_core.records import immutable
from compiler_core.sema.layout_rules import MAX_RANK


@immutable
class Type:
    pass


@immutable
class Integer(Type):
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@immutable
class Index(Integer):
    bits: int = 64

    def __str__(self) -> str:
        return "index"


@immutable
class Float(Type):
    bits: int

    def __str__(self) -> str:
        return f"f{self.bits}"


@immutable
class Complex(Type):
    part: Float

    def __str__(self) -> str:
        return f"complex<{self.part}>"


@immutable
class Logical(Type):
    kind: int

    def __str__(self) -> str:
        return f"!fir.logical<{self.kind}>"


@immutable
class Char(Type):
    """A string of the default kind. A length of None is known only at run time."""

    length: int | None = 1

    def __str__(self) -> str:
        return "!fir.char<1>" if self.length == 1 else f"!fir.char<1,{_extent(self.length)}>"


@immutable
class Address(Type):
    element: Type
    keyword: ClassVar[str]

    def __str__(self) -> str:
        return f"!fir.{self.keyword}<{self.element}>"


@immutable
class Ref(Address):
    keyword = "ref"


@immutable
class Heap(Address):
    keyword = "heap"


@immutable
class Ptr(Address):
    keyword = "ptr"


@immutable
class LlvmPtr(Address):
    """The address of an address, which is how a descriptor's base address is mapped."""

    keyword = "llvm_ptr"


@immutable
class Array(Type):
    """Column-major. An extent of None is known only at run time."""

    extents: tuple[int | None, ...]
    element: Type

    def __str__(self) -> str:
        return f"!fir.array<{'x'.join(map(_extent, self.extents))}x{self.element}>"


@immutable
class AnyRank(Array):
    """What a descriptor of assumed rank describes. It has room for all dimensions, the excess of extent 1."""

    def __str__(self) -> str:
        return f"!fir.array<*:{self.element}>"


def any_rank(element: Type) -> AnyRank:
    return AnyRank((None,) * MAX_RANK, element)


@immutable
class Untyped(Type):
    """The element of `class(*)` and `type(*)`."""

    def __str__(self) -> str:
        return "none"


@immutable
class Function(Type):
    parameters: tuple[Type, ...]
    returns: Type | None

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parameters))}) -> {self.returns or '()'}"


@immutable
class TypeDescriptor(Type):
    """A dynamic type. It converts to its `type_id`."""

    element: Type

    def __str__(self) -> str:
        return f"!fir.tdesc<{self.element}>"


@immutable
class Box(Type):
    """A descriptor. Its element is wrapped in `Heap` for an allocatable and in `Ptr` for a pointer."""

    element: Type

    def __str__(self) -> str:
        return f"!fir.box<{self.element}>"


@immutable
class Class(Box):
    """The descriptor of something polymorphic, which also holds its dynamic type and that type's size."""

    def __str__(self) -> str:
        return f"!fir.class<{self.element}>"


@immutable
class RecordType(Type):
    """A derived type. Without `fields` it names a type that encloses it, as in a linked list."""

    name: str
    fields: tuple[tuple[str, Type], ...] | None = None

    def __hash__(self) -> int:
        return hash(self.name)  # The fields may hold hundreds of types.

    def __str__(self) -> str:
        return f"!fir.type<{self.name}>" if self.fields is None else "!" + re.sub(r"\W", "_", self.name)

    def definition(self) -> str:
        """What the alias that `str` gives stands for."""
        fields = ", ".join(f"{name}: {type_}" for name, type_ in self.fields or ())
        return f"!fir.type<{self.name}{{{fields}}}>" if fields else f"!fir.type<{self.name}>"

    def field(self, name: str) -> tuple[int, Type]:
        return next((at, type_) for at, (field, type_) in enumerate(self.fields or ()) if field == name)


@immutable
class Dimensions(Type):
    rank: int
    keyword: ClassVar[str]

    def __str__(self) -> str:
        return f"!fir.{self.keyword}<{self.rank}>"


@immutable
class Shape(Dimensions):
    keyword = "shape"


@immutable
class ShapeShift(Dimensions):
    keyword = "shapeshift"


@immutable
class Shift(Dimensions):
    keyword = "shift"


@immutable
class Slice(Dimensions):
    keyword = "slice"


@immutable
class MapBounds(Type):
    def __str__(self) -> str:
        return "!omp.map_bounds_ty"


I1, I8, I32, I64 = (Integer(bits) for bits in (1, 8, 32, 64))
F32, F64 = Float(32), Float(64)
INDEX = Index()
UNTYPED = Untyped()
CODE = Ptr(I8)
"""What a dummy procedure or a procedure pointer holds."""


def _extent(extent: int | None) -> str:
    return "?" if extent is None else str(extent)


def pointee(type_: Type) -> Type:
    """What an address or a descriptor refers to: `!fir.box<!fir.heap<T>>` and `!fir.ref<T>` give `T`."""
    if isinstance(type_, Box):
        return type_.element.element if isinstance(type_.element, Address) else type_.element
    if isinstance(type_, Address):
        return type_.element
    raise TypeError(f"{type_} is neither an address nor a descriptor")


def element_of(type_: Type) -> Type:
    return type_.element if isinstance(type_, Array) else type_


def rank_of(type_: Type) -> int:
    return len(type_.extents) if isinstance(type_, Array) else 0


def has_static_size(type_: Type) -> bool:
    if isinstance(type_, Array):
        return None not in type_.extents and has_static_size(type_.element)
    return type_ != Char(None)


def parts_of(type_: Type) -> tuple[Type, ...]:
    """The types written inside this one."""
    if isinstance(type_, RecordType):
        return tuple(field for _, field in type_.fields or ())
    if isinstance(type_, Function):
        return (*type_.parameters, *filter(None, [type_.returns]))
    return (type_.element,) if isinstance(type_, Address | Array | Box | TypeDescriptor) else ()


def type_id(type_: Type) -> int:
    """Stands for a dynamic type: a hash of its name, so the host and the devices agree without any table.

    All lengths of string are one type. 0 is no type.
    """
    name = type_.name if isinstance(type_, RecordType) else str(Char() if isinstance(type_, Char) else type_)
    return 0 if type_ == UNTYPED else int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big") >> 1
