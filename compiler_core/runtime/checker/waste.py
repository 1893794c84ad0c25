"""Finds the copies that a run could have done without.

A copy is *already there* if neither side has written the data since the two last agreed. It is a *round
trip*, or *repeated*, if its checksum is that of the last copy of the same range from, or to, the device. It
is *unread* if the side that got it has read none of it by the time that it is replaced or unmapped.
"""

from __future__ import annotations

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from compiler_core.codegen.products import SourcePosition
from compiler_core.records import NamedTuple, mutable
from compiler_core.runtime.checker import states
from compiler_core.runtime.checker.events import Waste, Wasted
from compiler_core.runtime.checker.shadow import Shadow
from compiler_core.runtime.devices.memory import view
from compiler_core.runtime.offload.ranges import Range, Ranges

_LARGEST_IGNORED = 16
"""Bytes. A scalar has to go with its kernel anyway."""


class Copy(NamedTuple):
    at: SourcePosition
    name: str
    to_device: bool


@mutable
class _Tally:
    times: int = 0
    wasted: Counter[Waste] = field(default_factory=Counter)
    sizes: Counter[Waste] = field(default_factory=Counter)
    causes: dict[Waste, SourcePosition | None] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class _Made(Range):
    """The last copy of a range in one direction."""

    copy: Copy
    checksum: int
    is_judged: bool


class Judge:
    def __init__(self, shadow: Shadow) -> None:
        self._shadow = shadow
        self._tallies: defaultdict[Copy, _Tally] = defaultdict(_Tally)
        self._made = {to_device: Ranges[_Made]() for to_device in (True, False)}

    def copied(self, copy: Copy, begin: int, end: int, is_needless: bool) -> None:
        """Before the states change."""
        if end - begin <= _LARGEST_IGNORED:
            return
        self._tallies[copy].times += 1
        checksum, why, cause = zlib.crc32(view(begin, end - begin)), None, None
        for way, waste in ((True, Waste.REPEATED), (False, Waste.ROUND_TRIP)) if copy.to_device else ():
            last = self._made[way].at(begin)
            if last and (last.begin, last.end, last.checksum) == (begin, end, checksum):
                why, cause = waste, last.copy.at
        if why := Waste.ALREADY_THERE if is_needless else why:
            self._count(copy, why, end - begin, cause)
        for old in self._made[copy.to_device].overlapping(begin, end):
            if begin <= old.begin and old.end <= end:
                self._settle(old)
            self._made[copy.to_device].remove(old)
        self._made[copy.to_device].add(_Made(begin, end, copy, checksum, why is Waste.ALREADY_THERE))

    def unmapped(self, mapping: Copy, begin: int, end: int, was_copied: bool) -> None:
        for made in self._made[True].overlapping(begin, end):
            self._settle(made)
        if not was_copied and end - begin > _LARGEST_IGNORED:
            some, every = self._shadow.survey(begin, end - begin)
            self._tallies[mapping].times += 1
            if every & states.DEVICE_UNREAD and not some & states.DEVICE_WROTE:
                self._count(mapping, Waste.UNUSED, end - begin, None)

    def _settle(self, made: _Made) -> None:
        unread, size = (
            states.DEVICE_UNREAD if made.copy.to_device else states.HOST_UNREAD,
            made.end - made.begin,
        )
        if not made.is_judged and self._shadow.survey(made.begin, size)[1] & (unread | states.OWN) == unread:
            self._count(made.copy, Waste.UNREAD, size, None)
        made.is_judged = True

    def _count(self, copy: Copy, why: Waste, size: int, cause: SourcePosition | None) -> None:
        tally = self._tallies[copy]
        tally.wasted[why] += 1
        tally.sizes[why] += size
        tally.causes[why] = cause

    def verdicts(self, is_complete: bool) -> Iterator[Wasted]:
        """At the end of the run. A directive is blamed only if at least half of its copies were wasted."""
        for made in (*self._made[True], *self._made[False]) if is_complete else ():
            self._settle(made)
        for copy, tally in self._tallies.items():
            for why in sorted(tally.wasted, key=lambda why: (-tally.sizes[why], why.value))[:1]:
                if 2 * tally.wasted[why] >= tally.times:
                    yield Wasted(
                        *copy, why, tally.wasted[why], tally.times, tally.sizes[why], tally.causes[why]
                    )
