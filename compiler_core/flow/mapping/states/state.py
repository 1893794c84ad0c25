"""The state of one object on one path through the program, and the mistakes that it can show.

The heart of it is `Copies`: whether the object is present on the device, and the *gaps* of each copy, which
are the elements that do not hold the latest value. Where it is not known whether the object is present, a
state has several *worlds*, which advance together. Only what goes wrong in all of them is a mistake.

A state remembers the statements that brought it about as *sites*. They serve only the messages, so states
that differ in nothing else are merged, and a callee sees numbered placeholders instead.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from compiler_core.flow.access.affine import Box
from compiler_core.flow.access.conditions import Condition, Value, variables_of
from compiler_core.flow.mapping.events import IF_CLAUSE, Dependence, Escape, Lifetime, Side, Touch, Transfer
from compiler_core.flow.storage.paths import Path
from compiler_core.flow.storage.views import View
from compiler_core.pft.location import Loc
from compiler_core.records import NamedTuple, immutable

HELD = 1 << 20
"""The reference count of what no directive in sight can unmap."""
_MOST_CALLS = 12
"""In the chain that leads to a site. The middle of a longer one is left out."""


class Frame(NamedTuple):
    """A call on the way to a site."""

    loc: Loc
    name: str
    """Of the argument, if the object is passed as one."""


@immutable
class Site:
    event: Touch | Transfer | Lifetime | Escape | None = None
    """None in a placeholder."""
    name: str = ""
    """What the event's own procedure calls the object."""
    path: Path | None = None
    """By which the outermost procedure reaches it."""
    calls: tuple[Frame, ...] = ()
    """From the outside in."""
    slot: int = -1
    """The number of a placeholder."""

    def __hash__(self) -> int:
        return self.slot

    @property
    def loc(self) -> Loc:
        assert self.event
        return self.event.loc

    @property
    def index(self) -> int:
        """Of the statement in the outermost procedure. It is -1 for what happened before that was called."""
        return self.calls[0].loc.index if self.calls else self.event.loc.index if self.event else -1

    def called_from(self, frame: Frame, path: Path | None) -> Site:
        calls = self.calls if len(self.calls) < _MOST_CALLS else self.calls[:3] + self.calls[4:]
        return Site(self.event, self.name, path, (frame, *calls))


class Presence(NamedTuple):
    references: int
    site: Site | None = None
    """The map that made it present, if that is in sight."""
    view: View = View()
    device: str | None = None
    is_unstructured: bool = False
    is_implied: bool = False
    """It is an allocatable component that came along with its structure."""
    is_split: bool = False
    """Several parts are mapped separately, so any map may be the first or the last of its part."""
    is_conditional: bool = False
    """An `if` clause decided to map it."""
    is_sure: bool = True
    """Nothing unknown can have unmapped it."""
    is_written: bool = False
    """The device may have changed its copy."""


class Gap(NamedTuple):
    kind: Literal["written", "unset", "private", "overwritten"]
    cause: Site
    """The write to another copy, or the map that copied nothing."""
    box: Box
    tag: str
    is_exact: bool
    is_remainder: bool = False
    """It is what a write or a copy of a section left over."""
    skipped: Site | None = None
    """A map that would have closed it, had the data not been present."""
    dropped: Site | None = None
    """The map that ended the life of the current copy."""
    is_reported: bool = False


class Use(NamedTuple):
    """What a `nowait` construct may still be doing to one copy."""

    on_host: bool
    writes: bool
    box: Box
    tag: str
    site: Site
    after: frozenset[Dependence] = frozenset()
    """A task with a conflicting dependence waits for it."""


class Copies(NamedTuple):
    presence: Presence | None = None
    host: tuple[Gap, ...] = ()
    device: tuple[Gap, ...] = ()
    running: tuple[Use, ...] = ()
    fill: tuple[Side, Value] | None = None
    """The constant that one side has just set all of it to."""


ABSENT, PRESENT = Copies(), Copies(Presence(HELD))


class Doubt(NamedTuple):
    """The path took an arm that leaves undone what another arm would have put right; see `doubts.py`."""

    branch: int | None
    """The index of the branch, until the path has left it."""
    loc: Loc
    outcome: bool
    """Of the condition at `loc`."""
    fact: Condition[Path] | None
    """That says so. It is None if the path is not believed."""
    missed: int
    """The flags of what was left undone."""


Aliases = tuple[tuple[Path, View], ...]


class State(NamedTuple):
    aliases: Aliases
    """The paths that denote the object now, in order."""
    worlds: tuple[Copies, ...]
    """Empty once the object is lost."""
    doubt: Doubt | None = None
    is_new: bool = False
    """It is another object than the one that the procedure was called with."""
    facts: frozenset[Condition[Path]] = frozenset()
    has_escaped: bool = False
    """On every path that was merged into this state. Like the facts, it tells no states apart."""
    passes: tuple[tuple[int, int], ...] = ()
    """For each short loop around, its index and the number of the pass."""


Kind = Literal[
    "stale-host-read",
    "stale-device-read",
    "uninitialized-device-read",
    "lost-device-write",
    "lost-scalar-write",
    "ineffective-map",
    "map-out-of-bounds",
    "assumed-size-map",
    "unmapped-component",
    "not-present",
    "freed-while-mapped",
    "unbalanced-map",
    "missing-wait",
    "transfer-in-loop",
]


class Mistake(NamedTuple):
    kind: Kind
    site: Site
    """Where it takes effect."""
    gap: Gap | None = None
    mapped: Site | None = None
    other: Site | None = None
    where: Loc | None = None
    """The loop, the return or the argument that it also concerns."""
    detail: str = ""
    boxes: tuple[Box, ...] = ()
    is_mixed: bool = False
    """Each copy holds something that the other lacks, so copying all of either would lose it."""
    doubt: Doubt | None = None
    is_conditional: bool = False
    """A branch lies around its site."""
    rests_on_facts: bool = False
    """Its path has passed a branch whose condition still holds."""
    is_only_if_absent: bool = False
    """It is none if a caller has mapped the whole array."""

    @property
    def identity(self) -> object:
        cause = self.gap.cause if self.gap else self.site
        return self.kind, self.site.loc, self.site.index, cause.event.loc if cause.event else cause.slot


class Loss(NamedTuple):
    """A place where the analysis lost track of an object."""

    loc: Loc
    name: str
    reason: str


Rewrite = Callable[[Site, Box], tuple[Site, Box]]
"""Gives another site for a site, and another box for the box that goes with it."""


def rewritten_gap(gap: Gap, rewrite: Rewrite) -> Gap:
    cause, box = rewrite(gap.cause, gap.box)
    skipped = gap.skipped and rewrite(gap.skipped, ())[0]
    dropped = gap.dropped and rewrite(gap.dropped, ())[0]
    return Gap(
        gap.kind, cause, box, gap.tag, gap.is_exact, gap.is_remainder, skipped, dropped, gap.is_reported
    )


def rewritten(copies: Copies, rewrite: Rewrite) -> Copies:
    presence, host, device, running, fill = copies
    if presence and presence.site:
        site, box = rewrite(presence.site, presence.view.box)
        view = presence.view if box == presence.view.box else presence.view._replace(box=box)
        presence = Presence(presence.references, site, view, *presence[3:])
    elif not (host or device or running):
        return copies
    uses = []
    for use in running:
        site, box = rewrite(use.site, use.box)
        uses.append(use._replace(site=site, box=box))
    host = host and tuple([rewritten_gap(gap, rewrite) for gap in host])
    device = device and tuple([rewritten_gap(gap, rewrite) for gap in device])
    return Copies(presence, host, device, tuple(uses), fill)


def _gap_shapes(gaps: tuple[Gap, ...]) -> object:
    return tuple(
        [
            (kind, box, tag, is_exact, is_remainder, not skipped, not dropped, is_reported)
            for kind, _, box, tag, is_exact, is_remainder, skipped, dropped, is_reported in gaps
        ]
    )


def _world_shape(copies: Copies) -> object:
    """Without the reference count, and with no more of a site than that there is one."""
    presence, host, device, running, fill = copies
    return (
        presence and (not presence.site, presence[2:]),
        host and _gap_shapes(host),
        device and _gap_shapes(device),
        tuple([(on_host, writes, box, tag, after) for on_host, writes, box, tag, _, after in running]),
        fill,
    )


def shape(state: State) -> tuple[object, tuple[int, ...]]:
    """All that decides what happens next, but for the facts: the reference counts, and the rest."""
    counts = tuple([copies.presence.references if copies.presence else 0 for copies in state.worlds])
    rest = tuple(map(_world_shape, state.worlds))
    # Two paths with equal counts must not be merged while a region has yet to undo its `if` clause on one.
    regions = [fact for fact in state.facts for path in variables_of(fact) if path.root.name == IF_CLAUSE]
    return (state.aliases, rest, frozenset(regions), state.doubt, state.is_new, state.passes), counts
