"""Access paths: a variable, and the components that lead from it to some storage.

Names for the same storage that the declarations reveal have one path: a module variable however `use`
renames it, a member of a common block in every procedure, and all the variables of an `equivalence`.
Subscripts are left out, so one path stands for a component of every element of an array of structures.

Paths are tuples of strings, because the analysis of mapped data hashes them constantly.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from compiler_core.pft.nodes import UnitId
from compiler_core.query import memo
from compiler_core.records import NamedTuple

Indirection = Literal["", "pointer", "allocatable"]
MOST_PARTS = 6
"""In one path. Those down a linked list would have no end."""


@memo
def scope_key(unit: UnitId) -> str:
    """That of a contained procedure starts with its host's."""
    inner = (f"{name}#{ordinal}\0" for name, ordinal in zip(unit.names, unit.ordinals, strict=True))
    return f"{unit.path}\0{''.join(inner)}"


class Root(NamedTuple):
    scope: str
    """The `scope_key` of the unit that declares it, or the name of a common block between slashes."""
    name: str
    role: Literal["local", "dummy", "output", "result", "static"] = "static"
    """An output is a dummy with `intent(out)` or `intent(inout)`."""
    indirection: Indirection = ""
    block: int = -1
    """The index of the construct that declares it."""
    is_resident: bool = False
    """It is `declare target`, and so on the device for the whole run."""
    has_initial_value: bool = False
    is_finalized: bool = False
    """It has a final procedure, or a component with one, which may unmap it."""

    @property
    def is_linkable(self) -> bool:
        """Whether code that uses none of our modules can name it: it is in a common block, or `bind(c)`."""
        return self.scope.startswith("/") and self.scope.endswith("/")

    def is_visible_in(self, scope: str) -> bool:
        """Without being passed."""
        return self.role == "static" or (scope != self.scope and scope.startswith(self.scope))

    def outlives(self, scope: str) -> bool:
        """Whether it still exists when the procedure with this scope has returned."""
        return self.role != "local" or scope != self.scope


class Part(NamedTuple):
    name: str
    indirection: Indirection


Parts = tuple[Part, ...]


class Path(NamedTuple):
    root: Root
    parts: Parts = ()

    def below(self, whole: Path) -> Parts | None:
        """The components that lead here from `whole`. None unless this is `whole` or lies in it."""
        count = len(whole.parts)
        return self.parts[count:] if self.root == whole.root and self.parts[:count] == whole.parts else None

    def then(self, parts: Parts) -> Path:
        return Path(self.root, (self.parts + parts)[:MOST_PARTS]) if parts else self

    def overlaps(self, other: Path) -> bool:
        count = min(len(self.parts), len(other.parts))
        return self.root == other.root and self.parts[:count] == other.parts[:count]

    @property
    def is_pointed_to(self) -> bool:
        return self.root.indirection == "pointer" or crosses(self.parts, "pointer")


def crosses(parts: Parts, indirection: Indirection) -> bool:
    return any(part.indirection == indirection for part in parts)


def spelt(name: str, parts: Parts) -> str:
    return "%".join((name, *(part.name for part in parts)))


ANYTHING = Root("", "anything")
STATIC_DATA = Root("", "static data")
LINKABLE_DATA = Root("", "linkable data")
"""Roots that stand for many, to say what code that cannot be followed may reach."""


@lru_cache(maxsize=1 << 12)
def covering(root: Root) -> tuple[Root, ...]:
    """Those of the roots above that include this one."""
    if root.is_linkable:
        return ANYTHING, STATIC_DATA, LINKABLE_DATA
    return (ANYTHING, STATIC_DATA) if root.role == "static" else (ANYTHING,)
