"""The type and rank of a reference to an intrinsic function, from its row in the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod

from compiler_core.sema import fold
from compiler_core.sema.arguments import Actual, in_dummy_order
from compiler_core.sema.fold_intrinsics import fold_intrinsic
from compiler_core.sema.intrinsic_arguments import misfit
from compiler_core.sema.layout import RecordLookup
from compiler_core.sema.typed import (
    ArrayConstructor,
    Binary,
    Const,
    Expr,
    Index,
    IntrinsicCall,
    Invalid,
    Triplet,
    Unary,
    constant_shape,
    integer_value,
    invalid,
    named_entity,
    operands,
    scalar,
)
from compiler_core.sema.types import (
    INT64,
    INTEGER,
    NO_TYPE,
    Category,
    DefaultKinds,
    Type,
    character,
    promoted,
    unknown,
    with_kind,
)
from compiler_core.spec.intrinsics import BESSEL_ORDERS, Intrinsic, Rank, Result

_DEFAULT_RESULTS: dict[Result, Category] = {
    Result.INTEGER: "integer",
    Result.REAL: "real",
    Result.COMPLEX: "complex",
    Result.LOGICAL: "logical",
}
_CONVERSIONS = frozenset({"int", "real", "dble", "logical"})


def _arguments(row: Intrinsic, actuals: Sequence[Actual]) -> dict[str, Expr | None] | None:
    keywords = list(row.keywords)
    if row.variadic:
        keywords += [f"a{number + 1}" for number in range(len(keywords), len(actuals))]
    if "dim" in keywords and "mask" in keywords[keywords.index("dim") :]:
        # `sum(a, a > 0)`: a logical value in the place of `dim` is the mask.
        place = keywords.index("dim")
        if (
            place < len(actuals)
            and not actuals[place].keyword
            and actuals[place].value.type.category == "logical"
        ):
            actuals = [*actuals[:place], Actual("mask", actuals[place].value), *actuals[place + 1 :]]
    if row.name == "allocated":
        actuals = [Actual(None, actual.value) for actual in actuals]
    ordered = in_dummy_order(keywords, actuals)
    if ordered is None or None in ordered[: row.required]:
        return None
    return dict(zip(keywords, ordered, strict=True))


def _result_type(row: Intrinsic, given: Sequence[Expr], kind: Expr | None, kinds: DefaultKinds) -> Type:
    match row.result:
        case Result.FIRST:
            type_ = given[0].type
        case Result.SECOND:
            type_ = given[1].type
        case Result.THIRD:
            type_ = given[2].type.declared
        case Result.PROMOTED if row.name in ("max", "min") and given[0].type.category == "character":
            lengths = [actual.type.length for actual in given if actual.type.category == "character"]
            if len(lengths) < len(given) or any(actual.type.kind != 1 for actual in given):
                return unknown(f"`{row.name}` does not support these types")
            return character(None if None in lengths else max(length or 0 for length in lengths))
        case Result.COMPLEX if row.name == "complex":
            type_ = reduce(
                promoted, (actual.type for actual in given if actual.type.is_numeric), kinds.type("complex")
            )
        case Result.MAGNITUDE:
            type_ = given[0].type.part
        case Result.PROMOTED:
            types = [actual.type for actual in given]
            mixable = all(type_.is_numeric for type_ in types) or all(
                type_.category == "logical" for type_ in types
            )
            type_ = (
                reduce(promoted, types) if mixable else unknown(f"`{row.name}` does not support these types")
            )
        case Result.REAL if given[0].type.category == "complex":
            type_ = given[0].type.part
        case Result.ADDRESS:
            return INT64
        case Result.CHARACTER:
            if kind and integer_value(kind) != 1:
                return unknown("characters of other than the default kind are not supported")
            return character(None if row.name in ("trim", "repeat") else 1)
        case Result.OTHER:
            return NO_TYPE if row.name == "null" else unknown(f"the intrinsic `{row.name}` is not supported")
        case Result.DOUBLE | Result.DOUBLE_COMPLEX:
            type_ = Type("real" if row.result is Result.DOUBLE else "complex", kinds.double)
        case _:
            type_ = kinds.type(_DEFAULT_RESULTS[row.result])
    if kind is None or not (type_.is_numeric or type_.category == "logical"):
        return type_
    number = integer_value(kind)
    return unknown("a kind is not a constant") if number is None else with_kind(type_.category, number)


def _length(vector: Expr) -> int | None:
    """Where it is constant."""
    match vector:
        case _ if not vector.rank:
            return 1
        case Const():
            return len(vector.values)
        case ArrayConstructor():
            lengths = [_length(item) if isinstance(item, Expr) else None for item in vector.items]
            return None if None in lengths else sum(filter(None, lengths))
        case IntrinsicCall(name="shape" | "lbound" | "ubound", arguments=(Expr() as array, *_)):
            return array.rank
        case Unary() | Binary():
            return next(
                filter(None, (_length(operand) for operand in operands(vector) if operand.rank)), None
            )
        case Index(subscripts=(Triplet(lower, upper, stride),)):
            first, last, step = (
                integer_value(lower),
                integer_value(upper),
                integer_value(stride) if stride else 1,
            )
            if first is None or last is None or not step:
                return None if lower or upper or stride else _length(vector.base)
            return max((last - first + step) // step, 0)
    entity = named_entity(vector)
    shape = constant_shape(entity) if entity and entity.rank else None
    return prod(shape) if shape else None


def _result_rank(row: Intrinsic, given: Sequence[Expr], arguments: Mapping[str, Expr | None]) -> int | None:
    has_dim = arguments.get("dim") is not None
    match row.rank:
        case Rank.ELEMENTAL:
            return max(actual.rank for actual in given)
        case Rank.REDUCED | Rank.LOCATION:
            return (
                (given[0].rank - 1 if has_dim else int(row.rank is Rank.LOCATION)) if given[0].rank else None
            )
        case Rank.BOUNDS:
            return int(not has_dim)
        case Rank.VECTOR:
            return 1
        case Rank.FIRST | Rank.SPREAD:
            return given[0].rank + (row.rank is Rank.SPREAD)
        case Rank.SECOND:
            return given[1].rank
        case Rank.RESHAPE:
            return length if (length := _length(given[1])) in range(1, 16) else None
        case Rank.MATMUL:
            return given[0].rank + given[1].rank - 2 if given[0].rank and given[1].rank else None
        case Rank.TRANSFER:
            return int(bool(given[1].rank) or len(given) > 2)
    return 0


def intrinsic_call(
    row: Intrinsic, actuals: Sequence[Actual], record_of: RecordLookup, kinds: DefaultKinds
) -> Expr:
    row = BESSEL_ORDERS.get(row.name, row) if len(actuals) == 3 else row
    arguments = _arguments(row, actuals)
    if arguments is None:
        return invalid(f"these arguments do not fit the intrinsic `{row.name}`")
    kind = scalar(INTEGER, row.kind) if row.kind else arguments.pop("kind", None)
    if row.name not in _CONVERSIONS:
        # A BOZ constant takes the kind of the integer beside it.
        like = next(
            (actual.type for actual in arguments.values() if actual and actual.type.category == "integer"),
            INT64,
        )
        if row.name in ("cmplx", "dcmplx"):
            like = with_kind(
                "real", integer_value(kind) or (kinds.double if row.name == "dcmplx" else kinds.real)
            )
        arguments = {
            k: fold.convert(v, like) if v and v.type.category == "boz" else v for k, v in arguments.items()
        }
    if keyword := misfit(row, arguments):
        return invalid(f"the argument `{keyword}` of `{row.name}` has the wrong type or rank")
    given = [value for value in arguments.values() if value is not None]
    type_, rank = _result_type(row, given, kind, kinds), _result_rank(row, given, arguments)
    if not type_.is_known or rank is None:
        return invalid(f"the rank of `{row.name}` is unknown here") if type_.is_known else Invalid(type_, 0)
    if row.name in _CONVERSIONS:
        source = given[0].type
        is_number = source.is_numeric or source.category == "boz"
        if is_number != type_.is_numeric or source.category in ("character", "derived"):
            return invalid(f"`{row.name}` cannot convert {source}")
        # The parentheses tell it from an implicit conversion, which keeps an array's bounds.
        return fold.unary("()", fold.convert(given[0], type_))
    values = tuple(arguments.values())
    if row.result is Result.PROMOTED:
        values = tuple(value and fold.convert(value, type_) for value in values)
    return fold_intrinsic(IntrinsicCall(type_, rank, row.name, values), record_of)
