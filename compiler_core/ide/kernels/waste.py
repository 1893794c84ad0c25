"""Says why a copy is needless, where the analysis of mapped data shows that it is.

A loop repeats a copy only through certain calls. So a walk down the calls carries the `Repeat`s that lie
further down its way, and another call of the same procedure is not marked.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import dropwhile

from compiler_core.checks.rules.mapping.transfer_in_loop import repeated_copies
from compiler_core.flow.mapping.events import Call, Transfer
from compiler_core.flow.mapping.states.uploads import FILLED
from compiler_core.flow.storage.paths import Path
from compiler_core.ide.kernels.observations import Observations
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple


class Repeat(NamedTuple):
    calls: tuple[tuple[UnitId, int], ...]
    """The statements that still lead to the copy."""
    loc: Loc
    path: Path
    is_filled: bool


def repeats_from(db: Database, start: UnitId, loops_in: Iterable[UnitId]) -> frozenset[Repeat]:
    """`loops_in` are `start` and any procedures above it."""
    found = set()
    for mistake in (mistake for unit in loops_in for mistake in repeated_copies(db, unit)):
        if event := mistake.site.event:
            calls = ((frame.loc.unit, frame.loc.index) for frame in mistake.site.calls)
            below = tuple(dropwhile(lambda call: call[0] != start, calls))
            found.add(Repeat(below, event.loc, event.path, mistake.detail == FILLED))
    return frozenset(found)


def repeats_through(call: Call, repeats: frozenset[Repeat]) -> frozenset[Repeat]:
    statement = call.loc.unit, call.loc.index
    return frozenset(own._replace(calls=own.calls[1:]) for own in repeats if own.calls[:1] == (statement,))


def waste(event: Transfer, seen: Observations, repeats: frozenset[Repeat]) -> str | None:
    if not event.is_inward:
        return "unchanged on the device" if _is_unchanged(event, seen) else None
    if Repeat((), event.loc, event.path, is_filled=True) in repeats:
        return "a constant that a kernel could set"
    if Repeat((), event.loc, event.path, is_filled=False) in repeats:
        return "the same on every pass of a loop"
    return None


def _is_unchanged(event: Transfer, seen: Observations) -> bool:
    steps = seen.steps(event)
    copied = [
        before.presence
        for step in steps
        for before, outcome in zip(step.before, step.outcomes, strict=True)
        if outcome.is_copied
    ]
    return (
        bool(copied)
        and all(step.path == event.path and step.path not in seen.lost for step in steps)
        and all(
            held and held.site and held.is_sure and not (held.is_written or held.is_split) for held in copied
        )
    )
