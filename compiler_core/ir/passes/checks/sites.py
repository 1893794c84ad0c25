"""The table of checked places, and the conventions of the hooks. Each takes 64-bit words, and gives one."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Literal

from compiler_core.ir import Unsupported
from compiler_core.records import NamedTuple

if TYPE_CHECKING:
    from compiler_core.pft.location import Loc

HOOK_PREFIX = "__omp_lsp_check_"
SITE_BITS = 22
ATOMIC, LOCKED = 1 << SITE_BITS, 2 << SITE_BITS
"""Added to a site whose access excludes the like accesses of the whole device, or of its own team."""
THREAD_WORDS = 16
"""The room for what the checker knows of a kernel's thread."""
WORD_SIZES = 1, 2, 4, 8
"""The bytes of the scalars that have hooks of their own."""


class Use(IntEnum):
    """Of a range of bytes."""

    READ = 0
    WRITE = 1
    COPY = 2
    """A read that may take in bytes which were never set, such as a structure's padding."""
    PASS = 3
    """A read that may be of anything, since it fills a copy that a procedure may only write."""


class Level(IntEnum):
    """Who shares out a loop's iterations."""

    TEAMS = 1
    THREADS = 2


Storage = Literal["", "implicit", "firstprivate", "private", "local", "saved"]
"""Of a kernel's variable that is not mapped. `implicit` is a scalar that is firstprivate by default."""


class Site(NamedTuple):
    loc: Loc | None
    action: Literal["read", "write", "reduce", "other"] = "other"
    name: str = ""
    """The variable, such as `grid(...)%cells`, or the procedure that is called."""
    rank: int = 0
    """How many subscripts the hook is given."""
    element_bytes: int = 0
    """Of an array that is accessed as a whole."""
    on_device: bool = False
    kernel: Loc | None = None
    """The target construct around it, if that is in the same procedure."""
    storage: Storage = ""
    owner: Loc | None = None
    """The construct that makes the variable private."""


class Sites:
    def __init__(self) -> None:
        self.numbers: dict[Site, int] = {Site(None): 0}

    def number(self, site: Site) -> int:
        if len(self.numbers) >> SITE_BITS:
            raise Unsupported(site.loc, f"a checked run can watch at most {1 << SITE_BITS:,} accesses")
        return self.numbers.setdefault(site, len(self.numbers))


def subscript_bits(rank: int) -> int:
    """Subscripts travel in two words, so that they cost next to nothing until a finding needs them."""
    return 64 // max(-(-rank // 2), 1)


def unpack_subscripts(rank: int, first: int, second: int) -> tuple[int, ...]:
    bits, words = subscript_bits(rank), (first, second)
    fields = (words[at % 2] >> at // 2 * bits & (1 << bits) - 1 for at in range(rank))
    return tuple(field - (field >> bits - 1 << bits) for field in fields)
