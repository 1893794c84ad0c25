"""Runs a rule's search over a procedure's kernels and over all that they call.

A rule says what it finds in one procedure, by `per_kernel` or `per_procedure`. `in_reached_code` applies that
to every procedure that device code reaches, and adds the calls that lead there as notes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps

from compiler_core.checks.findings import Finding
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.reach import Reached, Route, call_loc, on_device, routes_from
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


def searched_routes(db: Database, unit: UnitId) -> Iterator[Route]:
    """A `declare target` procedure in another file reports its own findings."""
    routes = routes_from(db, unit)
    return (
        route for route in routes if not route.leaving or not is_declared_for_device(db, route.reached.unit)
    )


def in_reached_code(
    db: Database, unit: UnitId, search: Search, always_follow: bool = False
) -> Iterator[Finding]:
    """`always_follow` is for findings that depend on the caller."""
    for route in routes_from(db, unit) if always_follow else searched_routes(db, unit):
        yield from (along(db, route, found) for found in search(db, route.reached))


def along(db: Database, route: Route, found: Finding) -> Finding:
    """A finding in another file is shown at the call that leads there."""
    shown = call_loc(db, route.leaving) if route.leaving else found.loc
    calls = ((call_loc(db, call), f"`{call.callee.name}` is called here") for call in route.calls)
    notes = (*calls, (found.loc, "it happens here"), *found.related)
    return replace(
        found, loc=shown, related=tuple(note for note in notes if note[0] != shown), once=str(found.loc)
    )
