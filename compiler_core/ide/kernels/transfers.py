"""What one item of a `map`, `to` or `from` clause really does at one end of its construct."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from compiler_core.flow.access.tree import Region
from compiler_core.flow.mapping import events
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.states.solver import Step
from compiler_core.flow.mapping.states.state import Site
from compiler_core.ide.kernels.observations import Observations, contexts_of
from compiler_core.ide.kernels.sizes import bytes_of
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.xref.positions import line_of

Kind = Literal["to", "from", "alloc", "release"]
_Effect = Literal["copied", "edge", "nothing", "unknown"]
"""At an edge the device's copy is made or freed, without a copy."""
UNLESS_MAPPED = "unless a caller has mapped it"


class Transfer(NamedTuple):
    name: str
    kind: Kind | None
    """None if it only counts a reference."""
    bytes: str | None
    is_certain: bool
    note: str | None


def _effects(step: Step) -> list[_Effect]:
    """In each world in which the directive is allowed."""
    found: list[_Effect] = []
    for before, (worlds, _, is_copied, _) in zip(step.before, step.outcomes, strict=True):
        if is_copied:
            found.append("copied")
        elif any(copies.presence and copies.presence.is_split for copies in worlds):
            found.append("unknown")
        elif worlds:
            found.append("edge" if bool(before.presence) != bool(worlds[0].presence) else "nothing")
    return found or ["unknown"]


def line_in_words(db: Database, site: Site | None) -> str:
    """Of the statement of the procedure itself that leads to the site."""
    if site is None or site.event is None:
        return "a caller"
    construct = getattr(site.event, "construct", None)
    loc = site.calls[0].loc if site.calls else construct.loc if construct else site.loc
    return f"line {line_of(db, loc.unit, loc.index) + 1}"


def described(
    db: Database, event: events.Transfer, steps: list[Step], name: str, size: str | None
) -> Transfer:
    effects = [_effects(step) for step in steps] or [["unknown"]]
    alone, if_mapped = ({found[at] for found in effects} for at in (0, -1))
    if (
        event.action != "enter"
        and alone == {"nothing"}
        and any(set(found) != {"nothing"} for found in effects)
    ):
        alone = {"unknown"}  # It is meant for data that another procedure has mapped.
    note = None
    if "unknown" in alone:
        note = "depends on what is mapped at run time"
    elif len(alone) > 1:
        note = "on some passes or calls"
    elif alone != if_mapped:
        note = UNLESS_MAPPED
    elif alone == {"nothing"} and (presence := steps[0].before[0].presence) and presence.site:
        where = line_in_words(db, presence.site)
        note = f"on the device since {where}" if presence.site.event else "every caller has mapped it"
    kind: Kind | None = None
    if "copied" in alone or ("unknown" in alone and event.copies):
        kind = "to" if event.is_inward else "from"
    elif alone != {"nothing"}:
        kind = "alloc" if event.is_inward else "release"
    is_certain = len(alone) == 1 and "unknown" not in alone and not event.construct.directive.clause("if")
    return Transfer(name, kind, size, is_certain, note)


def size_of(db: Database, event: events.Transfer) -> str | None:
    mapping = event.mapping
    return None if mapping.parts else bytes_of(db, mapping.access, mapping.clause is not None)


def transfers_of(db: Database, kernel: Region, action: events.Action) -> Iterator[Transfer]:
    """One for each of its mappings."""
    unit = kernel.loc.unit
    seen = Observations(db, contexts_of(db, unit))
    tasks = (event for event in events.flattened(procedure_events(db, unit)) if type(event) is events.Task)
    body = next((task.body for task in tasks if task.loc == kernel.loc), ())
    made = {
        (event.loc, event.access.place): event
        for event in reversed(body)
        if isinstance(event, events.Transfer) and event.action == action
    }
    for item in (mapping.access for mapping in kernel.mappings):
        event = made.get((item.loc, item.place))
        if event is None:
            yield Transfer(str(item.place), None, None, True, None)
        else:
            yield described(db, event, seen.steps(event), str(item.place), size_of(db, event))
