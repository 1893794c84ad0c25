"""Counts of bytes and of iterations, as numbers where they are known and as Fortran where they are not."""

from __future__ import annotations

from collections.abc import Iterable
from math import prod

from compiler_core.flow.access.affine import ONE, Affine
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access
from compiler_core.pft.location import statement_text
from compiler_core.query import Database
from compiler_core.sema.layout import type_layout
from compiler_core.sema.program import Semantics
from compiler_core.sema.types import Type


def element_bytes(db: Database, type_: Type) -> int | None:
    """None for a type with pointer or allocatable components, since a map may copy their data too."""
    layout = type_layout(type_, lambda held: Semantics(db).record(held.record) if held.record else None)
    return layout.size if layout and not layout.has_descriptor else None


def extent(lower: Affine | None, upper: Affine | None) -> Affine | None:
    return upper.plus(lower, -1).plus(ONE) if lower and upper else None


def product(factors: Iterable[Affine]) -> str:
    factors = list(factors)
    number = prod(max(factor.constant, 0) for factor in factors if not factor.terms)
    unknown = [factor for factor in factors if factor.terms]
    if not (unknown and number):
        return f"{number:,}"
    is_alone = number == 1 and len(unknown) == 1
    spelt = (str(factor) if is_alone or _is_plain(factor) else f"({factor})" for factor in unknown)
    return "*".join([*[str(number)] * (number != 1), *spelt])


def _is_plain(value: Affine) -> bool:
    (atom, factor), *others = value.terms
    return not (others or value.constant) and factor > 0 and "/" not in atom.text


def bytes_of(db: Database, item: Access, is_written: bool) -> str | None:
    """Of a list item, or of a variable that is mapped without being written in a clause."""
    place, varying = item.place, unit_flow(db, item.loc.unit).varying
    if item.is_whole and place.root.form == "assumed-size":
        return None
    text = str(place) if item.is_whole else statement_text(db, item.loc) if is_written else None
    size = element_bytes(db, place.entity.type)
    if size is None or len(item.subscripts) != place.rank:
        return text and f"sizeof({text})"
    factors = [Affine(size)]
    for subscript in (written for written in item.subscripts if written.form != "index"):
        count = None if subscript.form == "some" else extent(subscript.lower, subscript.upper)
        # The variables that `allocate` read may have changed since.
        if count is None or (subscript.form == "whole" and count.names & varying):
            return text and f"{size}*size({text})"
        factors.append(count)
    return product(factors)
