"""Constant folding of intrinsic functions, and the inquiries that a declaration answers."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from functools import reduce
from typing import Any, cast

from compiler_core.sema.fold import elementwise, fits, is_exact, represent, truncated_quotient
from compiler_core.sema.layout import RecordLookup, type_layout
from compiler_core.sema.typed import Const, Expr, IntrinsicCall, integer_value, named_entity, scalar
from compiler_core.sema.types import KINDS, REAL_MODELS, Type, character


def _real_or_complex(name: str) -> Callable[[Any], Any]:
    return lambda x: getattr(cmath if isinstance(x, complex) else math, name)(x)


def _nearest(x: float) -> int:
    whole = math.trunc(x)
    return whole + int(math.copysign(1, x)) if abs(x - whole) >= 0.5 else whole


def _integer_range(kind: int) -> int:
    return len(str(2 ** (8 * kind - 1))) - 1


def _selected_real_kind(precision: int, range_: int) -> int:
    fitting = (
        kind for kind, model in REAL_MODELS.items() if model.precision >= precision and model.range >= range_
    )
    widest = REAL_MODELS[16]
    return next(fitting, -(precision > widest.precision) - 2 * (range_ > widest.range))


_ALSO_COMPLEX = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "tanh")
_ELEMENTAL: dict[str, Callable[..., Any]] = {
    **{name: _real_or_complex(name) for name in _ALSO_COMPLEX},
    "atan": lambda y, x=None: math.atan(y) if x is None else math.atan2(y, x),
    "atan2": math.atan2,
    "abs": abs,
    "max": max,
    "min": min,
    "mod": lambda a, p: a - p * truncated_quotient(a, p) if isinstance(a, int) else math.fmod(a, p),
    "modulo": lambda a, p: a % p,
    "sign": lambda a, b: abs(a) * int(math.copysign(1, b)),
    "dim": lambda x, y: max(x - y, 0),
    "nint": _nearest,
    "floor": math.floor,
    "ceiling": math.ceil,
    "cmplx": complex,
    "aimag": lambda z: z.imag,
    "conjg": lambda z: z.conjugate(),
    "merge": lambda yes, no, mask: yes if mask else no,
    "iand": lambda i, j: i & j,
    "ior": lambda i, j: i | j,
    "ieor": lambda i, j: i ^ j,
    "not": lambda i: ~i,
    "shiftl": lambda i, shift: i << min(shift, 128),
    "achar": chr,
    "char": chr,
    "iachar": ord,
    "ichar": ord,
    "len_trim": lambda string: len(string.rstrip(" ")),
    "selected_int_kind": lambda r: next((kind for kind in KINDS["integer"] if _integer_range(kind) >= r), -1),
    "selected_logical_kind": lambda bits: next((kind for kind in KINDS["logical"] if 8 * kind >= bits), -1),
    "selected_char_kind": lambda name: {"ascii": 1, "default": 1, "iso_10646": 4}.get(
        name.lower().strip(), -1
    ),
}


def _product(factors: tuple[int, ...]) -> int:
    """Stops at the first result that no kind holds, as the later ones could have millions of digits."""
    return reduce(lambda left, right: cast(int, represent(left * right, Type("integer", 16))), factors)


_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "maxval": max,
    "minval": min,
    "all": all,
    "any": any,
    "count": sum,
}
_INTEGER_REDUCTIONS: dict[str, Callable[..., Any]] = {"sum": sum, "product": _product}


def _type_inquiry(name: str, type_: Type) -> Any:
    bits = 8 * type_.kind
    answers: dict[str, Any] = {"kind": type_.kind or None, "len": type_.length, "radix": 2, "new_line": "\n"}
    if type_.category == "integer":
        answers |= {"huge": 2 ** (bits - 1) - 1, "digits": bits - 1, "bit_size": bits}
        answers["range"] = _integer_range(type_.kind)
    elif type_.is_numeric and (model := REAL_MODELS.get(type_.kind)):
        answers |= {"digits": model.digits, "precision": model.precision, "range": model.range}
        answers |= {"minexponent": model.min_exponent, "maxexponent": model.max_exponent}
        answers |= {"epsilon": model.epsilon, "tiny": model.tiny, "huge": model.huge}
    return answers.get(name)


def _known_bounds(array: Expr) -> list[tuple[int | None, int | None]]:
    if isinstance(array, Const):
        lowers = array.lower_bounds or (1,) * array.rank
        return [(lower, lower + extent - 1) for lower, extent in zip(lowers, array.shape, strict=True)]
    entity = named_entity(array)
    if entity is None or entity.rank != array.rank:
        return [(None, None)] * array.rank
    return [(integer_value(bounds.lower), integer_value(bounds.upper)) for bounds in entity.dims]


def _shape_inquiry(call: IntrinsicCall, array: Expr) -> Expr:
    answers: list[int | None] = []
    for lower, upper in _known_bounds(array):
        if lower is None or upper is None:
            answers.append(None)
        else:
            lower, upper = (lower, upper) if lower <= upper else (1, 0)
            answers.append({"lbound": lower, "ubound": upper}.get(call.name, upper - lower + 1))
    if call.name != "shape" and call.arguments[1] is not None:
        dim = integer_value(call.arguments[1])
        answers = answers[dim - 1 : dim] if dim and dim > 0 else []
    known = tuple(answer for answer in answers if answer is not None)
    if not known or len(known) < len(answers):
        return call
    return Const(call.type, 1, known, (len(known),)) if call.rank else scalar(call.type, math.prod(known))


def _size_inquiry(call: IntrinsicCall, value: Expr, record_of: RecordLookup) -> Expr:
    """`storage_size` is the bits of one element, and `sizeof` the bytes of them all."""
    layout, entity = type_layout(value.type, record_of), named_entity(value)
    if layout is None:
        return call
    factors = [8]
    if call.name == "sizeof":
        bounds = _known_bounds(value)
        factors = [
            max(upper - lower + 1, 0) for lower, upper in bounds if lower is not None and upper is not None
        ]
        if len(factors) < len(bounds) or (entity and entity.form == "assumed-rank"):
            return call
    return elementwise(lambda x: x, call.type, [scalar(call.type, layout.size * math.prod(factors))]) or call


def _whole_array(call: IntrinsicCall, first: Const, others: list[Expr]) -> Expr:
    reductions = _REDUCTIONS | (_INTEGER_REDUCTIONS if call.type.category == "integer" else {})
    if call.name in reductions and not others and first.values:
        return (
            elementwise(lambda _: reductions[call.name](first.values), call.type, [scalar(call.type, 0)])
            or call
        )
    if call.name == "reshape" and len(others) == 1 and isinstance(others[0], Const):
        shape = tuple(int(str(extent)) for extent in others[0].values)
        if min(shape, default=-1) >= 0 and math.prod(shape) <= len(first.values):
            return Const(call.type, len(shape), first.values[: math.prod(shape)], shape)
    if call.name in ("trim", "repeat") and isinstance(first.value, str):
        copies = integer_value(others[0]) if others else 1
        if copies is not None and copies >= 0 and fits(character(len(first.value)), copies):
            text = first.value * copies if others else first.value.rstrip(" ")
            return scalar(character(len(text)), text)
    return call


def fold_intrinsic(call: IntrinsicCall, record_of: RecordLookup) -> Expr:
    """`call`'s value if it is constant, or else `call`. Its `kind` argument has gone into its type."""
    given = [argument for argument in call.arguments if argument is not None]
    if not given:
        return call
    first = given[0]
    if call.name in _ELEMENTAL:
        if not all(is_exact(argument.type) for argument in given):
            return call
        return elementwise(_ELEMENTAL[call.name], call.type, given) or call
    if call.name in ("size", "shape", "lbound", "ubound"):
        return _shape_inquiry(call, first)
    if call.name in ("storage_size", "sizeof"):
        return _size_inquiry(call, first, record_of)
    if call.name == "selected_real_kind":
        precision, range_ = (argument or scalar(call.type, 0) for argument in call.arguments[:2])
        return elementwise(_selected_real_kind, call.type, (precision, range_)) or call
    answer = first.rank if call.name == "rank" else _type_inquiry(call.name, first.type)
    if answer is not None:
        exact = scalar(call.type, answer)
        return (elementwise(lambda x: x, call.type, [exact]) or call) if is_exact(call.type) else exact
    return _whole_array(call, first, given[1:]) if isinstance(first, Const) and is_exact(first.type) else call
