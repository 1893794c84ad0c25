"""Gathers a procedure's accesses into effects, which speak only of its dummies and of global variables.

    do k = 1, n                     write a(some of 1:n, j), with a value from x
      if (x > 0) a(k, j) = x        under a condition on x

A subscript keeps its value where that is a function of the dummies, and otherwise only the dummies that it
varies with. Accesses that are alike in place, mode and subscripts become one effect.
"""

from __future__ import annotations

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.indexing import BINNED, LOOKED_UP, BodyFacts
from compiler_core.flow.access.slices import Changes, is_conditional, statement_sources
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Context,
    Loop,
    Mode,
    Names,
    Place,
    Step,
    Subscript,
)
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import DirectiveName

THREAD_ID_ROUTINES = frozenset({"omp_get_thread_num", "omp_get_team_num", "omp_get_ancestor_thread_num"})
SYNCHRONISED = "(synchronised)"
ONE_AT_A_TIME: tuple[DirectiveName, ...] = ("atomic", "critical", "single", "masked")
_SYNCHRONISING: tuple[DirectiveName, ...] = (
    *ONE_AT_A_TIME,
    "ordered",
    "sections",
    "do",
    "distribute",
    "task",
)
_MOST_ELEMENTS = 6
"""Of one array, that a summary tells apart."""


class Origin(NamedTuple):
    """What an access inside a called procedure depends on, by its dummies or by their actuals."""

    value: Names = NO_NAMES
    """What is written is computed from these."""
    condition: Names = NO_NAMES
    """All that decides whether it is made."""
    selection: Names = NO_NAMES
    """Those that may leave it to a single caller, as `i` does in `if (i == 1)`; or `SYNCHRONISED`."""
    limits: Names = NO_NAMES
    """Those that do so only if their actuals are computed from a counter, as `n` in `if (n < 2) return`."""

    def merged(self, other: Origin) -> Origin:
        both = Origin(*map(frozenset.union, self, other))
        is_selective = all(origin.selection or origin.limits for origin in (self, other))
        return both if is_selective else Origin(both.value, both.condition)


class Effect(NamedTuple):
    place: Place
    mode: Mode
    operator: str
    guarded: bool
    subscripts: tuple[Subscript, ...]
    origin: Origin


_Bounds = tuple[tuple[Affine | None, Affine | None], ...]


class EffectCollector:
    def __init__(self, body: tree.CondensedBody, changes: Changes, dummies: list[Variable]) -> None:
        names = frozenset(dummy.name for dummy in dummies)
        self._facts = BodyFacts(body, changes, names)
        self._known_outside = names | THREAD_ID_ROUTINES | {SYNCHRONISED}
        self._scalars = THREAD_ID_ROUTINES | {dummy.name for dummy in dummies if not dummy.rank}
        self._invariant = {name for name in names if name not in self._facts.writers}
        self._effects: dict[tuple[Place, Mode, _Bounds], Effect] = {}
        self._elements: dict[Place, set[_Bounds]] = {}

    @property
    def effects(self) -> tuple[Effect, ...]:
        """The first of each kind, in order."""
        return tuple(self._effects.values())

    def add(self, access: Access, inner: Origin | None, step: Step, context: Context) -> None:
        """`inner` is given for an access that the procedure makes through a call."""
        place = access.place
        is_synchronised = tree.is_within(context, *_SYNCHRONISING)
        subscripts = self._subscripts(access, step, context)
        bounds = tuple(subscript[:2] for subscript in subscripts)
        known = self._elements.setdefault(place, set())
        if bounds not in known and len(known) >= _MOST_ELEMENTS:
            subscripts = tuple(Subscript(None, None, subscript.names, "some") for subscript in subscripts)
            bounds = ((None, None),) * len(subscripts)
        known.add(bounds)
        guarded = access.guarded or is_synchronised or is_conditional(context)
        if is_synchronised:
            origin = Origin(selection=frozenset((SYNCHRONISED,)))
        else:
            origin = self._origin(access, inner, step, context)
        new = Effect(place, access.mode, access.operator, guarded, subscripts, origin)
        old = self._effects.setdefault((place, access.mode, bounds), new)
        if old != new:
            self._effects[place, access.mode, bounds] = old._replace(
                operator=old.operator if old.operator == new.operator else "",
                guarded=old.guarded and guarded,
                subscripts=tuple(
                    mine if mine == theirs else Subscript(*mine[:2], mine.names | theirs.names, "some")
                    for mine, theirs in zip(old.subscripts, subscripts, strict=True)
                ),
                origin=old.origin.merged(origin),
            )

    def _subscripts(self, access: Access, step: Step, context: Context) -> tuple[Subscript, ...]:
        rank = access.place.rank
        loops = tuple(frame for frame in context if isinstance(frame, Loop))
        box, is_dense, _ = swept_box(access, loops)
        found = []
        for subscript, (lower, upper) in zip(access.subscripts[:rank], box, strict=False):
            names = self._varying_with(subscript, access, step, context)
            if subscript.form == "index" and (value := self._in_dummies(subscript.lower)):
                found.append(Subscript(value, value, names))
            elif is_dense:
                found.append(Subscript(self._in_dummies(lower), self._in_dummies(upper), names, "some"))
            else:
                found.append(Subscript(None, None, names, "some"))
        return (*found, *[Subscript(None, None, form="some")] * (rank - len(found)))

    def _in_dummies(self, value: Affine | None) -> Affine | None:
        return value if value and value.is_function_of(self._invariant) else None

    def _varying_with(self, subscript: Subscript, access: Access, step: Step, context: Context) -> Names:
        variation = self._facts.variation_of(subscript, access, step, context)
        names = variation.possible & self._known_outside
        names |= self._facts.slices.of(subscript.names) & THREAD_ID_ROUTINES
        if names and variation.is_binned:
            return names | {BINNED}
        is_looked_up = self._scalars.isdisjoint(variation.one_to_one) and not self._scalars.isdisjoint(names)
        return names | {LOOKED_UP} if is_looked_up else names

    def _origin(self, access: Access, inner: Origin | None, step: Step, context: Context) -> Origin:
        facts, own_name = self._facts, access.place.root.name
        value, condition, selection, limits = inner or Origin()
        selection = facts.slices.of(selection)
        for test in facts.control.tests(context, step.index):
            condition |= test.names
            if test.relation == "==":
                selection |= facts.slices.of(test.names)
            else:
                limits |= test.direct
        if access.mode != "write":
            value = condition = NO_NAMES
        elif not inner:
            value = statement_sources(step, access)
        return Origin(
            facts.slices.of(value) & (self._known_outside | {own_name}),
            facts.slices.of(condition) & self._known_outside,
            selection & self._known_outside,
            facts.arithmetic.of(limits) & self._scalars,
        )
