"""Runs the rules over a file, and gives their findings positions and severities.

A file's findings are those of its own procedures. With its callers, they also include what the data rules
find from any procedure above, if the finding or one of its notes lies in the file. Either kind may stand in
another file, on the line to change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from compiler_core.checks.findings import Finding
from compiler_core.checks.placing import Placing, placed, placing
from compiler_core.checks.registry import DATA_RULES, FORTRAN_RULES, UNIT_RULES
from compiler_core.checks.rules.directives import ignored_directive, openacc_mismatch, unused_ignore
from compiler_core.checks.rules.mapping import assumed_size_map, needless_copy, not_checked
from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.procedure import has_directives
from compiler_core.flow.mapping.coverage import coverage, mapped_arrays
from compiler_core.flow.mapping.program import units_above
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.races import unchecked_kernels
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, outline
from compiler_core.pft.units import specification
from compiler_core.project import limits
from compiler_core.project.index import may_be_included
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.results import Coverage, Diagnostic, Fix
from compiler_core.sema.missing import unseen_in
from compiler_core.source.reader import source_file
from compiler_core.spec.codes import LANGUAGE_ERRORS
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement

_Placed = Iterable[tuple[Finding, Diagnostic]]

_HABIT = 3
_GRAVEST_FIRST = ("error", "warning", "hint")


def _run(db: Database, unit: UnitId, code: str) -> list[Finding]:
    return [replace(finding, code=finding.code or code) for finding in UNIT_RULES[code].check(db, unit)]


@query
def _enabled(db: Database, path: Path) -> tuple[str, ...]:
    return tuple(code for code in UNIT_RULES if file_settings(db, path).severity(code))


@query
def unit_findings(db: Database, unit: UnitId) -> tuple[Finding, ...]:
    codes = _enabled(db, unit.path)
    if not (has_directives(db, unit) or is_declared_for_device(db, unit) or leads_to_device(db, unit)):
        codes = tuple(code for code in codes if code in FORTRAN_RULES)
    found: list[Finding] = []
    for code in codes:
        found += _run(db, unit, code)
        if code in FORTRAN_RULES and sum(not finding.once for finding in found) >= 2 * limits.DIAGNOSTICS:
            break
    return tuple(found)


def _rule_by_rule(db: Database, unit: UnitId) -> Iterator[Finding]:
    for code in _enabled(db, unit.path):
        try:
            yield from _run(db, unit, code)
        except Exception as error:
            import logging  # It is slow to import.

            logging.getLogger(__name__).info("internal error", exc_info=error)
            message = f"internal error in omp-lsp while checking for {code}: {error!r}"
            yield Finding(Loc(unit, 0), message, code="internal-error", once=repr(error))


@query
def _placed(db: Database, unit: UnitId) -> Placing:
    return placing(db, unit_findings(db, unit), _placed.previous(db, unit))


def _despite_faults(db: Database, unit: UnitId) -> _Placed:
    """A failure of ours costs one rule in one procedure. A query could not hold this barrier."""
    findings: Iterable[Finding]
    try:
        findings = unit_findings(db, unit)
        return zip(findings, _placed(db, unit).diagnostics if findings else (), strict=True)
    except RecursionError:
        findings = [Finding(Loc(unit, 0), limits.CHAIN_TOO_LONG, code="limit-exceeded")]
    except Exception:
        findings = _rule_by_rule(db, unit)
    return [(finding, placed(db, finding)) for finding in findings]


def _is_fragment(db: Database, path: Path) -> bool:
    """Its meaning depends on the file that includes it, which is where its errors are reported."""
    kinds = (specification(db, unit).header for unit in file_units(db, path) if not unit.host)
    stands_alone = any(header and header.kind in ("program", "module", "submodule") for header in kinds)
    return not stands_alone and may_be_included(db, path)


def _checkable_units(db: Database, path: Path) -> Iterator[UnitId]:
    """What a procedure holds is anyone's guess if one of its `#if` has no `#endif`."""
    unclosed = source_file(db, path).unclosed_at()
    for unit, extent in outline(db, path).units.items():
        if not (unclosed and any(start <= at < stop for at in unclosed for start, stop in extent.ranges)):
            yield unit


def _limited(found: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
    """The gravest are kept. The one that stands for the others is as grave as they are."""
    if len(found) <= limits.DIAGNOSTICS:
        return found
    *kept, next_ = sorted(found, key=lambda shown: _GRAVEST_FIRST.index(shown.severity))[
        : limits.DIAGNOSTICS + 1
    ]
    message = f"this file has more than the limit of {limits.DIAGNOSTICS:,} findings; the rest are not shown"
    kept.append(Diagnostic(next_.span, next_.severity, "limit-exceeded", message))
    return tuple(sorted(kept, key=lambda shown: shown.span))


@query
def _unit_errors(db: Database, unit: UnitId) -> tuple[Finding, ...]:
    codes = LANGUAGE_ERRORS - DATA_RULES.keys() if has_directives(db, unit) else FORTRAN_RULES
    return tuple(found for code in _enabled(db, unit.path) if code in codes for found in _run(db, unit, code))


def _only_errors(db: Database, unit: UnitId) -> _Placed:
    try:
        return [(finding, placed(db, finding)) for finding in _unit_errors(db, unit)]
    except Exception:
        return _despite_faults(db, unit)


def language_errors(db: Database, path: Path) -> tuple[Diagnostic, ...]:
    """Those that the file shows without following its calls, which takes far longer.

    They are followed only if it maps an array of assumed size, which is an error unless a caller has done so.
    """
    with suppress(Exception):  # The rules meet the same failure, behind their barriers.
        if any(assumed_size_map.may_apply(db, unit) for unit in _checkable_units(db, path)):
            return tuple(found for found in file_diagnostics(db, path) if found.severity == "error")
    candidates = [_Candidate(diagnostic, path) for diagnostic in source_file(db, path).diagnostics]
    for finding, diagnostic in _file_findings(db, path, _only_errors):
        candidates.append(_Candidate(diagnostic, finding.loc.unit.path, finding.once))
    return tuple(found for found in _limited(_shown(db, candidates)) if found.severity == "error")


def _ask_all(db: Database, unit: UnitId) -> None:
    """All that a `check` wants to know of the unit, while its tree is at hand."""
    unit_findings(db, unit)
    needless_copy.check_unit(db, unit)
    unchecked_kernels(db, unit)
    mapped_arrays(db, unit)
    unseen_in(db, unit)


def _file_findings(
    db: Database,
    path: Path,
    of_unit: Callable[[Database, UnitId], _Placed] = _despite_faults,
    ahead: Callable[[Database, UnitId], object] | None = None,
) -> list[tuple[Finding, Diagnostic]]:
    start = source_file(db, path).statements[: limits.DIAGNOSTICS + 1]
    findings: list[tuple[Finding, Diagnostic]] = []
    if len(start) > limits.DIAGNOSTICS and all(
        isinstance(parse(statement), BadStatement) for statement in start
    ):
        message = f"this file is not checked: it starts with over the limit of {limits.DIAGNOSTICS:,} errors"
        finding = Finding(Loc(file_units(db, path)[0], 0), message, code="limit-exceeded")
        return [(finding, placed(db, finding))]
    if ahead and db.spread:
        extents = outline(db, path).units
        new = (unit for unit in _checkable_units(db, path) if unit_findings.previous(db, unit) is None)
        sizes = {unit: sum(stop - start for start, stop in extents[unit].ranges) for unit in new}
        db.spread(partial(ahead, db), sizes)
    for unit in _checkable_units(db, path):
        findings += of_unit(db, unit)
        if findings and findings[-1][0].message == limits.CHAIN_TOO_LONG:
            break  # Each of its links would follow it again.
    if any(finding.code in FORTRAN_RULES for finding, _ in findings) and _is_fragment(db, path):
        return [pair for pair in findings if pair[0].code not in FORTRAN_RULES]
    return findings


@query
def _data_findings(db: Database, unit: UnitId) -> tuple[Finding, ...]:
    return tuple(finding for code in DATA_RULES for finding in _run(db, unit, code))


@query
def _from_callers(db: Database, path: Path) -> tuple[Finding, ...]:
    above = (unit for unit in units_above(db, tuple(file_units(db, path))) if unit.path != path)
    found = (finding for unit in above for finding in _data_findings(db, unit) if path in finding.files)
    return (*found, *(copy for unit in file_units(db, path) for copy in needless_copy.check_unit(db, unit)))


def file_diagnostics(
    db: Database, path: Path, with_fixes: bool = False, with_callers: bool = True
) -> tuple[Diagnostic, ...]:
    return _limited(all_diagnostics(db, path, with_fixes, with_callers))


def all_diagnostics(
    db: Database, path: Path, with_fixes: bool = False, with_callers: bool = True
) -> tuple[Diagnostic, ...]:
    """The fixes are as the rules propose them. `trial.py` decides which are safe."""
    source, findings = source_file(db, path), _file_findings(db, path, ahead=_ask_all)
    if with_callers and not any(finding.code == "limit-exceeded" for finding, _ in findings):
        findings += [(finding, placed(db, finding)) for finding in _from_callers(db, path)]
    is_habitual = sum(finding.is_habit for finding, _ in findings) >= _HABIT
    comments = (
        *(ignored_directive.with_fix(source, found) for found in source.diagnostics),
        *ignored_directive.check_file(source),
        *openacc_mismatch.check_file(db, source),
    )
    candidates = [_Candidate(diagnostic, path) for diagnostic in comments]
    for finding, diagnostic in findings:
        if with_fixes and finding.remedy:
            diagnostic = replace(diagnostic, fix=_fix(db, finding))
        is_mild = finding.is_hint or (finding.is_habit and is_habitual)
        candidates.append(_Candidate(diagnostic, finding.loc.unit.path, finding.once, is_mild))
    others = [candidate.diagnostic for candidate in candidates] if with_callers else None
    candidates += (_Candidate(found, path) for found in unused_ignore.check_file(db, source, others))
    return _shown(db, candidates)


def _fix(db: Database, finding: Finding) -> Fix | None:
    from compiler_core.rewrite.fixes import fix_for  # A plain `check` has no use for it.

    return fix_for(db, finding.remedy) if finding.remedy else None


def with_severities(db: Database, findings: Iterable[Finding]) -> Iterator[Diagnostic]:
    """Findings that no rule made, such as a run's. The settings and comments apply to them too."""
    for finding in findings:
        diagnostic = replace(placed(db, finding), fix=_fix(db, finding))
        yield from _shown(db, [_Candidate(diagnostic, finding.loc.unit.path, is_mild=finding.is_hint)])


class _Candidate(NamedTuple):
    diagnostic: Diagnostic
    file: Path
    """Whose settings and comments decide. It is another file than the span's for a line that it includes."""
    once: str = ""
    is_mild: bool = False


def _shown(db: Database, candidates: list[_Candidate]) -> tuple[Diagnostic, ...]:
    """Of those that say the same, the first in the file with the most notes."""
    shown: dict[object, Diagnostic] = {}
    in_order = sorted(candidates, key=lambda found: (found.diagnostic.span, -len(found.diagnostic.related)))
    for diagnostic, file, once, is_mild in in_order:
        severity = file_settings(db, file).severity(diagnostic.code)
        if severity and not source_file(db, file).ignored(diagnostic.span.line, diagnostic.code):
            severity = "hint" if is_mild and severity == "warning" else severity
            shown.setdefault((diagnostic.code, once or diagnostic), replace(diagnostic, severity=severity))
    return tuple({(found.span, found.code, found.message): found for found in shown.values()}.values())


def file_coverage(db: Database, path: Path) -> Coverage:
    arrays, doubtful, lost, _ = coverage(db, path)
    unchecked = (
        _Candidate(placed(db, found), found.loc.unit.path) for found in not_checked.check_file(db, path)
    )
    keys, lost_keys, partly = (
        frozenset(map(repr, arrays.intersection(paths))) for paths in (arrays, lost, doubtful)
    )
    return Coverage(keys, lost_keys, partly, _shown(db, list(unchecked)))
