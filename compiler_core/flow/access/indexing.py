"""How the element that a subscript picks varies with the loop counters, or with a procedure's dummies.

A backward slice says only that a subscript depends on a name. For races it matters how:

| Subscript | Varies with `p` | So two values of `p` pick |
|---|---|---|
| `2*p + 1`, or `k` in `do k = first(p), last(p)` | One to one | Different elements |
| `cell(p)`, `int(x(p))`, or a counter that a search stops | Possibly | Perhaps the same element |
| `k` in `do k = 1, bottom(p)`, or any `k` under `if (wet(p))` | Not at all | The same elements |

Each variable's sources are sorted into three classes: integer arithmetic, lookups in arrays and real values,
and the conditions that choose between its assignments. The answer is the closure over the first class, or
over all. The order of statements is ignored, and doubt counts as one to one.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine
from compiler_core.flow.access.control import ControlDependence
from compiler_core.flow.access.slices import BackwardSlices, Changes, Closure, arithmetic_sources, operands
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Arm,
    CondensedBody,
    Context,
    Invocation,
    Loop,
    Names,
    Step,
    Subscript,
    Visit,
)
from compiler_core.records import NamedTuple

LOOKED_UP, BINNED = "(looked up)", "(binned)"
"""Among the names of a subscript that a called procedure takes from an array, or from a real value."""


class Variation(NamedTuple):
    one_to_one: Names = NO_NAMES
    possible: Names = NO_NAMES
    """It includes `one_to_one`."""
    is_binned: bool = False
    """It comes from a real value, as the cell of a particle does."""


class _Sources(NamedTuple):
    """Of one variable. Each class includes those before it."""

    arithmetic: Names = NO_NAMES
    values: Names = NO_NAMES
    all: Names = NO_NAMES


class BodyFacts:
    """The analyses of one kernel or procedure, each made when it is first needed.

    `inputs` are the variables that differ between the runs that are compared, though the body does not set
    them.
    """

    def __init__(self, body: CondensedBody, changes: Changes, inputs: Names = NO_NAMES) -> None:
        self._body, self._changes, self._inputs = body, changes, inputs
        self.control = ControlDependence(body)
        self._sources: dict[str, _Sources] = {}
        self._choosers: dict[str, list[Arm | Loop]] = {}
        self._reals: set[str] = {BINNED}
        self.arithmetic = Closure(lambda name: self._sources_of(name).arithmetic)
        self.values = Closure(self.value_sources)
        self._all = Closure(lambda name: self._sources_of(name).all)

    @cached_property
    def visits(self) -> list[Visit]:
        return tree.visits(self._body)

    @cached_property
    def slices(self) -> BackwardSlices:
        return BackwardSlices(self.visits, self._changes)

    @cached_property
    def _loops(self) -> dict[Step, Loop]:
        return {frame.head: frame for frame, _ in tree.frames(self._body) if isinstance(frame, Loop)}

    @cached_property
    def writers(self) -> dict[str, list[Visit]]:
        found: dict[str, list[Visit]] = {}
        for visit in self.visits:
            loop = self._loops.get(visit.step)
            for name in (loop.counter,) if loop and loop.counter else self._changes.get(visit.step, ()):
                found.setdefault(name, []).append(visit)
        return found

    def value_sources(self, name: str) -> Names:
        return self._sources_of(name).values

    def variation(self, access: Access, step: Step, context: Context) -> Variation:
        """Of the element, by all its subscripts."""
        parts = [self.variation_of(subscript, access, step, context) for subscript in access.subscripts]
        return Variation(
            NO_NAMES.union(*(part.one_to_one for part in parts)),
            NO_NAMES.union(*(part.possible for part in parts)),
            any(part.is_binned for part in parts),
        )

    def variation_of(self, subscript: Subscript, access: Access, step: Step, context: Context) -> Variation:
        lower, upper, names, form = subscript
        if not names or (form == "range" and (self._is_fixed(lower) or self._is_fixed(upper))):
            return Variation()
        names = direct = names | lower.names if lower and form == "index" else names
        loops = [frame for frame in context if isinstance(frame, Loop)]
        if not names.isdisjoint((LOOKED_UP, BINNED)):
            direct = NO_NAMES
        elif form == "index" and lower:
            direct -= lower.names - lower.arithmetic_names
        elif form == "index" and not names <= {loop.counter for loop in loops}:
            read = operands(step, access.loc.start + 1, access.loc.end)
            direct = names & arithmetic_sources(self._noting_reals(read))
        direct, values = self.arithmetic.of(direct), self.values.of(names)
        is_binned = not self._reals.isdisjoint(values)
        # In `start(b) + k`, or after `k = start(b)` and `k = k + 1`, each `b` has a segment of its own.
        is_segment = any(loop.counter in direct and loop.trips is None for loop in loops) or any(
            name in self._sources_of(name).arithmetic for name in direct
        )
        # Inside all the loops and branches that step it, an index takes its first value in every run.
        is_stepping = all(frame in context for name in values for frame in self._choosing(name))
        possible = values if is_stepping else self._all.of(names)
        return Variation(values if is_segment and not is_binned else direct, possible, is_binned)

    def _is_fixed(self, value: Affine | None) -> bool:
        return value is not None and not any(
            name in self.writers or name in self._inputs for name in value.names
        )

    def _noting_reals(self, read: list[Access]) -> list[Access]:
        self._reals.update(real.place.root.name for real in read if real.place.entity.type.category == "real")
        return read

    def _sources_of(self, name: str) -> _Sources:
        if name not in self._sources:
            writers = self.writers.get(name, [])
            parts = [self._written_by(visit.step) for visit in writers]
            parts += map(self._chosen_by, self._choosing(name))
            self._sources[name] = _Sources(*(NO_NAMES.union(*column) for column in zip(*parts, strict=True)))
        return self._sources[name]

    def _written_by(self, step: Step) -> _Sources:
        if (loop := self._loops.get(step)) and loop.counter:
            return _Sources() if self._starts_over(loop) else _Sources(loop.names, loop.names, loop.names)
        read = self._noting_reals(operands(step))
        values = NO_NAMES.union(*(access.names | {access.place.root.name} for access in read))
        is_called = any(isinstance(event, Invocation) and not event.is_function for event in step.events)
        is_lookup = is_called and any(access.subscripts for access in read)
        return _Sources(NO_NAMES if is_lookup else arithmetic_sources(read), values, values)

    def _starts_over(self, loop: Loop) -> bool:
        """Whether the ranges of any two runs of the loop overlap, unless one is empty."""
        is_dense = loop.stride in (1, -1)
        if self._is_fixed(loop.lower) or (is_dense and self._is_fixed(loop.upper)):
            return True
        is_looked_up = (
            not loop.lower
            or loop.lower.names != loop.lower.arithmetic_names
            or any(name in self.writers and name not in self._counters for name in loop.lower.names)
        )
        return is_dense and is_looked_up and self._counts_levels(loop)

    @cached_property
    def _counters(self) -> Names:
        return frozenset(loop.counter for loop in self._loops.values() if loop.counter)

    def _counts_levels(self, loop: Loop) -> bool:
        """In `do k = top(c), bottom(c)`, an access `u(k, c)` shows that every `c` has the same `k`s."""
        outer = {name for name in self.slices.of(loop.names) - {loop.counter} if name in self.writers}
        outer |= loop.names & self._inputs
        return any(
            not outer.isdisjoint(beside) for beside in self._beside_counters.get(loop.counter or "", ())
        )

    @cached_property
    def _beside_counters(self) -> dict[str, set[Names]]:
        """For each counter with a varying start that is a subscript by itself, the names beside it."""
        found: dict[str, set[Names]] = {}
        for _, events, context in self.visits:
            counters = {f.counter for f in context if isinstance(f, Loop) and not self._is_fixed(f.lower)}
            arrays = (event for event in events if isinstance(event, Access)) if counters else ()
            for subscripts in (array.subscripts[-array.place.entity.rank :] for array in arrays):
                for subscript in subscripts:
                    if subscript.lower and len(subscript.lower.terms) == 1:
                        [(atom, _)] = subscript.lower.terms
                        others = NO_NAMES.union(*(other.names for other in subscripts if other != subscript))
                        found.setdefault(atom.text, set()).add(others if atom.text in counters else NO_NAMES)
        return found

    def _choosing(self, name: str) -> Iterable[Arm | Loop]:
        """The branches and loops that decide which assignment the variable's value comes from."""
        if name in self._choosers:
            return self._choosers[name]
        writers = self.writers.get(name, [])
        assigning = [visit.context for visit in writers if visit.step not in self._loops]
        common = set.intersection(*map(set, assigning)) if assigning else set()
        frames = {frame for context in assigning for frame in context} - common
        if writers and name in self._read_after_loop:
            frames.update(self._loops[visit.step] for visit in writers if visit.step in self._loops)
        found = self._choosers[name] = [frame for frame in frames if isinstance(frame, Arm | Loop)]
        return found

    @cached_property
    def _read_after_loop(self) -> Names:
        return frozenset(
            name
            for step, _, context in self.visits
            for name in step.sources & self._counters
            if not any(isinstance(frame, Loop) and frame.counter == name for frame in context)
        )

    def _chosen_by(self, frame: Arm | Loop) -> _Sources:
        if isinstance(frame, Loop):
            return _Sources(all=frame.names | (frame.skips or NO_NAMES))
        # Tests of integers may tell every iteration apart, as in `select case (face)`.
        is_arithmetic = self._data.isdisjoint(frame.names)
        return _Sources(*[frame.names] * 3) if is_arithmetic else _Sources(all=frame.names)

    @cached_property
    def _data(self) -> Names:
        """The arrays and the real variables."""
        return frozenset(
            event.place.root.name
            for visit in self.visits
            for event in visit.events
            if isinstance(event, Access) and (event.subscripts or event.place.entity.type.category == "real")
        )
