"""What the rules for intrinsic functions share: the row of a table, and ways to read a call's arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from compiler_core.ir import Value
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.sema.typed import Expr, IntrinsicCall, integer_value, named_entity
from compiler_core.spec.intrinsics import FUNCTIONS


class Rule(NamedTuple):
    categories: str
    """Those that all arguments may share or, with commas, that of each."""
    emit: Callable[..., Value]
    """Takes the context and the arguments' values. The caller converts the result to its kind."""


def argument(call: IntrinsicCall, keyword: str) -> Expr | None:
    keywords = [name for name in FUNCTIONS[call.name].keywords if name != "kind"]
    return call.arguments[keywords.index(keyword)] if keyword in keywords[1:] else None


def required(call: IntrinsicCall, position: int) -> Expr:
    given = call.arguments[position]
    assert given is not None
    return given


def dimension(ctx: Context, call: IntrinsicCall, rank: int) -> int | None:
    """The `dim` argument, counted from 0."""
    if (dim := argument(call, "dim")) is None:
        return None
    number = integer_value(dim)
    if number is None or not 1 <= number <= rank:
        ctx.refuse(f"the `dim` of `{call.name}` has to be a constant from 1 to {rank}")
    return number - 1


def along(array: Elements, dim: int, others: Position) -> Elements:
    extents = array.extents[dim : dim + 1]
    return Elements(extents, lambda at: array.at([*others[:dim], *at, *others[dim:]]))


def require_present(ctx: Context, call: IntrinsicCall) -> None:
    """Refuses an optional argument that only the run could tell from an absent one."""
    optional = call.arguments[FUNCTIONS[call.name].required :] if call.name in FUNCTIONS else ()
    if any((entity := named_entity(given)) and "optional" in entity.attributes for given in optional):
        ctx.refuse(f"passing an optional argument on to `{call.name}` is not supported")
