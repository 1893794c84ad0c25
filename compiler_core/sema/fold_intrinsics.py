"""Constant folding of intrinsic functions, and the inquiries that a declaration answers."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from compiler_core.sema.fold import elementwise, fits, is_exact, truncated_quotient
from compiler_core.sema.fold_arrays import fold_array_intrinsic
from compiler_core.sema.layout import RecordLookup, type_layout
from compiler_core.sema.typed import (
    Const,
    Expr,
    IntrinsicCall,
    has_assumed_rank,
    integer_value,
    named_entity,
    scalar,
)
from compiler_core.sema.types import KINDS, REAL_MODELS, Type, character
from compiler_core.spec.ieee import SUPPORT

CHARACTER_KINDS = {"ascii": 1, "default": 1, "iso_10646": 4}


def _real_or_complex(name: str) -> Callable[[Any], Any]:
    return lambda x: getattr(cmath if isinstance(x, complex) else math, name)(x)


def _nearest(x: float) -> int:
    whole = math.trunc(x)
    return whole + int(math.copysign(1, x)) if abs(x - whole) >= 0.5 else whole


def integer_range(kind: int) -> int:
    return len(str(2 ** (8 * kind - 1))) - 1


def _selected_real_kind(precision: int, range_: int, radix: int) -> int:
    if radix != 2:
        return -5
    fitting = (
        kind for kind, model in REAL_MODELS.items() if model.precision >= precision and model.range >= range_
    )
    widest = REAL_MODELS[16]
    return next(fitting, -(precision > widest.precision) - 2 * (range_ > widest.range))


def _position(string: str, test: Callable[[int], bool], back: bool) -> int:
    """From 1, of the first or last character that passes the test."""
    return next(filter(test, range(len(string))[:: -1 if back else 1]), -1) + 1


_ALSO_COMPLEX = "sqrt exp log log10 sin cos tan asin acos sinh cosh tanh asinh acosh atanh"
_ELEMENTAL: dict[str, Callable[..., Any]] = {
    **{name: _real_or_complex(name) for name in _ALSO_COMPLEX.split()},
    **{name: getattr(math, name) for name in ("erf", "erfc", "hypot")},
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
    "aint": lambda a: math.copysign(math.trunc(a), a),
    "anint": lambda a: math.copysign(_nearest(a), a),
    "dprod": lambda x, y: x * y,
    "exponent": lambda x: math.frexp(x)[1],
    "fraction": lambda x: math.frexp(x)[0],
    "scale": math.ldexp,
    **dict.fromkeys(("cmplx", "dcmplx", "complex"), complex),
    "aimag": lambda z: z.imag,
    "conjg": lambda z: z.conjugate(),
    "merge": lambda yes, no, mask: yes if mask else no,
    "iand": lambda i, j: i & j,
    "ior": lambda i, j: i | j,
    "ieor": lambda i, j: i ^ j,
    "not": lambda i: ~i,
    "btest": lambda i, pos: i >> pos & 1,
    "shifta": lambda i, shift: i >> shift,
    **dict.fromkeys(("achar", "char"), lambda i: chr(i % 256)),
    "adjustl": lambda string: string.lstrip(" "),
    "adjustr": lambda string: string.rstrip(" ").rjust(len(string)),
    "index": lambda string, part, back=False: (string.rfind if back else string.find)(part) + 1,
    "scan": lambda string, set_, back=False: _position(string, lambda at: string[at] in set_, back),
    "verify": lambda string, set_, back=False: _position(string, lambda at: string[at] not in set_, back),
    "iachar": ord,
    "ichar": ord,
    "len_trim": lambda string: len(string.rstrip(" ")),
    "selected_int_kind": lambda r: next((kind for kind in KINDS["integer"] if integer_range(kind) >= r), -1),
    "selected_logical_kind": lambda bits: next((kind for kind in KINDS["logical"] if 8 * kind >= bits), -1),
    "selected_char_kind": lambda name: CHARACTER_KINDS.get(name.lower().rstrip(" "), -1),
}


_OF_BITS: dict[str, Callable[..., int]] = {
    "shiftl": lambda _, i, shift: i << shift,
    "shiftr": lambda _, i, shift: i >> shift,
    "ishft": lambda _, i, shift: i << shift if shift > 0 else i >> -shift,
    "ibset": lambda _, i, pos: i | 1 << pos,
    "ibclr": lambda _, i, pos: i & ~(1 << pos),
    "ibits": lambda _, i, pos, length: i >> pos & ~(-1 << length),
    "maskr": lambda _, i: ~(-1 << i),
    "maskl": lambda width, i: -1 << width - i,
    "popcnt": lambda _, i: i.bit_count(),
    "leadz": lambda width, i: width - i.bit_length(),
    "trailz": lambda width, i: (i & -i).bit_length() - 1 if i else width,
}
"""Each takes the width in bits, then the first argument without a sign."""


def _of_bits(call: IntrinsicCall, source: Type, first: int, *counts: int) -> int:
    is_mask = call.name.startswith("mask")
    width, half = 8 * (call.type if is_mask else source).kind, 1 << 8 * call.type.kind - 1
    if any(abs(count) > width for count in ((first,) if is_mask else counts)):
        raise ValueError
    return (_OF_BITS[call.name](width, first % (1 << width), *counts) + half) % (2 * half) - half


def _type_inquiry(name: str, type_: Type) -> Any:
    bits = 8 * type_.kind
    answers: dict[str, Any] = {"kind": type_.kind or None, "len": type_.length, "radix": 2, "new_line": "\n"}
    if type_.category == "integer":
        answers |= {"huge": 2 ** (bits - 1) - 1, "digits": bits - 1, "bit_size": bits}
        answers["range"] = integer_range(type_.kind)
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


def _resized_string(call: IntrinsicCall, string: Expr, ncopies: Expr | None = None) -> Expr:
    """`trim` and `repeat`."""
    copies = integer_value(ncopies) if ncopies else 1
    if not isinstance(string, Const) or copies is None or copies < 0 or not fits(string.type, copies):
        return call
    text = str(string.value) * copies if ncopies else str(string.value).rstrip(" ")
    return scalar(character(len(text)), text)


def fold_intrinsic(call: IntrinsicCall, record_of: RecordLookup) -> Expr:
    """`call`'s value if it is constant, or else `call`. Its `kind` argument has gone into its type."""
    given = [argument for argument in call.arguments if argument is not None]
    if call.name in SUPPORT:
        return scalar(call.type, SUPPORT[call.name])
    if not given:
        return call
    first = given[0]
    if call.name in ("rank", "size", "shape", "lbound", "ubound") and has_assumed_rank(first):
        return call
    if call.name in _ELEMENTAL:
        if not all(is_exact(argument.type) for argument in given):
            return call
        return elementwise(_ELEMENTAL[call.name], call.type, given) or call
    if call.name in _OF_BITS and call.type.category == "integer":
        return elementwise(partial(_of_bits, call, first.type), call.type, given) or call
    if call.name == "shape" and not first.rank:
        return Const(call.type, 1, (), (0,))
    if call.name in ("size", "shape", "lbound", "ubound"):
        return _shape_inquiry(call, first)
    if call.name in ("storage_size", "sizeof"):
        return _size_inquiry(call, first, record_of)
    if call.name == "selected_real_kind":
        asked = [
            value or scalar(call.type, usual) for value, usual in zip(call.arguments, (0, 0, 2), strict=True)
        ]
        return elementwise(_selected_real_kind, call.type, asked) or call
    if call.name in ("trim", "repeat"):
        return _resized_string(call, *given)

    answer = first.rank if call.name == "rank" else _type_inquiry(call.name, first.type)
    if answer is not None:
        exact = scalar(call.type, answer)
        return (elementwise(lambda x: x, call.type, [exact]) or call) if is_exact(call.type) else exact
    return fold_array_intrinsic(call)
