"""The `nowait` constructs that may still be running on an object, and what would collide with them."""

from __future__ import annotations

from compiler_core.flow.access.affine import are_disjoint
from compiler_core.flow.mapping.events import Dependence, Task
from compiler_core.flow.mapping.states.state import Copies, Mistake, Site, Use
from compiler_core.flow.storage.views import may_be_same

_MOST_DEPENDENCES = 8
ANY_DEPENDENCE: Dependence = (None, True)


def is_awaited(use: Use, task: Task | None) -> bool:
    return task is not None and any(
        (first_writes or second_writes) and (first is None or second is None or first.overlaps(second))
        for first, first_writes in use.after
        for second, second_writes in task.depends
    )


def collision(now: Copies, use: Use, task: Task | None) -> Mistake | None:
    """A read of what a running task writes, or a change on the host to what it has yet to copy.

    Launches from one line, in a loop, usually work on different pieces.
    """
    for other in now.running:
        is_hazard = other.writes != use.writes if use.on_host else other.writes and not use.writes
        if (
            is_hazard
            and other.on_host == use.on_host
            and may_be_same(other.tag, use.tag)
            and not (are_disjoint(other.box, use.box) or is_awaited(other, task))
            and not is_same_construct(other.site, use.site)
        ):
            return Mistake("missing-wait", use.site, other=other.site)
    return None


def is_same_construct(first: Site, second: Site) -> bool:
    one, other = (getattr(site.event, "construct", None) for site in (first, second))
    return one is not None and other is not None and one.loc == other.loc


def after_task(now: Copies, task: Task, uses: list[Use]) -> Copies:
    """`uses` are the task's own. Whoever waits for it also waits for those that it waits for."""
    if not task.nowait:
        return now._replace(running=tuple([use for use in now.running if not is_awaited(use, task)]))
    depends = frozenset(task.depends)
    earlier = (
        use._replace(after=_bounded(use.after | depends)) if is_awaited(use, task) else use
        for use in now.running
    )
    started = (use._replace(after=depends) for use in uses)
    latest = {(use.on_host, use.writes): use for use in (*earlier, *started)}
    return now._replace(running=tuple([latest[key] for key in sorted(latest)]))


def _bounded(depends: frozenset[Dependence]) -> frozenset[Dependence]:
    return depends if len(depends) <= _MOST_DEPENDENCES else frozenset({ANY_DEPENDENCE})
