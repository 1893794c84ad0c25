"""Inlay hints: the clauses that a target directive implies, each with the reason for every variable."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.rewrite.implicit_clauses import implied, kernels_written_on, spelt_clause


class Hint(NamedTuple):
    after: Span
    clause: str
    reasons: tuple[str, ...]


@query
def _unit_hints(db: Database, unit: UnitId) -> dict[int, list[tuple[str, tuple[str, ...]]]]:
    """Clauses with their reasons, by the index of the directive."""
    found, statements = {}, unit_statements(db, unit)
    for kernel in (construct for construct in device_constructs(db, unit) if construct.is_kernel):
        groups: dict[str, dict[str, str]] = {}
        for treatment, uses in implied(db, kernel, unit_plans(db, unit).kernels[kernel.index]):
            loc = uses[0].loc if uses else None
            name = statements[loc.index].text[loc.start : loc.end] if loc else treatment.variable.name
            groups.setdefault(treatment.label, {})[name] = treatment.reason
        found[kernel.index] = [
            (spelt_clause(label, list(reasons)), tuple(f"{name}: {why}" for name, why in reasons.items()))
            for label, reasons in groups.items()
        ]
    return found


def hints(db: Database, path: Path, lines: range) -> Iterator[Hint]:
    for kernel, _, end in kernels_written_on(db, path, lines):
        yield from (Hint(end, *hint) for hint in _unit_hints(db, kernel.unit)[kernel.index])
