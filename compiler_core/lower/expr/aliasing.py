"""Whether storing to a variable may change an expression.

Each answer is yes unless the standard's rules, or the form of the two, prove that it cannot.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.lower.expr.trees import has_effects, is_designator, is_elemental
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    ArrayConstructor,
    Call,
    ComplexPart,
    Const,
    Expr,
    Field,
    Index,
    Substring,
    Triplet,
    Var,
    base_variable,
    operands,
    returns_pointer,
    walk,
)

_ANOTHER_NAME = frozenset({"construct", "equivalence", "cray pointee"})
"""Attributes of a variable that may be the storage of any other."""
_WHOLE = Triplet(None, None, None)


class _Part(NamedTuple):
    entity: Variable
    subscripts: tuple[Expr | Triplet, ...]


def _path(designator: Expr) -> list[_Part]:
    """The variable and its components, so that one object has one path: `a%parent%x` is `a(:)%x`."""
    match designator:
        case Var(variable=variable):
            return [_Part(variable, (_WHOLE,) * variable.rank)]
        case Field(base=base, component=component) if "parent" not in component.attributes and (
            path := _path(base)
        ):
            return [*path, _Part(component, (_WHOLE,) * component.rank)]
        case Index(base=base, subscripts=subscripts) if path := _path(base):
            return [*path[:-1], path[-1]._replace(subscripts=subscripts)]
        case Field(base=base) | Substring(base=base) | ComplexPart(base=base):
            return _path(base)
    return []


def _has(path: list[_Part], attribute: str) -> bool:
    return any(attribute in part.entity.attributes for part in path)


def _may_be_pointed_to(path: list[_Part]) -> bool:
    return (
        _has(path, "pointer")
        or _has(path, "target")
        or bool(path[0].entity.attributes & _ANOTHER_NAME and not _has(path, "index"))
    )


def _may_hold_the_same(first: Expr, second: Expr) -> bool:
    """By their types alone. A record may hold anything, and a complex number holds reals."""
    categories = {first.type.category, second.type.category}
    return len(categories) == 1 or "derived" in categories or categories == {"real", "complex"}


def _may_share_memory(first: list[_Part], second: list[_Part]) -> bool:
    """Of parts of two different variables."""
    one, other, both = first[0].entity, second[0].entity, first + second
    if _has(both, "index"):
        return False
    if (one.attributes | other.attributes) & _ANOTHER_NAME:
        return True
    if not (_may_be_pointed_to(first) and _may_be_pointed_to(second)):
        return False
    return _has(both, "pointer") or _has(both, "dummy")


def _are_overlaid(first: Variable, second: Variable) -> bool:
    """Whatever their types: by `equivalence`, or as two units' views of one common block."""
    if "equivalence" in first.attributes | second.attributes:
        return all("equivalence" in one.attributes or one.common is not None for one in (first, second))
    return first.common is not None and first.common == second.common and first.owner != second.owner


def _in_step(first: _Part, second: _Part) -> bool:
    """Single subscripts may differ: the two sections are then either the same or apart."""
    return all(
        (isinstance(a, Triplet) and a == b and not any(map(has_effects, operands(a))))
        or (isinstance(a, Expr) and isinstance(b, Expr) and not a.rank and not b.rank)
        for a, b in zip(first.subscripts, second.subscripts, strict=True)
    )


def _apart(first: _Part, second: _Part) -> bool:
    return first.entity.name != second.entity.name or any(
        isinstance(a, Const) and isinstance(b, Const) and not a.rank and not b.rank and a.value != b.value
        for a, b in zip(first.subscripts, second.subscripts, strict=True)
    )


def _conflicts(target: Expr, read: Expr, elementwise: bool) -> bool:
    """With `elementwise`, an element is read only to compute the target's element at the same position."""
    written, source = _path(target), _path(read)
    if returns_pointer(read):
        return not written or _may_be_pointed_to(written)
    if not written or not source:
        return False
    if written[0].entity != source[0].entity:
        return _are_overlaid(written[0].entity, source[0].entity) or (
            _may_hold_the_same(target, read) and _may_share_memory(written, source)
        )
    if _has(written[1:] + source[1:], "pointer"):
        return not (elementwise and target == read and not has_effects(read))
    pairs = list(zip(written, source, strict=False))
    if any(_apart(*pair) for pair in pairs):
        return False
    return not (elementwise and len(written) == len(source) and all(_in_step(*pair) for pair in pairs))


def _can_reach(call: Call, target: Expr) -> bool:
    """Whether the procedure may read `target` other than as an argument."""
    if not (path := _path(target)):
        return False
    variable, unit = path[0].entity, call.procedure.unit
    is_hosts = call.procedure.indirect or (unit is not None and unit.host == variable.owner.unit)
    return is_hosts or variable.is_static or _may_be_pointed_to(path)


def _subscripts(designator: Expr) -> Iterator[Expr]:
    """The expressions inside a designator, with the bounds of its triplets and its substring."""
    while isinstance(designator, Index | Field | Substring | ComplexPart):
        _, *inside = operands(designator)
        yield from inside
        designator = designator.base


def may_overlap(target: Expr, read: Expr) -> bool:
    return _conflicts(target, read, elementwise=False)


def may_read(target: Expr, expr: Expr, but: Expr | None = None) -> bool:
    """Whether evaluating `expr` may read any of `target`, other than by the designator `but`."""
    if isinstance(expr, Call) and _can_reach(expr, target):
        return True
    if base_variable(expr) is None:
        return any(may_read(target, operand, but) for operand in operands(expr))
    is_read = expr != but and may_overlap(target, expr)
    return is_read or any(may_read(target, subscript, but) for subscript in _subscripts(expr))


def needs_temporary(target: Expr, value: Expr, elementwise: bool = True) -> bool:
    """Whether storing an element of `target` may change an element of `value` that is still to come.

    Scalars, constructors and the results of other than elemental functions are computed before any store.
    """
    if returns_pointer(value) and (value.rank or value.type.category in ("character", "derived")):
        return may_overlap(target, value)
    if not value.rank:
        # A string stays where it is, and so do the allocated components of a record.
        is_in_place = value.type.category in ("character", "derived")
        return is_in_place and any(may_overlap(target, part) for part in walk(value))
    if is_designator(value):
        return _conflicts(target, value, elementwise) or subscripts_conflict(target, value)
    is_by_element = is_elemental(value)
    if isinstance(value, ArrayConstructor | Call) and not is_by_element:
        return False
    if isinstance(value, Call) and _can_reach(value, target):
        return True
    return any(needs_temporary(target, operand, elementwise and is_by_element) for operand in operands(value))


def subscripts_conflict(target: Expr, designator: Expr) -> bool:
    """Whether storing to `target` may change a vector subscript of `designator`."""
    vectors = (subscript for subscript in _subscripts(designator) if subscript.rank)
    return any(needs_temporary(target, vector, elementwise=False) for vector in vectors)
