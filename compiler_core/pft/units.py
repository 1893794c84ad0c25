"""The two parts of a unit, as separate queries so that an edit to one leaves the other's readers alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from compiler_core.pft.executable_part import ExecutablePart
from compiler_core.pft.nodes import Body, BrokenConstruct, Problem, Specification, UnitId, UnitTree
from compiler_core.pft.outline import UNIT_KINDS, contained, outline, unit_statements
from compiler_core.pft.specification_part import read_specification
from compiler_core.pft.stream import NestedTooDeeply, Stream
from compiler_core.project import limits
from compiler_core.query import Database, query
from compiler_core.source.model import Statement
from compiler_core.syntax.declarations import Contains, Data, Header, Namelist, SpecificationStmt, UnitKind
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement, BlockStart, End, Stmt, is_include

_ENTRY = re.compile(r"\s*".join("entry"), re.IGNORECASE)
_MAY_BE_LATE = re.compile(
    r"entry|data|namelist|integer|real|double|complex|logical|character|type|class|procedure|use|implicit"
    r"|parameter|dimension|common|external|interface|enum|include|(?:\w+:|end)?block"
)


@query
def unit_kind(db: Database, unit: UnitId) -> UnitKind:
    extent = outline(db, unit.path).units.get(unit)
    return extent.kind if extent else "program"


@lru_cache(maxsize=1 << 17)
def _late_declaration(statement: Statement) -> Stmt | None:
    if not _MAY_BE_LATE.match("".join(statement.text[:40].lower().split())):
        return None
    stmt = parse(statement)
    return stmt if isinstance(stmt, SpecificationStmt | BlockStart | End) or is_include(stmt) else None


def _late_declarations(statements: tuple[Statement, ...]) -> Iterator[Stmt]:
    """Those in the executable part but outside any `block`."""
    depth = 0
    for stmt in filter(None, map(_late_declaration, statements)):
        if isinstance(stmt, BlockStart | End):
            depth += 1 if isinstance(stmt, BlockStart) else -(stmt.kind == "block")
        elif depth <= 0:
            yield stmt


@query
def entry_names(db: Database, unit: UnitId) -> tuple[str, ...]:
    found = (parse(each) for each in unit_statements(db, unit) if _ENTRY.match(each.text))
    return tuple(
        each.name.id for each in found if isinstance(each, Header) and each.kind == "entry" and each.name
    )


@query
def specification(db: Database, unit: UnitId) -> Specification:
    """Parses no further than the start of the executable part."""
    statements, kind = unit_statements(db, unit), unit_kind(db, unit)
    stream = Stream(statements)
    try:
        found = read_specification(stream, kind)
    except NestedTooDeeply:
        return Specification(kind, 0, None, (), broken=True)
    late = list(_late_declarations(statements[stream.index :]))
    allowed = tuple(each for each in late if isinstance(each, Header | Data | Namelist) or is_include(each))
    return replace(
        found, late=allowed, broken=found.broken or bool(stream.misplaced) or len(late) > len(allowed)
    )


@query
def unit_tree(db: Database, unit: UnitId) -> UnitTree:
    statements = unit_statements(db, unit)
    if not statements:
        return UnitTree((), (), 0, None)
    stream = Stream(statements)
    stmts = list(map(parse, statements))
    last = len(stmts) - 1
    end = stmts[last] if isinstance(stmts[last], End) else None
    if isinstance(end, End) and end.kind and end.kind not in UNIT_KINDS:
        end = None
    stop = last if end else len(stmts)
    problems = [
        Problem(index, stmt.start, stmt.end, stmt.code, stmt.message)
        for index, stmt in enumerate(stmts)
        if type(stmt) is BadStatement
    ]
    body: Body
    try:
        found = read_specification(stream, unit_kind(db, unit))
        contains = next(
            (index for index in range(stream.index, stop) if type(stmts[index]) is Contains), None
        )
        body = ExecutablePart(stream, stop if contains is None else contains).read()
    except NestedTooDeeply:
        message = f"constructs are nested deeper than the limit of {limits.CONSTRUCT_DEPTH}"
        problems.append(stream.problem(stream.index - 1, message, "limit-exceeded"))
        body = (BrokenConstruct(0, None, BadStatement(message, 0, 0, "limit-exceeded"), (), last),)
    else:
        if contains is not None:
            _check_after_contains(stream, stmts, contains, stop)
        elif contained(db, unit):
            stream.complain(0, f"this `{found.kind}` needs `contains` before its procedures")
        _check_ends(stream, unit, found, end, stmts)
    # A broken statement may be meant to open or close anything, and one missing end unsettles the rest.
    return UnitTree(
        body, tuple(problems or stream.misplaced[:1]), last, statements[last].label if end else None
    )


@query
def is_closed(db: Database, unit: UnitId) -> bool:
    """Without its `end`, a unit takes in the procedures that were meant to follow it."""
    return any(
        isinstance(end, End) and end.kind in ("", *UNIT_KINDS)
        for end in map(parse, unit_statements(db, unit)[-1:])
    )


def _check_after_contains(stream: Stream, stmts: list[Stmt], contains: int, stop: int) -> None:
    for index in range(contains + 1, stop):
        if not isinstance(stmts[index], Directive) and not is_include(stmts[index]):
            stream.complain(index, "only procedures may follow `contains`")


def _suits_an_include_file(stmt: Stmt) -> bool:
    return isinstance(stmt, Directive | SpecificationStmt | End) or is_include(stmt)


def _check_ends(
    stream: Stream, unit: UnitId, found: Specification, end: Stmt | None, stmts: list[Stmt]
) -> None:
    last = len(stmts) - 1
    name = found.header.name.id if found.header and found.header.name else None
    if found.header is None and (unit.host or (isinstance(end, End) and end.kind not in ("", "program"))):
        missing = end.kind if isinstance(end, End) and end.kind else "subroutine"
        stream.misplaced.insert(0, stream.problem(0, f"a `{missing}` statement is missing before this"))
    elif not isinstance(end, End):
        if found.header:
            stream.complain(0, f"this `{found.kind}` has no `end {found.kind}`")
        elif not all(map(_suits_an_include_file, stmts)):
            stream.complain(0, "this statement is outside any procedure, or its main program has no `end`")
    elif end.kind not in ("", found.kind) or end.name not in (None, name):
        stream.complain(last, f"this should be `{' '.join(filter(None, ('end', found.kind, name)))}`")
