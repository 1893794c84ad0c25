"""One diagnostic for each place, with how often and on which ranks the run met it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from compiler_core.checks.findings import Finding
from compiler_core.checks.report import with_severities
from compiler_core.codegen.products import CheckPlan
from compiler_core.pft.location import locate
from compiler_core.query import Database
from compiler_core.results import Diagnostic, Note
from compiler_core.runtime.checker.events import Event, Problem, Wasted
from compiler_core.runtime.checker.native.layout import SITE_MASK, Alarm
from compiler_core.runtime.checker.report import data, fixes, races
from compiler_core.runtime.checker.report.places import Places
from compiler_core.runtime.recording import RunRecord

_HABIT = 3
_MOST_NOTES = 24
_MOST_RANKS_NAMED = 4
T = TypeVar("T")


def run_findings(db: Database, plan: CheckPlan, record: RunRecord) -> tuple[Diagnostic, ...]:
    """Mistakes in the order of the run, then hints. Wasted transfers are ranked by bytes."""
    places = Places(db, plan)
    ranked = [
        (item, rank) for rank, items in record.items.items() for item in items if isinstance(item, Event)
    ]
    rank_of, events = {id(event): rank for event, rank in ranked}, [event for event, _ in ranked]
    worded = [
        (finding, [event])
        for event in events
        if event.problem is not Problem.RACE
        and (finding := _unless_gone(partial(data.finding, places, event)))
    ]
    racing = [event for event in events if event.problem is Problem.RACE]
    worded += _unless_gone(lambda: [*races.findings(places, racing)]) or []
    order = {id(event): at for at, event in enumerate(events)}
    merged: dict[object, tuple[Finding, list[Event]]] = {}
    for finding, own in sorted(worded, key=lambda pair: order[id(pair[1][0])]):
        key = (
            finding.code,
            finding.loc.unit,
            finding.loc.index,
            places.variable(own[0]) * (not finding.code.startswith("lost-")),
        )
        first, earlier = merged.get(key, (finding, []))
        # A lost write may have several readers.
        related = first.related + (finding.related[:1] if finding.code.startswith("lost-") else ())
        merged[key] = replace(first, related=tuple(dict.fromkeys(related))[:_MOST_NOTES]), earlier + own
    is_habitual = sum(finding.is_habit for finding, _ in merged.values()) >= _HABIT
    found = [
        replace(
            finding,
            message=finding.message + _tally(record, [(event, rank_of[id(event)]) for event in own]),
            remedy=fixes.of_the_static_rule(db, finding) or finding.remedy,
            is_hint=finding.is_habit and is_habitual,
        )
        for finding, own in merged.values()
    ]
    # Until a variable's mistake is mended, nothing can be said of which copies it needs.
    mistaken = {event.history.name for event in events if event.history}
    unneeded = (wasted for wasted in _waste(record) if wasted.name not in mistaken)
    found += filter(None, (_unless_gone(partial(data.waste, places, wasted)) for wasted in unneeded))
    return tuple(sorted(with_severities(db, found), key=lambda diagnostic: diagnostic.severity == "hint"))


def last_place(db: Database, plan: CheckPlan, record: RunRecord, rank: int) -> Note | None:
    """Of a process that crashed."""
    counts = record.counts.get(rank)
    loc = counts and Places(db, plan).of_site(int.from_bytes(counts[:4], "little") & SITE_MASK)
    return Note(locate(db, loc), "this is the last statement that it began") if loc else None


def _unless_gone(word: Callable[[], T]) -> T | None:
    """An editor's user may have deleted a statement during the run."""
    try:
        return word()
    except LookupError:
        return None


def _tally(record: RunRecord, events: Sequence[tuple[Event, int]]) -> str:
    def count(event: Event, rank: int) -> int:
        if event.alarm is None:
            return 1
        return memoryview(record.counts[rank]).cast("Q")[1 + event.site * len(Alarm) + event.alarm]

    # A site has one count, which is no finding's own if it was raised for several.
    counted = {(event.site, event.alarm, rank): count(event, rank) for event, rank in events}
    all_events = (
        (item, rank) for rank, items in record.items.items() for item in items if isinstance(item, Event)
    )
    is_shared = sum((event.site, event.alarm, rank) in counted for event, rank in all_events) > len(events)
    times, ranks = 0 if is_shared else sum(counted.values()), sorted({rank for _, rank in events})
    parts = [f"{times:,} times"] * (times > len(ranks))
    if len(record.items) > 1:
        listed = ", ".join(map(str, ranks[:_MOST_RANKS_NAMED])) + ", ..." * (len(ranks) > _MOST_RANKS_NAMED)
        is_everywhere = len(ranks) == len(record.items)
        parts.append("on all ranks" if is_everywhere else f"on rank{'s' * (len(ranks) > 1)} {listed}")
    return f" ({', '.join(parts)})" if parts else ""


def _waste(record: RunRecord) -> Iterator[Wasted]:
    totals: dict[object, Wasted] = {}
    for wasted in (item for items in record.items.values() for item in items if isinstance(item, Wasted)):
        key = wasted.at, wasted.name, wasted.to_device
        if known := totals.get(key):
            sums = known.times + wasted.times, known.out_of + wasted.out_of, known.size + wasted.size
            wasted = replace(known, times=sums[0], out_of=sums[1], size=sums[2])
        totals[key] = wasted
    return iter(sorted(totals.values(), key=lambda wasted: (-wasted.size, wasted.at, wasted.name)))
