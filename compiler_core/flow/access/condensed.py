"""A body without its repeated accesses, for analyses that ask what is touched and not how often.

A long kernel is mostly assignments that touch the same few elements again. The *condensed* body keeps the
first two accesses of each kind, and every statement that is more than a plain assignment. It is made a
*stretch* at a time, one for each chunk of the body, so that an edit repeats only one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain

from compiler_core.flow.access.tree import Access, Body, CondensedBody, Node, PartialStep, Step
from compiler_core.records import NamedTuple
from compiler_core.spec.intrinsics import IN_THE_RUNTIME
from compiler_core.syntax.statements import Assignment

_KEPT = 2
"""Accesses of each kind. The second tells once from more than once."""


class Stretch(NamedTuple):
    nodes: Body
    entries: tuple[tuple[Node, list[tuple[Hashable, Access]] | None], ...]
    """Each plain assignment has the accesses that are not repeats within the stretch, with their kinds."""
    kinds: frozenset[Hashable] | None
    """None if it holds more than plain assignments."""


def _is_plain(step: Step) -> bool:
    return (
        type(step.stmt) is Assignment
        and all(type(event) is Access for event in step.events)
        and not any(name in IN_THE_RUNTIME for name, _ in step.intrinsics)
    )


def stretch(nodes: Body) -> Stretch:
    seen: dict[Hashable, int] = {}
    entries: list[tuple[Node, list[tuple[Hashable, Access]] | None]] = []
    for node in nodes:
        if type(node) is not Step or not _is_plain(node):
            entries.append((node, None))
            continue
        news: list[tuple[Hashable, Access]] = []
        for event in node.events:
            assert isinstance(event, Access)
            made_from = event.mode != "read" and node.sources
            kind = event.place, event.mode, event.subscripts, event.operator, made_from
            seen[kind] = count = seen.get(kind, 0) + 1
            if count <= _KEPT:
                news.append((kind, event))
        if news:
            entries.append((node, news))
    return Stretch(nodes, tuple(entries), frozenset(seen) if all(news for _, news in entries) else None)


class Joined(NamedTuple):
    body: Body
    condensed: CondensedBody


def joined(stretches: list[Stretch]) -> Joined:
    return Joined(
        tuple(chain.from_iterable(stretch.nodes for stretch in stretches)), tuple(_condensed(stretches))
    )


def _condensed(stretches: list[Stretch]) -> Iterable[Node | PartialStep]:
    seen: Counter[Hashable] = Counter()
    exhausted: set[Hashable] = set()

    def is_news(kind: Hashable) -> bool:
        seen[kind] = count = seen.get(kind, 0) + 1
        if count == _KEPT:
            exhausted.add(kind)
        return count <= _KEPT

    is_alone = len(stretches) == 1
    for stretch in stretches:
        for node, news in () if stretch.kinds is not None and stretch.kinds <= exhausted else stretch.entries:
            if news is None or not isinstance(node, Step):
                yield node
            elif events := tuple([access for kind, access in news if is_alone or is_news(kind)]):
                yield PartialStep(node, events)
