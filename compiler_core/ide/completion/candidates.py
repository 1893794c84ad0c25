"""What may be typed next."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from compiler_core.ide.completion import directive_words
from compiler_core.ide.completion.new_names import is_new_name
from compiler_core.ide.completion.unfinished import (
    Group,
    Unfinished,
    last_designator,
    open_groups,
    unfinished,
)
from compiler_core.patterns import regex
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.project.index import module_names
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Constant, Generic, Record, Symbol, Unknown, Variable
from compiler_core.sema.typer import Typer
from compiler_core.spec.intrinsics import FUNCTIONS, SUBROUTINES
from compiler_core.syntax.declarations import Use
from compiler_core.syntax.expressions import Name
from compiler_core.xref import members
from compiler_core.xref.declarations import unit_occurrences
from compiler_core.xref.uses import Position

_INTRINSIC_MODULES = (
    "iso_c_binding iso_fortran_env omp_lib omp_lib_kinds ieee_arithmetic ieee_exceptions ieee_features"
    " mpi mpi_f08"
)
# Without these, Enter after `end do` would accept `dot_product`.
_KEYWORDS = """
abstract allocatable allocate associate block call case character class close common complex concurrent
contains contiguous continue cycle data deallocate default dimension do double elemental else elseif
elsewhere end enddo endif error exit extends external forall function if implicit import in inout integer
intent interface logical module none nullify only open optional out parameter pointer precision print
private procedure program public pure read real recursive result return save select stop subroutine target
then type use value where while write
"""
_USE = regex(r"use\b\s*(?:,\s*(\w+)\s*)?(?:::)?\s*(?:([\w$]+)\s*(,)?)?")
_NAME = regex(r"[a-z][\w$]*", re.IGNORECASE)


class Suggestion(NamedTuple):
    text: str
    kind: str
    """`keyword`, `module`, `variable`, `constant`, `type` or `procedure`."""
    detail: str = ""
    meaning: str = ""


def complete(db: Database, at: Position) -> list[Suggestion]:
    line = unfinished(db, at)
    if line is None or line.word[:1].isdigit() or line.before.endswith("."):
        return []
    spelling = _spellings(db, line.typer.scope.owner.unit)
    found: dict[str, Suggestion] = {}
    for suggestion in _suggestions(db, line):
        own = suggestion.text.upper() if line.is_upper else suggestion.text
        found.setdefault(
            suggestion.text,
            suggestion._replace(
                text=own if suggestion.kind == "keyword" else spelling.get(suggestion.text, own)
            ),
        )
    return list(found.values())


def _spellings(db: Database, unit: UnitId) -> dict[str, str]:
    """The letter case in which the unit or its hosts first write each word."""
    words = [word for statement in unit_statements(db, unit) for word in _NAME.findall(statement.text)]
    return {word.lower(): word for word in reversed(words)} | (_spellings(db, unit.host) if unit.host else {})


def _suggestions(db: Database, line: Unfinished) -> Iterable[Suggestion]:
    groups = open_groups(line.before)
    inside = groups[-1].inside.rstrip()
    if inside.endswith("%"):
        found = _members(db, line.typer, inside[:-1])
        takes_calls = not line.is_directive or "procedure" in directive_words.offer(groups).kinds
        return [suggestion for suggestion in found if takes_calls or suggestion.kind != "procedure"]
    if not line.is_directive:
        return _in_fortran(db, line, groups)
    offer = directive_words.offer(groups)
    words = [Suggestion(word, "keyword", "", meaning) for word, meaning in offer.words.items()]
    return words + [suggestion for suggestion in _names(db, line) if suggestion.kind in offer.kinds]


def _suggestion(name: str, symbol: Symbol) -> Suggestion:
    match symbol:
        case Variable(type=type_):
            shape = f", dimension({', '.join(':' * symbol.rank)})" if symbol.rank else ""
            return Suggestion(name, "variable", f"{type_}{shape}" if type_.is_known else "")
        case Constant(value=value):
            return Suggestion(name, "constant", f"{value.type}, parameter" if value.type.is_known else "")
        case Record() | Generic(record=Record()):
            return Suggestion(name, "type")
        case Unknown():
            return Suggestion(name, "variable")
    return Suggestion(name, "procedure")


def _named(symbols: Iterable[tuple[str, Symbol | None]]) -> list[Suggestion]:
    return [_suggestion(name, symbol) for name, symbol in symbols if symbol and _NAME.fullmatch(name)]


def _names(db: Database, line: Unfinished) -> list[Suggestion]:
    scope = line.typer.scope
    used = unit_occurrences(db, scope.owner.unit).items() if scope.implicit else ()
    implied = {name for name, uses in used if any(use.is_assigned and use.role == "value" for use in uses)}
    symbols = ((name, scope.resolve(name)) for name in sorted(scope.visible_names() | implied))
    # A half-typed declaration puts each of its words in the scope.
    return _named(
        pair for pair in symbols if not (isinstance(pair[1], Unknown) and "syntax" in pair[1].reason)
    )


def _members(db: Database, typer: Typer, holder: str) -> list[Suggestion]:
    designator = last_designator(holder)
    record = members.record_of(typer, designator) if designator else None
    if record is None:
        return []
    names = [
        *(component.name for component in record.components),
        *(binding.name for binding in record.bindings),
        *dict(record.generics),
    ]
    hidden = set(members.private_members(db, typer, record))
    return _named((name, members.member_of(typer, record, name)) for name in names if name not in hidden)


def _modules(db: Database) -> Iterator[Suggestion]:
    names = module_names(db)
    return (Suggestion(name, "module") for name in (*sorted(names), *_INTRINSIC_MODULES.split()))


def _in_fortran(db: Database, line: Unfinished, groups: list[Group]) -> Iterable[Suggestion]:
    statement, last = groups[0].inside, groups[-1]
    if (use := _USE.match(statement)) and "=" not in statement.replace("=>", ""):
        if not use[2]:
            return _modules(db)
        module = Use(Name(use[2], 0, 0), use[1], False, ())
        exports = line.typer.program.exports(module, line.typer.scope.owner.unit).symbols
        only = [] if ":" in statement[use.end() :] else [Suggestion("only", "keyword")]
        return only + _named(sorted(exports.items(), key=lambda pair: pair[0])) if use[3] else []
    if is_new_name(groups):
        return []
    names = _names(db, line)
    if re.search(r"\b(?:type|class|extends|is)\s*$", last.before) and not last.inside.strip():
        return [name for name in names if name.kind == "type"]
    if re.search(r"\bcall\s+$", last.inside):
        own = [
            name for name in names if name.kind == "procedure" or name.detail.startswith(("type", "class"))
        ]
        return own + [Suggestion(name, "procedure", "intrinsic") for name in sorted(SUBROUTINES)]
    if len(groups) == 1 and "::" in statement and "=" not in statement.rpartition(",")[2]:
        return names  # One that gets an attribute, as after `public`.
    keywords = [Suggestion(word, "keyword") for word in _KEYWORDS.split()]
    return names + keywords + [Suggestion(name, "procedure", "intrinsic") for name in FUNCTIONS]
