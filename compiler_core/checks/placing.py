"""Gives findings their positions. Those of a procedure that has not moved keep the ones that they have."""

from __future__ import annotations

from compiler_core.checks.findings import Finding
from compiler_core.pft.location import locate, origins
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import outline, unit_statements
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Diagnostic, Note
from compiler_core.source.reader import source_file


def placed(db: Database, finding: Finding) -> Diagnostic:
    related = (Note(locate(db, loc), message) for loc, message in finding.related)
    notes = (*origins(db, finding.loc), *related)
    return Diagnostic(locate(db, finding.loc), "error", finding.code, finding.message, notes)


def _whereabouts(db: Database, unit: UnitId) -> object:
    """All that the positions in a unit follow from."""
    scanned, ranges = source_file(db, unit.path).scanned, outline(db, unit.path).units[unit].ranges
    own = [(scanned.statements.lines[start:stop], scanned.layouts[start:stop]) for start, stop in ranges]
    return unit_statements(db, unit), own, scanned.definitions


class Placing(NamedTuple):
    findings: tuple[Finding, ...]
    whereabouts: dict[UnitId, object]
    diagnostics: tuple[Diagnostic, ...]


def placing(db: Database, findings: tuple[Finding, ...], earlier: Placing | None) -> Placing:
    if (
        earlier
        and earlier.findings == findings
        and all(_whereabouts(db, unit) == known for unit, known in earlier.whereabouts.items())
    ):
        return earlier
    units = {loc.unit for finding in findings for loc, _ in ((finding.loc, ""), *finding.related)}
    whereabouts = {unit: _whereabouts(db, unit) for unit in units}
    return Placing(findings, whereabouts, tuple(placed(db, finding) for finding in findings))
