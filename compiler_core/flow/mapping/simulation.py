"""Plays a procedure's script to find the faults in how it moves data.

A caller that we cannot see may have mapped the arguments and the global variables. So the script is played
once with all of them absent from the device and once with all present, and only what goes wrong both times
counts. A branch is assumed to be taken, and a loop to run twice.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress
from operator import is_not

from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.effects import is_outside
from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping import events, tasks
from compiler_core.flow.mapping.copies import FOR_EVER, UNKNOWN, Copies, agreed, sometimes, without_doubts
from compiler_core.flow.mapping.environment import Environment, Fault
from compiler_core.flow.mapping.events import Move, Script, Touch
from compiler_core.flow.mapping.script import has_unified_memory, procedure_script
from compiler_core.flow.mapping.tasks import Running, Use
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query

_State = dict[Place, Copies]
_REPLAYED_DEPTH = 3
"""Loops nested deeper run once, or the time would double with each."""
_MOST_RUNNING = 32
_WITHOUT_COPIES = ("lost-scalar-write", "missing-wait")


@query
def data_faults(db: Database, unit: UnitId) -> tuple[Fault, ...]:
    script = procedure_script(db, unit) if leads_to_device(db, unit) else None
    if not script:
        return ()
    is_main, end = unit_kind(db, unit) == "program", Loc(unit, unit_tree(db, unit).last)
    faults = Player(script, unit, is_main, is_present=False).run(script, end)
    if faults and not is_main:
        again = Player(script, unit, is_main, is_present=True).run(script, end)
        confirmed = {(each.place, id(each.event)) for each in again}
        faults = [
            each
            for each in faults
            if (each.place, id(each.event)) in confirmed
            or each.code in ("freed-while-mapped", "map-out-of-bounds")
        ]
    if has_unified_memory(db, unit):
        faults = [each for each in faults if each.code in _WITHOUT_COPIES]
    first: dict[object, Fault] = {}
    for each in faults:
        first.setdefault((each.code, each.place, (each.gap.cause if each.gap else each.event).loc), each)
    return tuple(first.values())


def _differing(first: _State, second: _State) -> Iterator[Place]:
    """Every state has the same places in the same order."""
    return compress(first, map(is_not, first.values(), second.values()))


def _merged(states: list[_State]) -> _State:
    state = dict(states[0])
    for other in states[1:]:
        state.update({place: agreed(state[place], other[place]) for place in _differing(state, other)})
    return state


class Player(Environment):
    def __init__(self, script: Script, unit: UnitId, is_main: bool, is_present: bool) -> None:
        def initial(place: Place) -> Copies:
            root = place.root
            if root.attributes & {"equivalence", "volatile", "threadprivate", "construct"}:
                return UNKNOWN
            is_indirect = any(each.is_indirect for each in (root, *place.path))
            is_old = is_outside(root, unit) or root.is_static or "pointer" in root.attributes
            is_resident = "declare target" in root.attributes and not is_indirect
            return Copies(FOR_EVER if is_resident or (is_present and is_old) else 0)

        super().__init__(script, initial)
        self._unit, self._is_main = unit, is_main
        self._running: tuple[Running, ...] = ()
        self._uses: list[Use] = []
        self._left: dict[str, list[_State]] = {"return": []}
        self._loops: list[tuple[events.Repeat, set[tuple[Place, str]] | None]] = []
        self._calls = 0
        self._branched: set[Place] = set()
        """What a branch in the innermost loop has changed."""

    def run(self, script: Script, end: Loc) -> list[Fault]:
        if self._play(script):
            self._check_exit(end)
        return self.faults

    def _play(self, script: Script) -> bool:
        """Whether its end is reached."""
        for event in script:
            match event:
                case Touch():
                    self._touch(event)
                case Move():
                    self._move(event)
                case events.Forget(what):
                    self._forget(what)
                case events.Wait():
                    self._running = ()
                case events.Task():
                    self._task(event)
                case events.Leave(loc, kind):
                    if kind == "return" and not self._calls:
                        self._check_exit(loc)
                    self._left.setdefault(kind, []).append(dict(self.state))
                    return False
                case events.Called(body):
                    self._called(body)
                case events.Branch() | events.Repeat():
                    if not (self._branch(event) if isinstance(event, events.Branch) else self._repeat(event)):
                        return False
        return True

    def _forget(self, what: Place | str) -> None:
        if isinstance(what, Place):
            self.forget(what)
        for place in self.state if isinstance(what, str) else ():
            is_global = place.root.owner.unit != self._unit or place.root.common
            if what == "all" or is_global or "target" in place.root.attributes:
                self.state[place] = UNKNOWN

    def _use(self, use: Use) -> None:
        self._uses.append(use)
        if self._running and (fault := tasks.collision(self._running, use)):
            self.faults.append(fault)

    def _touch(self, touch: Touch) -> None:
        # A kernel takes its copies of scalars when it is launched.
        if touch.side == "device" or not touch.kernel:
            for place in self.parts(touch.place):
                self._use(Use(place, touch.side, touch.access.mode != "read", touch))
        self.touch(touch)

    def _move(self, move: Move) -> None:
        source, destination = ("host", "device") if move.is_inward else ("device", "host")
        for place in self.move(move):
            self._use(Use(place, source, False, move))
            self._use(Use(place, destination, True, move))
            loop, touched = self._loops[-1] if self._loops else (None, None)
            if loop and touched is not None and place == move.place and move.hull and move.action != "exit":
                modes = ("write", "device write") if move.mapping.map_type == "to" else ("read", "write")
                if move.is_inward and not any((place, mode) in touched for mode in modes):
                    self.faults.append(Fault("transfer-in-loop", place, move, where=loop.loc))

    def _task(self, task: events.Task) -> None:
        # Launches from one line, in a loop, usually work on different pieces.
        running, awaited = self._running, tasks.awaited(self._running, task)
        self._running, self._uses = tasks.others(running, awaited), []
        self._play(task.body)
        if task.nowait:
            started = Running(task, tuple(self._uses), awaited)
            self._running = (*tasks.others(running, {id(task)}), started)[-_MOST_RUNNING:]

    def _called(self, body: Script) -> None:
        outer, self._left = self._left, {}
        self._calls += 1
        if not self._play(body) and self._left.get("return"):
            self.state = _merged(self._left["return"])
        self._calls -= 1
        self._left = outer

    def _branch(self, branch: events.Branch) -> bool:
        before, running, outer = self.state, self._running, self.conditions
        self.conditions = (*outer, branch.names)
        ends, still = [], []
        for arm in branch.arms:
            self.state, self._running = dict(before), running
            if self._play(arm):
                ends.append(self.state)
                still.append(self._running)
        self.conditions, self.state = outer, dict(before)
        self._running = tasks.after_branch(running, still)
        for place in {place for end in ends for place in _differing(before, end)}:
            changed = [end[place] for end in ends if end[place] != before[place]] or [before[place]]
            after = changed[0]
            for other in changed[1:]:
                after = agreed(after, other)
            self._branched.add(place)
            is_certain = branch.exhaustive and len(changed) == len(ends)
            self.state[place] = after if is_certain else sometimes(before[place], after, branch.names)
        return bool(ends) or not branch.exhaustive

    def _repeat(self, loop: events.Repeat) -> bool:
        outer = {kind: self._left.pop(kind, []) for kind in ("exit", "cycle")}
        passes = 2 if len(self._loops) < _REPLAYED_DEPTH and loop.trips not in (0, 1) else 1
        branched, self._branched = self._branched, set()
        start, is_live = len(self.faults), True
        for number in range(passes):
            if number:
                # On the first pass, a branch may well skip what needs an earlier one.
                sure = {id(each) for each in loop.body if not isinstance(each, events.Branch)}
                direct = {id(x) for each in loop.body if id(each) in sure for x in events.flattened((each,))}
                self.faults[start:] = [each for each in self.faults[start:] if id(each.event) in direct]
            self._loops.append((loop, _host_accesses(loop.body) if number else None))
            is_live = self._play(loop.body)
            self._loops.pop()
            ends = [self.state] * is_live + self._left.pop("cycle", [])
            if not ends:
                break
            self.state = ends[0] if is_live else _merged(ends)
        exits = self._left.pop("exit", [])
        ends = exits if loop.is_endless else [self.state, *exits]
        self._left.update(outer)
        if ends:
            self.state = _merged(ends) if ends[1:] else ends[0]
            self.state.update({place: without_doubts(self.state[place]) for place in self._branched})
        branched |= self._branched
        self._branched = branched
        return bool(ends)

    def _check_exit(self, loc: Loc) -> None:
        for place, now in self.state.items() if not self._is_main else ():
            root = place.root
            is_own = not is_outside(root, self._unit) and not root.is_static
            is_pointer = any("pointer" in each.attributes for each in (root, *place.path))
            mapped = now.mapped if is_own and not is_pointer and self.is_sure(now.guards) else None
            if mapped and mapped.place == place and mapped.directive.name == "target enter data":
                self.faults.append(Fault("unbalanced-map", place, mapped, where=loc))
            is_result = (
                root.attributes & {"result", "intent(out)", "intent(inout)"} and root.owner.unit == self._unit
            )
            for gap in now.host if is_result else ():
                if gap.kind == "private" or (
                    "result" in root.attributes and gap.dropped and gap.kind == "written"
                ):
                    code = "lost-scalar-write" if gap.kind == "private" else "lost-device-write"
                    self.faults.append(Fault(code, place, gap.cause, gap, where=loc))


def _host_accesses(script: Script) -> set[tuple[Place, str]]:
    """What the host itself does with each place, or may do, and which the device writes."""
    found = set()
    for each in events.flattened(script):
        if isinstance(each, Touch) and each.side == "host":
            found.add((each.place, "read" if each.access.mode == "read" else "write"))
        elif isinstance(each, Touch) and each.access.mode != "read":
            found.add((each.place, "device write"))  # A copy to the device undoes it.
        elif isinstance(each, Move) and each.action == "update" and not each.is_inward:
            found.add((each.place, "write"))
    return found
