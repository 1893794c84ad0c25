"""Words a mistake of `flow.mapping` as a finding: where it stands, and the notes that explain it.

A finding stands on the line to change. That is where the mistake takes effect, unless that line lies in a
general routine that knows nothing of the device. Then it is the call that passes the data to the routine.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding, Related, chain
from compiler_core.flow.access.calls import has_device_constructs
from compiler_core.flow.access.effects import trail
from compiler_core.flow.mapping.events import Escape, Lifetime, Touch, Transfer
from compiler_core.flow.mapping.extraction.recording import with_offsets
from compiler_core.flow.mapping.program import unit_mistakes
from compiler_core.flow.mapping.states.state import Frame, Kind, Mistake, Site
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.rewrite.remedies import Remedy

ONLY_A_PART = ", but for only the part that changed, as the other copy holds newer values too"
_MOVED = {"enter": "mapped", "exit": "unmapped", "update": "copied"}
_LAST_SUBSCRIPTS = regex(r"\((?:[^()]|\([^()]*\))*\)$")


class Anchor(NamedTuple):
    """Where a finding about a site stands."""

    site: Site
    loc: Loc
    name: str
    """What the data is called there."""

    def is_beside(self, other: Site) -> bool:
        return self.loc.unit.path == other.loc.unit.path


def mistakes(db: Database, unit: UnitId, kind: Kind) -> Iterator[Mistake]:
    def located(site: Site) -> Site:
        event = site.event
        return (
            replace(site, event=replace(event, access=with_offsets(db, event.access)))
            if isinstance(event, Touch)
            else site
        )

    for mistake in (mistake for mistake in unit_mistakes(db, unit) if mistake.kind == kind):
        gap, other = mistake.gap, mistake.other
        yield mistake._replace(
            site=located(mistake.site),
            gap=gap and gap._replace(cause=located(gap.cause)),
            other=other and located(other),
        )


def touch_at(site: Site) -> Touch:
    assert isinstance(site.event, Touch)
    return site.event


def transfer_at(site: Site | None) -> Transfer:
    assert site and isinstance(site.event, Transfer)
    return site.event


def name_at(db: Database, site: Site) -> str:
    """As the statement spells it, which `use` or `associate` may have made another name."""
    event = site.event
    if not isinstance(event, Touch | Lifetime) or event.access.inside or site.name != str(event.access.place):
        return site.name
    return _written(db, event.loc, site.name)


def _written(db: Database, loc: Loc, name: str) -> str:
    """Without the last subscripts. Those of an array of structures stay, since a directive needs them."""
    written = _LAST_SUBSCRIPTS.sub("", "".join(spelling(db, loc).lower().split()))
    is_designator = re.fullmatch(r"[\w$]+|[\w$].*%[\w$]+", written) and written.count("%") <= name.count("%")
    return written if is_designator and loc.end is not None else name


def _way_to(db: Database, site: Site) -> list[Loc]:
    inside = trail(db, site.event.access) if isinstance(site.event, Touch) else (site.loc,)
    return [*(frame.loc for frame in site.calls), *inside]


def _argument_name(db: Database, frame: Frame) -> str:
    written = _written(db, frame.loc, frame.name)
    return written if written.count("%") == frame.name.count("%") else frame.name


def at(db: Database, site: Site) -> Anchor:
    """The site itself. What a kernel does through a call stands as far down as the kernel's file goes."""
    inside = _way_to(db, site)[len(site.calls) :]
    return Anchor(
        site, next(loc for loc in reversed(inside) if loc.unit.path == site.loc.unit.path), name_at(db, site)
    )


def outside_general_routines(db: Database, site: Site, even_with_kernels: bool = False) -> Anchor:
    anchor = at(db, site)
    for frame in reversed(site.calls):
        if not frame.name or (has_device_constructs(db, anchor.loc.unit.path) and not even_with_kernels):
            break
        anchor = Anchor(site, frame.loc, _argument_name(db, frame))
    return at(db, site) if anchor.is_beside(site) else anchor


def in_file_of(db: Database, site: Site, loc: Loc) -> Anchor:
    """The last step on the way to the site that is in the same file as `loc`."""
    frames = [frame for frame in site.calls if frame.loc.unit.path == loc.unit.path]
    if site.loc.unit.path == loc.unit.path or not frames:
        return at(db, site)
    return Anchor(site, frames[-1].loc, frames[-1].name or site.name)


def _notes(db: Database, site: Site) -> Related:
    match site.event:
        case Touch(writes=writes, construct=kernel, side=side):
            is_on_device = kernel or side == "device"
            done = f"{'written' if writes else 'read'} on the {'device' if is_on_device else 'host'}"
        case Transfer(action=action):
            done = _MOVED[action]
        case Escape():
            done = "passed on"
        case _:
            done = "deallocated"
    return chain(_way_to(db, site), f"`{name_at(db, site)}` is {done} here")


def _condition(db: Database, mistake: Mistake) -> tuple[str, Related]:
    doubt = mistake.doubt
    if doubt is None:
        return "", ()
    outcome = str(doubt.outcome).lower()
    if doubt.loc.end is None:
        return "; this happens on only some paths", ((doubt.loc, "the path on which it goes wrong"),)
    note = doubt.loc, f"it goes wrong when this is {outcome}"
    written = spelling(db, doubt.loc)
    if negated := re.fullmatch(r"(?i)\.not\.\s*([\w%$]+)", written):
        written, outcome = negated[1], str(not doubt.outcome).lower()
    return f"; this happens when `{written}` is {outcome}", (note,)


def finding(
    db: Database,
    mistake: Mistake,
    anchor: Anchor,
    message: str,
    notes: Related = (),
    remedy: Remedy | None = None,
    cause: Site | None = None,
) -> Finding:
    """The mistake's other sites become notes. Findings with the same `cause` are shown once."""
    gap, (condition, deciding) = mistake.gap, _condition(db, mistake)
    others = (
        mistake.mapped,
        gap and gap.cause,
        gap and gap.skipped,
        gap and gap.dropped,
        mistake.other,
        mistake.site,
    )
    sites = (anchor.site, *(site for site in others if site and site != anchor.site))
    told = (*(note for site in sites for note in _notes(db, site)), *notes, *deciding)
    related = tuple(dict.fromkeys(note for note in told if note[0] != anchor.loc))
    once = f"{cause.loc} {cause.name}" if cause else f"{anchor.loc} {anchor.name}"
    is_hint = isinstance(mistake.site.event, Escape)
    if is_hint:
        message, remedy = f"{message}, unless the procedure that it is passed to sees to that", None
    return Finding(anchor.loc, message + condition, related, once=once, remedy=remedy, is_hint=is_hint)


def spelt_item(db: Database, mistake: Mistake, beside: Site) -> str | None:
    """How a directive next to an access can name all that is mapped."""
    mapped = mistake.mapped and mistake.mapped.event
    if isinstance(mapped, Transfer) and mapped.mapping.clause and not mapped.access.is_whole:
        is_usable = mapped.loc.unit == beside.loc.unit and not mapped.view.is_piece
        return spelling(db, mapped.loc) if is_usable else None
    if not isinstance(beside.event, Touch | Lifetime):
        return None
    access = beside.event.access
    return (
        name_at(db, beside) if access.place.rank == access.place.entity.rank and not access.inside else None
    )
