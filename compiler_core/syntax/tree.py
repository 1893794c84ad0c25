"""What all syntax nodes share, and generic traversal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from compiler_core.records import immutable as node

__all__ = ["Node", "children", "node", "walk"]


class Node:
    """Where a node has `start` and `end`, they are offsets in its statement's text, the end exclusive."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]] = ()


def children(parent: Node) -> list[Node]:
    """The nodes directly inside `parent`, in field order."""
    found: list[Node] = []
    for field in parent.__match_args__:
        value = getattr(parent, field)
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            found.extend(value)
    return found


def walk(root: Node) -> Iterator[Node]:
    """`root` and every node below it, parents first."""
    pending = [root]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(children(current)))
