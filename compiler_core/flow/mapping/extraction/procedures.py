"""Turns a procedure's flow tree into its events.

They do not depend on what its callees do, only on their interfaces. Statements are handled in
`statements.py`, calls in `invocations.py` and OpenMP in `constructs.py`. This file has the control flow.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from compiler_core.flow.access import tree
from compiler_core.flow.access.conditions import rebound
from compiler_core.flow.access.labels import labels_of
from compiler_core.flow.access.procedure import accesses_of, unit_flow
from compiler_core.flow.mapping.events import Arm, Branch, Event, Events, Jump, Landing, Loop
from compiler_core.flow.mapping.extraction.concurrent import concurrent_launch
from compiler_core.flow.mapping.extraction.constructs import region_events
from compiler_core.flow.mapping.extraction.recording import Position, Recorder, escape_of_all
from compiler_core.flow.mapping.extraction.statements import step_events
from compiler_core.flow.storage.paths import ANYTHING
from compiler_core.pft.chunks import chunks
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.syntax import statements as stmt

_MOST_UNROLLED = 4
"""Passes, as the stages of a Runge-Kutta step have."""


@query
def procedure_events(db: Database, unit: UnitId) -> Events:
    flow, parsed = unit_flow(db, unit), unit_tree(db, unit)
    end = Loc(unit, parsed.last)
    landing = () if parsed.end_label is None else (Landing(end, parsed.end_label),)
    # A main program runs once, so what it sets once has one value.
    changing = flow.varying if unit_kind(db, unit) == "program" else flow.changing
    return (*_body(db, flow.body, Position(unit, flow.varying, changing)), *landing, Jump(end, "return"))


def _body(db: Database, body: tree.Body, at: Position) -> Events:
    return tuple([event for name, chunk in chunks(body) for event in db.kept(name, _chunk, db, chunk, at)])


def _chunk(db: Database, chunk: tree.Body, at: Position) -> Events:
    recorder = Recorder(db, at)
    return tuple([event for node in chunk for event in _node(recorder, node)])


def _node(recorder: Recorder, node: tree.Node) -> Iterator[Event]:
    match node:
        case tree.Step(label=label) if label is not None:
            yield Landing(node.loc, label)
        case tree.Step():
            yield from step_events(recorder, node)
            if isinstance(node.stmt, stmt.Io | stmt.Call) and (labels := labels_of(node.stmt)):
                yield _one_of(node.loc, labels, may_go_on=True)
        case tree.Jump(loc, kind, labels):
            if len(labels) > 1:
                yield _one_of(loc, labels, may_go_on=False)
            elif kind == "return" and recorder.at.is_in_data_region:
                yield Jump(loc, "stop")  # OpenMP forbids it, which another rule says.
            elif labels or kind != "goto":
                yield Jump(loc, kind, *labels)
            else:
                yield escape_of_all(
                    ANYTHING, loc, "may be used by this statement, which is not understood", True
                )
        case tree.Choice():
            yield from _choice(recorder, node)
        case tree.Loop():
            launch = concurrent_launch(recorder, node)
            yield from (launch,) if launch else _loop(recorder, node)
        case tree.Region():
            yield from step_events(recorder, node.head)
            yield from region_events(recorder, node, partial(_body, recorder.db, node.body))


def _one_of(loc: Loc, labels: tuple[tree.Label, ...], may_go_on: bool) -> Branch:
    bodies: list[Events] = [(Jump(loc, "goto", label),) for label in dict.fromkeys(labels)] + [()] * may_go_on
    return Branch(loc, tuple(Arm(at == len(bodies) or None, loc, body) for at, body in enumerate(bodies, 1)))


def _choice(recorder: Recorder, choice: tree.Choice) -> Iterator[Event]:
    loc, arms = Loc(recorder.at.unit, choice.index), []
    for arm in choice.arms:
        tested = tuple(step_events(recorder, arm.test))
        if arm is choice.arms[0]:
            yield from tested
            tested = ()
        where = arm.test.loc
        if arm.condition:
            where = Loc(where.unit, where.index, arm.condition.start, arm.condition.end)
        body = tested + _body(recorder.db, arm.body, recorder.at.inside(arm))
        arms.append(Arm(recorder.guard(arm.guard), where, body))
    if any(arm.body for arm in arms):
        # `case default` may stand anywhere.
        default = next((arm for arm in arms if arm.guard is True), Arm(True, arms[-1].loc, ()))
        if any(isinstance(arm.test.stmt, stmt.Case) for arm in choice.arms):
            arms = [arm for arm in arms if arm is not default]
        reached = arms[: arms.index(default)] if default in arms else arms
        yield Branch(loc, (*reached, default))


def _loop(recorder: Recorder, loop: tree.Loop) -> Iterator[Event]:
    head = tuple(step_events(recorder, loop.head))
    body = _body(recorder.db, loop.body, recorder.at.inside(loop))
    yield from head
    if not loop.counter:
        yield Loop(loop.head.loc, body + head, None, None, recorder.guard(loop.guard))
        return
    counters = (access.place for access in accesses_of(loop.head) if access.mode == "write")
    first, last = (
        rebound(test, recorder.path) if test else None for test in (loop.on_first_pass, loop.on_last_pass)
    )
    start, stride = loop.lower and loop.lower.value, loop.stride
    is_short = loop.trips and loop.trips <= _MOST_UNROLLED
    values = (
        range(start, start + stride * (loop.trips or 0), stride)
        if is_short and stride and start is not None
        else ()
    )
    counter = next(map(recorder.path, counters), None)
    yield Loop(loop.head.loc, body, loop.trips, counter, None, first, last, tuple(values))
