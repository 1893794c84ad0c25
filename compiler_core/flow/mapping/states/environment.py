"""What each access and each map does to an object's two copies (OpenMP 5.2, section 5.8.3).

Every function here takes one world. When in doubt it closes a gap rather than keep it, since a gap that is
kept wrongly becomes a false warning.
"""

from __future__ import annotations

from compiler_core.flow.access.affine import Box, are_disjoint, outside, overlap
from compiler_core.flow.mapping.events import Escape, Lifetime, Touch, Transfer
from compiler_core.flow.mapping.states.state import (
    ABSENT,
    HELD,
    PRESENT,
    Copies,
    Gap,
    Kind,
    Mistake,
    Presence,
    Site,
)
from compiler_core.flow.mapping.states.tasks import is_same_construct
from compiler_core.flow.storage.paths import Parts, crosses
from compiler_core.flow.storage.views import View, are_distinct, may_be_same
from compiler_core.records import NamedTuple

_MOST_GAPS = 6
WHOLE_ARRAY = "whole array"
"""The detail of an access out of bounds, if all of the array is mapped."""
Gaps = tuple[Gap, ...]


class Reach(NamedTuple):
    """How an event gets at the object."""

    site: Site
    view: View
    suffix: Parts
    """The components that lead to the object, if the event names a structure that holds it."""
    is_part: bool = False
    """The object is a structure, and the event names a component of it."""
    is_aligned: bool = True

    @property
    def is_direct(self) -> bool:
        return not (self.suffix or self.is_part)


class Outcome(NamedTuple):
    worlds: tuple[Copies, ...]
    mistake: Mistake | None = None
    is_copied: bool = False
    loss: str = ""


def _closed(gaps: Gaps, box: Box, tag: str) -> Gaps:
    """What is provably left of the gaps after the elements in `box` are given a value."""
    left: list[Gap] = []
    for gap in gaps:
        if are_disjoint(gap.box, box) or are_distinct(gap.tag, tag):
            left.append(gap)
        elif gap.is_exact:
            left += (gap._replace(box=part, is_remainder=True) for part in outside(gap.box, box))
    return tuple(left[:_MOST_GAPS])


def _covers(gap: Gap, other: Gap) -> bool:
    is_alike = (gap.kind, gap.tag, gap.is_remainder) == (other.kind, other.tag, False) and not (
        gap.dropped or gap.is_reported
    )
    return is_alike and all(
        mine == theirs or mine.holds(theirs) for mine, theirs in zip(gap.box, other.box, strict=False)
    )


def _opened(gaps: Gaps, new: Gap) -> Gaps:
    others = tuple([gap for gap in gaps if (gap.box, gap.tag) != (new.box, new.tag)])
    return others if any(_covers(gap, new) for gap in others) else (*others, new)[-_MOST_GAPS:]


def _is_hit(gap: Gap, view: View, is_exact: bool) -> bool:
    if not may_be_same(gap.tag, view.tag):
        return False
    return (
        is_exact and overlap(gap.box, view.box) if gap.is_remainder else not are_disjoint(gap.box, view.box)
    )


def _kind(gap: Gap, on_host: bool) -> Kind:
    if gap.kind == "overwritten":
        return "stale-host-read"
    if gap.kind != "written":
        return "lost-scalar-write" if gap.kind == "private" else "uninitialized-device-read"
    if gap.dropped:
        return "lost-device-write"
    return "ineffective-map" if gap.skipped else "stale-host-read" if on_host else "stale-device-read"


def _read(now: Copies, reach: Reach, on_host: bool, is_exact: bool) -> Mistake | None:
    gaps = now.host if on_host else now.device
    hit = [gap for gap in gaps if not gap.is_reported and _is_hit(gap, reach.view, is_exact)]
    if not hit:
        return None
    mapped = now.presence and now.presence.site
    later_write = (
        hit[-1].cause if (hit[0].kind, hit[-1].kind) == ("unset", "written") and not on_host else None
    )
    is_mixed = bool(now.host and now.device)
    return Mistake(_kind(hit[0], on_host), reach.site, hit[0], mapped, later_write, is_mixed=is_mixed)


def reported(now: Copies, mistake: Mistake) -> Copies:
    """Its cause will give no second finding."""
    event = mistake.site.event
    if mistake.gap is None:
        return now._replace(running=()) if mistake.kind == "missing-wait" else now
    on_device = isinstance(event, Touch) and event.side == "device"
    gaps = tuple([gap._replace(is_reported=True) for gap in (now.device if on_device else now.host)])
    return now._replace(device=gaps) if on_device else now._replace(host=gaps)


def touched(now: Copies, touch: Touch, reach: Reach) -> Outcome:
    view, presence, is_exact = reach.view, now.presence, touch.is_exact and reach.is_aligned
    if touch.side == "device":
        if presence is None:
            is_loose = (
                reach.is_direct and bool(touch.path.parts) and touch.path.parts[-1].indirection == "pointer"
            )
            return Outcome((ABSENT,), Mistake("unmapped-component", reach.site) if is_loose else None)
        is_tight = touch.is_tight and reach.is_aligned and reach.is_direct
        if is_tight and presence.site and not presence.is_split and any(outside(view.box, presence.view.box)):
            boxes = view.box, presence.view.box
            beyond = Mistake(
                "map-out-of-bounds",
                reach.site,
                mapped=presence.site,
                boxes=boxes,
                detail=WHOLE_ARRAY * presence.view.is_whole,
            )
            return Outcome((), beyond)
    if not touch.writes:
        is_checked = reach.is_direct or (touch.side == "host" and not reach.is_part)
        return Outcome((now,), _read(now, reach, touch.side == "host", is_exact) if is_checked else None)
    gap = Gap("private" if touch.side == "private" else "written", reach.site, view.box, view.tag, is_exact)
    is_fill = touch.access.subscripts and reach.is_aligned and reach.is_direct
    fill = (touch.side, touch.constant) if is_fill and touch.constant is not None else None
    host, device, on_host, part = now.host, now.device, touch.side == "host", (view.box, view.tag)
    if touch.side != "private":
        host, device = (_closed(host, *part), device) if on_host else (host, _closed(device, *part))
    if presence and presence.site and touch.side == "device":
        presence = presence._replace(is_written=True)
    if fill and now.fill and fill[0] != now.fill[0] and fill[1] == now.fill[1]:
        # Setting both copies to the same constant saves a transfer.
        return Outcome((Copies(presence, _closed(host, *part), _closed(device, *part), now.running),))
    if not reach.is_part:
        host, device = (
            (host, _opened(device, gap) if presence else ()) if on_host else (_opened(host, gap), device)
        )
    return Outcome((Copies(presence, host, device, now.running, fill),))


def escaped(now: Copies, escape: Escape, reach: Reach) -> Outcome:
    if escape.extent == "device address":
        return Outcome((Copies(now.presence and now.presence._replace(is_written=True), now.host),))
    stale = _read(now, reach, True, False) if escape.is_argument and not reach.is_part else None
    if stale and stale.gap and stale.gap.kind == "unset":
        stale = None
    if escape.extent == "for good":
        return Outcome((), loss=escape.reason)
    presence = now.presence and (
        now.presence._replace(is_sure=False, is_written=True) if now.presence.site else now.presence
    )
    return Outcome((Copies(presence),) if presence else (ABSENT, PRESENT), stale, loss=escape.reason)


def freed(now: Copies, reach: Reach) -> Outcome:
    presence, mistake = now.presence, None
    if presence and are_distinct(presence.view.tag, reach.view.tag):
        return Outcome((now,))
    is_structure = isinstance(reach.site.event, Lifetime) and reach.site.event.access.place.entity.type.record
    is_plain = reach.is_direct and not (
        is_structure and reach.site.path and reach.site.path.root.is_finalized
    )
    if presence and presence.site and presence.is_sure and is_plain and not presence.is_implied:
        mistake = Mistake("freed-while-mapped", reach.site, mapped=presence.site)
    if reach.is_part or (reach.view.is_piece and not mistake):
        return Outcome((Copies(presence),))
    return Outcome((ABSENT,), mistake)


def transferred(now: Copies, transfer: Transfer, reach: Reach) -> Outcome:
    presence = now.presence
    if reach.is_part:
        # The components are followed for themselves. The whole may now be present, and up to date.
        return Outcome((Copies(presence),) if presence else (ABSENT, PRESENT))
    is_implied = crosses(reach.suffix, "allocatable")
    if presence is None:
        if "present" in transfer.mapping.modifiers:
            return Outcome((), Mistake("not-present", reach.site) if reach.is_direct else None)
        return _created(now, transfer, reach) if transfer.action == "enter" else Outcome((now,))
    if presence.device not in (None, transfer.device):
        return Outcome((), loss="is mapped to more than one device")
    is_copied = transfer.copies and (transfer.action == "update" or "always" in transfer.mapping.modifiers)
    if is_implied and not presence.is_implied:
        # Compilers differ on whether a structure's map counts for a component that has one of its own.
        return Outcome((_copied(now, transfer, reach) if is_copied else now,), is_copied=is_copied)
    if transfer.action == "update":
        return Outcome((_copied(now, transfer, reach),), is_copied=True)
    if transfer.action == "exit":
        return _exited(now, presence, transfer, reach, is_copied)
    if presence.is_implied and not is_implied and transfer.is_unstructured:
        return _created(now._replace(host=()), transfer, reach)
    return _entered_again(now, presence, transfer, reach, is_copied)


def _created(now: Copies, transfer: Transfer, reach: Reach) -> Outcome:
    view = reach.view
    if transfer.access.place.root.form == "assumed-size" and not transfer.mapping.clause:
        return Outcome((), Mistake("assumed-size-map", reach.site))
    if view.is_too_large and transfer.view.is_whole:
        return Outcome((), Mistake("map-out-of-bounds", reach.site))
    is_implied = crosses(reach.suffix, "allocatable")
    presence = Presence(
        1,
        reach.site,
        view,
        transfer.device,
        transfer.is_unstructured,
        is_implied,
        is_conditional=bool(transfer.construct.directive.clause("if")),
    )
    unset = Gap("unset", reach.site, view.box, view.tag, is_exact=not view.is_piece and reach.is_aligned)
    lost = tuple([gap for gap in now.host if gap.dropped and gap.kind == "written"])
    created = Copies(presence, now.host, lost if transfer.copies else (unset,), now.running)
    return Outcome((created,), is_copied=transfer.copies)


def _is_another_piece(presence: Presence, transfer: Transfer, view: View) -> bool:
    """As for each element of an array of structures, mapped in a loop."""
    return transfer.is_unstructured and presence.is_unstructured and presence.view.is_piece and view.is_piece


def _entered_again(
    now: Copies, presence: Presence, transfer: Transfer, reach: Reach, is_copied: bool
) -> Outcome:
    view, mapped, loss = reach.view, presence.view, ""
    if presence.site and _is_another_piece(presence, transfer, view):
        now = now._replace(presence=presence._replace(view=View(is_piece=True)))
        return Outcome(
            (_copied(now, transfer, reach) if transfer.copies else now,), is_copied=transfer.copies
        )
    if presence.site and is_same_construct(presence.site, reach.site) and (view.is_whole or mapped.is_whole):
        # Two names for one array in one directive.
        presence = presence._replace(view=view if view.is_whole else mapped)
    elif presence.site and not presence.is_split and reach.is_direct:
        is_apart = are_disjoint(view.box, mapped.box)
        is_alike = presence.site.name == reach.site.name
        is_region = (
            is_alike and not presence.is_unstructured and transfer.construct.directive.name != "target data"
        )
        is_sure = transfer.mapping.clause and not view.is_piece and reach.is_aligned and mapped.is_aligned
        if is_sure and (is_region or not is_apart) and any(outside(view.box, mapped.box)):
            beyond = Mistake(
                "map-out-of-bounds", reach.site, mapped=presence.site, boxes=(view.box, mapped.box)
            )
            return Outcome((), beyond)
        is_inside = bool(view.box) and all(
            a == b or a.holds(b) for a, b in zip(mapped.box, view.box, strict=False)
        )
        is_other = not (
            mapped.is_whole or view.is_whole or is_inside or (mapped.box, mapped.tag) == (view.box, view.tag)
        )
        if is_apart or is_other or (mapped.tag and not may_be_same(mapped.tag, view.tag)):
            presence, loss = presence._replace(is_split=True), "is mapped in several separate parts"
    if presence.site is None and transfer.is_unstructured:
        presence = presence._replace(site=reach.site)
    now = now._replace(presence=presence._replace(references=presence.references + 1))
    if transfer.copies and (is_copied or presence.is_split):
        return Outcome((_copied(now, transfer, reach),), is_copied=is_copied, loss=loss)
    return Outcome((_skipped(now, transfer, reach),), loss=loss)


def _exited(now: Copies, presence: Presence, transfer: Transfer, reach: Reach, is_copied: bool) -> Outcome:
    is_deleted = transfer.map_type == "delete" and presence.references < HELD // 2 and not presence.is_split
    if presence.references > 1 and not is_deleted:
        now = now._replace(presence=presence._replace(references=presence.references - 1))
        is_made = transfer.copies and (is_copied or presence.is_split)
        return Outcome(((_copied if is_made else _skipped)(now, transfer, reach),), is_copied=is_copied)
    if transfer.copies:
        # Unless the device has something to give back, the copy only undoes what the host wrote.
        is_needless = presence.site and not presence.is_written and reach.is_direct and reach.view.is_whole
        undone = [
            gap._replace(kind="overwritten") for gap in now.device if gap.kind == "written" and is_needless
        ]
        now = _copied(now, transfer, reach)
        now = now._replace(host=(*now.host, *undone[:1]))
    host = tuple([gap._replace(dropped=gap.dropped or reach.site) for gap in now.host])
    gone = Copies(None, host, (), now.running)
    if _is_another_piece(presence, transfer, reach.view):
        rest = Copies(presence._replace(is_sure=False), now.host, (), now.running)
        return Outcome((gone, rest), is_copied=transfer.copies)
    return Outcome((gone,), is_copied=transfer.copies)


def _copied(now: Copies, transfer: Transfer, reach: Reach) -> Copies:
    box, tag = () if reach.view.is_whole else reach.view.box, reach.view.tag
    if transfer.is_inward:
        # An update that goes the wrong way makes the copies agree, but on the old value.
        host = now.host if transfer.action == "update" else _closed(now.host, box, tag)
        return Copies(now.presence, host, _closed(now.device, box, tag), now.running)
    kept = tuple([gap for gap in now.host if gap.kind == "private"])
    host = _closed(tuple([gap for gap in now.host if gap.kind != "private"]), box, tag) + kept
    if transfer.action == "update":
        return Copies(now.presence, host, now.device, now.running)
    # What the device never set comes back too.
    unset = tuple([gap for gap in now.device if gap.kind == "unset"])
    return Copies(now.presence, host + tuple([gap for gap in unset if gap.is_remainder]), unset, now.running)


def _skipped(now: Copies, transfer: Transfer, reach: Reach) -> Copies:
    gaps = now.device if transfer.is_inward else now.host
    if not (gaps and transfer.copies and transfer.mapping.clause):
        return now
    marked = tuple([gap._replace(skipped=reach.site) if gap.kind == "written" else gap for gap in gaps])
    return now._replace(device=marked) if transfer.is_inward else now._replace(host=marked)
