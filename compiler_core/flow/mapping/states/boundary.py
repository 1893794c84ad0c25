"""Carries a state into a callee, and the callee's results back.

Going in, the state is put in the callee's names and stripped of all that the callee cannot tell apart: sites
become placeholders, facts about other variables stay behind, and a reference count that the callee cannot
bring to zero becomes `HELD`. So most calls of a procedure share one `Context`, which is solved once.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.affine import Affine, Box, Interval, substituted, symbol
from compiler_core.flow.access.conditions import (
    Condition,
    assume,
    decide,
    equals,
    negation,
    rebound,
    variables_of,
)
from compiler_core.flow.mapping.events import Binding, Dependence
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.slicing import Invoke, SliceKey
from compiler_core.flow.mapping.states.aliases import ordered
from compiler_core.flow.mapping.states.doubts import with_facts, without
from compiler_core.flow.mapping.states.state import (
    HELD,
    Copies,
    Doubt,
    Frame,
    Mistake,
    Presence,
    Site,
    State,
    rewritten,
    rewritten_gap,
)
from compiler_core.flow.mapping.states.tasks import ANY_DEPENDENCE, is_same_construct
from compiler_core.flow.storage.paths import Path, scope_key, spelt
from compiler_core.flow.storage.views import PERHAPS, View
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import is_recursive
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable


class Context(NamedTuple):
    """A procedure, and an object's state when it starts."""

    unit: UnitId
    paths: frozenset[Path]
    """Those that may denote the object."""
    state: State
    sizes: tuple[tuple[str, Affine], ...] = ()
    """The dummies in its bounds whose arguments are constants."""
    is_root: bool = False
    """The state does not come from a caller."""

    @property
    def slice_key(self) -> SliceKey:
        return SliceKey(self.unit, self.paths, any(copies.running for copies in self.state.worlds))


@query
def _own_names(db: Database, unit: UnitId) -> frozenset[str]:
    symbols = unit_scope(db, unit).symbols.items()
    return frozenset(
        name for name, found in symbols if isinstance(found, Variable) and found.owner.unit == unit
    )


class Boundary:
    """That of one call."""

    def __init__(self, db: Database, caller: Context, family: frozenset[Path], invoke: Invoke) -> None:
        self.invoke, self.call = invoke, invoke.call
        callee = self.call.callee
        self._scope, self._footprint = scope_key(callee), fp.footprint(db, callee)
        self._is_inside = self._scope != scope_key(caller.unit) and self._scope.startswith(
            scope_key(caller.unit)
        )
        self._hidden = _own_names(db, callee) | (
            frozenset() if self._is_inside else _own_names(db, caller.unit)
        )
        known = dict(caller.sizes)
        self._values = {name: substituted(value, known.get) or value for name, value in self.call.values}
        self._dummies = {str(value): symbol(name) for name, value in self._values.items() if value.terms}
        wanted = () if is_recursive(db, callee) else self._footprint.sizes
        self._sizes = tuple(
            [(name, value) for name, value in self._values.items() if not value.terms and name in wanted]
        )
        self._paths = frozenset(inner for path in family for inner, _ in self._inward(path))
        self._given = frozenset(fact for fact in self.call.facts if self._is_tested(fact))

    def _inward(self, path: Path) -> Iterator[tuple[Path, Binding | None]]:
        """The callee's paths for one of the caller's, as far as it uses them."""
        found: list[tuple[Path, Binding | None]] = (
            [(path, None)] if path.root.is_visible_in(self._scope) else []
        )
        for binding in self.call.bindings:
            if (suffix := path.below(binding.outer)) is not None:
                found.append((binding.inner.then(suffix), binding))
        return (pair for pair in found if fp.flags_for(self._footprint.uses, pair[:1]))

    def _is_tested(self, fact: Condition[Path]) -> bool:
        return all(fp.flags_for(self._footprint.uses, (path,)) & fp.TESTED for path in variables_of(fact)[:1])

    def _variable_inward(self, path: Path) -> Path | None:
        whole = (inner for inner, binding in self._inward(path) if not binding or _is_all(binding.view))
        return next(whole, None)

    def _variable_outward(self, path: Path) -> Path | None:
        is_part = any(
            binding.inner.root == path.root and not _is_all(binding.view) for binding in self.call.bindings
        )
        return None if is_part or not path.root.outlives(self._scope) else fp.outward(self.call, path)

    def _box(self, box: Box, values: dict[str, Affine]) -> Box:
        def value_of(text: str) -> Affine | None:
            return values.get(text) or (
                symbol(text) if text.isidentifier() and text not in self._hidden else None
            )

        return tuple([Interval(*[substituted(end, value_of) for end in ends]) for ends in box])

    def crossed(self, state: State) -> Crossing | None:
        """None if the callee can do nothing to the object."""
        passed = []
        for path, outer in state.aliases:
            for inner, binding in self._inward(path):
                view = outer
                if binding:
                    view = outer.then(binding.view if path == binding.outer else binding.view.of_components())
                if inner.root.role != "result":
                    passed.append((path, inner, view._replace(box=self._box(view.box, self._dummies))))
        flags = self.invoke.flags
        if not (flags & fp.ALLOCATE or (passed and (state.worlds or flags & fp.REBIND))):
            return None
        return Crossing(self, state, passed)

    def context(self, state: State) -> Context:
        inner = (rebound(fact, self._variable_inward) for fact in state.facts)
        decided = ((dummy, decide(condition, state.facts)) for dummy, condition in self.call.conditions)
        given = (equals(dummy, value) for dummy, value in decided if value is not None)
        facts = self._given.union(fact for fact in (*inner, *given) if fact and self._is_tested(fact))
        return Context(self.call.callee, self._paths, state._replace(facts=facts), self._sizes)

    def box_inward(self, box: Box) -> Box:
        return self._box(box, self._dummies)

    def box_outward(self, box: Box) -> Box:
        return self._box(box, self._values)

    def fact_outward(self, fact: Condition[Path]) -> Condition[Path] | None:
        for dummy, condition in self.call.conditions:
            if fact in (equals(dummy, True), equals(dummy, False)):
                return condition if fact == equals(dummy, True) else negation(condition)
        return rebound(fact, self._variable_outward)

    def dependence(self, dependence: Dependence, is_inward: bool) -> Dependence:
        path = dependence[0] and (self._variable_inward if is_inward else self._variable_outward)(
            dependence[0]
        )
        if is_inward and dependence[0] and dependence[0].root.is_visible_in(self._scope):
            return dependence
        return (path, dependence[1]) if path else ANY_DEPENDENCE

    def lifted(self, site: Site) -> Site:
        inner = site.path
        binding = next(
            (bound for bound in self.call.bindings if inner and bound.inner.root == inner.root), None
        )
        if inner and binding:
            return site.called_from(
                Frame(binding.loc, spelt(binding.name, inner.parts)), binding.outer.then(inner.parts)
            )
        return site.called_from(Frame(self.call.loc, ""), inner)

    def is_fixed(self, box: Box) -> bool:
        """Whether the callee's section is the same at every pass of a loop around the call."""
        names = {name for ends in box for end in ends if end for name in end.names}
        return not any(
            binding.inner.root.name in names - self._values.keys() for binding in self.call.bindings
        )


def _reference_key(presence: Presence) -> int | None:
    """Tells a world's reference count from the others' on both sides of a call, if anything does."""
    if presence.site and presence.site.event is None:
        return presence.site.slot
    return -1 if presence.references > HELD // 2 else None


def _is_all(view: View) -> bool:
    return view.is_whole and not view.is_piece


class Crossing:
    """One state on its way through a call."""

    def __init__(self, boundary: Boundary, state: State, passed: list[tuple[Path, Path, View]]) -> None:
        self._boundary, self._state, self._passed = boundary, state, passed
        self._originals: list[tuple[Site, Box, Box]] = []
        """For each placeholder: the site, its box, and that box in the callee's names."""
        self._references: dict[int, int] = {}
        worlds = tuple(dict.fromkeys(self._world_inward(copies) for copies in state.worlds)) if passed else ()
        self.context = boundary.context(
            State(ordered((inner, view) for _, inner, view in passed), worlds, facts=state.facts)
        )

    def _placeholder(self, site: Site, box: Box) -> tuple[Site, Box]:
        self._originals.append((site, box, inner := self._boundary.box_inward(box)))
        return Site(slot=len(self._originals) - 1), inner

    def _original(self, site: Site, box: Box) -> tuple[Site, Box]:
        if site.event:
            return self._boundary.lifted(site), self._boundary.box_outward(box)
        original, outer, inner = self._originals[site.slot]
        return original, outer if box == inner else self._boundary.box_outward(box)

    def _with_dependences(self, copies: Copies, is_inward: bool) -> Copies:
        running = (
            use._replace(after=frozenset(self._boundary.dependence(item, is_inward) for item in use.after))
            for use in copies.running
        )
        return copies._replace(running=tuple(running)) if copies.running else copies

    def _world_inward(self, copies: Copies) -> Copies:
        copies = self._with_dependences(rewritten(copies, self._placeholder), True)
        presence = copies.presence
        if presence and not self._boundary.invoke.flags & (fp.EXIT | fp.DELETE):
            if (key := _reference_key(presence)) is None:
                return copies
            self._references[key] = presence.references
            return copies._replace(presence=presence._replace(references=HELD))
        return copies

    def _world_outward(self, copies: Copies) -> Copies:
        presence = copies.presence
        if presence and (key := _reference_key(presence)) is not None and key in self._references:
            references = max(presence.references - HELD + self._references[key], 1)
            copies = copies._replace(presence=presence._replace(references=references))
        return self._with_dependences(rewritten(copies, self._original), False)

    def _aliases(self, returned: State) -> Iterator[tuple[Path, View]]:
        boundary, inner_views = self._boundary, dict(returned.aliases)
        unchanged = {
            inner for _, inner, view in self._passed if inner_views.get(inner) == view and not returned.is_new
        }
        rebound_paths = {path for path, inner, _ in self._passed if inner not in unchanged}
        yield from (
            alias for alias in self._state.aliases if not (returned.is_new or alias[0] in rebound_paths)
        )
        for inner, view in returned.aliases:
            if inner not in unchanged and (path := fp.outward(boundary.call, inner)):
                is_chosen = view.tag and inner.root.indirection == "pointer"
                tag = PERHAPS * view.tag.startswith(PERHAPS) + boundary.call.tag if is_chosen else view.tag
                yield path, view._replace(box=boundary.box_outward(view.box), tag=tag)

    def _doubt(self, doubt: Doubt) -> Doubt | None:
        fact = doubt.fact and self._boundary.fact_outward(doubt.fact)
        return doubt._replace(fact=fact) if fact else None

    def returned(self, returned: State) -> State | None:
        """None if the path is not believed."""
        state, boundary, doubt = self._state, self._boundary, self._state.doubt
        if returned.doubt:
            doubt = self._doubt(returned.doubt)
            if doubt is None or state.doubt:
                return None
        facts = without(state.facts, boundary.invoke.changes)
        for fact in filter(None, map(boundary.fact_outward, returned.facts)):
            outcome = decide(fact, facts)
            if outcome is False:
                return None
            facts = facts if outcome else assume(fact, facts)
        aliases = (
            ordered(self._aliases(returned))
            if boundary.invoke.flags & (fp.REBIND | fp.ALLOCATE)
            else state.aliases
        )
        has_escaped = returned.has_escaped or (state.has_escaped and not returned.is_new)
        is_same = not (self._passed or returned.is_new)
        worlds = state.worlds if is_same else tuple(map(self._world_outward, returned.worlds))
        return with_facts(
            State(aliases, worlds, doubt, state.is_new or returned.is_new, facts, has_escaped, state.passes),
            facts,
        )

    def lifted(self, mistake: Mistake) -> Mistake | None:
        """In the caller's terms. None if it rests on a path that is not believed here."""
        doubt, boundary = mistake.doubt, self._boundary
        is_doubted = self._state.doubt is not None and self._state.doubt.branch is None
        if is_doubted and (doubt or mistake.is_conditional):
            return None
        dummies = {binding.inner.root for binding in boundary.call.bindings}
        if doubt and doubt.fact:
            paths = variables_of(doubt.fact)
            is_argument = any(path.root.role in ("dummy", "output") or path.root in dummies for path in paths)
            outer = self._doubt(doubt)
            if is_argument and outer is None:
                return None
            doubt = outer or doubt._replace(fact=None)
        site = self._original(mistake.site, ())[0]
        mapped, other = (found and self._original(found, ())[0] for found in (mistake.mapped, mistake.other))
        if other and mistake.kind == "missing-wait" and is_same_construct(other, site):
            return None
        gap = mistake.gap and rewritten_gap(mistake.gap, self._original)
        mistake = mistake._replace(site=site, gap=gap, mapped=mapped, other=other, doubt=doubt)
        short = next(
            (
                binding
                for binding in boundary.call.bindings
                if binding.excess and binding.loc == site.calls[0].loc
            ),
            None,
        )
        if short and mistake.kind == "map-out-of-bounds" and not (mistake.mapped or mistake.where):
            return mistake._replace(where=short.loc, detail=f"`{short.name}` {short.excess}")
        return mistake
