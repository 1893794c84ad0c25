"""Tries ports as the safe fixes are tried, and takes out those that add an error or a warning.

All are tried together. If that fails, each half is tried in turn, on top of what has passed. So a few bad
ports among many cost a few trials each.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from compiler_core.checks.trial import verdict
from compiler_core.porting.outcome import Port, merged
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Diagnostic, Note, Span


class Job(NamedTuple):
    place: Span
    port: Port


def added_findings(db: Database, port: Port, others: Iterable[Path] = ()) -> list[Diagnostic]:
    added = verdict(db, port.edits, others).added
    return [found for found in added if found.severity != "hint"]


def explained(found: Diagnostic) -> str:
    return f"it would bring a new {found.severity} [{found.code}]: {found.message}"


def tried(db: Database, jobs: Sequence[Job], passed: Sequence[Job] = ()) -> tuple[list[Job], list[Note]]:
    """Those of the jobs that pass on top of `passed`, and a note for each of the others."""
    findings = added_findings(db, merged(job.port for job in (*passed, *jobs))) if jobs else []
    if not findings:
        return list(jobs), []
    if len(jobs) == 1:
        return [], [Note(jobs[0].place, f"this is not offloaded, because {explained(findings[0])}")]
    first, notes = tried(db, jobs[: len(jobs) // 2], passed)
    second, more = tried(db, jobs[len(jobs) // 2 :], (*passed, *first))
    return first + second, notes + more
