"""The events of OpenMP's constructs and directives.

A kernel is one task: its maps on entry, what it reads and writes, and its maps on exit. An `if` clause is a
branch, in whose second arm the kernel runs on the host and the directive moves nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from compiler_core.flow.access.conditions import equals
from compiler_core.flow.access.tree import Access, MappedPart, Place, Region
from compiler_core.flow.mapping.events import (
    IF_CLAUSE,
    Action,
    Arm,
    Branch,
    Construct,
    Decided,
    Dependence,
    Escape,
    Event,
    Events,
    Guard,
    Task,
    Touch,
    Transfer,
    Wait,
)
from compiler_core.flow.mapping.extraction.launches import kernel_accesses
from compiler_core.flow.mapping.extraction.recording import Position, Recorder, escape_of_all
from compiler_core.flow.storage.naming import parts_of
from compiler_core.flow.storage.paths import ANYTHING, Path, Root, scope_key
from compiler_core.openmp.leaves import words
from compiler_core.pft.location import Loc
from compiler_core.query import listed
from compiler_core.spec.names import AttributeName, DirectiveName
from compiler_core.syntax.expressions import Constant, Name

_WAITING: tuple[DirectiveName, ...] = (
    "taskwait", "barrier", "taskgroup", "parallel", "single", "do", "sections", "workshare",
)  # fmt: skip
_ACTIONS: dict[DirectiveName, Action] = {
    "target enter data": "enter",
    "target exit data": "exit",
    "target update": "update",
}
_NOT_ORDINARY: frozenset[AttributeName] = frozenset(
    {"cray pointee", "device", "managed", "unified", "threadprivate"}
)


def region_events(recorder: Recorder, region: Region, body: Callable[[Position], Events]) -> Iterator[Event]:
    """`body` gives the events inside the construct."""
    name, loc = region.names[0], region.loc
    if region.is_variant or name in ("metadirective", "begin metadirective"):
        yield escape_of_all(ANYTHING, loc, "may be mapped by this `metadirective`", for_good=True)
    elif region.is_kernel:
        yield from _launch(recorder, region)
    elif name == "target data":
        yield from _data_region(recorder, region, body)
    elif name in _ACTIONS:
        task = _task(recorder, region, tuple(_transfers(recorder, region, _ACTIONS[name])))
        yield from _if_clause(recorder.guard(region.guard), region, (task,))
    elif not name.startswith("target"):
        for clause, access in region.items:
            if clause.name.endswith("private") and access.place.rank:
                yield recorder.escape(access, "has a private copy for each thread of the host", for_good=True)
        # A task runs in the place where it is written, which a correct program cannot tell from any other.
        yield from (Wait(loc),) if name in ("task", "taskloop") else ()
        yield from body(recorder.at)
        if name in ("task", "taskloop") or (name in _WAITING and not region.directive.clause("nowait")):
            yield Wait(loc)


def _if_clause(guard: Guard, region: Region, then: Events, otherwise: Events = ()) -> Events:
    if isinstance(guard, bool):
        return then if guard else otherwise
    clause = region.directive.clause("if")
    condition = clause.args[0] if clause else region.directive
    loc = Loc(region.loc.unit, region.index, condition.start, condition.end)
    return (Branch(region.loc, (Arm(guard, loc, then), Arm(True, loc, otherwise)), is_clause=True),)


def _data_region(recorder: Recorder, region: Region, body: Callable[[Position], Events]) -> Iterator[Event]:
    opening, closing = (
        _task(recorder, region, tuple(_transfers(recorder, region, action))) for action in ("enter", "exit")
    )
    addressed = (access.place for clause, access in region.items if clause.name.startswith("use_device"))
    addresses = recorder.at.device_addresses.union(addressed)
    inside = body(recorder.at._replace(device_addresses=addresses, is_in_data_region=True))
    guard, loc = recorder.guard(region.guard), region.loc
    if isinstance(guard, bool) or not opening.body:
        yield from (opening, *inside, closing) if guard else inside
        return
    outcome = Path(Root(scope_key(loc.unit), IF_CLAUSE, "local", block=loc.index))
    yield from _if_clause(
        guard, region, (opening, Decided(outcome, loc, True)), (Decided(outcome, loc, False),)
    )
    yield from inside
    yield from _if_clause(equals(outcome, True), region, (closing,))
    yield Decided(outcome, loc, None)


def _launch(recorder: Recorder, kernel: Region) -> Events:
    construct = Construct(kernel.loc, kernel.directive)
    inside: list[Touch | Escape] = []
    on_host: list[Touch | Escape] = []
    for clause, access in kernel.items:
        if clause.name in ("is_device_ptr", "has_device_addr"):
            escape = recorder.escape(access, "is used through its device address")
            inside.append(replace(escape, extent="device address"))
    made = recorder.db.kept(kernel.index, listed, kernel_accesses, recorder.db, recorder.at.unit, kernel)
    lost = {access.place for access, *_ in made if access.mode not in ("read", "write")}
    read: set[Place] = set()
    for access, around, side, constant in made:
        if access.place in lost:
            inside.append(recorder.escape(access, "is used in this kernel in a way that cannot be followed"))
        elif side == "device" and recorder.at.is_device_address(access.place):
            inside.append(recorder.escape(access, ""))
        else:
            touch = recorder.touch(access, side, construct, around, constant)
            inside.append(replace(touch, is_update=True) if touch.writes and access.place in read else touch)
            read.update([access.place] if not touch.writes else ())
            if kernel.guard is not True and side != "private":
                on_host.append(recorder.touch(access, inside=around))
    body = (*_transfers(recorder, kernel, "enter"), *inside, *_transfers(recorder, kernel, "exit"))
    task = replace(_task(recorder, kernel, body), is_launch=True)
    return _if_clause(recorder.guard(kernel.guard), kernel, (task,), tuple(on_host))


def _task(recorder: Recorder, region: Region, body: tuple[Touch | Transfer | Escape, ...]) -> Task:
    named = [
        (words(clause.modifiers)[-1:], access) for clause, access in region.items if clause.name == "depend"
    ]
    depends: list[Dependence] = [
        (None if kind == ["depobj"] else recorder.path(access.place), kind != ["in"])
        for kind, access in named
    ]
    if len(named) < sum(len(clause.args) for clause in region.directive.clauses if clause.name == "depend"):
        depends.append((None, True))
    # The tasks of a task reduction work on copies of their own.
    nowait = None if region.directive.clause("in_reduction") else region.directive.clause("nowait")
    return Task(
        Construct(region.loc, region.directive), body, bool(nowait and not nowait.args), tuple(depends)
    )


def _device(recorder: Recorder, region: Region) -> str | None:
    """None if it may differ each time."""
    clause = region.directive.clause("device")
    number = clause.args[0] if clause and clause.args else None
    if isinstance(number, Name):
        return None if number.id in recorder.at.varying else number.id
    if isinstance(number, Constant):
        return number.value
    reads = (event for event in region.head.events if isinstance(event, Access))
    if number and any(number.start <= read.loc.start < number.end and read.subscripts for read in reads):
        return None
    return "an expression" if number else ""


def _transfers(recorder: Recorder, region: Region, action: Action) -> Iterator[Transfer | Escape]:
    construct, device = Construct(region.loc, region.directive), _device(recorder, region)
    found = []
    for mapping in region.mappings:
        access = mapping.access
        path, view = recorder.path(access.place), recorder.view(access)
        if recorder.at.is_device_address(access.place) and region.is_kernel:
            continue
        for components, map_type, section in mapping.parts or (MappedPart((), mapping.map_type),):
            inner = view.of_components() if components else view
            inner = inner._replace(is_whole=False, tag=section) if section else inner
            found.append(
                Transfer(
                    path.then(parts_of(components)), inner, mapping, action, map_type, construct, device or ""
                )
            )
        if device is None:
            yield recorder.escape(access, "is mapped to a device whose number varies", for_good=True)
        elif access.place.root.attributes & _NOT_ORDINARY:
            yield recorder.escape(access, "is not in the host's ordinary memory", for_good=True)
    # Data that one directive maps twice is copied if either map says so.
    yield from sorted(found, key=lambda transfer: transfer.copies != (action == "enter"))
