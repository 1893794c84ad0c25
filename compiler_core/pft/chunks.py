"""Cuts a body into chunks of about 24 statements, so that an edit repeats the work on only one.

The cuts are at fixed statement indices, which an insertion does not change (see `numbering.py`). Each chunk's
result is then kept with `Database.kept`. Where the cuts fall depends on the edits so far, so it must not show
in a result.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Protocol, TypeVar

from compiler_core.pft.numbering import GAP

_SPAN = 24 * GAP


class Indexed(Protocol):
    @property
    def index(self) -> int: ...


N = TypeVar("N", bound=Indexed)
_index = attrgetter("index")


def chunks(body: tuple[N, ...]) -> Iterator[tuple[Hashable, tuple[N, ...]]]:
    """Each with a name that no other chunk of the procedure has."""
    start = 0
    while start < len(body):
        first = body[start]
        end = bisect_left(body, (first.index // _SPAN + 1) * _SPAN, start, key=_index)
        yield (first.index, type(first)), body[start:end]
        start = end
