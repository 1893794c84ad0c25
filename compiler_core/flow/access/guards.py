"""What conditions say about integers, and which loop counters that may leave a single value.

A condition becomes facts of the form `value == 0`, `value /= 0` and `value >= 0`. Both sides of an `.or.`
give theirs, so a fact only may hold: that is enough to withhold a finding, and never enough to make one.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import dropwhile

from compiler_core.flow.access.affine import ONE, ZERO, Affine, affine, difference, is_at_most, symbol
from compiler_core.flow.access.expressions import Reader
from compiler_core.flow.access.slices import Closure
from compiler_core.flow.access.tree import NO_NAMES, Arm, Choice, Context, Fact, Jump, Loop, Names
from compiler_core.pft.nodes import SelectConstruct
from compiler_core.sema import typed
from compiler_core.sema.symbols import StatementFunction
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Case

Facts = tuple[Fact, ...]
_OPPOSITE = {"==": "/=", "/=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def _compared(left: Affine | None, operator: str, right: Affine | None) -> Facts:
    if not (left and right):
        # Whatever the other side is, few values of this one equal it.
        return tuple(Fact(side, "==") for side in (left, right) if side and operator == "==")
    if operator in ("==", "/="):
        return (Fact(left.plus(right, -1), "==" if operator == "==" else "/="),)
    gap = left.plus(right, -1) if operator[0] == ">" else right.plus(left, -1)
    return (Fact(gap if operator[1:] else gap.plus(ONE, -1), ">="),)


def outcomes(reader: Reader, condition: syntax.Expr | None) -> tuple[Facts, Facts]:
    """What may hold if it is true, and if it is false."""
    match condition:
        case syntax.Paren(inner=inner):
            return outcomes(reader, inner)
        case syntax.Unary(".not.", operand):
            holds, fails = outcomes(reader, operand)
            return fails, holds
        case syntax.Chain(operands, (operator, *_)) if operator in _OPPOSITE:
            is_whole = all(reader.typer.expr(operand).type.category == "integer" for operand in operands)
            left, right = map(reader.value, operands) if is_whole else (None, None)
            left_out = reader.names(operands[bool(left)]) if not (left and right) else NO_NAMES
            holds, fails = (
                tuple(fact._replace(left_out=left_out) for fact in _compared(left, relation, right))
                for relation in (operator, _OPPOSITE[operator])
            )
            return holds, fails
        case syntax.Chain(operands, (".and." | ".or." as operator, *_)):
            parts = [outcomes(reader, operand) for operand in operands]
            holds, fails = (tuple(fact for part in parts for fact in part[side]) for side in (0, 1))
            if any(
                facts == ((), ()) and _compares(part) for part, facts in zip(operands, parts, strict=True)
            ):
                return (_optional(holds), fails) if operator == ".or." else (holds, _optional(fails))
            return holds, fails
        case syntax.Apply(syntax.Name(name)) if isinstance(
            reader.typer.scope.lookup(name), StatementFunction
        ):
            call = reader.typer.expr(condition)
            if isinstance(call, typed.Let):
                given = zip(call.dummies, map(reader.value, condition.args), strict=False)
                return _inlined(call.body, {dummy.name: value or symbol("?") for dummy, value in given})
    return (), ()


def _compares(condition: syntax.Expr) -> bool:
    """Unlike a flag or a function, which may stand for any test of a counter."""
    while isinstance(condition, syntax.Paren):
        condition = condition.inner
    return isinstance(condition, syntax.Chain) and condition.operators[0] in _OPPOSITE


def _optional(facts: Facts) -> Facts:
    return tuple(fact._replace(is_optional=True) for fact in facts)


def _inlined(body: typed.Expr, given: dict[str, Affine]) -> tuple[Facts, Facts]:
    """The `outcomes` of a statement function, with the values of its dummies."""
    match body:
        case typed.Unary(operator=operator, operand=operand):
            holds, fails = _inlined(operand, given)
            return (fails, holds) if operator == ".not." else (holds, fails)
        case typed.Binary(operator=".and." | ".or.", left=first, right=second):
            (holds, fails), others = _inlined(first, given), _inlined(second, given)
            return holds + others[0], fails + others[1]
        case typed.Binary(operator=operator, left=first, right=second) if operator in _OPPOSITE:
            if first.type.category == "integer":
                left, right = affine(first, given), affine(second, given)
                return _compared(left, operator, right), _compared(left, _OPPOSITE[operator], right)
    return (), ()


def _ranges(reader: Reader, case: object) -> Iterator[tuple[Affine | None, Affine | None]]:
    for selector in case.values if isinstance(case, Case) else ():
        is_range = isinstance(selector, syntax.Triplet)
        low, high = (
            (selector.low, selector.high) if isinstance(selector, syntax.Triplet) else (selector, None)
        )
        yield reader.value(low), reader.value(high if is_range else low)


def selected(reader: Reader, select: SelectConstruct, case: object) -> Facts:
    """What may hold in one case of a `select case`."""
    is_integer = reader.typer.expr(select.stmt.selector).type.category == "integer"
    value = reader.value(select.stmt.selector) if is_integer else None
    found: Facts = ()
    for low, high in _ranges(reader, case) if value else ():
        found += _compared(value, ">=", low) + _compared(value, "<=", high)
    if value and isinstance(case, Case) and not case.values:
        for low, high in (ends for other in select.branches for ends in _ranges(reader, other.stmt)):
            if low == high:
                found += _compared(value, "/=", low)
            else:
                found += _compared(value, "<", low) + _compared(value, ">", high)
    return found


def _not_empty(loop: Loop) -> Iterator[Fact]:
    """The body runs only if each operand of a `min` at the top is at least each of a `max` at the bottom."""

    def limits(end: Affine | None, operator: str) -> tuple[Affine, ...]:
        for atom, factor in end.terms if end else ():
            if end and atom.operator == operator and factor == 1:
                return tuple(end.replacing(atom.text, operand) for operand in atom.operands)
        return (end,) if end else ()

    lower, upper = loop.values
    return (Fact(high.plus(low, -1), ">=") for low in limits(lower, "max") for high in limits(upper, "min"))


def _facts(context: Context, index: int) -> Iterator[Fact]:
    """Of the arms around a statement, and of the jumps that were not taken on the way to it."""
    for frame in context:
        if isinstance(frame, Arm):
            yield from frame.holds
        choices = (inner for inner in frame.condensed if isinstance(inner, Choice) and inner.index < index)
        for choice in choices:
            if not any(arm in context for arm in choice.arms):
                leaving = [bool(arm.body) and isinstance(arm.body[-1], Jump) for arm in choice.arms]
                for arm, leaves in zip(choice.arms, leaving, strict=True) if any(leaving) else ():
                    yield from arm.fails if leaves else arm.holds


def _has_one_value(loop: Loop, facts: list[Fact]) -> bool:
    assert loop.counter
    lows, highs = ([end] if end else [] for end in loop.values)
    excluded = set()
    for value, relation, _, _ in facts:
        factor = value.factor(loop.counter)
        if factor and relation == "==":
            return True
        if abs(factor) == 1:
            bound = symbol(loop.counter).plus(value, -factor)
            if relation == "/=":
                excluded.add(bound)
            else:
                (lows if factor > 0 else highs).append(bound)
    step = abs(loop.stride or 1)
    for low, high in ((low, high) for low in lows for high in highs):
        inside = sum(is_at_most(low, barred) and is_at_most(barred, high) for barred in excluded)
        if (span := difference(high, low)) is not None and span // step <= inside:
            return True
    return False


def is_passed_once(context: Context, index: int, counters: Names, sources: Closure) -> bool:
    """A stricter `pinned`, for the update of one element: each equality must have a side that stays the same.

    So `m(k) == k` does not pin `k`. Nor does `j == k`, unless the loop over `j` is outside or is pinned too.
    """
    loops = [frame for frame in context if isinstance(frame, Loop) and frame.counter]
    loops = list(dropwhile(lambda loop: loop.counter not in counters, loops))
    facts = [fact for fact in _facts(context, index) if not fact.is_optional]
    facts += (fact for loop in loops for fact in _not_empty(loop))
    free = {loop.counter: loop for loop in loops if loop.counter and loop.trips != 1}

    def pins(fact: Fact, counter: str) -> bool:
        rest = fact.value.replacing(counter, ZERO).names | fact.left_out
        return fact.relation != "==" or sources.of(rest).isdisjoint(free)

    while fixed := [
        counter
        for counter, loop in free.items()
        if _has_one_value(loop, [fact for fact in facts if pins(fact, counter)])
    ]:
        free = {counter: loop for counter, loop in free.items() if counter not in fixed}
    return counters.isdisjoint(free)


def pinned(context: Context, index: int, counters: Names) -> Names:
    """Those of the counters that may have only one value at the statement with this index."""
    facts = [fact for fact in _facts(context, index) if not counters.isdisjoint(fact.value.names)]
    for frame in context:
        if isinstance(frame, Loop) and any(
            end and counters & end.names for end in (frame.lower, frame.upper)
        ):
            facts += _not_empty(frame)
    loops = (frame for frame in context if isinstance(frame, Loop) and frame.counter in counters)
    return frozenset(loop.counter for loop in loops if loop.counter and facts and _has_one_value(loop, facts))
