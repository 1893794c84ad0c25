"""The `nowait` constructs that may still be running, and what would collide with them."""

from __future__ import annotations

from typing import NamedTuple

from compiler_core.flow.affine import are_disjoint
from compiler_core.flow.environment import Fault
from compiler_core.flow.events import Move, Task, Touch
from compiler_core.flow.tree import Place


class Use(NamedTuple):
    place: Place
    side: str
    writes: bool
    event: Touch | Move


class Running(NamedTuple):
    task: Task
    uses: tuple[Use, ...]
    after: tuple[Task, ...]
    """The running tasks that it waits for."""


def _are_ordered(first: Task, second: Task) -> bool:
    if first.depends is None or second.depends is None:
        return True
    return any(
        (a_writes or b_writes) and (a.holds(b) or b.holds(a))
        for a, a_writes in first.depends
        for b, b_writes in second.depends
    )


def awaited(running: tuple[Running, ...], task: Task) -> tuple[Task, ...]:
    direct = [each for each in running if _are_ordered(each.task, task)]
    return tuple({id(t): t for each in direct for t in (each.task, *each.after)}.values())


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
