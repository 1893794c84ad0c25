"""Which way a branch goes, and which paths are believed.

Facts decide some branches. Any other is taken both ways, and that gives paths which no run takes, because
two conditions often agree for a reason that cannot be seen. One kind is behind nearly all false warnings:
the path that takes an arm *without* the update, map or write that another arm has and that the object needs.

    if (step == last) then
      !$omp target update from(u)      ! Skipping this leaves the host's copy stale.
    end if

Such a path gets a `Doubt`. Once it has left the branch, it goes on only if the condition is a plain choice,
such as a flag, and only until that flag changes or a second branch goes undecided. A mistake on it names the
condition. The other arm's path always goes on, so the object is still followed.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.conditions import (
    Comparison,
    Condition,
    assume,
    comparisons_in,
    decide,
    equals,
    is_inquiry,
    negation,
    variables_of,
)
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.graph import Block, Fork, LoopTest, Nesting, Way
from compiler_core.flow.mapping.slices.slicing import Change
from compiler_core.flow.mapping.states.state import Doubt, Gap, Mistake, State
from compiler_core.flow.storage.paths import Path

Facts = frozenset[Condition[Path]]
_MOST_FACTS = 16
_POINTED_TO = 1 << 30
"""Beside the flags of `footprints.py`: a pointer is made to denote this very object."""
_EXISTENCE = ("allocated({})", "associated({})", "associated({},{})")
_NO_CHOICE = ("allocated(", "associated(", "type(", "size(", "len_trim(", "len(")
"""Tests with these guard against missing data or errors."""


def _repairs(gap: Gap, on_host: bool) -> int:
    if not on_host:
        return fp.COPY_IN | fp.DEVICE_SET
    return fp.COPY_OUT | fp.HOST_WRITE | (fp.DEVICE_WRITE if gap.dropped or gap.kind == "private" else 0)


def _needs(state: State) -> list[int]:
    """For each thing that is amiss or may be, the flags of what would change it."""
    found = [fp.REBIND, _POINTED_TO]
    for copies in state.worlds:
        found.append(fp.EXIT if copies.presence else fp.ENTER)
        found += (_repairs(gap, True) for gap in copies.host if not gap.is_reported)
        found += (_repairs(gap, False) for gap in copies.device if not gap.is_reported)
        found += [fp.WAIT] * bool(copies.running)
    return found


def _decided(guard: ev.Guard, state: State) -> bool | None:
    if not isinstance(guard, tuple):
        return guard
    asked = [test for test in comparisons_in(guard) if test.subject in _EXISTENCE]
    return decide(
        guard,
        state.facts.union(filter(None, (_known(test, state) for test in asked))) if asked else state.facts,
    )


def _known(test: Comparison[Path], state: State) -> Condition[Path] | None:
    """What the object's own state says about `allocated` or `associated`."""
    aliases = {path for path, view in state.aliases if not view.is_piece}
    named = [path in aliases for path in test.variables]
    if len(named) == 2:
        return None if not any(named) else test if all(named) else negation(test)
    is_in_use = len(aliases) > 1 or any(copies.presence or copies.host for copies in state.worlds[:1])
    return test if is_in_use and any(path == test.variables[0] for path, _ in state.aliases) else None


def _assuming(guard: ev.Guard, outcome: bool, facts: Facts) -> Facts:
    if not isinstance(guard, tuple) or len(facts) >= _MOST_FACTS:
        return facts
    return assume(guard if outcome else negation(guard), facts)


def forked(state: State, fork: Fork, preset: frozenset[Path]) -> Iterator[tuple[Block, State]]:
    taken: list[tuple[Way, State]] = []
    failed: list[ev.Arm] = []
    for way in fork.ways:
        guard = way.arm.guard
        outcome = _decided(guard, state)
        if outcome is not False:
            taken.append(
                (way, state if outcome else state._replace(facts=_assuming(guard, True, state.facts)))
            )
        if outcome:
            break
        if outcome is None:
            failed.append(way.arm)
            state = state._replace(facts=_assuming(guard, False, state.facts))
    if not failed:
        return iter([(way.block, inside) for way, inside in taken])
    if state.doubt and state.doubt.branch is None:
        return iter(())
    if fork.branch.is_clause and any(
        copies.presence and copies.presence.is_conditional for copies in state.worlds
    ):
        return iter([(taken[0][0].block, taken[0][1])])
    return _with_doubts(state, fork, taken, failed, preset)


def _with_doubts(
    state: State, fork: Fork, taken: list[tuple[Way, State]], failed: list[ev.Arm], preset: frozenset[Path]
) -> Iterator[tuple[Block, State]]:
    def is_pointed_to(way: Way) -> bool:
        return any(path.below(target) is not None for path, _ in state.aliases for target in way.targets)

    taken = [
        (way._replace(flags=way.flags | _POINTED_TO * is_pointed_to(way)), inside) for way, inside in taken
    ]
    offered = 0
    for way, _ in taken:
        offered |= way.flags if way.ending != "stop" else 0
    needs = [need for need in _needs(state) if need & offered]
    missed = [_left_undone(needs, way) for way, _ in taken]
    has_sure_way = any(
        not flags and way.ending != "stop" for flags, (way, _) in zip(missed, taken, strict=True)
    )
    for flags, (way, inside) in zip(missed, taken, strict=True):
        if flags and has_sure_way:
            is_own = way.arm in failed
            arm = way.arm if is_own else failed[0]
            guard = arm.guard if isinstance(arm.guard, tuple) and (is_own or not failed[1:]) else None
            fact = guard and (guard if is_own else negation(guard))
            is_believed = fact and not state.doubt and _is_a_choice(fact, fork, way, preset)
            doubt = Doubt(fork.branch.loc.index, arm.loc, is_own, fact if is_believed else None, flags)
            inside = inside._replace(doubt=doubt)
        yield way.block, inside


def _left_undone(needs: list[int], way: Way) -> int:
    flags = 0
    for need in needs:
        flags |= 0 if need & way.flags else need
    return flags


def _is_a_choice(fact: Condition[Path], fork: Fork, way: Way, preset: frozenset[Path]) -> bool:
    """Whether users may well run the program with the condition either way."""

    def is_plain(test: Comparison[Path]) -> bool:
        if any(word in test.subject for word in _NO_CHOICE) or test.value == "":
            return False
        if way.ending == "return":
            return test.value is True and test.subject in ("{}", "present({})")
        if test.relation == "<" or "<" in test.subject:
            return fork.branch.is_clause and test.value not in (0, 1, 2) if test.relation == "<" else False
        return True

    variables = variables_of(fact)
    is_state = any(path in preset or path.root.has_initial_value for path in variables)
    return bool(variables) and not is_state and all(map(is_plain, comparisons_in(fact)))


def leaving(state: State, branch: int | None) -> State | None:
    """At the end of an arm. None if the path ends here."""
    doubt = state.doubt
    if doubt is None or doubt.branch is None or branch not in (None, doubt.branch):
        return state
    if not any(need & doubt.missed for need in _needs(state)):
        return state._replace(doubt=None)
    return with_facts(state._replace(doubt=doubt._replace(branch=None)), state.facts)


def with_facts(state: State, facts: Facts) -> State | None:
    doubt = state.doubt
    if doubt and doubt.branch is None and not (doubt.fact and decide(doubt.fact, facts)):
        return None
    return state if facts is state.facts else state._replace(facts=facts)


def without(facts: Facts, changes: tuple[Change, ...]) -> Facts:
    if not facts:
        return facts
    stale = [
        fact
        for fact in facts
        for path in variables_of(fact)
        for change in changes
        if change.path == path and (change.is_redefined or not is_inquiry(fact))
    ]
    return facts.difference(stale) if stale else facts


def changed(state: State, change: Change) -> State | None:
    facts = without(state.facts, (change,))
    value = decide(change.condition, state.facts) if change.condition else change.constant
    if value is not None:
        facts = _assuming(equals(change.path, value), True, facts)
    return with_facts(state, facts)


def _unrolled(state: State, test: LoopTest, watched: frozenset[Path]) -> tuple[Block, State | None]:
    loop, index = test.loop, test.loop.loc.index
    number = 0 if test.is_entry else dict(state.passes).get(index, len(loop.values)) + 1
    outer = tuple([entry for entry in state.passes if entry[0] < index])
    goes_on = number < len(loop.values)
    state = state._replace(passes=(*outer, (index, number)) if goes_on else outer)
    change = (
        Change(loop.counter, loop.values[number] if goes_on else None)
        if loop.counter in watched and loop.counter
        else None
    )
    return test.body if goes_on else test.after, changed(state, change) if change else state


def looped(state: State, test: LoopTest, watched: frozenset[Path]) -> Iterator[tuple[Block, State | None]]:
    loop, facts = test.loop, state.facts
    if loop.values:
        yield _unrolled(state, test, watched)
        return
    if loop.counter is None and not loop.trips and loop.on_last_pass is None:
        goes_on = _decided(loop.guard, state)
        if goes_on is not False:
            yield test.body, state._replace(facts=facts if goes_on else _assuming(loop.guard, True, facts))
        if goes_on is False or (goes_on is None and not test.is_entry):
            yield (
                test.after,
                state._replace(facts=facts if goes_on is False else _assuming(loop.guard, False, facts)),
            )
        return
    is_last = loop.trips == (0 if test.is_entry else 1) or (
        not test.is_entry and _decided(loop.on_last_pass, state)
    )
    if loop.counter in watched and loop.counter:
        facts = without(facts, (Change(loop.counter),))
        if not is_last:
            yield test.body, with_facts(state, _assuming(loop.on_first_pass, test.is_entry, facts))
    elif not is_last:
        yield test.body, state
    if is_last or (is_last is None and not test.is_entry):
        yield test.after, with_facts(state, facts)


def is_of_the_first_pass(mistake: Mistake, nesting: Nesting) -> bool:
    """Whether it needs a branch to go a certain way before the loop around it has once put things right."""
    gap, event = mistake.gap, mistake.site.event
    if gap is None:
        return False
    repairs = _repairs(gap, not (isinstance(event, ev.Touch) and event.side == "device"))
    return any(
        scope.flags & repairs
        and not scope.loop.loc.index <= gap.cause.index <= scope.last
        and (mistake.is_conditional or mistake.doubt or nesting.depth > scope.depth)
        for scope in nesting.loops
    )
