"""A query graph as it is saved. Its nodes are numbers, and are of four sorts.

- A *leaf* is an input, or a query of `project`. Those read the disk, so each is asked again and compared.
- A *root* is the check of one file, with its result.
- A member of a *group* has its key and its result, which are unpickled only if they are needed.
- Any other is *anonymous*: it only passes on a change in what it read. Its query runs again when asked.
"""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from pathlib import Path

from compiler_core.records import NamedTuple

Name = tuple[str, str]
"""The module and the name of a query or an input."""

_LONGEST_TEXT = 200


class Group(NamedTuple):
    """The results of one query that concern one file. They share much, so they are pickled together."""

    nodes: list[int]
    keys: bytes
    values: bytes


class Snapshot(NamedTuple):
    reads: list[tuple[int, ...]]
    """For each node, in the order in which it read them."""
    leaves: list[tuple[int, Name, bytes]]
    """Each with a pickle of its key and of its `comparable` value."""
    roots: dict[str, tuple[int, bytes]]
    groups: dict[tuple[Name, str], Group]
    outdated: set[int]
    """Those that have to run again, whatever they read."""
    cyclic: set[int]


def comparable(value: object) -> object:
    """A file's text is not kept, but its hash."""
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return hashlib.sha256(value.encode("utf-8", "surrogatepass")).digest()
    return value


def file_of(key: Hashable) -> str:
    """The file that a key concerns, or nothing."""
    key = getattr(key, "unit", key)
    if type(key) is tuple:
        return next(filter(None, map(file_of, key)), "")
    path = key if isinstance(key, Path) else getattr(key, "path", None)
    return str(path) if isinstance(path, Path) else ""
