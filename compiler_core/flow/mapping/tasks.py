"""The `nowait` constructs that may still be running, and what would collide with them."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from compiler_core.flow.access.affine import are_disjoint
from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping.environment import Fault
from compiler_core.flow.mapping.events import Move, Task, Touch


class Use(NamedTuple):
    place: Place
    side: str
    writes: bool
    event: Touch | Move


class Running(NamedTuple):
    task: Task
    uses: tuple[Use, ...]
    after: frozenset[int]
    """The ids of the tasks that it waits for, and its own."""


def _are_ordered(first: Task, second: Task) -> bool:
    if first.depends is None or second.depends is None:
        return True
    return any(
        (a_writes or b_writes) and (a.holds(b) or b.holds(a))
        for a, a_writes in first.depends
        for b, b_writes in second.depends
    )


def awaited(running: tuple[Running, ...], task: Task) -> frozenset[int]:
    """The ids of the task, and of the running ones that it waits for, directly or not."""
    direct = (each.after for each in running if _are_ordered(each.task, task))
    return frozenset().union(*direct).intersection(id(each.task) for each in running) | {id(task)}


def others(running: tuple[Running, ...], ids: Container[int]) -> tuple[Running, ...]:
    return tuple(each for each in running if id(each.task) not in ids)


def after_branch(before: tuple[Running, ...], arms: list[tuple[Running, ...]]) -> tuple[Running, ...]:
    """A wait in any arm counts, and so does a launch."""
    found = {id(each): each for arm in (before, *arms) for each in arm}
    waited = {key for arm in arms for key in set(map(id, before)) - set(map(id, arm))}
    return tuple(each for key, each in found.items() if key not in waited)


def collision(running: tuple[Running, ...], use: Use) -> Fault | None:
    """A read of what a running task writes, or a change on the host to what it has yet to copy."""
    for each in running:
        for other in each.uses:
            is_hazard = other.writes != use.writes if use.side == "host" else other.writes and not use.writes
            if (
                is_hazard
                and (other.side, other.place) == (use.side, use.place)
                and not are_disjoint(other.event.box, use.event.box)
                and other.event.loc != use.event.loc
            ):
                return Fault("missing-wait", use.place, use.event, other=other.event, where=each.task.loc)
    return None
