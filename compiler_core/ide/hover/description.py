"""What a hover says about a name, a directive or a clause."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compiler_core.ide.hover.meanings import CLAUSE_MEANINGS, DIRECTIVE_MEANINGS
from compiler_core.ide.kernels.current_copy import current_copy
from compiler_core.ide.kernels.treatment import treatments_at
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate, statement_text
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import specification
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.sema.symbols import Constant, IntrinsicProcedure, Symbol, Unknown, Variable
from compiler_core.sema.typed import integer_value
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.directives import Directive
from compiler_core.xref.declarations import unit_occurrences
from compiler_core.xref.resolution import meaning
from compiler_core.xref.sites import Site, covers, sites, sites_at
from compiler_core.xref.uses import Position, occurrence_at

_LONGEST_LINE = 300
_MOST_LINES = 40
_WITH_BOUNDS = regex(r"[^(]*\((?:[^()]|\([^()]*\))*\)")


class Description(NamedTuple):
    span: Span
    code: str
    """Fortran, or nothing."""
    sentences: tuple[str, ...]
    """They quote code in backticks."""
    is_directive_name: bool = False
    offload: tuple[str, ...] = ()
    """Those of the sentences that another server for Fortran would not give."""


def describe(db: Database, at: Position) -> Description | None:
    if occurrence := occurrence_at(db, at):
        symbol, place = meaning(db, occurrence)
        lines = list(declaration(db, place, symbol))
        offload: list[str] = []
        if isinstance(symbol, Variable) and occurrence.role in ("value", "applied"):
            offload += treatments_at(db, occurrence.loc, symbol)
        if isinstance(symbol, Variable) and occurrence.role in ("value", "applied", "member"):
            offload += current_copy(db, occurrence)
        code = "\n".join(lines[:_MOST_LINES] + ["..."] * (len(lines) > _MOST_LINES))
        sentences = (*_remarks(db, symbol, place, occurrence.loc), *offload)
        span = locate(db, occurrence.loc)
        return Description(span, code, sentences, offload=tuple(offload)) if code or sentences else None
    found = (
        description for site in sites_at(db, at.path, at.line) for description in _of_directive(db, site)
    )
    return next((description for description in found if covers(description.span, at.line, at.column)), None)


def _of_directive(db: Database, site: Site) -> Iterator[Description]:
    directive = site.stmt
    if isinstance(directive, Directive):
        leaves = tuple(f"`{leaf}`: {DIRECTIVE_MEANINGS[leaf]}" for leaf in directive.leaves)
        yield Description(locate(db, site.loc(directive.start, directive.end)), "", leaves, True)
        for clause in directive.clauses:
            sentence = f"`{clause.name}`: {CLAUSE_MEANINGS[clause.name]}"
            yield Description(locate(db, site.loc(clause.start, clause.end)), "", (sentence,))


def _remarks(db: Database, symbol: Symbol | None, place: Loc | None, use: Loc) -> Iterator[str]:
    if isinstance(symbol, Unknown) and place is None:
        yield f"{symbol.reason}."
    if isinstance(symbol, IntrinsicProcedure):
        yield "An intrinsic procedure."
    if isinstance(symbol, Constant) and (value := integer_value(symbol.value)) is not None:
        yield f"Its value is {value}."
    if place and place.unit != use.unit and unit_kind(db, place.unit) == "module":
        yield f"From the module `{place.unit.name}`."


def _tidy(text: str) -> str:
    text = re.sub(r"""("[^"]*"|'[^']*')|\s+""", lambda match: match[1] or " ", text).strip(" ,")
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."


def declaration(db: Database, place: Loc | None, symbol: Symbol | None) -> Iterator[str]:
    """The statements that declare it, as they are written but without the other names in them."""
    if place is None:
        if isinstance(symbol, IntrinsicProcedure) and symbol.name in FUNCTIONS:
            yield f"{symbol.name}({', '.join(intrinsic_arguments(symbol.name))})"
        return
    site = sites(db, place.unit)[place.index]
    name = "".join(statement_text(db, place).lower().split())
    header = site.stmt
    if isinstance(header, decl.Header) and header.name and header.name.id == name:
        yield _tidy(statement_text(db, site.loc()))
        for dummy in (*header.dummies, header.result or header.name):
            yield from (f"  {line}" for line in _statements_of(db, site, getattr(dummy, "id", "")))
        return
    lines = list(_statements_of(db, site, name))
    is_typed = isinstance(header, decl.Declaration) and header.type is not None
    if isinstance(symbol, Variable) and not is_typed and symbol.type.is_known:
        shape = f"({', '.join(':' * symbol.rank)})" if symbol.rank and not lines else ""
        why = "" if "construct" in symbol.attributes or _has_typed_result(db, symbol) else "  ! implicitly"
        yield f"{symbol.type} :: {name}{shape}{why}"
    elif not lines:
        yield _tidy(statement_text(db, site.loc()))
    yield from lines


def _has_typed_result(db: Database, variable: Variable) -> bool:
    header = specification(db, variable.owner.unit).header
    return "result" in variable.attributes and bool(header and header.type)


def _statements_of(db: Database, home: Site, name: str) -> Iterator[str]:
    for use in unit_occurrences(db, home.scope.owner.unit).get(name, ()):
        site, line = use.site, use.site.stmt
        if (site.scope.owner, site.record) != (home.scope.owner, home.record):
            continue
        starts = [entity.name.start for entity in line.entities] if isinstance(line, decl.Declaration) else []
        if use.loc.start in starts:
            text = statement_text(db, site.loc())
            end = next((start for start in starts if start > use.loc.start), len(text))
            own = _tidy(text[: starts[0]] + text[use.loc.start : end])
            yield own + ")" * (own.count("(") == own.count(")") + 1)  # As in `parameter (a = 1, b = 2)`.
        elif isinstance(line, decl.Common):
            yield from _in_common(statement_text(db, site.loc()), line, use.loc.start)


def _in_common(text: str, common: decl.Common, start: int) -> Iterator[str]:
    for group in common.groups:
        for entity in (entity for entity in group.entities if entity.name.start == start):
            block = text[group.name.start : group.name.end] if group.name else ""
            own = _WITH_BOUNDS.match(text, start) if entity.shape else None
            yield _tidy(f"common /{block}/ {own[0] if own else text[start : entity.name.end]}")


def intrinsic_arguments(name: str) -> list[str]:
    function = FUNCTIONS[name]
    words = [word if at < function.required else f"[{word}]" for at, word in enumerate(function.keywords)]
    return words + ["..."] * function.variadic
