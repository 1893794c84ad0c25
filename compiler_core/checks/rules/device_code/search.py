"""Runs a rule's search over a procedure's kernels and over all that they call.

A rule says what it finds in one procedure, by `per_kernel` or `per_procedure`. `in_reached_code` applies that
to every procedure that device code reaches, and adds the calls that lead there as notes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps

from compiler_core.checks.findings import Finding, through
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.reach import Reached, call_chain, on_device, reached_from
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, Query

Search = Query[Reached, tuple[Finding, ...]]


def per_procedure(find: Callable[[Database, Reached], Iterator[Finding]]) -> Search:
    """As a query, so that an edit to a procedure with no findings leaves its callers alone."""
    search: Search = Query(lambda db, reached: tuple(find(db, reached)))
    search.name = find.__name__
    return search


def per_kernel(find: Callable[[Database, Reached, list[Visit]], Iterator[Finding]]) -> Search:
    """For a search that looks at the statements of one kernel, or one device procedure, at a time."""
    return per_procedure(wraps(find)(lambda db, reached: on_device(db, reached, find)))


def in_reached_code(
    db: Database, unit: UnitId, search: Search, always_follow: bool = False
) -> Iterator[Finding]:
    """A `declare target` procedure in another file reports its own, unless they depend on the caller."""
    for reached in reached_from(db, unit):
        if always_follow or reached.unit.path == unit.path or not is_declared_for_device(db, reached.unit):
            for found in search(db, reached._replace(callers=(reached.unit,) * bool(reached.callers))):
                shown = through([*call_chain(db, reached), found.loc], found.message, found.related)
                yield replace(shown, remedy=found.remedy)
