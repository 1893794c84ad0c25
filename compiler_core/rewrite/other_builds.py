"""Whether edits that suit the code as it is preprocessed now could be wrong with other macros.

The analysis sees one set of `#if` branches, so this reads the text. A line is foreign to an edit if a build
can have the edit without it. The edits are in doubt if their procedure has:

- a foreign line, unless it is one of the few kinds that are known to be harmless, such as `print *, n`;
- a macro that another build may define otherwise, unless it is always a positive number;
- an included file that cannot be read.

The same goes for the procedures that it calls, if the fix rests on them, and for a foreign declaration of
the variables or of what is assigned to them.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.results import Edit
from compiler_core.rewrite.all_branches import DEFINITION, Guard, Line, all_lines
from compiler_core.rewrite.sight import has_defined_operator, uses
from compiler_core.sema.call_graph import callees
from compiler_core.sema.mentions import mentions
from compiler_core.sema.program import unit_scope
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Constant, Symbol, Variable
from compiler_core.source.forms import fixed_code, fixed_head, free_head
from compiler_core.source.literals import mask
from compiler_core.source.macros import NAME
from compiler_core.source.model import Statement
from compiler_core.source.reader import source_file
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.parser import parse
from compiler_core.syntax.tree import Node
from compiler_core.xref.positions import unit_extent
from compiler_core.xref.sites import sites_at, statements_at

_POSITIVE = regex(r"\s*[1-9]\d*\s*")
_STANDS_ALONE = regex(r"\s*(?:target\s*(?:update|enter|exit)|declare|requires)\b[^&]*", re.IGNORECASE)
_JUMPS = regex(r"\b(?:err|end|eor|nml|iostat|size)\s*=", re.IGNORECASE)
_OWN_MODULES = ("omp_lib", "iso_c_binding", "iso_fortran_env", "mpi", "mpi_f08", "openacc")
_ALIASING = frozenset({"pointer", "target", "equivalence", "construct", "cray pointee", "cray pointer"})


@query
def _macros(db: Database, path: Path) -> dict[str, list[tuple[Guard, str]]]:
    """Each definition's guard and text. Those of the flags have a guard that no line has."""
    found: dict[str, list[tuple[Guard, str]]] = {}
    for define in source_file(db, path).context.settings.defines:
        name, equals, value = define.partition("=")
        found[name.partition("(")[0]] = [(frozenset({("-D",)}), value if equals else "1")]
    for line in all_lines(db, path):
        if definition := DEFINITION.match(line.text or ""):
            found.setdefault(definition[1], []).append((line.guard, definition[2]))
    return found


@query
def _varying_macros(db: Database, key: tuple[Path, Guard]) -> frozenset[str]:
    macros, own = _macros(db, key[0]), key[1]
    users: dict[str, list[str]] = {}
    varying = []
    for name, definitions in macros.items():
        bodies = [body for _, body in definitions]
        for word in NAME.findall(" ".join(bodies)):
            users.setdefault(word, []).append(name)
        if not (all(guard <= own for guard, _ in definitions) or all(map(_POSITIVE.fullmatch, bodies))):
            varying.append(name)
    for name in varying:
        varying += users.pop(name, ())
    return frozenset(varying)


def _is_plain(scope: Scope, name: str, role: str) -> bool:
    """It is data with no other name and no procedures of its own, or an intrinsic function."""
    symbol = scope.lookup(name)
    if isinstance(symbol, Variable):
        is_data = symbol.type.category not in ("derived", "unknown") and (role == "value" or symbol.rank > 0)
        return is_data and symbol.attributes.isdisjoint(_ALIASING)
    return isinstance(symbol, Constant) or (symbol is None and role == "applied" and name in FUNCTIONS)


def _calls_nothing(root: Node, scope: Scope) -> bool:
    return not has_defined_operator(root) and all(
        _is_plain(scope, name.id, role) for name, role in mentions(root)
    )


def _is_integer(symbol: Symbol | None) -> bool:
    return isinstance(symbol, Variable) and symbol.type.category == "integer" and not symbol.rank


def _is_harmless(statement: stmt.Stmt, scope: Scope) -> bool:
    """It calls nothing, jumps nowhere, and sets no integer on which a bound could rest."""
    match statement:
        case decl.Use(module, only=only):
            return only or module.id in _OWN_MODULES
        case decl.Declaration(_, attributes, entities):
            return bool(entities) and all(attribute.name != "parameter" for attribute in attributes)
        case stmt.Assignment(Name(name)) if _is_integer(scope.lookup(name)):
            return False
        case stmt.Assignment() | stmt.Io("print" | "write") | stmt.Action("continue"):
            return _calls_nothing(statement, scope)
        case stmt.IfStatement(condition, action):
            return _calls_nothing(condition, scope) and _is_harmless(action, scope)
    return False


def _foreign_words(db: Database, path: Path, line: Line, own: Guard) -> list[str] | None:
    """The words of a foreign line that does no harm unless it names a variable. None is a doubt."""
    if line.text is None:
        return None
    context, is_foreign = source_file(db, path).context, not line.guard <= own
    text = fixed_code(line.text, context.settings) if context.fixed else line.text
    head = fixed_head(text) if context.fixed else free_head(text, None)
    if head is None or text.lstrip().startswith("#"):
        return []
    code = mask(text, 0, head.start)[0]
    words = NAME.findall(code)
    if not is_foreign:
        # Where a string may go on from the line before, the mask cannot be trusted.
        words = NAME.findall(text) if head.continues else words
        return [] if _varying_macros(db, (path, own)).isdisjoint(words) else None
    if head.continues or head.label is not None or _JUMPS.search(code):
        return None
    if head.kind == "omp":
        is_harmless = bool(_STANDS_ALONE.fullmatch(code))
    else:
        statement = parse(Statement(text[head.start :][: len(code)].strip(), fixed=context.fixed))
        scopes = [site.inner for site in sites_at(db, path, line.number)[-1:]]
        is_harmless = any(_is_harmless(statement, scope) for scope in scopes)
    return words if is_harmless and _macros(db, path).keys().isdisjoint(words) else None


def _lines(db: Database, path: Path, first: int, last: int) -> Sequence[Line]:
    lines, number = all_lines(db, path), attrgetter("number")
    return lines[bisect_left(lines, first, key=number) : bisect_right(lines, last, key=number)]


@query
def _named_in_other_builds(db: Database, key: tuple[UnitId, Guard]) -> frozenset[str] | None:
    """By the procedure and those that it contains. None if another build could change anything."""
    unit, own = key
    extent, found = unit_extent(db, unit), set[str]()
    for line in _lines(db, unit.path, extent.line, extent.end_line):
        words = _foreign_words(db, unit.path, line, own)
        if words is None:
            return None
        found.update(map(str.lower, words))
    return frozenset(found)


def guard_at(db: Database, path: Path, number: int) -> Guard:
    lines = _lines(db, path, number, number)
    return lines[0].guard if lines else frozenset()


@query
def _in_foreign_declarations(db: Database, key: tuple[UnitId, Guard]) -> frozenset[str]:
    """The words of the foreign lines in a unit's specification part."""
    unit, own = key
    extent, body, inner = unit_extent(db, unit), unit_tree(db, unit).body, contained(db, unit)
    after = Loc(unit, body[0].index) if body else Loc(inner[0], 0) if inner else None
    own |= guard_at(db, unit.path, extent.line)
    lines = _lines(db, unit.path, extent.line, locate(db, after).line - 1 if after else extent.end_line)
    texts = (line.text or "" for line in lines if not line.guard <= own)
    return frozenset(word for text in texts for word in NAME.findall(text.lower()))


def _declared_otherwise(db: Database, unit: UnitId, names: Collection[str], own: Guard) -> bool:
    """The variables, or what is assigned to them: `s = s*x` is no reduction if `x` alone becomes real."""
    setting = (use.site.stmt for name in names for use in uses(db, unit, name) if use.is_assigned)
    operands = (name.id for statement in setting for name, _ in mentions(statement))
    symbols = map(unit_scope(db, unit).lookup, {*names, *operands})
    return any(
        symbol.name in _in_foreign_declarations(db, (symbol.owner.unit, own))
        for symbol in symbols
        if isinstance(symbol, Variable)
    )


def _called(db: Database, unit: UnitId) -> Iterator[UnitId]:
    reached, seen = [unit], {unit}
    for caller in reached:
        for callee in callees(db, caller):
            if callee not in seen:
                seen.add(callee)
                reached.append(callee)
                yield callee


@query
def _callees_may_differ(db: Database, key: tuple[UnitId, Guard]) -> bool:
    """There the data may have any name."""
    unit, own = key
    return any(
        _named_in_other_builds(db, (callee, own | guard_at(db, callee.path, unit_extent(db, callee).line)))
        != frozenset()
        for callee in _called(db, unit)
    )


def may_differ(db: Database, edits: Sequence[Edit], names: Collection[str], rests_on_calls: bool) -> bool:
    """`names` are the variables on whose uses the edits rest, in lower case."""
    for edit in edits:
        path, line = edit.span.path, edit.span.line
        own = guard_at(db, path, line)
        for unit in {loc.unit for loc in statements_at(db, path, line)}:
            named = _named_in_other_builds(db, (unit, own))
            if named is None or not named.isdisjoint(names):
                return True
            if _declared_otherwise(db, unit, names, own):
                return True
            if rests_on_calls and _callees_may_differ(db, (unit, own)):
                return True
    return False
