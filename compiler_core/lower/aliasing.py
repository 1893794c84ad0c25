"""Whether an array assignment can store each element as soon as it is computed."""

from __future__ import annotations

from compiler_core.lower import arrays
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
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
)

_Step = str | tuple[Expr | Triplet, ...]


def _path(designator: Expr) -> tuple[list[_Step], bool]:
    """The component names and subscripts from the variable down, and whether a pointer is among them."""
    steps: list[_Step] = []
    through_pointer = False
    while isinstance(designator, Substring | ComplexPart):
        designator = designator.base
    while isinstance(designator, Index | Field):
        if isinstance(designator, Field):
            through_pointer |= "pointer" in designator.component.attributes
        steps.insert(0, designator.component.name if isinstance(designator, Field) else designator.subscripts)
        designator = designator.base
    return steps, through_pointer


def _may_share_memory(first: Variable, first_pointer: bool, second: Variable, second_pointer: bool) -> bool:
    if "construct" in (both := first.attributes | second.attributes):
        return "index" not in both
    pointers = (
        first_pointer or "pointer" in first.attributes,
        second_pointer or "pointer" in second.attributes,
    )
    if not all(
        pointer or "target" in each.attributes
        for each, pointer in zip((first, second), pointers, strict=True)
    ):
        return False
    return any(pointers) or "dummy" in both


def _in_step(first: _Step, second: _Step) -> bool:
    """Single subscripts may differ: the two sections are then either the same or apart."""
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return all(
        (isinstance(a, Triplet) and a == b)
        or (isinstance(a, Expr) and isinstance(b, Expr) and not a.rank and not b.rank)
        for a, b in zip(first, second, strict=True)
    )


def _apart(first: _Step, second: _Step) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return isinstance(first, str) and isinstance(second, str) and first != second
    pairs = zip(first, second, strict=False)
    return any(
        isinstance(a, Const) and isinstance(b, Const) and not a.rank and not b.rank and a.value != b.value
        for a, b in pairs
    )


def _conflicts(target: Expr, read: Expr, elementwise: bool) -> bool:
    written, source = base_variable(target), base_variable(read)
    if written is None or source is None:
        return False
    (written_path, written_pointer), (read_path, read_pointer) = _path(target), _path(read)
    if written != source:
        return target.type.category == read.type.category and _may_share_memory(
            written, written_pointer, source, read_pointer
        )
    pairs = list(zip(written_path, read_path, strict=False))
    if written_pointer or read_pointer:
        return not (elementwise and target == read)
    if any(_apart(*pair) for pair in pairs):
        return False
    return not (
        elementwise and len(written_path) == len(read_path) and all(_in_step(*pair) for pair in pairs)
    )


def may_overlap(target: Expr, read: Expr) -> bool:
    return _conflicts(target, read, elementwise=False)


def needs_temporary(target: Expr, value: Expr, elementwise: bool = True) -> bool:
    """Scalars and the results of other than elemental functions are computed before anything is stored."""
    if not value.rank:
        # A string is not loaded, but read again for each element.
        return value.type.category == "character" and _conflicts(target, value, elementwise=False)
    if isinstance(value, Var | Index | Field | Substring):
        return _conflicts(target, value, elementwise) or subscripts_conflict(target, value)
    if isinstance(value, Call):
        written = base_variable(target)
        if not arrays.is_elemental(value):
            return False
        if written and (
            written.is_static or (value.procedure.unit and value.procedure.unit.host == written.owner.unit)
        ):
            return True
    in_step = elementwise and arrays.is_elemental(value)
    return any(needs_temporary(target, operand, in_step) for operand in operands(value))


def subscripts_conflict(target: Expr, designator: Expr) -> bool:
    """Whether storing to `target` may change a vector subscript of `designator`."""
    steps = (step for step in _path(designator)[0] if not isinstance(step, str))
    return any(
        isinstance(each, Expr) and needs_temporary(target, each, False) for step in steps for each in step
    )
