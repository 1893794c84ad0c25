"""Finds the clauses that a target directive implies, and makes the edit that writes them out.

Writing a clause is not always neutral. On a combined directive `firstprivate(t)` also gives each thread a
copy, and an explicit `map(a)` fails where only part of `a` is on the device. Such variables stay implicit.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from compiler_core.flow.access.expressions import plain
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.leaves import base_name
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate, statement_text
from compiler_core.pft.outline import file_units
from compiler_core.pft.units import specification
from compiler_core.query import Database
from compiler_core.results import Edit, Span
from compiler_core.rewrite.style import (
    SENTINEL,
    column_limit,
    end_of,
    end_of_line,
    is_upper_case,
    line_break,
    wrap_width,
    wrapped,
)
from compiler_core.sema.symbols import IntrinsicProcedure, Variable
from compiler_core.sema.typed import Var
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.source.reader import source_file
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.expressions import Apply, Expr, Name
from compiler_core.syntax.tree import walk
from compiler_core.xref.declarations import unit_occurrences
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.positions import units_on
from compiler_core.xref.resolution import named
from compiler_core.xref.uses import named_in

_READING_CLAUSES = ("if", "num_teams", "num_threads", "thread_limit", "device")
_index = attrgetter("loc.index")


def kernels_written_on(
    db: Database, path: Path, lines: range
) -> Iterator[tuple[DeviceConstruct, KernelPlan, Span]]:
    """Those whose directive is written out on one of the lines."""
    source = source_file(db, path)
    for unit in units_on(db, path, lines):
        for construct in device_constructs(db, unit):
            span = locate(db, Loc(unit, construct.index, SENTINEL_OFFSET))
            is_shown = span.line < lines.stop and span.end_line >= lines.start
            if construct.is_kernel and is_shown and SENTINEL.match(source.lines[span.end_line]):
                yield construct, unit_plans(db, unit).kernels[construct.index], end_of(span)


def implied(
    db: Database, kernel: DeviceConstruct, plan: KernelPlan
) -> Iterator[tuple[Treatment, list[Occurrence]]]:
    """Each with its uses in the region, whose name a `use` may have changed."""
    uses: dict[Variable, list[Occurrence]] = {}
    for name, written in unit_occurrences(db, kernel.unit).items():
        start = bisect_left(written, kernel.index, key=_index)
        for use in written[start : bisect_right(written, kernel.last, key=_index)]:
            is_value = use.role in ("value", "applied")
            if is_value and isinstance(symbol := use.site.scope.resolve(name), Variable):
                uses.setdefault(symbol, []).append(use)
    for treatment in plan.treatments:
        if treatment.rule and treatment.kind in ("map", "firstprivate"):
            yield treatment, uses.get(treatment.variable, [])


def spelt_clause(label: str, names: list[str]) -> str:
    return f"{label[:-1]}: {', '.join(names)})" if label.endswith(")") else f"{label}({', '.join(names)})"


def _may_change(db: Database, use: Occurrence) -> bool:
    """Or has its sharing set by a clause."""
    for node in walk(use.site.stmt):
        match node:
            case stmt.Call() | stmt.Io() | stmt.Allocate() | stmt.Action() | stmt.Association():
                return True
            case stmt.Assignment(target) | stmt.Bounds(target) if base_name(target) == use.name:
                return True
            case Clause(name, _, items) if name not in _READING_CLAUSES and use.name in map(base_name, items):
                return True
            case Apply(callee, args) if any(_is_named(arg, use.name) for arg in args):
                symbol = (
                    named(db, use.site.scope, callee.id, is_call=True).symbol
                    if isinstance(callee, Name)
                    else None
                )
                if not isinstance(symbol, Variable | IntrinsicProcedure):
                    return True
    return False


def _is_named(argument: Expr, name: str) -> bool:
    value = plain(argument)
    return isinstance(value, Name) and value.id == name


def _mapped_in_part(db: Database, path: Path) -> set[str | None]:
    directives = (
        construct.directive for unit in file_units(db, path) for construct in device_constructs(db, unit)
    )
    items = (
        item
        for directive in directives
        for clause in directive.clauses
        if clause.name == "map"
        for item in clause.args
    )
    return {base_name(item) for item in items if not isinstance(item, Name)}


def cannot_be_private(db: Database, path: Path, variable: Variable, written: str) -> bool:
    """Compilers reject a clause for one that is in a namelist or a statement function, or is a pointee."""
    for unit in {variable.owner.unit, *file_units(db, path)}:
        for use in (use for name in {variable.name, written} for use in named_in(db, unit, name)):
            is_in_function = any(
                function.index == use.site.at for function in specification(db, unit).statement_functions
            )
            is_listed = isinstance(use.site.stmt, decl.Namelist | decl.CrayPointer)
            if (is_listed or is_in_function) and use.site.scope.resolve(use.name) == variable:
                return True
    return False


def _means_the_same(
    db: Database, kernel: DeviceConstruct, treatment: Treatment, uses: list[Occurrence]
) -> bool:
    variable = treatment.variable
    has_no_size = variable.form in ("assumed-size", "assumed-rank")
    if not uses or has_no_size or variable.attributes & {"construct", "threadprivate"}:
        return False
    if treatment.kind == "firstprivate":
        if cannot_be_private(db, kernel.unit.path, variable, uses[0].name):
            return False
        # On a compound directive the clause would also give each team and thread a copy.
        return len(kernel.directive.leaves) == 1 or not any(_may_change(db, use) for use in uses)
    # Only an implicit map makes do with the part that is on the device already.
    is_whole = all(isinstance(item.designator, Var) for item in treatment.items)
    return is_whole and uses[0].name not in _mapped_in_part(db, kernel.unit.path)


def written_out(db: Database, path: Path, line: int) -> Edit | None:
    """For the directive on this line. It leaves out each variable whose treatment a clause could change."""
    for kernel, plan, end in kernels_written_on(db, path, range(line, line + 1)):
        text = statement_text(db, Loc(kernel.unit, kernel.index))
        groups: dict[str, list[str]] = {}
        for treatment, uses in implied(db, kernel, plan):
            if _means_the_same(db, kernel, treatment, uses):
                label = treatment.label.upper() if is_upper_case(text) else treatment.label
                groups.setdefault(label, []).append("".join(statement_text(db, uses[0].loc).split()))
        if groups and text.lower().startswith("target"):  # And not a metadirective that stands for one.
            return _appended(db, end, " ".join(spelt_clause(*group) for group in groups.items()))
    return None


def _appended(db: Database, end: Span, clauses: str) -> Edit | None:
    source = source_file(db, end.path)
    is_fixed, sentinel = source.context.fixed, SENTINEL.match(source.lines[end.line])
    assert sentinel is not None
    if not is_fixed and end.column + len(clauses) < wrap_width(is_fixed):
        return Edit(end, f" {clauses}")
    rows = wrapped(clauses, f"{sentinel[0]}& ", f"{sentinel[0]}& ", is_fixed)
    if rows is None or (not is_fixed and end.column + len(" &") > column_limit(is_fixed)):
        return None
    return Edit(end_of_line(end, source.lines) if is_fixed else end, line_break(is_fixed) + rows)
