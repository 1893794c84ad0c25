"""Says why a copy is needless, where the analysis of mapped data shows that it is."""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.checks.rules.mapping.transfer_in_loop import repeated_copies
from compiler_core.flow.mapping.events import Transfer
from compiler_core.flow.mapping.states.uploads import FILLED
from compiler_core.ide.kernels.observations import Observations
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def waste(db: Database, event: Transfer, seen: Observations, loops_in: Iterable[UnitId]) -> str | None:
    """`loops_in` are the procedures whose loops may repeat the copy."""
    if not event.is_inward:
        return "unchanged on the device" if _is_unchanged(event, seen) else None
    for mistake in (mistake for unit in loops_in for mistake in repeated_copies(db, unit)):
        if mistake.site.loc == event.loc and mistake.site.event and mistake.site.event.path == event.path:
            if mistake.detail == FILLED:
                return "a constant that a kernel could set"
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
