"""The events of one statement that runs on the host."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.flow.access.calls import callees_of
from compiler_core.flow.access.conditions import rebound
from compiler_core.flow.access.tree import Access, Invocation, Step
from compiler_core.flow.mapping.events import Event, Jump, Lifetime, Point
from compiler_core.flow.mapping.extraction.invocations import call_events, seen_as
from compiler_core.flow.mapping.extraction.recording import Recorder
from compiler_core.flow.storage.naming import subscripts_tag
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.tree import walk

_ADDRESS_TAKEN = "has its address taken, and what is done through that cannot be followed"
_ONLY_ASKING = ("omp_target_is_present", "omp_target_is_accessible", "c_associated")


def step_events(recorder: Recorder, step: Step) -> Iterator[Event]:
    statement = step.stmt
    called = statement.procedure if isinstance(statement, stmt.Call) else None
    name = called.id if isinstance(called, syntax.Name) else ""
    if isinstance(statement, stmt.PointerAssignment):
        return _pointer_assignment(recorder, step, statement)
    if isinstance(statement, stmt.Call) and name in ("move_alloc", "c_f_pointer"):
        return _rebinding_call(recorder, step, statement, name)
    calls = (event.procedure for event in step.events if isinstance(event, Invocation))
    if name in ("abort", "exit") and not any(
        callees_of(recorder.db, recorder.at.unit, call) for call in calls
    ):
        return iter((Jump(step.loc, "stop"),))
    return _plain(recorder, step, step.events)


def _plain(recorder: Recorder, step: Step, events: tuple[Access | Invocation, ...]) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Invocation):
            yield from call_events(recorder, event)
        elif event.mode == "read":
            yield recorder.touch(event)
        elif event.mode == "write":
            touch = recorder.touch(event, constant=step.constant)
            yield (
                replace(touch, condition=rebound(step.condition, recorder.path)) if step.condition else touch
            )
            if event.place.entity.type.record and (source := _copied(step)):
                target = recorder.path(source.place)
                yield replace(_pointing(recorder, event), target=target, only_pointers=True)
        elif event.mode == "point":
            yield _pointing(recorder, event)
        elif event.mode == "escape":
            yield from _escaping(recorder, step, event)
        else:
            view = recorder.view(event)._replace(is_piece=_is_in_an_element(event))
            yield Lifetime(recorder.path(event.place), view, event, event.mode)


def _accessed_at(step: Step, node: syntax.Expr) -> Access | None:
    accesses = (event for event in reversed(step.events) if isinstance(event, Access))
    return next(
        (found for found in accesses if (found.loc.start, found.loc.end) == (node.start, node.end)), None
    )


def _copied(step: Step) -> Access | None:
    return _accessed_at(step, step.stmt.value) if isinstance(step.stmt, stmt.Assignment) else None


def _is_in_an_element(access: Access) -> bool:
    return access.place.rank > access.place.entity.rank


def _pointing(recorder: Recorder, pointer: Access) -> Point:
    is_weak = _is_in_an_element(pointer) or (pointer.mode == "write" and not pointer.is_whole)
    return Point(recorder.path(pointer.place), pointer.loc, is_weak=is_weak)


def _pointing_to(recorder: Recorder, pointer: Access, target: Access, is_aligned: bool) -> Point:
    view = seen_as(recorder, target, is_aligned, pointer.place.entity.rank)
    view = view._replace(tag=subscripts_tag(target.subscripts))
    return replace(_pointing(recorder, pointer), target=recorder.path(target.place), view=view)


def _escaping(recorder: Recorder, step: Step, access: Access) -> Iterator[Event]:
    """An address that goes straight into a call is taken to be used by that call alone."""
    calls = [event.name for event in step.events if isinstance(event, Invocation)]
    applied = (part for part in (walk(step.stmt) if step.stmt else ()) if isinstance(part, syntax.Apply))
    is_address = step.stmt is None or any(_is_address(part, access) for part in applied)
    if not is_address:
        yield recorder.escape(access, "is used here in a way that is not understood")
    elif not set(calls).intersection(_ONLY_ASKING):
        yield recorder.escape(
            access, _ADDRESS_TAKEN, for_good=not calls or "omp_target_associate_ptr" in calls
        )


def _is_address(applied: syntax.Apply, access: Access) -> bool:
    is_loc = isinstance(applied.base, syntax.Name) and applied.base.id in ("c_loc", "loc")
    return is_loc and applied.start <= access.loc.start < applied.end


def _pointer_assignment(recorder: Recorder, step: Step, statement: stmt.PointerAssignment) -> Iterator[Event]:
    pointer, target = _accessed_at(step, statement.target), _accessed_at(step, statement.value)
    getter = next(
        (event for event in step.events if isinstance(event, Invocation) and _is_value(event, statement)),
        None,
    )
    if pointer is None:
        if target:
            yield recorder.escape(
                target, "becomes the target of a pointer that is not understood", for_good=True
            )
        return
    yield from _plain(
        recorder, step, tuple(event for event in step.events if event not in (pointer, target, getter))
    )
    if getter:
        yield from (_pointing(recorder, pointer), *call_events(recorder, getter, pointer))
    elif target and not recorder.at.is_device_address(target.place):
        has_new_bounds = isinstance(statement.target, syntax.Apply) or isinstance(
            statement.value, syntax.Apply
        )
        yield _pointing_to(recorder, pointer, target, not has_new_bounds)
    elif target:
        yield from (_pointing(recorder, pointer), recorder.escape(target, ""))
    elif step.intrinsics:
        yield _pointing(recorder, pointer)
    else:
        yield Lifetime(recorder.path(pointer.place), recorder.view(pointer), pointer, "foreign")


def _is_value(call: Invocation, statement: stmt.PointerAssignment) -> bool:
    value = statement.value
    return isinstance(value, syntax.Apply) and (call.loc.start, call.loc.end) == (
        value.base.start,
        value.base.end,
    )


def _rebinding_call(recorder: Recorder, step: Step, call: stmt.Call, name: str) -> Iterator[Event]:
    """`move_alloc(from, to)` and `c_f_pointer(cptr, fptr)` both make their second argument denote the
    first."""
    keywords = {"from": 0, "cptr": 0, "to": 1, "fptr": 1}
    given = {
        keywords.get(arg.name, 2) if isinstance(arg, syntax.Keyword) else at: arg.value
        if isinstance(arg, syntax.Keyword)
        else arg
        for at, arg in enumerate(call.args)
    }
    first = given.get(0)
    if name == "c_f_pointer":
        is_loc = (
            isinstance(first, syntax.Apply)
            and isinstance(first.base, syntax.Name)
            and first.base.id == "c_loc"
        )
        first = first.args[0] if is_loc and isinstance(first, syntax.Apply) and first.args else None
    source, receiver = (_accessed_at(step, node) if node else None for node in (first, given.get(1)))
    if receiver is None:
        yield from _plain(recorder, step, step.events)
    elif source is None or recorder.at.is_device_address(source.place):
        yield Lifetime(recorder.path(receiver.place), recorder.view(receiver), receiver, "foreign")
        yield from (recorder.escape(source, ""),) if source else ()
    elif name == "c_f_pointer":
        yield _pointing_to(recorder, receiver, source, False)
    else:
        yield from _plain(recorder, step, (replace(receiver, mode="free"),))
        yield from (_pointing_to(recorder, receiver, source, True), _pointing(recorder, source))
