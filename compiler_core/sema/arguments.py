"""Actual arguments, by position and by keyword."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.records import NamedTuple
from compiler_core.sema.typed import Expr


class Actual(NamedTuple):
    keyword: str | None
    value: Expr


def in_dummy_order(names: Sequence[str], actuals: Sequence[Actual]) -> tuple[Expr | None, ...] | None:
    """A value or `None` for each of `names`; `None` if the arguments do not fit them."""
    by_name = {actual.keyword: actual.value for actual in actuals if actual.keyword}
    positional = (actual.value for actual in actuals if not actual.keyword)
    ordered = tuple(by_name.get(name) or next(positional, None) for name in names)
    return ordered if sum(value is not None for value in ordered) == len(actuals) else None
