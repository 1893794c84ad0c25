"""The clauses that a target directive implies."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from compiler_core.ide.declarations import unit_occurrences
from compiler_core.ide.directive_layout import SENTINEL
from compiler_core.ide.nearby import units_on
from compiler_core.ide.occurrences import Occurrence
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database, query
from compiler_core.results import Span
from compiler_core.sema.symbols import Variable
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.source.reader import source_file

_index = attrgetter("loc.index")


class Hint(NamedTuple):
    after: Span
    clause: str
    reasons: tuple[str, ...]


def kernels_written_on(
    db: Database, path: Path, lines: range
) -> Iterator[tuple[DeviceConstruct, KernelPlan, Span]]:
    """Those whose directive is written out on one of the lines."""
    source = source_file(db, path)
    for unit in units_on(db, path, lines):
        for each in device_constructs(db, unit):
            span = locate(db, Loc(unit, each.index, SENTINEL_OFFSET))
            is_shown = span.line < lines.stop and span.end_line >= lines.start
            if each.is_kernel and is_shown and SENTINEL.match(source.lines[span.end_line]):
                end = Span(path, span.end_line, span.end_column, span.end_line, span.end_column)
                yield each, unit_plans(db, unit).kernels[each.index], end


def implied(
    db: Database, kernel: DeviceConstruct, plan: KernelPlan
) -> Iterator[tuple[Treatment, list[Occurrence]]]:
    """Each with its uses in the region, whose name a `use` may have changed."""
    uses: dict[Variable, list[Occurrence]] = {}
    for name, written in unit_occurrences(db, kernel.unit).items():
        start = bisect_left(written, kernel.index, key=_index)
        for each in written[start : bisect_right(written, kernel.last, key=_index)]:
            is_value = each.role in ("value", "applied")
            if is_value and isinstance(symbol := each.site.scope.resolve(name), Variable):
                uses.setdefault(symbol, []).append(each)
    for treatment in plan.treatments:
        if treatment.rule and treatment.kind in ("map", "firstprivate"):
            yield treatment, uses.get(treatment.variable, [])


def spelt_clause(label: str, names: list[str]) -> str:
    return f"{label[:-1]}: {', '.join(names)})" if label.endswith(")") else f"{label}({', '.join(names)})"


@query
def _unit_hints(db: Database, unit: UnitId) -> dict[int, list[tuple[str, tuple[str, ...]]]]:
    """Clauses with their reasons, by the index of the directive."""
    found, statements = {}, unit_statements(db, unit)
    for kernel in (each for each in device_constructs(db, unit) if each.is_kernel):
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
        yield from (Hint(end, *each) for each in _unit_hints(db, kernel.unit)[kernel.index])
