"""What a checked run found, as plain data. A number that stands for a place is a site."""

from __future__ import annotations

from enum import Enum, auto

from compiler_core.codegen.products import SourcePosition
from compiler_core.records import immutable, mutable
from compiler_core.runtime.checker.native.layout import Alarm


class Problem(Enum):
    STALE = auto()
    """A read of a copy that lacks what `other` wrote."""
    UNSET = auto()
    """A read of mapped data that nothing has given a value on the device."""
    UNSET_OWN = auto()
    """The same, of memory that only the device has."""
    OUTSIDE_MAPPING = auto()
    HOST_MEMORY = auto()
    OUT_OF_BOUNDS = auto()
    """`numbers` are the dimension, its lower bound and its extent."""
    RACE = auto()
    """With `other`. `numbers` are the levels at which they are concurrent, and whether both are guarded."""
    PENDING = auto()
    """`other` is the task that nothing has waited for."""
    DIES_MAPPED = auto()
    """`other` declares it, unless it is allocated."""
    BEYOND_VARIABLE = auto()
    """`numbers` are the bytes that are mapped, and those that the variable has. `other` may declare it."""
    NOT_PRESENT = auto()
    BEYOND_MAPPING = auto()
    TOO_LARGE = auto()
    SYNCHRONISES = auto()


@mutable
class History:
    """What directives did with a mapping."""

    name: str
    mapped_at: SourcePosition
    is_permanent: bool = False
    sent_at: SourcePosition | None = None
    fetched_at: SourcePosition | None = None
    not_sent_at: SourcePosition | None = None
    not_fetched_at: SourcePosition | None = None
    """The last `map` that asked for the copy, and made none since the data was present."""
    unmapped_at: SourcePosition | None = None


@immutable
class Event:
    problem: Problem
    site: int = 0
    subscripts: tuple[int, int] = (0, 0)
    other: int = 0
    history: History | None = None
    numbers: tuple[int, ...] = ()
    directive: SourcePosition | None = None
    """The one at fault if there is no site, and otherwise the running kernel's."""
    name: str = ""
    alarm: Alarm | None = None
    """Under which the site counts it."""
    calls: tuple[int, ...] = ()
    """The outermost first."""


class Waste(Enum):
    UNREAD = auto()
    ALREADY_THERE = auto()
    ROUND_TRIP = auto()
    REPEATED = auto()
    UNUSED = auto()
    """A mapping, rather than a copy."""


@immutable
class Wasted:
    at: SourcePosition
    name: str
    to_device: bool
    why: Waste
    times: int
    out_of: int
    size: int
    """Of all of them."""
    cause: SourcePosition | None
