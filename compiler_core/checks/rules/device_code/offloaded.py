"""Reports what is found in device code, in kernels and in all that they call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import wraps
from typing import NamedTuple

from compiler_core.checks.findings import Finding, Related, through
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.reach import Reached, call_chain, on_device, reached_from
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, Query
from compiler_core.rewrite.remedies import Remedy


class Spot(NamedTuple):
    loc: Loc
    message: str
    related: Related = ()
    remedy: Remedy | None = None


Search = Query[Reached, tuple[Spot, ...]]


def search(find: Callable[[Database, Reached], Iterator[Spot]]) -> Search:
    """As a query, so that an edit to a procedure with no findings leaves its callers alone."""
    found: Search = Query(lambda db, reached: tuple(find(db, reached)))
    found.name = find.__name__
    return found


def search_statements(find: Callable[[Database, Reached, list[Visit]], Iterator[Spot]]) -> Search:
    """For a search that looks at one kernel, or one device procedure, at a time."""
    return search(wraps(find)(lambda db, reached: on_device(db, reached, find)))


def everywhere(db: Database, unit: UnitId, spots: Search, always_follow: bool = False) -> Iterator[Finding]:
    """A `declare target` procedure in another file reports its own, unless they depend on the caller."""
    for reached in reached_from(db, unit):
        if always_follow or reached.unit.path == unit.path or not is_declared_for_device(db, reached.unit):
            for spot in spots(db, reached._replace(callers=(reached.unit,) * bool(reached.callers))):
                yield through([*call_chain(db, reached), spot.loc], spot.message, spot.related, spot.remedy)
