"""Words races. All those on one variable in one kernel are one finding, since one clause mends them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from compiler_core.checks.findings import Finding
from compiler_core.ir.passes.checks.sites import Level, Site
from compiler_core.patterns import regex
from compiler_core.runtime.checker.events import Event
from compiler_core.runtime.checker.report import fixes
from compiler_core.runtime.checker.report.places import Places, notes
from compiler_core.sema.declared_at import declaration_of
from compiler_core.sema.types import Owner

_MOST_NOTED = 4
_UPDATE = regex(r"(?:^|\))([a-z][\w%]*(?:\(.*\))?[\w%]*)=(?![=>])(?=(.*))")


def findings(places: Places, events: Sequence[Event]) -> Iterator[tuple[Finding, list[Event]]]:
    """Each with the events that it stands for."""
    by_variable: dict[object, list[Event]] = {}
    for event in events:
        if places.of_event(event):
            site = places.site(_write(places, event))
            by_variable.setdefault((site.storage == "saved" or event.directive, site.name), []).append(event)
    temporaries: dict[object, list[list[Event]]] = {}
    for own in by_variable.values():
        if _is_temporary(places, own):
            temporaries.setdefault(own[0].directive, []).append(own)
        else:
            yield _race(places, own), own
    for variables in temporaries.values():
        yield _shared_temporaries(places, variables), [event for own in variables for event in own]


def _write(places: Places, event: Event) -> int:
    return event.other if places.site(event.site).action == "read" else event.site


def _members(event: Event) -> str:
    return "threads" if event.numbers[0] & Level.THREADS else "teams"


def _updates(places: Places, site: Site) -> bool:
    """Whether the statement's left side is also on its right."""
    found = _UPDATE.search(re.sub(r"\s|^\s*\d+", "", places.text(site.loc))) if site.loc else None
    return site.action == "reduce" or bool(
        found and re.search(rf"(?<![\w%]){re.escape(found[1])}(?![\w(%])", found[2])
    )


def _is_temporary(places: Places, events: Sequence[Event]) -> bool:
    """A scalar that no clause names, and that no iteration was seen to read before it set it."""
    sites = [places.site(event.site) for event in events]
    is_unguarded = not any(event.numbers[1] for event in events)
    return is_unguarded and all(site.storage == "implicit" and site.action == "write" for site in sites)


def _shared_temporaries(places: Places, variables: Sequence[Sequence[Event]]) -> Finding:
    first, *others = (events[0] for events in variables)
    names = [places.variable(event) for event in (first, *others)]
    message = (
        f"all {_members(first)} share {', '.join(f'`{name}`' for name in names)}, and overwrite each "
        f"other's values unless the compiler happens to keep {'them' if others else 'it'} in registers; "
        "add a `private` clause"
    )
    related = notes(
        *((places.of_event(event), f"`{places.variable(event)}` is shared too") for event in others)
    )
    related = related[:_MOST_NOTED] + notes((places.directive(first.directive), "the kernel starts here"))
    loc = places.of_event(first)
    assert loc
    return Finding(loc, message, related + places.calls(first), "data-race", is_habit=True)


def _race(places: Places, events: Sequence[Event]) -> Finding:
    def actions(event: Event) -> set[str]:
        return {places.site(event.site).action, places.site(event.other).action}

    both_write = [event for event in events if "read" not in actions(event)]
    event = (both_write or events)[0]
    number = _write(places, event)
    site, element, members = places.site(number), places.element(event), _members(event)
    loc = places.of_site(number) or places.of_event(event)
    assert loc
    related, remedy = notes(), None
    if site.storage == "saved" and site.loc:
        code = "device-saved-local"
        message = f"several {members} write {element} at once: it is saved, so the whole device has one copy"
        related = notes((declaration_of(places.db, Owner(site.loc.unit), site.name), "it is declared here"))
    elif site.action == "reduce":
        code = "missing-reduction"
        message = (
            f"several {members} combine their results into {element} at once; they need a `reduction` too"
        )
    elif all(other.numbers[1] for other in events):
        code = "cross-team-critical"
        message = f"several teams write {element} at once, since a lock holds only within one; use `atomic`"
    elif both_write and _updates(places, site):
        code = "data-race" if site.rank else "missing-reduction"
        advice = "make the update `atomic`" if site.rank else "add a `reduction` clause"
        message = f"several {members} update {element} at once, so updates get lost; {advice}"
        remedy = fixes.before(loc, "atomic update") if site.rank else None
    elif both_write or not site.rank:
        code = "data-race"
        what = "write" if both_write else "write and read"
        message = f"several {members} {what} {element} at once, so the result depends on their timing"
    else:
        code = "loop-carried-dependence"
        message = f"one iteration writes {element} and another reads it, but {members} run them in any order"
    others = dict.fromkeys(access for other in events for access in (other.site, other.other))
    seen = {(loc.unit, loc.index)}
    for access in others:
        place = places.of_site(access)
        if place and len(seen) <= _MOST_NOTED and (place.unit, place.index) not in seen:
            seen.add((place.unit, place.index))
            verb = "read" if places.site(access).action == "read" else "written"
            related += ((place, f"it is also {verb} here"),)
    related += notes((places.directive(event.directive), "the kernel starts here"))
    return Finding(loc, message, related + places.calls(event), code, remedy=remedy)
