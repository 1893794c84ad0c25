"""Fortran types, with Flang's kinds: a kind is the size in bytes of an integer, real or logical."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Literal

from compiler_core.pft.nodes import UnitId
from compiler_core.records import immutable

Category = Literal[
    "integer", "real", "complex", "logical", "character", "derived", "procedure", "boz", "none", "unknown"
]


@immutable
class Owner:
    """The scope that declares something: a program unit, or the construct at a statement of it."""

    unit: UnitId
    construct: int | None = None
    """The index of the construct's first statement, or one of the numbers below."""


DUMMIES = -1
"""Those of a statement function, or those that a `module procedure` takes from its interface."""
IN_STATEMENT = -2
"""The variables of a directive or, less its offset in the statement, of an implied loop."""


@immutable
class RecordRef:
    """A derived type by name, since its definition may refer to itself."""

    owner: Owner
    name: str


@immutable
class Type:
    category: Category
    kind: int = 0
    length: int | None = None
    """Of a character type, when it is constant."""
    record: RecordRef | None = None
    """Of a derived type, other than `class(*)` and `type(*)`."""
    polymorphic: bool = False
    reason: str = ""
    """Why an unknown type is unknown, as a clause that a message can end with."""
    is_opaque: bool = False
    """It is unknown, but declared with `type` or `class`."""

    @property
    def is_known(self) -> bool:
        return self.category != "unknown"

    @property
    def is_numeric(self) -> bool:
        return self.category in _NUMERIC

    @property
    def is_unlimited(self) -> bool:
        """`class(*)` or `type(*)`, which take a value of any type."""
        return self.category == "derived" and self.record is None

    @property
    def is_c_pointer(self) -> bool:
        return self._is_of_c_binding("c_ptr")

    @property
    def is_c_function_pointer(self) -> bool:
        return self._is_of_c_binding("c_funptr")

    def _is_of_c_binding(self, name: str) -> bool:
        ref = self.record
        return ref is not None and (ref.owner.unit.name, ref.name) == ("iso_c_binding", name)

    @property
    def part(self) -> Type:
        """The type of a complex number's parts; any other type is its own."""
        return Type("real", self.kind) if self.category == "complex" else self

    @property
    def declared(self) -> Type:
        return replace(self, polymorphic=False) if self.polymorphic else self

    def __str__(self) -> str:
        if self.category == "derived":
            return f"{'class' if self.polymorphic else 'type'}({self.record.name if self.record else '*'})"
        if self.category == "procedure":
            return "procedure"
        return f"{self.category}({self.kind})" if self.is_known else "an unknown type"


_NUMERIC = ("integer", "real", "complex")

INTEGER = Type("integer", 4)
INT64 = Type("integer", 8)
REAL = Type("real", 4)
DOUBLE = Type("real", 8)
COMPLEX = Type("complex", 4)
LOGICAL = Type("logical", 4)
NO_TYPE = Type("none")
PROCEDURE = Type("procedure")
"""Of a procedure that is passed or pointed to, and of the dummy or pointer that holds it."""


@immutable
class DefaultKinds:
    """Flags such as `-fdefault-real-8` change them."""

    integer: int = 4
    real: int = 4
    double: int = 8

    def type(self, category: Category) -> Type:
        kinds = {"character": 1, "real": self.real, "complex": self.real}
        return Type(category, kinds.get(category, self.integer))


KINDS: dict[str, tuple[int, ...]] = {
    "integer": (1, 2, 4, 8, 16),
    "real": (2, 3, 4, 8, 10, 16),
    "complex": (2, 3, 4, 8, 10, 16),
    "logical": (1, 2, 4, 8),
    "character": (1, 2, 4),
}


@immutable
class RealModel:
    digits: int
    precision: int
    range: int
    min_exponent: int
    max_exponent: int

    @property
    def epsilon(self) -> Fraction:
        return Fraction(2) ** (1 - self.digits)

    @property
    def tiny(self) -> Fraction:
        return Fraction(2) ** (self.min_exponent - 1)

    @property
    def huge(self) -> Fraction:
        return (2 - self.epsilon) * Fraction(2) ** (self.max_exponent - 1)


REAL_MODELS = {
    4: RealModel(24, 6, 37, -125, 128),
    8: RealModel(53, 15, 307, -1021, 1024),
    10: RealModel(64, 18, 4931, -16381, 16384),
    16: RealModel(113, 33, 4931, -16381, 16384),
}


def unknown(reason: str) -> Type:
    return Type("unknown", reason=reason)


def character(length: int | None) -> Type:
    return Type("character", 1, length)


def with_kind(category: Category, kind: int) -> Type:
    if kind not in KINDS[category]:
        return unknown(f"there is no {category} of kind {kind}")
    return Type(category, kind)


def promoted(left: Type, right: Type) -> Type:
    """The type in which two numbers, or two logical values, are combined."""
    if left.category == right.category:
        return left if left.kind >= right.kind else right
    if "integer" in (left.category, right.category):
        return right if left.category == "integer" else left
    return Type("complex", max(left.kind, right.kind))
