"""Semantic tokens: directives, their clauses, and each variable in a kernel by how it is shared or mapped.

One pass over a procedure's statements keeps a stack of the constructs around each, with what they do to each
variable. It gives offsets in statements, which survive edits elsewhere. A second step makes them lines and
columns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compiler_core.flow.access.procedure import has_directives
from compiler_core.ide.shifting import shifting_query
from compiler_core.openmp.kernels import Plans, unit_plans
from compiler_core.openmp.regions import device_constructs
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.rewrite.style import SENTINEL
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Variable
from compiler_core.source.reader import source_file
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.tree import walk
from compiler_core.xref.positions import line_of, units_on
from compiler_core.xref.sites import sites

TREATMENTS = ("mapped", "firstprivate", "private", "reduction", "resident")
_AT_EDGE = {"map": "mapped", "firstprivate": "firstprivate", "private": "private"}
# Far quicker than a walk of the syntax. Only the last choice can be a variable.
_NAME = regex(
    r"""'[^']*'|"[^"]*"|%\s*[\w$]+|\.[a-z]+\.|\d[\w]*(?:\.(?![a-z]+\.)\w*)?"""
    r"|(?<=[(,]) ?(?:dim|kind|mask|back|stat)\s*=(?!=)|([a-z][\w$]*)",
    re.IGNORECASE,
)

_Marks = list[tuple[int, int, str]]
"""Offsets in a statement, and a kind."""


class Token(NamedTuple):
    line: int
    column: int
    end_column: int
    kind: str
    """`directive`, `clause`, one of `TREATMENTS`, or one that `plain_code` gives."""


def _treatments(plans: Plans, index: int) -> dict[Variable, str]:
    """Inside the construct at `index`, apart from what it inherits."""
    plan, kernel = plans.constructs[index], plans.kernels.get(index)
    found = {
        treatment.variable: _AT_EDGE.get(treatment.kind, "resident")
        for treatment in (kernel.treatments if kernel else ())
    }
    for leaf in plan.leaves:
        found |= {
            private.variable: "firstprivate" if private.first else "private" for private in leaf.privates
        }
        found |= {reduction.variable: "reduction" for reduction in leaf.reductions}
    return found | dict.fromkeys(plan.nest.variables, "private")


def _in_directive(directive: Directive, text: str) -> _Marks:
    name = re.finditer(r"\w+", text[: directive.end])
    marks = [(*word.span(), "directive") for word in name]
    return marks + [(clause.start, clause.start + len(clause.name), "clause") for clause in directive.clauses]


class _Kinds(dict[str, str | None]):
    """By a name as it is written in one scope of one construct."""

    def __init__(self, scope: Scope, treatments: dict[Variable, str]) -> None:
        self.scope, self.treatments = scope, treatments

    def __missing__(self, name: str) -> str | None:
        symbol = self.scope.resolve(name.lower())
        self[name] = self.treatments.get(symbol) if isinstance(symbol, Variable) else None
        return self[name]


@query
def _marks(db: Database, unit: UnitId) -> dict[int, _Marks]:
    if not has_directives(db, unit):
        return {}
    plans = unit_plans(db, unit) if device_constructs(db, unit) else Plans({}, {})
    statements, found = unit_statements(db, unit), {}
    around: list[tuple[int, dict[Variable, str]]] = []
    kinds = None
    for index, site in sites(db, unit).items():
        while around and around[-1][0] < index:
            around.pop()
        if index in plans.kernels or (around and index in plans.constructs):
            inherited = around[-1][1] if around else {}
            around.append((plans.constructs[index].node.last, inherited | _treatments(plans, index)))
        text, stmt = statements[index].text, site.stmt
        marks = _in_directive(stmt, text) if isinstance(stmt, Directive) else []
        if around:
            if not (kinds is not None and kinds.scope is site.scope and kinds.treatments is around[-1][1]):
                kinds = _Kinds(site.scope, around[-1][1])
            if isinstance(stmt, Directive):
                names = [(node.start, node.end) for node in walk(stmt) if isinstance(node, Name)]
            else:
                names = [match.span() for match in _NAME.finditer(text) if match[1]]
            marks += [(start, end, kind) for start, end in names if (kind := kinds[text[start:end]])]
        if marks:
            found[index] = marks
    return found


def _placed(db: Database, unit: UnitId, index: int, marks: _Marks) -> Iterator[Token]:
    """What a macro or an included file brings in is left out."""
    lines, statement = source_file(db, unit.path).lines, unit_statements(db, unit)[index]
    whole, text = locate(db, Loc(unit, index)), statement.text
    for line in range(line_of(db, unit, index), whole.end_line + 1) if statement.kind == "omp" else ():
        if sentinel := SENTINEL.match(lines[line]):
            yield Token(line, sentinel.end() - len("!$omp"), sentinel.end(), "directive")
    if lines[whole.line].startswith(text, whole.column):
        yield from (Token(whole.line, whole.column + a, whole.column + b, kind) for a, b, kind in marks)
        return
    for start, end, kind in marks:
        span = locate(db, Loc(unit, index, start, end))
        if span.line == span.end_line and lines[span.line][span.column : span.end_column] == text[start:end]:
            yield Token(span.line, span.column, span.end_column, kind)


@shifting_query(_marks)
def _unit_tokens(db: Database, unit: UnitId) -> list[Token]:
    placed = (token for index, marks in _marks(db, unit).items() for token in _placed(db, unit, index, marks))
    return sorted({token[:2]: token for token in placed}.values())


def tokens(db: Database, path: Path, lines: range) -> Iterator[tuple[int, list[Token]]]:
    """For each unit on these lines: what to add to their lines, and a list that is kept while it holds."""
    for unit in units_on(db, path, lines):
        if (found := _unit_tokens(db, unit)).value:
            yield found.shift, found.value
