"""Chooses what to offload: the construct at a line, or all of one kind in some files.

Of plain loops it takes the outermost that are parallel, so it goes into a time step's loop and finds the
nests there. A loop in a procedure that a new kernel calls stays as it is, since it runs on the device
already.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path
from typing import Literal

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import are_other_programs, callees_of
from compiler_core.flow.access.procedure import accesses_of, has_directives, unit_flow
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.pft.units import specification, unit_tree
from compiler_core.porting.nests.parallel import flow_loops
from compiler_core.porting.offload import assignments, kernels, parallel_do
from compiler_core.porting.offload.concurrent import header_of
from compiler_core.porting.offload.maps import Resident
from compiler_core.porting.outcome import Port, merged
from compiler_core.porting.places import Placed, is_pure, note, placed, refusal, statement_on, switched_off
from compiler_core.porting.trials import Job, tried
from compiler_core.porting.uses import with_callers
from compiler_core.query import Database, cyclic_query
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal, Span
from compiler_core.sema.call_graph import callers
from compiler_core.sema.mentions import statement_of
from compiler_core.source.reader import source_file
from compiler_core.syntax.statements import Forall

Kind = Literal["loop", "parallel", "concurrent"]
_NAMES = {
    "loop": "plain loop or array assignment",
    "parallel": "`parallel do`",
    "concurrent": "`do concurrent`",
}
_FEWEST_ITERATIONS = 32
"""A nest that is known to have fewer is offloaded only if it is asked for by its line."""


class _Attempt(NamedTuple):
    job: Job
    unit: UnitId
    callees: frozenset[UnitId]
    globals: Resident


def kind_of(statement: Placed) -> Kind | None:
    node = statement.node
    if isinstance(node, pft.OmpConstruct):
        return "parallel" if node.stmt.leaves[0] == "parallel" else None
    if isinstance(node, pft.DoConstruct):
        return "concurrent" if header_of(node) else "loop"
    return "loop" if assignments.is_array_assignment(statement) else None


def construct_on(db: Database, path: Path, line: int) -> Placed | None:
    """The one that starts on a line. A directive's loop stands for the construct, and so does its `do`."""
    found = statement_on(db, path, line)
    while found and found.around and isinstance(outer := found.around[-1], pft.OmpConstruct):
        is_bound = outer.stmt.leaves[0] in ("parallel", "do") and kind_of(found) != "parallel"
        if not (
            is_bound and (outer.stmt.leaves != ("parallel",) or isinstance(found.node, pft.OmpConstruct))
        ):
            break
        found = placed(db, found.loc.unit)[outer.index]
    return found if found and kind_of(found) else None


def offload(db: Database, paths: Sequence[Path], kind: Kind, line: int | None) -> Port:
    if line is not None:
        return _one(db, paths[0], kind, line)
    searches = _searched(db, paths, kind, frozenset())
    if resident := frozenset(
        own for search in searches.values() for made in search.attempts for own in made.globals
    ):
        searches = _searched(db, paths, kind, resident)  # The other kernels must know of them too.
    attempts = [attempt for search in searches.values() for attempt in search.attempts]
    launching = with_callers(db, {attempt.unit for attempt in attempts})
    passed: list[Job] = []
    failed: list[Note] = []
    on_device: set[UnitId] = set()
    while attempts:
        called = {callee for attempt in attempts for callee in attempt.callees}
        outermost = [attempt for attempt in attempts if attempt.unit not in called]
        jobs, notes = tried(db, [attempt.job for attempt in outermost], passed)
        passed, failed = passed + jobs, failed + notes
        on_device.update(*(attempt.callees for attempt in outermost if attempt.job in jobs))
        attempts = [attempt for attempt in attempts if attempt.unit in called - on_device]
    rest = (search.notes(launching) for unit, search in searches.items() if unit not in on_device)
    unseen = (_unseen(db, path, kind) for path in paths)
    return merged((*(job.port for job in passed), *rest, Port(undone=tuple(failed)), *unseen))


def _unseen(db: Database, path: Path, kind: Kind) -> Port:
    """A syntax error may hide any construct, and so may the preprocessor."""
    problems = ((unit, unit_tree(db, unit).problems) for unit in file_units(db, path))
    undone = [
        note(db, Loc(unit, found[0].index), f"nothing in this procedure is offloaded: {found[0].message}")
        for unit, found in problems
        if found
    ]
    source = source_file(db, path)
    undone += [Note(source.refusal.span, source.refusal.message)] if source.refusal else []
    opening = {"loop": ["do"], "parallel": ["parallel"], "concurrent": ["do", "concurrent"]}[kind]
    skipped = (
        Note(
            span,
            f"the preprocessor skips this code, so its {_NAMES[kind].partition(' or ')[0]} stays as it is",
        )
        for span, lines in switched_off(db, Span(path, 0, 0, len(source.lines), 0))
        if any(words[: len(opening)] == opening for words in lines)
    )
    return Port((), tuple(undone), tuple(skipped))


def _searched(db: Database, paths: Sequence[Path], kind: Kind, resident: Resident) -> dict[UnitId, _Search]:
    searches = {unit: _Search(db, unit, kind, resident) for path in paths for unit in file_units(db, path)}
    for unit, search in searches.items():
        if not unit_tree(db, unit).problems:
            search.body(unit_tree(db, unit).body)
    return searches


def _one(db: Database, path: Path, kind: Kind, line: int) -> Port:
    found = construct_on(db, path, line)
    if found is None or kind_of(found) != kind:
        own = kind_of(found) if found else None
        advice = f"; it has a {_NAMES[own]}, which `--from {own}` offloads" if own else ""
        return Port(
            undone=(Note(Span(path, line, 0, line + 1, 0), f"no {_NAMES[kind]} starts on this line{advice}"),)
        )
    place = locate(db, found.loc)
    try:
        attempt = _attempt(db, found, place)
    except Refusal as obstacle:
        return Port(undone=(_left(found, place, obstacle),))
    passed, notes = tried(db, [attempt.job])
    return passed[0].port if passed else Port(undone=tuple(notes))


def _left(construct: Placed, own: Span, obstacle: Refusal) -> Note:
    """At what is in the way, unless that is in another procedure's file."""
    [cause] = obstacle.notes
    if cause.span.path != own.path:
        where = f"{cause.span.path.name}:{cause.span.line + 1}"
        return Note(own, f"this is not offloaded, because of {where}: {cause.message}")
    noun = "loop" if isinstance(construct.node, pft.DoConstruct) else "construct"
    what = "this" if cause.span.line == own.line else f"the {noun} on line {own.line + 1}"
    return Note(cause.span, f"{what} is not offloaded: {cause.message}")


def _attempt(db: Database, construct: Placed, place: Span, resident: Resident = frozenset()) -> _Attempt:
    """It may try an edit, after which the indices of statements differ. `place` stays valid."""
    unit = construct.loc.unit
    if why := _why_not_here(construct) or _why_not_in(db, unit):
        raise refusal(db, construct.loc, why)
    if isinstance(construct.node, pft.OmpConstruct):
        port, made = parallel_do.offloaded(db, construct, resident)
    elif isinstance(construct.node, pft.DoConstruct):
        port, *made = kernels.offloaded(db, construct, resident=resident)
    else:
        port, *made = assignments.offloaded(db, construct)
    callees = frozenset(callee for kernel in made for callee in kernel.nest.reach.callees)
    used = frozenset(
        own for kernel in made for own in kernel.nest.reach.globals if "link" not in own.attributes
    )
    if made[1:] and not used <= resident:
        return _attempt(db, construct, place, resident | used)
    return _Attempt(Job(place, port), unit, callees, used)


def _why_not_here(construct: Placed) -> str:
    for outer in construct.around:
        if isinstance(outer, pft.OmpConstruct) and outer.stmt.name != "target data":
            return f"it is inside a `{outer.stmt.name}` construct"
        is_forall = isinstance(statement_of(outer), Forall)
        if is_forall or header_of(outer) or isinstance(outer, pft.WhereConstruct | pft.BrokenConstruct):
            return "no directive may stand in the construct around it"
    return ""


def _why_not_in(db: Database, unit: UnitId) -> str:
    """Why one host thread may not be all that runs the procedure."""
    if is_pure(db, unit):
        return f"`{unit.name}` is pure, so it cannot launch a kernel"
    if specification(db, unit).broken or unit_tree(db, unit).problems:
        return f"`{unit.name}` has a syntax error"
    return _why_called_in_parallel(db, unit)


@cyclic_query(lambda _: "")
def _why_called_in_parallel(db: Database, unit: UnitId) -> str:
    if is_declared_for_device(db, unit):
        return f"`{unit.name}` runs on the device already"
    for caller in (caller for caller in callers(db, unit) if not are_other_programs(db, caller, unit)):
        for step, context in tree.steps(unit_flow(db, caller).body) if has_directives(db, caller) else ():
            calls = (event for event in step.events if isinstance(event, tree.Invocation))
            is_inside = tree.is_within(context, "target", "teams", "parallel")
            if is_inside and any(unit in callees_of(db, caller, call.procedure) for call in calls):
                return f"`{caller.name}` calls `{unit.name}` in a kernel or a parallel region"
        if why := _why_called_in_parallel(db, caller):
            return why
    return ""


class _Search:
    """Finds the constructs of one kind in a procedure."""

    def __init__(self, db: Database, unit: UnitId, kind: Kind, resident: Resident) -> None:
        self._db, self._unit, self._kind, self._resident = db, unit, kind, resident
        self.attempts: list[_Attempt] = []
        self._undone: list[tuple[Note, set[UnitId]]] = []
        """Each with what its loop calls."""
        self._remarks: list[Note] = []

    def notes(self, launching: set[UnitId]) -> Port:
        """A loop around new kernels is not left undone, even if they are in what it calls."""
        undone = [left for left, called in self._undone if called.isdisjoint(launching)]
        around = [left for left, called in self._undone if not called.isdisjoint(launching)]
        return Port((), tuple(undone), (*self._remarks, *around))

    def body(self, body: Sequence[pft.Executable | pft.Branch]) -> None:
        for node in body if not is_declared_for_device(self._db, self._unit) else ():
            if isinstance(node, pft.Simple):
                continue
            found = placed(self._db, self._unit)[node.index]
            if found.node is node and kind_of(found) == self._kind:
                self._construct(found)
            elif not _why_not_here(found._replace(around=(node,))) or self._is_hidden_by(node):
                self.body(pft.nested_in(node))

    def _is_hidden_by(self, node: pft.Executable | pft.Branch) -> bool:
        """What lies in a host's construct is reported. Loops in a kernel, or shared out, need no word."""
        is_host = isinstance(node, pft.OmpConstruct) and node.stmt.leaves[0] != "target"
        return is_host and self._kind != "loop"

    def _construct(self, found: Placed) -> None:
        if self._kind == "loop" and self._is_short(found):
            self.body(pft.nested_in(found.node))
            return
        place = locate(self._db, found.loc)
        try:
            self.attempts.append(_attempt(self._db, found, place, self._resident))
        except Refusal as obstacle:
            counts, left = (len(self.attempts), len(self._undone)), _left(found, place, obstacle)
            if self._kind == "loop" and not self._is_over_cells(found):
                self.body(pft.nested_in(found.node))
            if len(self.attempts) > counts[0]:
                self._remarks.append(left)
            else:  # One reason is enough for a nest.
                self._undone[counts[1] :] = [(left, set(self._called_by(found)))]

    def _called_by(self, found: Placed) -> Iterator[UnitId]:
        loop = flow_loops(self._db, self._unit).get(found.node.index) if self._kind == "loop" else None
        for event in (event for step, _ in tree.steps(loop.body if loop else ()) for event in step.events):
            if isinstance(event, tree.Invocation):
                yield from callees_of(self._db, self._unit, event.procedure)

    def _is_over_cells(self, found: Placed) -> bool:
        """It walks a grid's first dimension and works on each cell, where a launch costs far too much."""
        loop = flow_loops(self._db, self._unit).get(found.node.index)
        if loop is None or all(isinstance(node, tree.Loop) for node in loop.body):
            return False
        made = (access for step, _ in tree.steps(loop.body) for access in accesses_of(step))
        return any(access.subscripts[1:] and loop.counter in access.subscripts[0].names for access in made)

    def _is_short(self, found: Placed) -> bool:
        loop = flow_loops(self._db, self._unit).get(found.node.index)
        trips = list(_trips((loop,))) if loop else [None]
        return None not in trips and prod(filter(None, trips)) < _FEWEST_ITERATIONS


def _trips(body: tree.Body) -> Iterator[int | None]:
    return (node.trips for node, _ in tree.walk(body) if isinstance(node, tree.Loop))
