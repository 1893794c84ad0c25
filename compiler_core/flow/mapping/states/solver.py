"""Solves one context: follows an object through a procedure's graph, to a fixed point.

Each block keeps the different states that reach it. Two states that differ only in their facts become one
with the facts that they share, so a condition is remembered exactly as long as the object's state depends on
it. That is property simulation, as in ESP (Das, Lerner and Seigle, PLDI 2002). A call is answered by the
callee's summary for the same state.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush

from compiler_core.flow.access.conditions import variables_of
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.graph import Block, Fork, Leave, LoopTest, Nesting, Return, entry_block
from compiler_core.flow.mapping.slices.slicing import Change, Instruction, Invoke, procedure_slice
from compiler_core.flow.mapping.states import doubts, environment, tasks
from compiler_core.flow.mapping.states.aliases import after_allocation, after_pointing, reach_of
from compiler_core.flow.mapping.states.boundary import Boundary, Context
from compiler_core.flow.mapping.states.environment import Outcome, Reach
from compiler_core.flow.mapping.states.lifetimes import at_return
from compiler_core.flow.mapping.states.state import ABSENT, PRESENT, Copies, Loss, Mistake, State, Use, shape
from compiler_core.flow.mapping.states.uploads import Upload, Uploads
from compiler_core.flow.storage.paths import Path, scope_key, spelt
from compiler_core.pft.location import Loc
from compiler_core.query import Database
from compiler_core.records import NamedTuple

_MOST_STATES = 48
"""That one block tells apart."""
_MOST_COUNTS = 3
"""Of states that differ only in their reference counts, which a loop can raise for ever."""
_MOST_WORLDS = 4
_MOST_MISTAKES = 16
_MOST_LOSSES = 8


class Summary(NamedTuple):
    exits: tuple[State, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    losses: tuple[Loss, ...] = ()
    uploads: tuple[Upload, ...] = ()


class Step(NamedTuple):
    """One event on one path, for whoever watches the solver."""

    event: ev.Touch | ev.Transfer
    path: Path
    before: tuple[Copies, ...]
    outcomes: tuple[Outcome, ...]
    """For each of the worlds before it."""


class _States:
    def __init__(self) -> None:
        self._found: dict[object, dict[tuple[int, ...], State]] = {}
        self.is_full = False

    def add(self, state: State) -> tuple[object, State] | None:
        """The state to go on with, and its key. None if it adds nothing."""
        rest, counts = shape(state)
        if (alike := self._found.get(rest)) is None:
            if len(self._found) >= _MOST_STATES:
                self.is_full = True
                return None
            alike = self._found[rest] = {}
        known = alike.get(counts)
        if known is None and len(alike) >= _MOST_COUNTS:
            return None
        if known and known.facts <= state.facts and known.has_escaped <= state.has_escaped:
            return None
        if known:
            state = known._replace(
                facts=known.facts & state.facts, has_escaped=known.has_escaped and state.has_escaped
            )
        alike[counts] = state
        return (id(alike), counts), state

    def all(self) -> list[State]:
        return [state for alike in self._found.values() for state in alike.values()]


class Solver:
    def __init__(self, db: Database, context: Context, summary_of: Callable[[Context], Summary]) -> None:
        self._db, self._context, self._summary_of = db, context, summary_of
        self._slice, self._sizes = procedure_slice(db, context.slice_key), dict(context.sizes)
        self._scope = scope_key(context.unit)
        self._states = defaultdict[Block, _States](_States)
        self._pending: dict[int, tuple[Block, dict[object, State]]] = {}
        self._order: list[int] = []
        self._boundaries: dict[int, Boundary] = {}
        self._nesting = Nesting()
        self._exits, self._uploads = _States(), Uploads()
        self._mistakes: dict[object, Mistake] = {}
        self._losses: dict[Loss, None] = {}
        self.steps: list[Step] | None = None
        """Set it to a list, to have every step recorded."""
        self.callees: dict[tuple[Loc, Context], None] = {}

    def solve(self) -> Summary:
        state, watched = self._context.state, self._slice.watched
        facts = frozenset(fact for fact in state.facts if watched.issuperset(variables_of(fact)))
        self._reach(entry_block(self._slice.body), state._replace(facts=facts))
        while self._order:
            block, states = self._pending.pop(heappop(self._order))
            self._run(block, list(states.values()))
        for mistake in self._uploads.needless():
            self._mistakes.setdefault(mistake.identity, mistake)
        return Summary(
            tuple(self._exits.all()),
            tuple(self._mistakes.values())[:_MOST_MISTAKES],
            tuple(self._losses)[:_MOST_LOSSES],
            self._uploads.outside_loops(),
        )

    def _reach(self, block: Block, state: State | None) -> None:
        states = self._states[block]
        if state and (added := states.add(state)):
            if block.number not in self._pending:
                heappush(self._order, block.number)
            self._pending.setdefault(block.number, (block, {}))[1][added[0]] = added[1]
        self._note_overflow(states)

    def _note_overflow(self, states: _States) -> None:
        if states.is_full:
            path, reason = (
                min(self._context.paths),
                f"can be in more than {_MOST_STATES} states in this procedure",
            )
            self._losses[Loss(Loc(self._context.unit, 0), spelt(path.root.name, path.parts), reason)] = None

    def _run(self, block: Block, states: list[State]) -> None:
        self._nesting = block.nesting
        for instruction in block.instructions:
            count = len(states)
            states = [after for state in states for after in self._step(instruction, state) if after]
            if len(states) > count:
                merged = _States()
                for state in states:
                    merged.add(state)
                states = merged.all()
                self._note_overflow(merged)
        for state in states:
            for successor, after in self._successors(block, state):
                self._reach(successor, after)

    def _successors(self, block: Block, state: State) -> Iterable[tuple[Block, State | None]]:
        match block.end:
            case Block() as successor:
                return ((successor, state),)
            case Fork() as fork:
                return doubts.forked(state, fork, self._slice.preset)
            case LoopTest() as test:
                return doubts.looped(state, test, self._slice.watched)
            case Leave(branch, successor):
                return ((successor, doubts.leaving(state, branch)),)
            case Return(loc):
                self._return(loc, state)
        return ()

    def _return(self, loc: Loc, state: State) -> None:
        if self._context.is_root:
            for mistake in at_return(self._db, self._context.unit, state, loc):
                self._mistakes.setdefault(mistake.identity, mistake)
        if left := doubts.leaving(state, None):
            left = left._replace(passes=())
            aliases = tuple([alias for alias in left.aliases if alias[0].root.outlives(self._scope)])
            outer = (
                fact
                for fact in left.facts
                if all(path.root.outlives(self._scope) for path in variables_of(fact))
            )
            if aliases or not left.is_new or not self._context.state.aliases:
                self._exits.add(left._replace(aliases=aliases, facts=frozenset(outer)))
            else:
                self._exits.add(left._replace(aliases=(), worlds=(), facts=frozenset(outer)))

    def _step(self, instruction: Instruction, state: State) -> Iterable[State | None]:
        match instruction:
            case Change():
                return (doubts.changed(state, instruction),)
            case Invoke():
                return self._call(instruction, state)
            case ev.Point():
                return (state._replace(aliases=after_pointing(state.aliases, instruction)),)
            case ev.Lifetime(change="allocate" | "foreign"):
                return after_allocation(state, instruction, self._slice.family)
            case ev.Wait():
                return (_with_worlds(state, (copies._replace(running=()) for copies in state.worlds)),)
            case ev.Task():
                return (self._task(instruction, state),)
        return (self._event(instruction, state, None, []),)

    def _task(self, task: ev.Task, state: State) -> State:
        uses: list[Use] = []
        for event in task.body:
            state = self._event(event, state, task, uses)
        if not (task.nowait or task.depends):
            return state
        return _with_worlds(state, (tasks.after_task(copies, task, uses) for copies in state.worlds))

    def _event(
        self,
        event: ev.Touch | ev.Transfer | ev.Lifetime | ev.Escape,
        state: State,
        task: ev.Task | None,
        uses: list[Use],
    ) -> State:
        """What a task does to either copy in every world is added to `uses`."""
        reach = reach_of(state.aliases, event, self._sizes) if state.worlds else None
        if reach is None:
            return state
        outcomes = tuple([self._outcome(copies, event, reach) for copies in state.worlds])
        made = _uses(event, reach, all(outcome.is_copied for outcome in outcomes))
        uses += made
        self._note(event, reach, state, outcomes)
        found = [
            outcome.mistake or next(filter(None, (tasks.collision(copies, use, task) for use in made)), None)
            for copies, outcome in zip(state.worlds, outcomes, strict=True)
        ]
        worlds: Iterable[Copies] = [copies for outcome in outcomes for copies in outcome.worlds]
        if found[0] and (all(found) or found[0].boxes):
            mistake = found[0]._replace(is_only_if_absent=not all(found), rests_on_facts=bool(state.facts))
            self._report(mistake, state)
            worlds = [environment.reported(copies, mistake) for copies in worlds]
            worlds = worlds or [PRESENT] * (mistake.kind == "not-present")
        elif any(outcome.loss and not outcome.worlds for outcome in outcomes):
            worlds = ()
        if any(outcome.loss for outcome in outcomes):
            state = state._replace(has_escaped=True)
        return _with_worlds(state, worlds)

    def _outcome(
        self, now: Copies, event: ev.Touch | ev.Transfer | ev.Lifetime | ev.Escape, reach: Reach
    ) -> Outcome:
        if isinstance(event, ev.Touch):
            return environment.touched(now, event, reach)
        if isinstance(event, ev.Transfer):
            return environment.transferred(now, event, reach)
        return (
            environment.escaped(now, event, reach)
            if isinstance(event, ev.Escape)
            else environment.freed(now, reach)
        )

    def _note(self, event: ev.Event, reach: Reach, state: State, outcomes: tuple[Outcome, ...]) -> None:
        for outcome in outcomes:
            if outcome.loss:
                self._losses[Loss(reach.site.loc, reach.site.name, outcome.loss)] = None
        if isinstance(event, ev.Transfer) and event.is_inward and event.copies:
            is_made = (
                all(outcome.is_copied for outcome in outcomes) and reach.is_direct and not reach.view.is_piece
            )
            is_array = event.access.place.entity.rank > 0
            is_filled = all(copies.fill and copies.fill[0] == "host" for copies in state.worlds)
            upload = Upload(reach.site, event.view.box, is_filled, _mapped_at(state))
            self._uploads.note(event, self._nesting, [upload] if is_made and is_array else [])
        if self.steps is not None and isinstance(event, ev.Touch | ev.Transfer) and reach.site.path:
            self.steps.append(Step(event, reach.site.path, state.worlds, outcomes))

    def _report(self, mistake: Mistake, state: State) -> None:
        if state.doubt and state.doubt.branch is None:
            mistake = mistake._replace(doubt=state.doubt, rests_on_facts=True)
        events = (mistake.site.event, mistake.gap and mistake.gap.cause.event)
        is_unsure = mistake.doubt and any(
            isinstance(event, ev.Touch) and event.is_by_root for event in events
        )
        if not (is_unsure or doubts.is_of_the_first_pass(mistake, self._nesting)):
            mistake = mistake._replace(is_conditional=mistake.is_conditional or self._nesting.depth > 0)
            known = self._mistakes.setdefault(mistake.identity, mistake)
            if known.doubt and not mistake.doubt:
                self._mistakes[mistake.identity] = mistake

    def _is_idle(self, invoke: Invoke, state: State) -> bool:
        """Whether the call makes only host accesses that can neither go wrong nor change the state."""
        flags = invoke.flags & fp.OF_DATA
        if flags == fp.HOST_READ and self.steps is None:
            return not any(copies.host or copies.running for copies in state.worlds)
        return not flags & ~(fp.HOST_READ | fp.HOST_WRITE) and all(
            copies == ABSENT for copies in state.worlds
        )

    def _boundary(self, invoke: Invoke) -> Boundary:
        if id(invoke) not in self._boundaries:
            self._boundaries[id(invoke)] = Boundary(self._db, self._context, self._slice.family, invoke)
        return self._boundaries[id(invoke)]

    def _call(self, invoke: Invoke, state: State) -> Iterator[State | None]:
        boundary = None if self._is_idle(invoke, state) else self._boundary(invoke)
        crossing = boundary.crossed(state) if boundary else None
        if boundary is None or crossing is None:
            if invoke.flags & (fp.WAIT | fp.NOWAIT):
                state = _with_worlds(state, (copies._replace(running=()) for copies in state.worlds))
            yield doubts.with_facts(state, doubts.without(state.facts, invoke.changes))
            return
        self.callees[invoke.loc, crossing.context] = None
        summary = self._summary_of(crossing.context)
        for mistake in filter(None, map(crossing.lifted, summary.mistakes)):
            self._report(mistake, state)
        self._losses.update(dict.fromkeys(summary.losses))
        fixed = (upload for upload in summary.uploads if boundary.is_fixed(upload.box))
        lifted = [
            Upload(
                boundary.lifted(site),
                boundary.box_outward(box),
                is_filled,
                _mapped_at(state) if at < 0 else invoke.loc.index,
            )
            for site, box, is_filled, at in fixed
        ]
        self._uploads.note(invoke, self._nesting, lifted)
        yield from map(crossing.returned, summary.exits)


def _mapped_at(state: State) -> int:
    presence = state.worlds[0].presence if state.worlds else None
    return presence.site.index if presence and presence.site else -1


def _with_worlds(state: State, worlds: Iterable[Copies]) -> State:
    found = tuple(worlds)
    if len(found) > 1:
        unique = {shape(State((), (copies,))): copies for copies in reversed(found)}
        found = tuple(
            [copies for copies in dict.fromkeys(found) if any(copies is kept for kept in unique.values())]
        )
    return state._replace(worlds=found if len(found) <= _MOST_WORLDS else (ABSENT, PRESENT))


def _uses(event: ev.Event, reach: Reach, is_copied: bool) -> list[Use]:
    where = reach.view.box, reach.view.tag, reach.site
    if isinstance(event, ev.Transfer) and is_copied:
        return [Use(event.is_inward, False, *where), Use(not event.is_inward, True, *where)]
    # A kernel takes its copies of scalars when it is launched.
    if isinstance(event, ev.Touch) and (event.side == "device" or not event.construct) and not reach.is_part:
        return [Use(event.side == "host", event.writes, *where)]
    return []
