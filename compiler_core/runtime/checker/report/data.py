"""Words the events about mapped data, bounds and tasks."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from compiler_core.checks.findings import Finding, Related
from compiler_core.ir.passes.checks.sites import Site, unpack_subscripts
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.runtime.checker.events import Event, History, Problem, Waste, Wasted
from compiler_core.runtime.checker.report import fixes
from compiler_core.runtime.checker.report.places import Places, notes

_WITH_TO = {"alloc": "to", "from": "tofrom"}
_WITH_FROM = {"to": "tofrom", "alloc": "from", "release": "from", "delete": "from"}
_SAME = {name: name for name in ("to", "from", "tofrom")}
_NULL_PAGE = 1 << 16
_HIDDEN_DEPENDENCES = regex(r"\b(depobj|iterator|omp_all_memory)\b")


def size_in_words(size: int) -> str:
    for unit, power in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= 10 * power:
            return f"{size / power:,.0f} {unit}"
    return f"{size:,} bytes"


def _side(site: Site) -> str:
    return "device" if site.on_device else "host"


def _done(places: Places, event: Event) -> str:
    return {"read": "read", "write": "written"}.get(places.accessor(event).action, "used")


def _mapped(places: Places, history: History | None, text: str = "it was mapped here") -> Related:
    return notes((places.directive(history.mapped_at, history.name), text)) if history else ()


def _written(places: Places, event: Event) -> Related:
    writer = "the kernel" if places.site(event.other).on_device else "the host"
    return notes((places.of_site(event.other), f"{writer} wrote it here"))


def _stale(places: Places, event: Event, loc: Loc) -> Finding | None:
    reader, writer, history = places.accessor(event), places.site(event.other), event.history
    read = f"{places.element(event)} is read on the {_side(places.accessor(event))}"
    is_gone = history is None or history.unmapped_at is not None
    if writer.on_device and (reader.on_device or is_gone or writer.storage == "implicit"):
        return _lost(places, event, loc)
    if not (writer.on_device or reader.on_device):
        fetched = places.directive(history.fetched_at, history.name) if history else None
        related = _written(places, event) + notes((fetched, "the device's copy replaced it here"))
        message = f"{read}, but what the host wrote was replaced by the device's older value"
        return Finding(loc, message, related + _mapped(places, history), "stale-host-read")
    message = f"{read}, but its newest value is on the {_side(writer)}"
    related = _written(places, event) + _mapped(places, history)
    position = (history.not_sent_at if reader.on_device else history.not_fetched_at) if history else None
    if history and (skipped := places.directive(position, history.name)):
        related += ((skipped, "this map copies nothing, since the data is already present"),)
        remedy = fixes.retyped(places.db, skipped, history.name, _SAME, "always")
        return Finding(loc, message, related, "ineffective-map", remedy=remedy)
    if reader.on_device:
        remedy = fixes.before(reader.kernel, f"target update to(`{reader.name}`)")
    else:
        remedy = fixes.after_kernel(places.db, writer.kernel, f"target update from(`{writer.name}`)")
    return Finding(loc, message, related, f"stale-{_side(places.accessor(event))}-read", remedy=remedy)


def _lost(places: Places, event: Event, loc: Loc) -> Finding | None:
    reader, writer, history = places.accessor(event), places.site(event.other), event.history
    if reader.kernel and reader.kernel == writer.kernel:
        return None  # Each launch may be meant to start from the host's value.
    name, write = (
        writer.name if places.is_users(event.other) else places.variable(event),
        places.of_site(event.other),
    )
    who = "a later kernel" if reader.on_device else "the host"
    related = notes((write and loc, f"{who} reads the old value of {places.element(event)} here"))
    if writer.storage == "implicit":
        message = f"the kernel writes its own copy of the scalar `{name}`, so {who} does not get the value"
        related += notes((writer.kernel, f"`{name}` is firstprivate here, since no clause maps it"))
        remedy = fixes.with_clause(places.db, writer.kernel, f"map(tofrom: `{name}`)")
        return Finding(write or loc, message, related, "lost-scalar-write", remedy=remedy)
    message = f"`{name}` is written on the device, but never copied back before {who} reads it"
    ended = places.directive(history.unmapped_at, history.name) if history else None
    related += notes((ended, "its mapping ended here, with no copy"))
    if history and history.unmapped_at != history.mapped_at:
        related += _mapped(places, history)
    remedy = fixes.retyped(places.db, ended, history.name, _WITH_FROM) if history else None
    return Finding(write or loc, message, related, "lost-device-write", remedy=remedy)


def _unset(places: Places, event: Event, loc: Loc) -> Finding:
    history, element = event.history, places.element(event)
    if not places.accessor(event).on_device:
        fetched = places.directive(history.fetched_at, history.name) if history else None
        message = f"{element} is read on the host, but it was copied from device memory that nothing had set"
        related = notes((fetched, "it was copied here"))
        related += _mapped(places, history) if history and history.mapped_at != history.fetched_at else ()
    elif history and history.sent_at:
        message = f"{element} is read on the device, where nothing has set it"
        sent = places.directive(history.sent_at, history.name)
        related = _mapped(places, history) + notes((sent, "this was the last copy to the device"))
    else:
        message = f"{element} is read on the device, where nothing has set it"
        related = _mapped(places, history, "it was mapped here, with no copy") + _written(places, event)
    if history and (skipped := places.directive(history.not_sent_at, history.name)):
        related += ((skipped, "this map copies nothing, since the data is already present"),)
    mapped = places.directive(history.mapped_at) if history else None
    remedy = fixes.retyped(places.db, mapped, history.name, _WITH_TO) if history else None
    return Finding(loc, message, related, "uninitialized-device-read", remedy=remedy)


def _unset_own(places: Places, event: Event, loc: Loc) -> Finding:
    site, element = places.accessor(event), places.element(event)
    if event.numbers[0]:
        message = f"{element} is read in memory from `omp_target_alloc` that nothing has set"
        return Finding(loc, message, code="uninitialized-device-read")
    if site.storage != "private":
        return Finding(loc, f"{element} is read on the device before it is set", code="uninitialized-private")
    owner = site.owner and places.narrowed(site.owner, site.name)
    related = notes((owner, "it is private here, so it starts with no value"))
    return Finding(
        loc, f"the private copy of {element} is read before it is set", related, "uninitialized-private"
    )


def _outside_mapping(places: Places, event: Event, loc: Loc) -> Finding:
    message = (
        f"{places.element(event)} is {_done(places, event)} on the device, outside the part that is mapped"
    )
    code = (
        "unmapped-component"
        if "%" in places.variable(event) and not places.accessor(event).rank
        else "map-out-of-bounds"
    )
    return Finding(loc, message, _mapped(places, event.history), code)


def _host_memory(places: Places, event: Event, loc: Loc) -> Finding:
    site, used = places.accessor(event), f"{places.element(event)} is {_done(places, event)} on the device"
    kernel = places.directive(event.directive)
    if event.numbers[0] < _NULL_PAGE:
        related = notes((kernel, "the kernel starts here"))
        return Finding(loc, f"{used}, but it has no memory there", related, "not-present")
    message = f"{used} through a pointer to the host's memory, which a GPU cannot follow"
    if event.history and event.history.unmapped_at is None:
        related = _mapped(
            places, event.history, "the target was mapped here, but the pointer was not attached"
        )
    else:
        related = notes((kernel, "no clause here maps its target"))
    remedy = (
        fixes.with_clause(places.db, site.kernel, f"map(tofrom: `{site.name}`)") if "%" in site.name else None
    )
    return Finding(loc, message, related, "unmapped-component", remedy=remedy)


def _out_of_bounds(places: Places, event: Event, loc: Loc) -> Finding:
    (dimension, lower, extent), site = event.numbers, places.accessor(event)
    used = f"{places.element(event)} is used on the {_side(places.accessor(event))}"
    if not 0 < extent < 2**63:
        return Finding(loc, f"{used}, but the array has no elements", code="map-out-of-bounds")
    upper = "*" if extent == 2**62 else lower + extent - 1
    subscript = unpack_subscripts(site.rank, *event.subscripts)[dimension - 1]
    which = f" of dimension {dimension}" * (site.rank > 1)
    message = f"{used}, but the subscript {subscript} is outside the bounds {lower}:{upper}{which}"
    return Finding(loc, message, code="map-out-of-bounds")


def _pending(places: Places, event: Event, loc: Loc) -> Finding | None:
    task, directive = places.of_site(event.other), places.directive(event.directive)
    if any(_HIDDEN_DEPENDENCES.search(places.text(place)) for place in (task, directive) if place):
        message = (
            "whether these tasks wait for each other was not checked, as `depend` does not list addresses"
        )
        return Finding(task or loc, message, code="not-checked")
    if event.site:
        done = "written" if event.numbers[0] else "read"
        used = f"{places.element(event)} is {done} on the {_side(places.accessor(event))}"
    else:
        used = f"`{event.name}` is {'copied' if event.numbers[0] else 'unmapped'}"
    related = notes((task, "it starts here, and nothing has waited for it"))
    related += notes((directive if event.site else None, "this kernel does not depend on it"))
    is_start = directive and not re.search(r"\btarget\s*data\b", places.text(directive))
    remedy = fixes.before(directive, "taskwait") if is_start else None
    message = f"{used} while a `nowait` construct may still be using it"
    return Finding(loc, message, related, "missing-wait", remedy=remedy)


def _dies_mapped(places: Places, event: Event, loc: Loc) -> Finding:
    assert event.history
    history, text = event.history, places.text(loc)
    name = places.site(event.other or event.site).name or history.name
    if not event.other and re.search(r"\b(deallocate|move_alloc|call)\b|^[^:]*=", text):
        remedy = (
            fixes.before(loc, f"target exit data map(delete: `{name}`)") if "deallocate" in text else None
        )
        message = f"`{name}` is deallocated while it is still mapped"
        return Finding(loc, message, _mapped(places, history), "freed-while-mapped", remedy=remedy)
    mapped = places.directive(history.mapped_at, history.name)
    related = notes((mapped and loc, f"`{name}` ceases to exist with the scope that is here"))
    message = (
        f"`{history.name}` is still mapped when its variable ceases to exist, so a later one may pass for it"
    )
    return Finding(mapped or loc, message, related, "unbalanced-map")


def _beyond_variable(places: Places, event: Event, loc: Loc) -> Finding:
    mapped, real = map(size_in_words, event.numbers)
    actual = f"`{places.site(event.other).name}`" if event.other else "the allocation"
    message = f"the map of `{event.name}` takes {mapped}, but {actual} has only {real} from there on"
    return Finding(loc, message, code="map-out-of-bounds")


def _not_present(places: Places, event: Event, loc: Loc) -> Finding:
    history = event.history
    if history and history.unmapped_at is None:
        message = f"`{event.name}` must be present on the device, and only a part of it is"
        return Finding(loc, message, _mapped(places, history, "that part was mapped here"), "not-present")
    ended = places.directive(history.unmapped_at, history.name) if history else None
    message = f"`{event.name}` must be present on the device, and is not"
    return Finding(loc, message, notes((ended, "its last mapping ended here")), "not-present")


def _beyond_mapping(places: Places, event: Event, loc: Loc) -> Finding:
    message = f"`{event.name}` cannot be mapped, since it reaches beyond a part that is already present"
    return Finding(
        loc, message, _mapped(places, event.history, "that part was mapped here"), "map-out-of-bounds"
    )


def _too_large(places: Places, event: Event, loc: Loc) -> Finding:
    message = (
        f"`{event.name}` has {size_in_words(event.numbers[0])}, too much to shadow, so only its "
        "subscripts were checked; run a smaller case, or raise OMP_LSP_SHADOW_MB"
    )
    return Finding(loc, message, code="not-checked")


def _synchronises(places: Places, event: Event, loc: Loc) -> Finding:
    message = "this may order the accesses of threads, so races after it were not looked for"
    return Finding(loc, message, code="not-checked")


_WORDING: dict[Problem, Callable[[Places, Event, Loc], Finding | None]] = {
    Problem.STALE: _stale,
    Problem.UNSET: _unset,
    Problem.UNSET_OWN: _unset_own,
    Problem.OUTSIDE_MAPPING: _outside_mapping,
    Problem.HOST_MEMORY: _host_memory,
    Problem.OUT_OF_BOUNDS: _out_of_bounds,
    Problem.PENDING: _pending,
    Problem.DIES_MAPPED: _dies_mapped,
    Problem.BEYOND_VARIABLE: _beyond_variable,
    Problem.NOT_PRESENT: _not_present,
    Problem.BEYOND_MAPPING: _beyond_mapping,
    Problem.TOO_LARGE: _too_large,
    Problem.SYNCHRONISES: _synchronises,
}


def finding(places: Places, event: Event) -> Finding | None:
    loc = places.of_event(event)
    found = _WORDING[event.problem](places, event, loc) if loc else None
    if found is None or found.code == "not-checked":
        return found
    return replace(found, related=found.related + places.calls(event))


def waste(places: Places, wasted: Wasted) -> Finding | None:
    name, way = f"`{wasted.name}`", "to the device" if wasted.to_device else "from the device"
    receiver = "no kernel reads it" if wasted.to_device else "the host does not read it"
    message, cause = {
        Waste.UNREAD: (f"{name} is copied {way}, but {receiver}", ""),
        Waste.ALREADY_THERE: (f"{name} is copied {way}, though neither side has changed it", ""),
        Waste.ROUND_TRIP: (
            f"{name} is copied {way} just as it came from there",
            "it came from the device here",
        ),
        Waste.REPEATED: (
            f"{name} is copied {way} with the same values as before",
            "they were last sent here",
        ),
        Waste.UNUSED: (f"{name} is mapped, but the device never uses it", ""),
    }[wasted.why]
    share = f" in {wasted.times:,} of {wasted.out_of:,} times" * (wasted.out_of > 1)
    loc = places.directive(wasted.at, wasted.name)
    related = (
        notes((places.directive(wasted.cause, wasted.name), cause))
        if cause and wasted.cause != wasted.at
        else ()
    )
    remedy = None
    if wasted.times == wasted.out_of and wasted.why in (Waste.UNREAD, Waste.ALREADY_THERE):
        weaker = {"to": "alloc", "tofrom": "from"} if wasted.to_device else {"tofrom": "to"}
        remedy = fixes.retyped(places.db, loc, wasted.name, weaker)
    message = f"{message}: {size_in_words(wasted.size)}{share}"
    return Finding(loc, message, related, "wasted-transfer", remedy=remedy) if loc else None
