"""A script: all that bears on which copy of a variable is current, in the order in which it happens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from compiler_core.flow.access.affine import Box
from compiler_core.flow.access.tree import Access, Mapping, Names, Place
from compiler_core.pft.location import Loc
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.tree import node

Action = Literal["enter", "exit", "update"]
Side = Literal["host", "device", "private"]
"""`private` is the copy of a scalar that a kernel gets by default."""


@node
class Touch:
    place: Place
    box: Box
    via: tuple[Loc, ...]
    """The calls that lead to it, from the outside in."""
    access: Access
    side: Side
    exact: bool
    """Every element of the box is touched."""
    is_tight: bool
    """Its ends are."""
    kernel: tuple[Loc, Directive] | None = None

    @property
    def loc(self) -> Loc:
        return self.access.loc


@node
class Move:
    place: Place
    box: Box
    via: tuple[Loc, ...]
    mapping: Mapping
    action: Action
    directive: Directive
    device: str
    """The device's number, as far as it is known."""
    hull: Box
    """The box, if it is the same at every pass of the loops around it."""

    @property
    def loc(self) -> Loc:
        return self.mapping.access.loc

    @property
    def copies(self) -> bool:
        """Whether its map type asks for a copy at this point."""
        wanted = {"enter": ("to", "tofrom"), "exit": ("from", "tofrom"), "update": ("to", "from")}
        return self.mapping.map_type in wanted[self.action]

    @property
    def is_inward(self) -> bool:
        return self.action == "enter" or (self.action == "update" and self.mapping.map_type == "to")


@node
class Forget:
    """Nothing more is known of a place, of every global variable, or of anything."""

    what: Place | Literal["globals", "all"]


@node
class Branch:
    arms: tuple[Script, ...]
    names: Names
    exhaustive: bool


@node
class Repeat:
    loc: Loc
    body: Script
    trips: int | None
    is_endless: bool


@node
class Leave:
    loc: Loc
    kind: str


@node
class Task:
    """A device construct. Others wait for it if they share a dependence that one of them writes."""

    loc: Loc
    body: Script
    nowait: bool
    depends: tuple[tuple[Place, bool], ...] | None
    """None if they are not understood."""


@node
class Wait:
    pass


@node
class Called:
    body: Script


Event = Touch | Move | Forget | Branch | Repeat | Leave | Task | Wait | Called
Script = tuple[Event, ...]


def flattened(script: Script) -> Iterator[Event]:
    pending = list(reversed(script))
    while pending:
        event = pending.pop()
        yield event
        if isinstance(event, Branch):
            pending += (each for arm in reversed(event.arms) for each in reversed(arm))
        elif isinstance(event, Repeat | Task | Called):
            pending += reversed(event.body)
