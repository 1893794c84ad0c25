"""Whether an intrinsic's arguments have the types and ranks that its folding and lowering rely on."""

from __future__ import annotations

from collections.abc import Container, Mapping

from compiler_core.sema.typed import Expr, has_assumed_rank
from compiler_core.spec.intrinsics import ARGUMENT_CATEGORIES, ARGUMENT_RANKS, LIKE_THE_FIRST, Intrinsic, Rank

_OF_AN_ARRAY = range(1, 16)


def misfit(row: Intrinsic, arguments: Mapping[str, Expr | None]) -> str | None:
    """The keyword of the first argument that is wrong."""
    given = {keyword: value for keyword, value in arguments.items() if value}
    for keyword, value in given.items():
        if not _has_its_type(row, keyword, given) or not (
            has_assumed_rank(value) or value.rank in _ranks(row, keyword, given)
        ):
            return keyword
    return None


def _has_its_type(row: Intrinsic, keyword: str, given: Mapping[str, Expr]) -> bool:
    type_, first = given[keyword].type, next(iter(given.values())).type
    if keyword in LIKE_THE_FIRST or row.name in ("merge_bits", "ieee_fma"):
        return (type_.category, type_.record) == (first.category, first.record)
    return type_.category == ARGUMENT_CATEGORIES.get(keyword, type_.category)


def _ranks(row: Intrinsic, keyword: str, given: Mapping[str, Expr]) -> Container[int]:
    if row.rank is Rank.ELEMENTAL:
        return 0, max(actual.rank for actual in given.values())
    match keyword:
        case "mask" if "array" in given:
            return 0, given["array"].rank
        case "shift" | "boundary":
            return 0, given["array"].rank - 1
        case "field":
            return 0, given["mask"].rank
        case "array" | "mask" | "pad" if row.name != "allocated":
            return _OF_AN_ARRAY
        case "source" if row.name == "reshape":
            return _OF_AN_ARRAY
        case "string" if row.name != "len":
            return (0,)
    return ARGUMENT_RANKS.get(keyword, (given[keyword].rank,))
