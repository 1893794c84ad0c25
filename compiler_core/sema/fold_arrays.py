"""Constant folding of the intrinsics that reduce, search or rearrange arrays.

Each rule takes a call's constant arguments by keyword, and gives the result's shape and its values in array
element order. It raises `ValueError` or `IndexError` if the arguments do not fit together.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, compress, cycle, islice, product
from math import prod
from typing import Any

from compiler_core.sema.fold import fits, is_exact, represent
from compiler_core.sema.typed import Const, Expr, IntrinsicCall
from compiler_core.sema.types import Type
from compiler_core.spec.intrinsics import FUNCTIONS

Folded = tuple[Sequence[int], Iterable[Any]]

_REDUCERS: dict[str, tuple[Callable[[Any, Any], Any], int | None]] = {
    **dict.fromkeys(("sum", "count"), (operator.add, 0)),
    **dict.fromkeys(("iall", "all"), (operator.and_, -1)),
    **dict.fromkeys(("iany", "any"), (operator.or_, 0)),
    **dict.fromkeys(("iparity", "parity"), (operator.xor, 0)),
    "product": (operator.mul, 1),
    "maxval": (max, None),
    "minval": (min, None),
}
"""Each with the value that it starts from."""


def _positions(shape: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return (position[::-1] for position in product(*map(range, shape[::-1])))


def _offset(position: Sequence[int], shape: Sequence[int]) -> int:
    return sum(at * prod(shape[:dimension]) for dimension, at in enumerate(position))


def _at(array: Const, position: Sequence[int]) -> Any:
    return array.values[_offset(position, array.shape) if array.rank else 0]


def _numbers(given: Const) -> list[int]:
    return [int(str(value)) for value in given.values]


def _dimension(dim: Const | None, rank: int) -> int:
    return range(1, rank + 1).index(_numbers(dim)[0]) if dim else 0


def _lines(array: Const, dim: Const | None, mask: Const | None) -> tuple[Sequence[int], list[list[Any]]]:
    """The shape that is left, and for each of its elements the positions that the mask lets it look at."""
    if mask and mask.rank and mask.shape != array.shape:
        raise ValueError
    along = _dimension(dim, array.rank)
    shape = (*array.shape[:along], *array.shape[along + 1 :]) if dim else ()
    lines: dict[tuple[int, ...], list[Any]] = {others: [] for others in _positions(shape)}
    for position in _positions(array.shape):
        if not mask or _at(mask, position):
            lines[(*position[:along], *position[along + 1 :]) if dim else ()].append(position)
    return shape, list(lines.values())


def _accumulated(name: str, type_: Type, values: Sequence[Any]) -> Any:
    """Each step is rounded, as it is in a run."""
    combine, start = _REDUCERS[name]
    values = values if start is None else [start, *values]
    return reduce(lambda total, value: represent(combine(total, value), type_), values[1:], values[0])


def _reduced(
    call: IntrinsicCall, array: Const | None = None, dim: Const | None = None, mask: Const | None = None
) -> Folded:
    array, mask = (array, mask) if array else (mask, None)
    assert array
    shape, lines = _lines(array, dim, mask)
    return shape, (_accumulated(call.name, call.type, [_at(array, at) for at in line]) for line in lines)


def _located(
    call: IntrinsicCall,
    array: Const,
    value: Const | None = None,
    dim: Const | None = None,
    mask: Const | None = None,
    back: Const | None = None,
) -> Folded:
    def found(line: list[Any]) -> Sequence[int]:
        line = line[::-1] if back and back.value else line
        if value:
            line = [at for at in line if _unpadded(_at(array, at)) == _unpadded(value.value)][:1]
        best = (max if call.name == "maxloc" else min)(line, key=partial(_at, array), default=None)
        return [at + 1 for at in best] if best else [0] * array.rank

    if value and value.type.is_numeric and value.type != array.type:
        raise ValueError
    shape, lines = _lines(array, dim, mask)
    along = _dimension(dim, array.rank)
    return (shape, (found(line)[along] for line in lines)) if dim else ((array.rank,), found(lines[0]))


def _unpadded(value: Any) -> Any:
    return value.rstrip(" ") if isinstance(value, str) else value


def _reshape(
    call: IntrinsicCall, source: Const, shape: Const, pad: Const | None = None, order: Const | None = None
) -> Folded:
    extents = _numbers(shape)
    if min(extents) < 0 or not fits(call.type, prod(extents)):
        raise ValueError
    values = list(islice(chain(source.values, cycle(pad.values if pad else ())), prod(extents)))
    if order is None:
        return extents, values
    fastest = [number - 1 for number in _numbers(order)]
    if sorted(fastest) != list(range(len(extents))):
        raise ValueError
    filled = [extents[n] for n in fastest]
    return extents, (values[_offset([at[n] for n in fastest], filled)] for at in _positions(extents))


def _spread(_: IntrinsicCall, source: Const, dim: Const, ncopies: Const) -> Folded:
    along = _dimension(dim, source.rank + 1)
    shape = (*source.shape[:along], max(*_numbers(ncopies), 0), *source.shape[along:])
    return shape, _lazily(shape, lambda at: _at(source, (*at[:along], *at[along + 1 :])))


def _lazily(shape: Sequence[int], element: Callable[[tuple[int, ...]], Any]) -> Iterator[Any]:
    """Does nothing until the caller has found the shape to be within the limit."""
    yield from map(element, _positions(shape))


def _shifted(
    call: IntrinsicCall, array: Const, shift: Const, boundary: Const | None = None, dim: Const | None = None
) -> Folded:
    along = _dimension(dim, array.rank)
    extent, blank = array.shape[along], "" if call.type.category == "character" else 0

    def element(at: tuple[int, ...]) -> Any:
        others = (*at[:along], *at[along + 1 :])
        moved = at[along] + _at(shift, others)
        if call.name == "eoshift" and not 0 <= moved < extent:
            return _at(boundary, others) if boundary else blank
        return _at(array, (*at[:along], moved % extent, *at[along + 1 :]))

    return array.shape, _lazily(array.shape, element)


def _pack(_: IntrinsicCall, array: Const, mask: Const, vector: Const | None = None) -> Folded:
    kept = list(compress(array.values, cycle(mask.values)))
    kept += vector.values[len(kept) :] if vector else ()
    return (len(kept),), kept


def _unpack(_: IntrinsicCall, vector: Const, mask: Const, field: Const) -> Folded:
    rest = list(vector.values[::-1])
    return mask.shape, _lazily(mask.shape, lambda at: rest.pop() if _at(mask, at) else _at(field, at))


def _product(call: IntrinsicCall, **operands: Const) -> Folded:
    left, right = operands.values()
    shape, rows = (*left.shape[:-1], *right.shape[1:]), left.rank - 1
    if left.shape[-1] != right.shape[0] or not fits(call.type, prod(shape) * right.shape[0]):
        raise ValueError

    def term(at: tuple[int, ...], inner: int) -> Any:
        factor = _at(left, (*at[:rows], inner))
        factor = factor.conjugate() if call.name == "dot_product" else factor
        return represent(factor * _at(right, (inner, *at[rows:])), call.type)

    total = partial(_accumulated, "sum", call.type)
    return shape, _lazily(shape, lambda at: total([term(at, inner) for inner in range(right.shape[0])]))


_RULES: dict[str, Callable[..., Folded]] = {
    **dict.fromkeys(_REDUCERS, _reduced),
    **dict.fromkeys(("maxloc", "minloc", "findloc"), _located),
    **dict.fromkeys(("cshift", "eoshift"), _shifted),
    **dict.fromkeys(("dot_product", "matmul"), _product),
    "reshape": _reshape,
    "spread": _spread,
    "pack": _pack,
    "unpack": _unpack,
    "transpose": lambda _, matrix: (
        matrix.shape[::-1],
        _lazily(matrix.shape[::-1], lambda at: _at(matrix, at[::-1])),
    ),
}


def fold_array_intrinsic(call: IntrinsicCall) -> Expr:
    """`call`'s value if it is such an intrinsic of constants, or else `call`."""
    if call.name not in _RULES:
        return call
    keywords = (keyword for keyword in FUNCTIONS[call.name].keywords if keyword != "kind")
    given = {keyword: value for keyword, value in zip(keywords, call.arguments, strict=True) if value}
    if not all(isinstance(value, Const) and is_exact(value.type) for value in given.values()):
        return call
    try:
        shape, values = _RULES[call.name](call, **given)
        if not fits(call.type, prod(shape)):
            return call
        held = tuple(represent(value, call.type) for value in values)
    except (ArithmeticError, ValueError, IndexError, TypeError, AttributeError):  # The last for a wrong type.
        return call
    return Const(call.type, len(shape), held, tuple(shape)) if len(held) == prod(shape) else call
