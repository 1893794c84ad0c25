"""Turns a procedure into its script, with those of the procedures that it calls in their place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine, Box, Interval
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.effects import call_accesses, effects_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Context, Invocation, Region
from compiler_core.flow.mapping.events import (
    Action,
    Branch,
    Called,
    Event,
    Forget,
    Leave,
    Move,
    Repeat,
    Script,
    Side,
    Task,
    Touch,
    Wait,
    flattened,
)
from compiler_core.flow.mapping.inlining import inlined
from compiler_core.flow.mapping.launches import kernel_accesses
from compiler_core.openmp.leaves import words
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, cyclic_query
from compiler_core.sema.program import unit_scope
from compiler_core.syntax.expressions import Constant, Name

_MOST_INLINED = 1500
"""Events. A longer script is not copied into callers, which then know nothing of what it touches."""
_DEEPEST_INLINED = 12
"""Calls. Every caller holds a copy, so a chain would cost the square of its length."""
_WAITING = ("taskwait", "barrier", "taskgroup", "parallel", "single", "do", "sections", "workshare")
_NOT_FOLLOWED = ("use_device_ptr", "use_device_addr", "is_device_ptr", "has_device_addr", "in_reduction")
_ACTIONS: dict[str, Action] = {
    "target enter data": "enter",
    "target exit data": "exit",
    "target update": "update",
}
_UNIFIED = frozenset({"unified_shared_memory", "self_maps"})


def has_unified_memory(db: Database, callee: UnitId) -> bool:
    return not _UNIFIED.isdisjoint(unit_scope(db, callee).requirements)


def _unknown(_: UnitId) -> Script:
    return (Forget("all"),)


@cyclic_query(_unknown)
def procedure_script(db: Database, callee: UnitId) -> Script:
    return tuple(_Writer(db, callee).body(unit_flow(db, callee).body, ()))


class _Writer:
    def __init__(self, db: Database, callee: UnitId) -> None:
        self.db, self.callee = db, callee
        self.varying = unit_flow(db, callee).varying

    def body(self, body: tree.Body, context: Context) -> Iterator[Event]:
        return self._events(body, context)

    def _events(self, body: tree.Body, context: Context) -> Iterator[Event]:
        for node in body:
            match node:
                case tree.Step():
                    yield from self._step(node, context)
                case tree.Jump(loc, kind):
                    yield Forget("all") if kind == "goto" else Leave(loc, kind)
                case tree.Choice(arms, exhaustive):
                    yield from self._step(arms[0].test, context) if arms else ()
                    scripts = tuple(
                        (
                            *(self._step(arm.test, context) if at else ()),
                            *self.body(arm.body, (*context, arm)),
                        )
                        for at, arm in enumerate(arms)
                    )
                    if any(scripts):
                        yield Branch(scripts, arms[-1].names, exhaustive)
                case tree.Loop():
                    head = tuple(self._step(node.head, context))
                    inner = (*self.body(node.body, (*context, node)), *(() if node.counter else head))
                    yield from (
                        *head,
                        Repeat(node.head.loc, inner, node.trips, not (node.counter or node.names)),
                    )
                case Region():
                    yield from self._step(node.head, context)
                    yield from self._region(node, context)

    def _steady(self, value: Affine | None) -> Affine | None:
        return None if value and value.terms and value.names & self.varying else value

    def _box(self, box: Box) -> Box:
        return tuple(Interval(self._steady(each.lower), self._steady(each.upper)) for each in box)

    def _touch(self, access: Access, context: Context, side: Side, kernel: Region | None = None) -> Event:
        if access.mode == "escape" or (access.mode == "point" and side != "host"):
            return Forget(access.place)
        # A condition around a whole loop does not make it skip any elements.
        first = next((at for at, each in enumerate(context) if _is_used(each, access)), len(context))
        start = next((at for at, each in enumerate(context) if each is kernel), len(context))
        box, exact, is_tight = swept_box(access, context[min(first, start) :])
        where = (kernel.loc, kernel.directive) if kernel else None
        return Touch(access.place, self._box(box), (), access, side, exact, is_tight, where)

    def _step(self, step: tree.Step, context: Context) -> Iterator[Event]:
        for event in step.events:
            if isinstance(event, Access):
                yield self._touch(event, context, "host")
            else:
                yield from self._call(event, context)

    def _call(self, call: Invocation, context: Context) -> Iterator[Event]:
        found = effects_of(self.db, self.callee, call)
        script = procedure_script(self.db, found[0]) if found and found[1].offloads else None
        if found and script and _can_be_inlined(script):
            by_value = (each.access for each in call.arguments if each and "value" in each.attributes)
            yield from (self._touch(replace(each, mode="read"), context, "host") for each in by_value if each)
            yield Called(inlined(script, call, found[0], found[1].dummies))
            return
        for access in call_accesses(self.db, self.callee, call):
            is_lost = found is not None and found[1].offloads
            yield Forget(access.place) if is_lost else self._touch(access, context, "host")
        if call.name == "omp_set_default_device":
            yield Forget("all")
        elif found[1].is_opaque if found else not is_library(call):
            yield from (Forget("globals"), Wait())
        elif found and not found[1].leaves.isdisjoint(_WAITING):
            yield Wait()

    def _region(self, region: Region, context: Context) -> Iterator[Event]:
        name, inside = region.names[0], (*context, region)
        for clause, access in region.items:
            is_private = clause.name.endswith("private") and not name.startswith("target")
            if clause.name in _NOT_FOLLOWED or (is_private and access.place.rank):
                yield Forget(access.place)
        if name in ("task", "taskloop", "metadirective", "begin metadirective", "dispatch", "interop"):
            inner = (*flattened(tuple(self.body(region.body, inside))),)
            yield from (Forget(each.place) for each in inner if isinstance(each, Touch | Move))
            yield Wait() if name.startswith("task") else Forget("all")
        elif not name.startswith("target"):
            yield from self.body(region.body, inside)
            if name in _WAITING and not region.directive.clause("nowait"):
                yield Wait()
        elif name == "target data":
            yield self._task(region, tuple(self._moves(region, "enter", context)))
            yield from self.body(region.body, inside)
            yield self._task(region, tuple(self._moves(region, "exit", context)))
        elif region.is_kernel:
            entries, exits = self._moves(region, "enter", context), self._moves(region, "exit", context)
            yield self._task(region, (*entries, *self._kernel(region, context), *exits))
        elif name in _ACTIONS:
            yield self._task(region, tuple(self._moves(region, _ACTIONS[name], context)))

    def _task(self, region: Region, body: Script) -> Task:
        listed = [(words(c.modifiers)[-1:], each) for c, each in region.items if c.name == "depend"]
        given = sum(len(clause.args) for clause in region.directive.clauses if clause.name == "depend")
        is_known = given == len(listed) and all(kind != ["depobj"] for kind, _ in listed)
        depends = tuple((each.place, kind != ["in"]) for kind, each in listed) if is_known else None
        nowait = region.directive.clause("nowait")
        return Task(region.loc, body, nowait is not None and not nowait.args, depends)

    def _moves(self, region: Region, action: Action, context: Context) -> Iterator[Event]:
        directive = region.directive
        device = directive.clause("device")
        number = device.args[0] if device and device.args else None
        spelt = (
            number.value if isinstance(number, Constant) else number.id if isinstance(number, Name) else ""
        )
        is_unsure = bool(device) and (not spelt or spelt in self.varying)
        is_unsure |= any(
            each.name == "if" and words(each.modifiers) in ([], [region.names[0]])
            for each in directive.clauses
        )
        # Data that one directive maps twice is copied if either map says so.
        first = ("to", "tofrom") if action == "enter" else ("to", "alloc", "release")
        for mapping in sorted(region.mappings, key=lambda each: each.map_type not in first):
            access = mapping.access
            # The elements of an array of structures are not told apart.
            is_element = any(
                each.form != "whole" for each in access.subscripts[: -access.place.entity.rank or None]
            )
            if is_unsure or mapping.has_mapper or is_element:
                yield Forget(access.place)
                continue
            box, own = (self._box(swept_box(access, around)[0]) for around in (context, ()))
            is_fixed = not access.names & self.varying
            yield Move(access.place, box, (), mapping, action, directive, spelt, own if is_fixed else ())

    def _kernel(self, kernel: Region, context: Context) -> Iterator[Event]:
        for access, around, side in kernel_accesses(self.db, self.callee, kernel):
            yield self._touch(access, (*context, *around), side, kernel)


def _can_be_inlined(script: Script) -> bool:
    found = list(islice(flattened(script), _MOST_INLINED + 1))
    return len(found) <= _MOST_INLINED and all(
        len(each.via) < _DEEPEST_INLINED for each in found if isinstance(each, Touch | Move)
    )


def _is_used(frame: object, access: Access) -> bool:
    return isinstance(frame, tree.Loop) and bool(access.subscripts)
