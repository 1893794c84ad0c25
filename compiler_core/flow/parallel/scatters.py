"""Writes whose subscripts vary with the loop, but may pick the same element in several iterations.

| Write | Verdict |
|---|---|
| `h(key(i)) = h(key(i)) + 1`, `c(i/2) = c(i/2) + x(i)`, `c(i + j) = c(i + j) + a(i)*b(j)` | It must collide |
| `rho(cell(p)) = rho(cell(p)) + q(p)`, `owner(int(x(p))) = p` | It may: that depends on the data |
| `u(list(n)) = u(list(n)) + f(list(n))`, `b(order(i)) = a(i)` | Taken for a list without repeats |

An update is told from one through a list by what it adds. If that too is picked by the looked-up index, a
repeated index would only do the same work twice, which no program means to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.flow.access.affine import ONE, REMAINDERS, Atom, is_at_most, is_less, size
from compiler_core.flow.access.boxes import declared_box, extreme, swept_box
from compiler_core.flow.access.indexing import BodyFacts
from compiler_core.flow.access.slices import Closure, operands
from compiler_core.flow.access.tree import Loop, Names, Subscript
from compiler_core.flow.parallel.cases import spans_period
from compiler_core.flow.parallel.kernels import Site
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment


def _counters(nest: Sequence[Loop]) -> Names:
    return frozenset(loop.counter for loop in nest if loop.counter)


def _varying(site: Site, counters: Names, facts: BodyFacts) -> list[Subscript]:
    return [
        subscript
        for subscript in site.access.subscripts
        if not counters.isdisjoint(
            facts.variation_of(subscript, site.access, site.step, site.context).possible
        )
    ]


def _sole_atoms(site: Site, nest: Sequence[Loop], facts: BodyFacts) -> Iterator[tuple[Atom, Loop]]:
    """Each quotient, remainder or clamp that alone brings a counter in. A pair may lose nothing."""
    for loop in nest:
        varying = _varying(site, _counters([loop]), facts)
        if len(varying) == 1 and varying[0].form == "index" and (value := varying[0].lower):
            atoms = [atom for atom, _ in value.terms if loop.counter in facts.slices.of(atom.names)]
            if len(atoms) == 1 and atoms[0].operator and loop.stride in (1, -1):
                yield atoms[0], loop


def _folding(atom: Atom, loop: Loop) -> bool | None:
    """Whether two iterations give the atom the same value. None if that depends on a variable."""
    assert loop.counter
    moving = [operand for operand in atom.operands if loop.counter in operand.names]
    fixed = [operand for operand in atom.operands if loop.counter not in operand.names]
    if len(moving) != 1 or len(fixed) != 1 or abs(moving[0].factor(loop.counter)) != 1 or loop.trips == 1:
        return False
    if atom.operator in ("min", "max"):
        is_min = atom.operator == "min"
        end = extreme(moving[0], loop, greatest=is_min)
        low, high = (fixed[0], end) if is_min else (end, fixed[0])
        return True if is_less(low, high) else False if is_at_most(high, low) else None
    if atom.operands[0] != moving[0] or fixed[0] == ONE:
        return False
    if atom.operator == "/":
        return True if fixed[0].value else None
    if atom.operator not in REMAINDERS or spans_period(loop, fixed[0]):
        return False
    return loop.trips > fixed[0].value if loop.trips and fixed[0].value else None


def _is_diagonal(site: Site, subscript: Subscript, nest: Sequence[Loop], facts: BodyFacts) -> bool:
    """As `i + j`, where a step of one counter makes up for a step of another, shared out or not."""
    value = subscript.lower
    beside = facts.slices.of(
        name for other in site.access.subscripts if other != subscript for name in other.names
    )
    inside = site.context[site.context.index(nest[0]) :]
    steps = {
        loop: abs(value.factor(loop.counter) * (loop.stride or 0))
        for loop in inside
        if isinstance(loop, Loop) and value and loop.counter and loop.counter not in beside
        if loop.trips not in (0, 1) and loop.names.isdisjoint(facts.writers)
    }
    return any(steps.get(loop) and list(steps.values()).count(steps[loop]) > 1 for loop in nest)


def must_collide(site: Site, nest: Sequence[Loop], facts: BodyFacts) -> bool:
    access, counters = site.access, _counters(nest)
    varying = _varying(site, counters, facts)
    is_looked_up = not counters <= facts.variation(access, site.step, site.context).one_to_one
    is_element = all(subscript.form == "index" for subscript in access.subscripts)
    assigned = site.step.stmt.value if isinstance(site.step.stmt, Assignment) and not access.inside else None
    parts = assigned.operands if isinstance(assigned, syntax.Chain) else ()
    is_count = access.place.entity.type.category == "integer" and access.operator == "+"
    if is_looked_up and is_element and is_count and any(isinstance(part, syntax.Constant) for part in parts):
        return not _follows_a_list(
            site, counters, facts
        )  # Counting makes sense only where subscripts repeat.
    if any(not facts.slices.of(test.names).isdisjoint(counters) for test in site.tests(facts, nest[0])):
        return False
    if any(_folding(atom, loop) for atom, loop in _sole_atoms(site, nest, facts)):
        return True
    if len(varying) != 1 or not is_element:
        return False
    value = varying[0].lower
    if value and any(map(value.factor, counters)):
        return _is_diagonal(site, varying[0], nest, facts)
    elements = size(declared_box(access.place))
    is_crowded = elements is not None and any(2 * elements <= (loop.trips or 0) for loop in nest)
    return is_crowded and bool(access.operator)


def may_collide(site: Site, nest: Sequence[Loop], facts: BodyFacts, is_update: bool) -> bool:
    counters = _counters(nest)
    variation = facts.variation(site.access, site.step, site.context)
    is_looked_up = not counters <= variation.one_to_one
    # An equality may pick the iterations of one colour, or the one that owns the element.
    tests = (test for test in site.tests(facts, nest[0]) if test.relation == "==" or test.is_periodic)
    if any(not facts.slices.of(test.names).isdisjoint(counters) for test in tests):
        return False
    if is_looked_up and variation.is_binned:
        return True
    if is_looked_up:
        return is_update and not _follows_a_list(site, counters, facts)
    return is_update and any(
        _folding(atom, loop) is not False for atom, loop in _sole_atoms(site, nest, facts)
    )


def _follows_a_list(site: Site, counters: Names, facts: BodyFacts) -> bool:
    """Whether the statement uses the iteration only to look up the index."""
    access, varying = site.access, _varying(site, counters, facts)
    keys = {name for subscript in varying for name in subscript.names if name in facts.writers}
    keys -= {frame.counter for frame in site.context if isinstance(frame, Loop)}
    read = [operand for operand in operands(site.step) if operand.place != access.place]
    # The subscripts of the target, and the arguments that a callee makes its subscripts from.
    read = [
        operand
        for operand in read
        if not any({operand.place.root.name, *operand.names} <= subscript.names for subscript in varying)
    ]
    beside = [operand for operand in read if any(subscript in varying for subscript in operand.subscripts)]
    beside += (operand for operand in read if access.inside and operand.subscripts and operand.is_whole)
    names = {
        name
        for operand in read
        if operand not in beside
        for name in (operand.place.root.name, *operand.names)
    }
    added = Closure(lambda name: frozenset() if name in keys else facts.value_sources(name)).of(names)
    return counters.isdisjoint(added) and bool(beside or added & keys or access.operator != "+")


def reads_from_the_start(
    site: Site, reads: list[Site], nest: Sequence[Loop], facts: BodyFacts
) -> Site | None:
    """A later read of the first elements, which shows that every iteration fills the array as its own."""
    counters = _counters(nest)
    varying = _varying(site, counters, facts)

    def starts_at_one(read: Site) -> bool:
        box, own = swept_box(read.access, read.context)[0], _varying(read, counters, facts)
        return all(
            mine == theirs
            if mine not in varying
            else theirs.form == "whole" or (swept.lower == ONE != swept.upper and theirs not in own)
            for mine, theirs, swept in zip(site.access.subscripts, read.access.subscripts, box, strict=False)
        )

    later = (read for read in reads if read.step.index > site.step.index and nest[-1] in read.context)
    return next(filter(starts_at_one, later), None)
