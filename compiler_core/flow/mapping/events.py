"""A procedure reduced to what bears on mapped data: accesses, transfers, pointers, calls and control flow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from compiler_core.flow.access.affine import Affine
from compiler_core.flow.access.conditions import Condition, Value
from compiler_core.flow.access.tree import Access, JumpKind, Label, Mapping
from compiler_core.flow.storage.paths import Path
from compiler_core.flow.storage.views import View
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.records import NamedTuple
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.tree import node

Action = Literal["enter", "exit", "update"]
Side = Literal["host", "device", "private"]
"""`private` is the copy of a scalar that a kernel gets by default."""
Guard = Condition[Path] | bool | None
"""None is a condition of which nothing is known."""
Dependence = tuple[Path | None, bool]
"""An item of a `depend` clause, and whether it is written. None may be any item."""


IF_CLAUSE = "if clause"
"""The name of the variable that a `Decided` sets."""


class Construct(NamedTuple):
    loc: Loc
    directive: Directive


@node
class Touch:
    """A read or a write. Its access has no offsets, so most edits to its statement leave it equal."""

    path: Path
    view: View
    access: Access
    side: Side
    writes: bool
    is_exact: bool = False
    """Every element of the view is touched."""
    is_tight: bool = False
    """Its ends are."""
    construct: Construct | None = None
    """The kernel that makes it."""
    constant: Value | None = None
    """The value written, if every element gets the same constant."""
    condition: Condition[Path] | None = None
    """The value written to a logical scalar."""
    is_update: bool = False
    """The kernel that writes it has read it first."""
    is_by_root: bool = False
    """Only one MPI process makes it."""

    @property
    def loc(self) -> Loc:
        return self.access.loc


@node
class Transfer:
    """What one item of a `map`, `to` or `from` clause asks for at one end of its construct."""

    path: Path
    view: View
    mapping: Mapping
    action: Action
    map_type: str
    construct: Construct
    device: str
    """The device's number as it is written, or empty for the default one."""

    @property
    def access(self) -> Access:
        return self.mapping.access

    @property
    def loc(self) -> Loc:
        return self.mapping.access.loc

    @property
    def copies(self) -> bool:
        """Whether its map type asks for a copy at this point."""
        return self.action == "update" or self.map_type in ("tofrom", "to" if self.is_inward else "from")

    @property
    def is_inward(self) -> bool:
        return self.action == "enter" or (self.action == "update" and self.map_type == "to")

    @property
    def is_unstructured(self) -> bool:
        return self.construct.directive.name in ("target enter data", "target exit data")


@node
class Lifetime:
    """`allocate` or `deallocate`, or what has their effect."""

    path: Path
    view: View
    access: Access
    change: Literal["allocate", "free", "foreign"]
    """After `foreign`, a pointer denotes storage of which nothing is known."""

    @property
    def loc(self) -> Loc:
        return self.access.loc


@node
class Point:
    """Makes `path` denote `target`, or nothing."""

    path: Path
    loc: Loc
    target: Path | None = None
    view: View = View()
    is_weak: bool = False
    """`path` is in one element of an array, and the other elements keep their targets."""
    only_pointers: bool = False
    """It copies a structure, and with it the pointers inside."""


@node
class Escape:
    """Code that cannot be followed gets hold of the data."""

    path: Path
    view: View
    loc: Loc
    name: str
    reason: str
    """A sentence without its subject, which is the data."""
    extent: Literal["call", "device address", "for good"] = "call"
    is_argument: bool = False


class Binding(NamedTuple):
    """A dummy, or a function's result, and what it is associated with."""

    inner: Path
    outer: Path
    view: View
    loc: Loc
    name: str
    excess: str = ""
    """If the dummy is larger than the argument, the two sizes in words."""


@node
class Call:
    loc: Loc
    callee: UnitId
    bindings: tuple[Binding, ...]
    facts: tuple[Condition[Path], ...]
    """What constant and absent arguments say, in the callee's names."""
    conditions: tuple[tuple[Path, Condition[Path]], ...]
    """The values of the logical dummies that it does not change, in the caller's names."""
    values: tuple[tuple[str, Affine], ...]
    """Of the integer dummies whose arguments do not vary."""
    tag: str
    """For a part of an object that the callee picks for the caller, as a getter does."""


@node
class Unfollowed:
    """A call that cannot be followed. What it does to data is said by `Escape` events."""

    loc: Loc
    name: str
    reason: str


@node
class Task:
    """A device construct or data directive. Others wait for it if they share a dependence that one writes."""

    construct: Construct
    body: tuple[Touch | Transfer | Escape, ...]
    nowait: bool
    depends: tuple[Dependence, ...]
    is_launch: bool = False

    @property
    def loc(self) -> Loc:
        return self.construct.loc


@node
class Wait:
    """All tasks have finished, or may have."""

    loc: Loc


@node
class Decided:
    """Notes which way an `if` clause went, for the end of its construct."""

    path: Path
    loc: Loc
    constant: bool | None
    """None once the construct has ended."""


class Arm(NamedTuple):
    guard: Guard
    """It is tested if those of the arms before it are false."""
    loc: Loc
    """Of its condition."""
    body: Events


@node
class Branch:
    loc: Loc
    arms: tuple[Arm, ...]
    """The last one's guard is true."""
    is_clause: bool = False
    """It stands for an `if` clause."""


@node
class Loop:
    loc: Loc
    body: Events
    trips: int | None
    counter: Path | None
    guard: Guard
    """Tested before each pass of a loop without a counter."""
    on_first_pass: Condition[Path] | None = None
    on_last_pass: Condition[Path] | None = None
    values: tuple[int, ...] = ()
    """Of the counter, if there are so few that each pass is followed by itself."""


@node
class Jump:
    loc: Loc
    kind: JumpKind
    label: Label | None = None


@node
class Landing:
    loc: Loc
    label: Label


Event = (
    Touch
    | Transfer
    | Lifetime
    | Point
    | Escape
    | Call
    | Unfollowed
    | Task
    | Wait
    | Decided
    | Branch
    | Loop
    | Jump
    | Landing
)
Events = tuple[Event, ...]


def flattened(events: Events) -> Iterator[Event]:
    """At any depth, in source order."""
    pending = list(reversed(events))
    while pending:
        event = pending.pop()
        yield event
        if type(event) is Branch:
            pending += (inner for arm in reversed(event.arms) for inner in reversed(arm.body))
        elif type(event) is Loop or type(event) is Task:
            pending += reversed(event.body)
