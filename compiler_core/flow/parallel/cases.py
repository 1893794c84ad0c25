"""The linear cases of a subscript that is clamped, periodic or chosen by a branch.

| Subscript | Case |
|---|---|
| `max(k - 1, 1)`, `merge(1, k - 1, k == 1)` | `k - 1` |
| `mod(i, n) + 1`, in a loop up to `n` | `i + 1` |
| `left`, after `left = i - 1` and `if (left < 1) left = n` | `i - 1` |

A case holds in all iterations but those at the edge, so a dependence of a case is one of the subscript.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import (
    ONE,
    REMAINDERS,
    Affine,
    Atom,
    Interval,
    affine,
    are_disjoint,
    difference,
    is_less,
)
from compiler_core.flow.access.indexing import BodyFacts
from compiler_core.flow.access.tree import Arm, Context, Loop, Step, Subscript
from compiler_core.flow.parallel.kernels import Site
from compiler_core.sema.typer import Typer
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.statements import Assignment

_DEEPEST = 4
"""Of clamps and assignments inside each other."""


def spans_period(loop: Loop, modulus: Affine) -> bool:
    """Whether the loop runs once through the remainders, give or take its ends."""
    lower, upper = loop.values
    excess = difference(upper.plus(lower, -1), modulus) if lower and upper else None
    return excess is not None and -3 <= excess <= 0


def _starts_low(loop: Loop) -> bool:
    lowest = loop.values.lower
    return lowest is not None and lowest.value in (0, 1, 2)


def _is_kept_out(atom: Atom, factor: int, rest: Affine, within: Interval, nest: Sequence[Loop]) -> bool:
    """Whether `rest + factor*atom` stays outside `within`, or a clamp leaves it no case that varies."""
    if atom.operator in REMAINDERS:
        ends = [rest, rest.plus(atom.operands[1].plus(ONE, -1), factor)][:: 1 if factor > 0 else -1]
        return are_disjoint((Interval(*ends),), (within,))
    if atom.operator not in ("min", "max"):
        return False
    is_min = atom.operator == "min"
    for limit in atom.operands:
        end = rest.plus(limit, factor)
        if is_less(end, within.lower) if is_min == (factor > 0) else is_less(within.upper, end):
            return True
        # A limit such as `max(i, n)`, which is made from the far end of the loop, may hold throughout.
        for loop in (loop for loop in nest if loop.counter in atom.names - limit.names):
            near, far = (end.names if end else frozenset() for end in loop.values[:: -1 if is_min else 1])
            if limit.names & far - near:
                return True
    return False


class LinearCases:
    def __init__(self, facts: BodyFacts, typer: Typer) -> None:
        self.facts, self._typer = facts, typer
        self._assignments: dict[Loop, dict[str, list[tuple[Step, Context]]]] = {}

    def of(self, subscript: Subscript, site: Site, nest: Sequence[Loop], within: Interval) -> list[Subscript]:
        """Those that vary with a counter of the nest, and that no clamp keeps out of `within`."""
        if subscript.form != "index" or not subscript.lower:
            return []
        counters = {loop.counter for loop in nest}
        cases = dict.fromkeys(self._cases(subscript.lower, site, nest, within, _DEEPEST))
        cases.pop(subscript.lower, None)
        return [Subscript(case, case, case.names) for case in cases if not counters.isdisjoint(case.names)]

    def _cases(
        self, value: Affine, site: Site, nest: Sequence[Loop], within: Interval, depth: int
    ) -> Iterator[Affine]:
        for atom, factor in sorted(value.terms, key=lambda term: term[0].text):
            rest = value.plus(Affine(0, frozenset({(atom, factor)})), -1)
            if choices := self._choices(atom, site, nest):
                cases = [rest.plus(choice, factor) for choice in choices]
                if _is_kept_out(atom, factor, rest, within, nest):
                    return
                for case in cases if depth else ():
                    yield from self._cases(case, site, nest, within, depth - 1)
                return
        yield value

    def _choices(self, atom: Atom, site: Site, nest: Sequence[Loop]) -> Sequence[Affine]:
        if atom.operator in ("min", "max"):
            return atom.operands
        if atom.operator.startswith("merge"):
            return atom.operands[:2]
        if atom.operator in REMAINDERS:
            value, modulus = atom.operands
            loops = (loop for loop in nest if loop.counter and value.factor(loop.counter))
            is_periodic = any(_starts_low(loop) and spans_period(loop, modulus) for loop in loops)
            return [value, value.plus(modulus, -1), value.plus(modulus)] if is_periodic else []
        is_counter = any(isinstance(frame, Loop) and frame.counter == atom.text for frame in site.context)
        return (
            [] if is_counter or atom.text not in self.facts.writers else self._reaching(atom.text, site, nest)
        )

    def _reaching(self, name: str, site: Site, nest: Sequence[Loop]) -> list[Affine]:
        """The values of the assignments that may be the last before the site."""
        found, floor = [], 0
        for step, context in reversed(self._assigned(nest[-1]).get(name, ())):
            if step.index >= site.step.index:
                continue
            if len(context) < floor or not isinstance(step.stmt, Assignment):
                break
            value = affine(self._typer.integer(step.stmt.value), {})
            if value and name not in value.names:
                found.append(value)
            elif context[-1] in site.context:
                return []
            if context[-1] in site.context:
                break
            if isinstance(context[-1], Arm) and context[-1].condition is None:
                floor = len(context)  # With an `else`, one of these arms always runs.
        return found

    def _assigned(self, loop: Loop) -> dict[str, list[tuple[Step, Context]]]:
        """From the whole body, since the condensed one drops repeated assignments."""
        if loop not in self._assignments:
            found = self._assignments[loop] = {}
            for step, context in tree.steps(loop.body, (loop,)):
                if isinstance(step.stmt, Assignment) and isinstance(step.stmt.target, Name):
                    found.setdefault(step.stmt.target.id, []).append((step, context))
        return self._assignments[loop]
