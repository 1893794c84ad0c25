"""Evaluates the manifest's formulas, by Fortran's rules for integers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from math import prod
from numbers import Integral

from compiler_core.codegen.signature import Formula
from compiler_core.runtime.calling.arrays import any_array
from compiler_core.runtime.calling.scalars import plain


def _divided(left: int, right: int) -> int | None:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1) if right else None


_OPERATIONS: dict[object, Callable[..., int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divided,
    "min": min,
    "max": max,
}


def names_in(formula: Formula) -> Iterator[str]:
    if isinstance(formula, str):
        yield formula
    elif isinstance(formula, list):
        for operand in formula[1:]:
            yield from names_in(operand)


def evaluate(formula: Formula, given: Mapping[str, object]) -> int | None:
    """None if it needs something that was not given."""
    if isinstance(formula, str):
        value = plain(given.get(formula))
        if value is not None and not isinstance(value, Integral):
            raise TypeError(f"`{formula}` must be an int, and not a {type(value).__name__}")
        return None if value is None else int(value)
    if not isinstance(formula, list):
        return formula
    operation, *operands = formula
    if operation not in ("present", "size"):
        values = [evaluate(operand, given) for operand in operands]
        return None if None in values else _OPERATIONS[operation](*values)
    name = str(operands[0])
    if operation == "present":
        return int(given.get(name) is not None)
    if given.get(name) is None:
        return None
    extents: dict[int | None, int] = dict(enumerate(any_array(name, given[name]).shape, 1))
    return extents.get(evaluate(operands[1], given)) if operands[1:] else prod(extents.values())
