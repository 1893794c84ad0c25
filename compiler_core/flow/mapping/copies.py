"""What is known about the host's and the device's copy of one place."""

from __future__ import annotations

from typing import Literal, NamedTuple

from compiler_core.flow.access.affine import Box, are_disjoint, outside, overlap
from compiler_core.flow.access.tree import NO_NAMES, Names
from compiler_core.flow.mapping.events import Move, Touch

FOR_EVER = 1 << 30
"""The reference count of what no directive in sight can unmap."""
_MOST_GAPS = 8


class Gap(NamedTuple):
    """Elements of one copy that do not hold the latest value."""

    kind: Literal["written", "unset", "private"]
    cause: Touch | Move
    """The write to another copy, or the map that copied nothing."""
    box: Box
    exact: bool
    is_remainder: bool = False
    """It is what a write or a copy of a section left over."""
    guards: Names = NO_NAMES
    """The conditions on which it depends."""
    is_doubtful: bool = False
    """Some branch closes it."""
    skipped: Move | None = None
    """A map that would have closed it, had the data not been present."""
    dropped: Move | None = None
    """The map that ended the life of the current copy."""

    def is_hit_by(self, touch: Touch) -> bool:
        if self.is_remainder:
            return touch.exact and overlap(self.box, touch.box)
        return not are_disjoint(self.box, touch.box)


Gaps = tuple[Gap, ...]


class Copies(NamedTuple):
    count_: int = 0
    """OpenMP's reference count."""
    mapped: Move | None = None
    host: Gaps = ()
    device: Gaps = ()
    guards: Names = NO_NAMES
    """The conditions on which the count depends."""
    is_known: bool = True


UNKNOWN = Copies(is_known=False)


def closed(gaps: Gaps, box: Box) -> Gaps:
    """What is provably left of the gaps after the elements in `box` are given a value."""
    left: list[Gap] = []
    for gap in gaps:
        if are_disjoint(gap.box, box):
            left.append(gap)
        elif gap.exact:
            left += (gap._replace(box=part, is_remainder=True) for part in outside(gap.box, box))
    return tuple(left[:_MOST_GAPS])


def opened(gaps: Gaps, gap: Gap) -> Gaps:
    return (*(each for each in gaps if each.box != gap.box), gap)[-_MOST_GAPS:]


def _common(first: Gaps, second: Gaps) -> Gaps:
    return first if second else ()


def agreed(first: Copies, second: Copies) -> Copies:
    """Where two paths meet, only what is wrong on both stays wrong."""
    if first is second:
        return first
    if not (first.is_known and second.is_known) or first.count_ != second.count_:
        return UNKNOWN
    return first._replace(host=_common(first.host, second.host), device=_common(first.device, second.device))


def sometimes(before: Copies, after: Copies, names: Names) -> Copies:
    """The state after a branch that only some paths take. It is assumed to be taken."""
    if not after.is_known:
        return after

    def guarded(old: Gaps, new: Gaps) -> Gaps:
        found = tuple(gap if gap in old else gap._replace(guards=gap.guards | names) for gap in new)
        if found or after.count_ != before.count_:
            return found
        sure = (gap for gap in old if gap.kind == "written" and not gap.guards and not gap.dropped)
        return tuple(gap._replace(guards=names, is_doubtful=True) for gap in sure)

    return after._replace(
        host=guarded(before.host, after.host),
        device=guarded(before.device, after.device),
        guards=after.guards | names if after.count_ != before.count_ else after.guards,
    )


def without_doubts(copies: Copies) -> Copies:
    """After a loop, a branch in it has probably been taken."""
    if not any(gap.is_doubtful for gap in copies.host + copies.device):
        return copies
    host, device = (
        tuple(gap for gap in gaps if not gap.is_doubtful) for gaps in (copies.host, copies.device)
    )
    return copies._replace(host=host, device=device)
