"""Whether two accesses provably touch one element in different iterations of a loop nest.

Subscripts are compared one dimension at a time. Two that are linear in a counter and differ by a constant
give a distance: `a(i)` and `a(i - 1)` meet one iteration apart. There is a dependence if the distances agree,
one is not zero, and the loops are long enough. A clamped or periodic subscript, as `max(i - 1, 1)`, is tried
with each of its linear cases. Other pairs, as `a(i)` and `a(n + 1 - i)`, count if the ranges that they sweep
provably overlap.

A compiler's test proves independence, and assumes a dependence otherwise. This one does the opposite. So it
also gives up where a condition or a stride may select cells that do not touch, as in a red-black sweep.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from compiler_core.flow.access.affine import ZERO, are_disjoint, overlap
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.control import Test
from compiler_core.flow.access.tree import Access, Context, Loop, Names, Subscript
from compiler_core.flow.parallel.cases import LinearCases
from compiler_core.flow.parallel.kernels import Site
from compiler_core.records import NamedTuple

MOST_PAIRS = 50_000
"""Of accesses, in one kernel. The rest are not tested, or time would grow with the square of its length."""
_MOST_CASES = 32


class Dependence(NamedTuple):
    counter: str
    """Of the loop that carries it."""
    distance: int
    """0 if it is not constant."""
    is_certain: bool
    """Otherwise it holds unless a mask in the data keeps neighbours apart."""


def holds_every_counter(subscripts: Iterable[Subscript], nest: Sequence[Loop]) -> bool:
    """The usual case, which needs no analysis: each counter, plus a constant, is one of the subscripts."""
    values = (subscript.lower for subscript in subscripts if subscript.form == "index")
    plain = {atom.text for value in values if value and len(value.terms) == 1 for atom, _ in value.terms}
    return all(loop.counter in plain for loop in nest)


def _is_constant(subscript: Subscript) -> bool:
    return subscript.form == "index" and subscript.lower is not None and not subscript.lower.terms


def dependence(write: Site, other: Site, nest: Sequence[Loop], cases: LinearCases) -> Dependence | None:
    pairs = list(zip(write.access.subscripts, other.access.subscripts, strict=False))
    if any(_is_constant(mine) and _is_constant(theirs) and mine[:2] != theirs[:2] for mine, theirs in pairs):
        return None
    same = [mine for mine, theirs in pairs if mine == theirs]
    if len(same) == len(write.access.subscripts) or holds_every_counter(same, nest):
        return None
    return _Pair(write, other, nest, cases).dependence()


def _inside(site: Site, nest: Sequence[Loop]) -> Context:
    return site.context[site.context.index(nest[0]) :]


class _Pair:
    def __init__(self, write: Site, other: Site, nest: Sequence[Loop], cases: LinearCases) -> None:
        self._sites, self._nest, self._cases, self._facts = (write, other), nest, cases, cases.facts
        self._counters = {loop.counter: loop for loop in nest if loop.counter}
        self._loops = [
            tuple(frame for frame in _inside(site, nest) if isinstance(frame, Loop)) for site in self._sites
        ]
        self._inner = {loop.counter for loops in self._loops for loop in loops if loop.counter}
        self._inner -= self._counters.keys()

    def dependence(self) -> Dependence | None:
        write, other = self._sites
        first, second = write.access, other.access
        if len(first.subscripts) != len(second.subscripts):
            return None
        pairs = list(zip(first.subscripts, second.subscripts, strict=True))
        separated = {name for mine, theirs in pairs if mine == theirs for name in self._used(mine, write)}
        if len(separated) == len(self._counters) or self._has_selective_loop():
            return None
        for mine, theirs in islice(self._linear_cases(), _MOST_CASES):
            if distances := self._distances(mine, theirs, is_as_written=(mine, theirs) == (first, second)):
                return self._under_tests(distances)
        return None

    def _used(self, subscript: Subscript, site: Site) -> Names:
        variation = self._facts.variation_of(subscript, site.access, site.step, site.context)
        return variation.possible.intersection(self._counters)

    def _has_selective_loop(self) -> bool:
        strided = (loop for loops in self._loops for loop in loops if loop.stride not in (1, -1))
        return any(not self._facts.slices.of(loop.names).isdisjoint(self._counters) for loop in strided)

    def _linear_cases(self) -> Iterator[tuple[Access, Access]]:
        for first in self._cases_of(0, self._sites[1].access):
            yield from ((first, second) for second in self._cases_of(1, first))

    def _cases_of(self, side: int, other: Access) -> Iterator[Access]:
        """The access as it is written comes first."""
        site = self._sites[side]
        ends = (subscript.lower for subscript in site.access.subscripts if subscript.lower)
        atoms = (atom for end in ends for atom, _ in end.terms if atom.text not in self._inner)
        if all(
            atom.text in self._counters or not (atom.operator or atom.text in self._facts.writers)
            for atom in atoms
        ):
            return iter((site.access,))
        box = swept_box(other, self._loops[1 - side])[0]
        written = zip(site.access.subscripts, self._sites[1 - side].access.subscripts, box, strict=True)
        options = [
            dict.fromkeys(
                [mine] if mine == theirs else [mine, *self._cases.of(mine, site, self._nest, within)]
            )
            for mine, theirs, within in written
        ]
        return (replace(site.access, subscripts=subscripts) for subscripts in product(*options))

    def _distances(self, first: Access, second: Access, is_as_written: bool) -> dict[str, int] | None:
        """For each counter that differs when the two meet, by how much; 0 if that varies."""
        if not all(map(self._is_comparable, first.subscripts, second.subscripts)):
            return None
        box, exact, tight = swept_box(first, self._loops[0])
        other_box, other_exact, other_tight = swept_box(second, self._loops[1])
        if are_disjoint(box, other_box):
            return None
        distances: dict[str, int] = {}
        irregular: set[str] = set()
        for at, (mine, theirs) in enumerate(zip(first.subscripts, second.subscripts, strict=True)):
            used = self._used(mine, self._sites[0]) | self._used(theirs, self._sites[1])
            if not used:
                is_same = mine == theirs and mine.form != "some" and bool(mine.lower or mine.form == "whole")
                if self._facts.slices.of(mine.names | theirs.names).isdisjoint(self._counters):
                    is_same |= box[at].meets(other_box[at])
                else:  # The limits of an inner loop vary, so only that loop surely covers both.
                    is_same &= self._loops[0] == self._loops[1]
                if not is_same:
                    return None
            elif (found := _apart(mine, theirs, used, self._inner)) is None:
                irregular |= used
            elif any(distances.setdefault(name, value) != value for name, value in found.items()):
                return None
        if irregular:
            is_tight = (exact or other_exact) and tight and other_tight
            is_crossed = is_as_written and is_tight and overlap(box, other_box) and self._is_unconditional()
            is_alone = irregular.isdisjoint(distances) and not any(distances.values())
            return dict.fromkeys(sorted(irregular), 0) if is_crossed and is_alone else None
        if not all(_is_possible(self._counters[name], distance) for name, distance in distances.items()):
            return None
        return {name: distance for name, distance in distances.items() if distance}

    def _is_comparable(self, mine: Subscript, theirs: Subscript) -> bool:
        """A variable that the loop sets may have another value at each access, unless it is set once."""
        names = {name for end in (*mine[:2], *theirs[:2]) if end for name in end.names}
        most = 1 if mine == theirs else 0
        others = names - self._inner - self._counters.keys()
        return all(len(self._facts.writers.get(name, ())) <= most for name in others)

    def _tests(self) -> list[list[Test]]:
        return [site.tests(self._facts, self._nest[0]) for site in self._sites]

    def _is_unconditional(self) -> bool:
        """Apart from tests around both that are the same in every iteration."""
        mine, theirs = self._tests()
        names = self._facts.slices.of(name for test in mine for name in test.names)
        return mine == theirs and names.isdisjoint({*self._counters, *self._inner})

    def _under_tests(self, distances: dict[str, int]) -> Dependence | None:
        """Whether the conditions let both iterations run."""
        facts, (mine, theirs), is_certain = self._facts, self._tests(), True
        own = [
            [test for test in tests if test not in others]
            for tests, others in ((mine, theirs), (theirs, mine))
        ]
        # What both iterations evaluate alike may keep the two statements apart.
        alike = [
            [test for test in tests if facts.slices.of(test.names).isdisjoint(distances)] for tests in own
        ]
        if all(alike):
            return None
        for test in (*mine, *theirs):
            if facts.slices.of(test.names).isdisjoint(distances):
                continue
            if facts.arithmetic.of(test.direct).isdisjoint(distances):
                is_certain &= test.relation == "ordering" and not test.is_periodic
            elif (
                test.is_periodic
                or test.relation in ("==", "flag")
                or (test.relation == "/=" and test.direct.isdisjoint(distances))
            ):
                return None
        return Dependence(*next(iter(distances.items())), is_certain)


def _apart(mine: Subscript, theirs: Subscript, used: Names, inner: set[str]) -> dict[str, int] | None:
    """How far apart the counters are when the subscripts are equal. Equal ones are taken to be one-to-one."""
    if mine == theirs or (mine.lower and mine[:2] == theirs[:2] and mine.upper):
        return dict.fromkeys(used, 0)
    if not (mine.form == theirs.form == "index" and mine.lower and theirs.lower):
        return None
    gap = mine.lower.plus(theirs.lower, -1).value
    linear = sorted((abs(factor), name) for name in used if (factor := mine.lower.factor(name)))
    if gap is None or not linear or mine.lower.names & inner:
        return None
    name = linear[0][1]
    steps, rest = divmod(gap, mine.lower.factor(name))
    if rest or name in mine.lower.replacing(name, ZERO).names:
        return dict.fromkeys(used, 0)  # They never meet, which is as harmless.
    return {**dict.fromkeys(used, 0), name: steps}


def _is_possible(loop: Loop, distance: int) -> bool:
    if not distance:
        return True
    if not loop.stride or distance % loop.stride:
        return False
    return loop.trips is None or abs(distance // loop.stride) < loop.trips
