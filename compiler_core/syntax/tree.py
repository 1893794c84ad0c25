"""What all syntax nodes share, and generic traversal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from typing import Any, ClassVar

from compiler_core.records import immutable as node

__all__ = ["Node", "children", "node", "walk"]


class Node:
    """Where a node has `start` and `end`, they are offsets in its statement's text, the end exclusive."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]] = ()


def _fields_for_nodes(kind: Any) -> tuple[str, ...]:
    """Most fields are plain text or offsets, and a walk need not look at those."""
    plain = ("str", "int", "bool", "tuple[str, ...]")
    return tuple(field.name for field in fields(kind) if field.type not in plain)


_inner_fields: Callable[[Any], tuple[str, ...]] = cache(_fields_for_nodes)


def children(parent: Node) -> list[Node]:
    """The nodes directly inside `parent`, in field order."""
    found: list[Node] = []
    for field in _inner_fields(type(parent)):
        value = getattr(parent, field)
        if type(value) is tuple:
            if value and isinstance(value[0], Node):
                found += value
        elif isinstance(value, Node):
            found.append(value)
    return found


def walk(root: Node) -> Iterator[Node]:
    """`root` and every node below it, parents first."""
    pending = [root]
    while pending:
        yield (current := pending.pop())
        for field in _inner_fields(type(current))[::-1]:
            if type(value := getattr(current, field)) is tuple:
                if value and isinstance(value[0], Node):
                    pending += value[::-1]
            elif isinstance(value, Node):
                pending.append(value)
