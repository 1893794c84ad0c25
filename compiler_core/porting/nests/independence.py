"""Proves that two accesses never touch one element in different iterations of a loop.

The loops around it stand still, and those inside it are swept, so that each subscript becomes a range. One
dimension is enough, if it keeps the two apart in one of these ways:

- Both move with the counter at one rate, and no other iteration makes up their distance. In a loop over `j`
  that holds for `a(j)`, for `a(2*j)` and `a(2*j + 1)`, and for `a(i + n*(j - 1))` with `i = 1, n`.
- Their ranges over the whole loop do not meet, as with `a(j)` and `a(j + n)` for `j = 1, n`.

An access under `if (j == m)` is made by one iteration, so there `a(m)` is `a(j)`. What is not linear, or uses
a variable that the loop changes, proves nothing.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.affine import (
    ONE,
    ZERO,
    Affine,
    Box,
    Interval,
    affine,
    are_disjoint,
    is_less,
)
from compiler_core.flow.access.boxes import extreme, swept_box
from compiler_core.flow.access.tree import Arm, Loop, Names
from compiler_core.flow.parallel.kernels import Site
from compiler_core.porting.places import placed
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.syntax import expressions as syntax


class Footprint(NamedTuple):
    """What an access can touch in one iteration."""

    box: Box
    only_at: Affine | None
    """The value of the counter, if only one iteration makes it."""


def footprint(db: Database, site: Site, loop: Loop, changed: Names) -> Footprint:
    """`changed` has the variables that the loop's body sets, and its inner counters."""
    inside = site.context[site.context.index(loop) + 1 :]

    def steady(value: Affine | None) -> Affine | None:
        return value if value and changed.isdisjoint(value.names) else None

    box = tuple(Interval(*map(steady, ends)) for ends in swept_box(site.access, inside)[0])
    values = (
        value for arm in inside if isinstance(arm, Arm) for value in _pinned(db, arm, arm.condition, loop)
    )
    return Footprint(box, next(filter(steady, values), None))


def _pinned(db: Database, arm: Arm, condition: syntax.Expr | None, loop: Loop) -> Iterator[Affine]:
    match condition:
        case syntax.Paren(inner):
            yield from _pinned(db, arm, inner, loop)
        case syntax.Chain(parts, (".and.", *_)):
            yield from (value for part in parts for value in _pinned(db, arm, part, loop))
        case syntax.Chain(sides, ("==",)) if loop.counter:
            typer = placed(db, arm.test.loc.unit)[arm.test.index].typer
            left, right = (affine(typer.integer(side), {}) for side in sides)
            gap = left.plus(right, -1) if left and right else ZERO
            value = ZERO.plus(gap.replacing(loop.counter, ZERO), -gap.factor(loop.counter))
            if abs(gap.factor(loop.counter)) == 1 and loop.counter not in value.names:
                yield value


def are_independent(first: Footprint, second: Footprint, loop: Loop) -> bool:
    if first.only_at is not None and first.only_at == second.only_at:
        return True
    whole = [
        tuple(Interval(extreme(low, loop, False), extreme(high, loop, True)) for low, high in box)
        for box in (first.box, second.box)
    ]
    return are_disjoint(*whole) or any(
        _keeps_apart(_moving(mine, loop), _moving(theirs, loop), first.only_at, second.only_at, loop)
        for mine, theirs in zip(first.box, second.box, strict=False)
    )


class _Moving(NamedTuple):
    """The range from `rate*counter + lower` to `rate*counter + upper`."""

    rate: Affine
    lower: Affine
    upper: Affine

    def following(self, other: _Moving, only_at: Affine | None) -> _Moving:
        """What one iteration alone touches can be said to move at any rate."""
        if only_at is None or self.rate != ZERO or (rate := other.rate.value) is None:
            return self
        return _Moving(other.rate, self.lower.plus(only_at, -rate), self.upper.plus(only_at, -rate))


def _moving(interval: Interval, loop: Loop) -> _Moving | None:
    counter = loop.counter or ""
    ends = (end and _unclamped(end, counter, is_upper) for is_upper, end in enumerate(interval))
    low, high = (_split(end, counter) if end else None for end in ends)
    return _Moving(low[0], low[1], high[1]) if low and high and low[0] == high[0] else None


def _unclamped(end: Affine, counter: str, is_upper: int) -> Affine:
    """A tile that ends at `min(n, start + size - 1)` ends no later than at the second of those."""
    for atom, factor in end.terms:
        moving = [operand for operand in atom.operands if counter in operand.names]
        if moving and atom.operator == ("min" if bool(is_upper) == (factor > 0) else "max"):
            return end.plus(Affine(0, frozenset({(atom, factor)})), -1).plus(moving[0], factor)
    return end


def _split(value: Affine, counter: str) -> tuple[Affine, Affine] | None:
    """As `rate*counter + rest`, where the rate may be a variable."""
    rate, rest = ZERO, Affine(value.constant)
    for atom, factor in value.terms:
        if counter not in atom.names:
            rest = rest.plus(Affine(0, frozenset({(atom, factor)})))
        elif atom.text == counter:
            rate = rate.plus(ONE, factor)
        elif atom.operator == "*":
            fixed, moving = sorted(atom.operands, key=lambda operand: counter in operand.names)
            offset = moving.replacing(counter, ZERO).value
            if offset is None or counter in fixed.names:
                return None
            rate, rest = rate.plus(fixed, factor * moving.factor(counter)), rest.plus(fixed, factor * offset)
        else:
            return None
    return rate, rest


def _keeps_apart(
    mine: _Moving | None,
    theirs: _Moving | None,
    my_pass: Affine | None,
    their_pass: Affine | None,
    loop: Loop,
) -> bool:
    if mine is None or theirs is None:
        return False
    mine, theirs = mine.following(theirs, my_pass), theirs.following(mine, their_pass)
    if mine.rate != theirs.rate or mine.rate == ZERO:
        return False
    # They meet if some multiple of the leap from one iteration to the next lies between these two.
    least, most = theirs.lower.plus(mine.upper, -1), theirs.upper.plus(mine.lower, -1)
    leaps = [ZERO.plus(mine.rate, loop.stride or 1)]
    if mine.rate.value and loop.step and loop.step.terms:
        leaps.append(ZERO.plus(loop.step, mine.rate.value))
    if (leap := abs(leaps[0].value or 0)) and least.value is not None and most.value is not None:
        first, last = -(-least.value // leap), most.value // leap
        if loop.trips is not None:
            first, last = max(first, 1 - loop.trips), min(last, loop.trips - 1)
        return first > last or first == last == 0
    signed = (ZERO.plus(leap, sign) for leap in leaps for sign in (1, -1))
    return any(is_less(most, leap) and is_less(ZERO.plus(leap, -1), least) for leap in signed)
