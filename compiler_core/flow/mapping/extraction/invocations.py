"""The events of a call.

A procedure with source becomes a `Call`, which binds its dummies to the caller's paths. A binding of a
polymorphic object becomes a branch with one call for each override. MPI routines read and write their
buffers as their intents say. Any other procedure is unknown, and may do anything with what it is given.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.flow.access.affine import Affine, Interval, affine, size, substituted
from compiler_core.flow.access.calls import callees_of, is_library, why_unknown
from compiler_core.flow.access.conditions import Comparison, Condition, equals, negation, rebound
from compiler_core.flow.access.effects import has_same_bounds
from compiler_core.flow.access.normalising import lineage
from compiler_core.flow.access.tree import Access, Argument, Invocation, Place
from compiler_core.flow.mapping.events import (
    Arm,
    Binding,
    Branch,
    Call,
    Event,
    Events,
    Jump,
    Lifetime,
    Side,
    Unfollowed,
    Wait,
)
from compiler_core.flow.mapping.extraction.recording import Recorder, escape_of_all
from compiler_core.flow.storage.naming import subscripts_tag
from compiler_core.flow.storage.paths import ANYTHING, LINKABLE_DATA, STATIC_DATA, Path, Root, scope_key
from compiler_core.flow.storage.views import WHOLE, View
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.sema.mpi import ADDRESS_ONLY, IN_PLACE, ROOT_ONLY, mpi_signature
from compiler_core.sema.program import Semantics, unit_signature
from compiler_core.sema.symbols import Signature, Variable

_PEERS = {"read": ("dest", "target_rank"), "write": ("source", "target_rank")}
"""A buffer is not used if that process is `MPI_PROC_NULL`."""
_CHANGING_THE_DEVICE_DATA = ("omp_target_associate_ptr", "omp_target_disassociate_ptr")


def call_events(recorder: Recorder, call: Invocation, receiver: Access | None = None) -> Iterator[Event]:
    """`receiver` is the pointer that is made to point to a function's result."""
    db, caller = recorder.db, recorder.at.unit
    if call.name == "mpi_abort":
        yield Jump(call.loc, "stop")
        return
    signatures = {callee: unit_signature(db, callee) for callee in callees_of(db, caller, call.procedure)}
    followed = {
        callee: found
        for callee, found in signatures.items()
        if found and len(call.arguments) <= len(found.dummies)
    }
    is_followed = bool(followed) and len(followed) == len(signatures)
    if is_followed:
        bodies = [tuple(_followed(recorder, call, *pair, receiver)) for pair in followed.items()]
        yield from (_dispatch(recorder, call, list(followed.values()), bodies),) if bodies[1:] else bodies[0]
    elif described := mpi_signature(call.name):
        yield from _of_mpi(recorder, call, described)
    else:
        yield from _of_library(recorder, call) if is_library(call) else _unknown(recorder, call)
        if receiver:
            yield Lifetime(recorder.path(receiver.place), WHOLE, receiver, "foreign")
    for procedure in (argument.procedure for argument in call.arguments if argument and argument.procedure):
        host = procedure.unit and procedure.unit.host
        reason = f"may be used by `{procedure.name}`, which is passed as an argument"
        if host and unit_kind(db, host) not in ("module", "submodule"):
            yield escape_of_all(ANYTHING, call.loc, reason)
        elif procedure.unit and not is_followed:
            yield escape_of_all(STATIC_DATA, call.loc, reason)


def _dispatch(
    recorder: Recorder, call: Invocation, overrides: list[Signature], bodies: list[Events]
) -> Branch:
    """As `select type` would choose among them. The passed object is the dummy whose type differs."""
    guards: list[Comparison[Path] | None] = [None] * len(bodies)
    for given, *dummies in zip(call.arguments, *(signature.dummies for signature in overrides), strict=False):
        types = [dummy.type for dummy in dummies if isinstance(dummy, Variable)]
        if given and given.access and given.access.is_whole and len(set(types)) == len(bodies):
            passed = (recorder.path(given.access.place),)
            guards = [
                Comparison("type({})", "extends", lineage(Semantics(recorder.db), type_), passed)
                for type_ in types
            ]
    *arms, last = sorted(
        (Arm(guard, call.loc, body) for guard, body in zip(guards, bodies, strict=True)),
        key=lambda arm: -len(str(arm.guard.value)) if isinstance(arm.guard, Comparison) else 0,
    )
    return Branch(call.loc, (*arms, last._replace(guard=True)))


def _actuals(call: Invocation) -> Iterator[tuple[Argument, Access]]:
    return ((argument, argument.access) for argument in call.arguments if argument and argument.access)


def _followed(
    recorder: Recorder, call: Invocation, callee: UnitId, signature: Signature, receiver: Access | None
) -> Iterator[Event]:
    arguments = (*call.arguments, *[None] * len(signature.dummies))
    pairs = [
        (dummy, given)
        for dummy, given in zip(signature.dummies, arguments, strict=False)
        if type(dummy) is Variable
    ]
    values = {
        dummy.name: value
        for dummy, given in pairs
        if given and (value := recorder.namer.invariant(given.value))
    }
    bindings, facts, conditions = [], list[Condition[Path]](), []
    for dummy, given in pairs:
        inner, actual = recorder.path(Place(dummy)), given and given.access
        facts += _facts(recorder, dummy, inner, given)
        is_input = not actual or not dummy.attributes.isdisjoint({"intent(in)", "value"})
        if given and given.condition and given.constant is None and is_input:
            conditions += [(inner, test)] if (test := rebound(given.condition, recorder.path)) else []
        if not actual:
            continue
        if "value" in dummy.attributes:
            yield recorder.touch(replace(actual, mode="read"))
        elif recorder.at.is_device_address(actual.place):
            yield recorder.escape(actual, "")
        else:
            if {"allocatable", "intent(out)"} <= dummy.attributes:
                yield Lifetime(recorder.path(actual.place), recorder.view(actual), actual, "free")
            bindings.append(_bound(recorder, dummy, actual, values))
    result, leaked = signature.result, None
    if result and "pointer" in result.attributes:
        nameless = Path(Root(scope_key(call.loc.unit), call.name, "local", "pointer", call.loc.index))
        outer = recorder.path(receiver.place) if receiver else nameless
        name = str(receiver.place) if receiver else f"{call.name}()"
        bindings.append(Binding(recorder.path(Place(result)), outer, WHOLE, call.loc, name))
        reason = f"is used through the pointer that `{call.name}` returns, which is given no name"
        leaked = (
            None if receiver else replace(escape_of_all(nameless.root, call.loc, reason, True), name=name)
        )
    choosing = (given for _, given in pairs if given and not given.attributes & {"pointer", "intent(out)"})
    tag = ",".join(
        repr(given.constant) if given.constant is not None else "+".join(sorted(given.names))
        for given in choosing
    )
    yield Call(
        call.loc,
        callee,
        tuple(bindings),
        tuple(facts),
        tuple(conditions),
        tuple(values.items()),
        f"{call.name}({tag})",
    )
    if leaked:
        yield leaked


def _facts(
    recorder: Recorder, dummy: Variable, inner: Path, given: Argument | None
) -> Iterator[Condition[Path]]:
    actual = given and given.access and given.access.place.entity
    may_be_absent = actual and ("optional" in actual.attributes or actual.is_indirect)
    if "optional" in dummy.attributes and not may_be_absent:
        is_present = Comparison("present({})", "==", True, (inner,))
        yield is_present if given else negation(is_present)
    if actual and dummy.type.polymorphic and actual.type.is_known and not actual.type.polymorphic:
        yield Comparison("type({})", "==", lineage(Semantics(recorder.db), actual.type), (inner,))
    constant = given and (given.value.value if given.value else given.constant)
    if constant is not None and dummy.type.category in ("integer", "logical", "character"):
        yield equals(inner, constant)


def seen_as(recorder: Recorder, actual: Access, is_aligned: bool, rank: int) -> View:
    """The part of its object that a dummy or a pointer of this rank gets."""
    view = recorder.view(actual)
    if is_aligned and view.is_whole:
        return view._replace(box=())
    own = actual.subscripts[actual.place.rank - actual.place.entity.rank :]
    # An element that is passed for an array stands for all that follow it.
    is_start = rank and own and all(subscript.form == "index" for subscript in own)
    box = () if is_start or view.is_whole else view.box
    return view._replace(box=box, is_aligned=not own, tag=view.tag or subscripts_tag(own) * bool(rank))


def _bound(recorder: Recorder, dummy: Variable, actual: Access, values: dict[str, Affine]) -> Binding:
    own = replace(actual, subscripts=actual.subscripts[actual.place.rank - actual.place.entity.rank :])
    view = seen_as(recorder, actual, dummy.is_indirect or has_same_bounds(own, dummy), dummy.rank)
    excess = ""
    if dummy.form == "explicit" and dummy.rank and view.is_whole and actual.place.entity.rank:
        given = size(tuple(Interval(subscript.lower, subscript.upper) for subscript in own.subscripts))
        ends = (
            (substituted(affine(end, {}), values.get) for end in (dim.lower, dim.upper)) for dim in dummy.dims
        )
        declared = size(tuple(Interval(*pair) for pair in ends))
        if given is not None and declared is not None and given < declared:
            excess = (
                f"has {given:,} element{'s' * (given != 1)}, but its dummy `{dummy.name}` has {declared:,}"
            )
    inner, outer = recorder.path(Place(dummy)), recorder.path(actual.place)
    return Binding(
        inner, outer, view._replace(is_too_large=bool(excess)), actual.loc, str(actual.place), excess
    )


def _of_mpi(recorder: Recorder, call: Invocation, signature: Signature) -> Iterator[Event]:
    """How much of a buffer is used depends on counts and datatypes, so it may be any of it."""
    first = call.arguments[0] if call.arguments else None
    is_in_place = first is not None and "mpi_in_place" in first.names
    given = zip(signature.dummies, call.arguments, strict=False)
    absent = {dummy.name for dummy, peer in given if peer and peer.names == {"mpi_proc_null"}}
    touches = []
    for dummy, argument in zip(signature.dummies, call.arguments, strict=False):
        if not (argument and argument.access and isinstance(dummy, Variable)):
            continue
        actual, attributes = argument.access, dummy.attributes
        if ADDRESS_ONLY in attributes:
            yield recorder.escape(actual, f"has its address taken by `{call.name}`", for_good=True)
            continue
        view = seen_as(recorder, actual, False, dummy.rank or not dummy.type.is_known)._replace(tag="")
        side: Side = "device" if recorder.at.is_device_address(actual.place) else "host"
        is_read = "intent(out)" not in attributes or (is_in_place and IN_PLACE in attributes)
        is_by_root = ROOT_ONLY in attributes or call.name.endswith("bcast")
        for mode in ["read"] * is_read + ["write"] * ("intent(in)" not in attributes):
            if not (dummy.type.is_known or absent.isdisjoint(_PEERS[mode])):
                continue
            touch = recorder.touch(replace(actual, mode="read" if mode == "read" else "write"), side)
            touches.append(replace(touch, view=view, is_exact=False, is_tight=False, is_by_root=is_by_root))
    yield from sorted(touches, key=lambda touch: touch.writes)


def _of_library(recorder: Recorder, call: Invocation) -> Iterator[Event]:
    if call.name == "omp_set_default_device":
        yield escape_of_all(ANYTHING, call.loc, "may be on another device from here on")
    for argument, actual in _actuals(call):
        if call.name in _CHANGING_THE_DEVICE_DATA or actual.place.rank:
            yield recorder.escape(actual, f"is passed to `{call.name}`")
        else:
            is_read = call.is_function or not argument.attributes.isdisjoint({"intent(in)", "value"})
            yield recorder.touch(replace(actual, mode="read" if is_read else "write"))


def _unknown(recorder: Recorder, call: Invocation) -> Iterator[Event]:
    why = why_unknown(recorder.db, recorder.at.unit, call)
    yield Unfollowed(call.loc, call.name, why)
    for argument, actual in _actuals(call):
        is_scalar = all(subscript.form == "index" for subscript in actual.subscripts)
        is_input = "value" in argument.attributes or (
            "intent(in)" in argument.attributes and not actual.subscripts
        )
        if is_scalar and is_input and actual.place.entity.type.category != "derived":
            yield recorder.touch(replace(actual, mode="read"))
        elif "pointer" in argument.attributes and "intent(in)" not in argument.attributes:
            yield Lifetime(recorder.path(actual.place), WHOLE, actual, "foreign")
        else:
            escape = recorder.escape(actual, f"is passed to `{call.name}`, {why}")
            yield replace(escape, is_argument="intent(out)" not in argument.attributes)
    if not call.is_function or call.is_indirect:
        reach = STATIC_DATA if call.is_indirect else LINKABLE_DATA
        yield from (escape_of_all(reach, call.loc, f"may be used by `{call.name}`, {why}"), Wait(call.loc))
