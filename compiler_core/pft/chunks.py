"""Work on a body a chunk at a time, so that an edit to a long procedure repeats only one chunk."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from operator import attrgetter
from typing import Protocol, TypeVar

from compiler_core.pft.numbering import GAP
from compiler_core.query import Database

_SPAN = 24 * GAP


class Indexed(Protocol):
    @property
    def index(self) -> int: ...


N = TypeVar("N", bound=Indexed)
V = TypeVar("V")
_index = attrgetter("index")


def by_chunk(
    db: Database,
    job: Hashable,
    body: tuple[N, ...],
    work: Callable[[tuple[N, ...]], V],
    given: Callable[[tuple[N, ...]], object],
) -> Iterator[V]:
    """`given` is all else that the work on a chunk reads, other than through queries.

    Where chunks end depends on the edits so far, so it must not show in the result.
    """
    start = 0
    while start < len(body):
        first = body[start]
        end = bisect_left(body, (first.index // _SPAN + 1) * _SPAN, start, key=_index)
        chunk, start = body[start:end], end
        yield db.kept((job, first.index, type(first)), (chunk, given(chunk)), partial(work, chunk))
