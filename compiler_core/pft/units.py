"""The two parts of a unit, as separate queries so that an edit to one leaves the other's readers alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from compiler_core.patterns import regex
from compiler_core.pft.executable_part import ExecutablePart
from compiler_core.pft.nodes import Body, BrokenConstruct, Problem, Simple, Specification, UnitId, UnitTree
from compiler_core.pft.numbering import Statements
from compiler_core.pft.outline import contained, unit_kind, unit_statements
from compiler_core.pft.specification_part import read_specification
from compiler_core.pft.splitter import UNIT_KINDS
from compiler_core.pft.stream import NestedTooDeeply, Stream
from compiler_core.project import limits
from compiler_core.project.files import unchanged_ends
from compiler_core.query import Database, memo, query
from compiler_core.records import unique
from compiler_core.source.model import Statement
from compiler_core.syntax.declarations import Contains, Data, Header, Namelist, SpecificationStmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement, BlockStart, End, Stmt, is_include

_ENTRY = regex(r"\s*".join("entry"), re.IGNORECASE)
_MAY_BE_LATE = regex(
    r"entry|data|namelist|integer|real|double|complex|logical|character|type|class|procedure|use|implicit"
    r"|parameter|dimension|common|external|interface|enum|include|(?:\w+:|end)?block"
)


@memo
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
    found = (parse(statement) for statement in unit_statements(db, unit) if _ENTRY.match(statement.text))
    return tuple(
        stmt.name.id for stmt in found if isinstance(stmt, Header) and stmt.kind == "entry" and stmt.name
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
    late = list(_late_declarations(statements.in_order[stream.position :]))
    allowed = tuple(stmt for stmt in late if isinstance(stmt, Header | Data | Namelist) or is_include(stmt))
    return replace(
        found, late=allowed, broken=found.broken or bool(stream.misplaced) or len(late) > len(allowed)
    )


@unique
class _Leaves:
    statements: Statements
    nodes: tuple[Simple, ...]


@query
def _leaves(db: Database, unit: UnitId) -> _Leaves:
    """Every statement as a node. Those that an edit leaves alone stay the same objects."""
    new, old = unit_statements(db, unit), _leaves.previous(db, unit) or _Leaves(Statements(), ())
    same = (
        unchanged_ends(old.statements.in_order, new.in_order),
        unchanged_ends(old.statements.indices, new.indices),
    )
    head, tail = map(min, *same)
    changed = islice(new.numbered(), head, len(new.indices) - tail)
    added = (Simple(index, statement.label, parse(statement)) for index, statement in changed)
    return _Leaves(new, (*old.nodes[:head], *added, *old.nodes[len(old.nodes) - tail :]))


@query
def unit_tree(db: Database, unit: UnitId) -> UnitTree:
    leaves, earlier = _leaves(db, unit).nodes, unit_tree.previous(db, unit)
    if not leaves:
        return UnitTree((), (), 0, None)
    stream, last = Stream(unit_statements(db, unit)), leaves[-1]
    end = last.stmt if isinstance(last.stmt, End) and last.stmt.kind in ("", *UNIT_KINDS) else None
    stop = len(leaves) - (end is not None)
    problems = [
        Problem(leaf.index, stmt.start, stmt.end, stmt.code, stmt.message)
        for leaf in leaves
        if type(stmt := leaf.stmt) is BadStatement
    ]
    body: Body
    try:
        found = read_specification(stream, unit_kind(db, unit))
        contains = next(
            (at for at in range(stream.position, stop) if type(leaves[at].stmt) is Contains), stop
        )
        body = ExecutablePart(stream, leaves, contains, earlier.body if earlier else ()).read()
    except NestedTooDeeply:
        message = f"constructs are nested deeper than the limit of {limits.CONSTRUCT_DEPTH}"
        problems.append(stream.problem(stream.previous_index, message, "limit-exceeded"))
        body = (BrokenConstruct(0, None, BadStatement(message, 0, 0, "limit-exceeded"), (), last.index),)
    else:
        if contains < stop:
            _check_after_contains(stream, leaves[contains + 1 : stop])
        elif contained(db, unit):
            stream.complain(0, f"this `{found.kind}` needs `contains` before its procedures")
        _check_ends(stream, unit, found, end, leaves)
        _check_labels(stream, leaves)
    # A broken statement may be meant to open or close anything, and one missing end unsettles the rest.
    return UnitTree(body, tuple(problems or stream.misplaced[:1]), last.index, last.label if end else None)


@query
def is_closed(db: Database, unit: UnitId) -> bool:
    """Without its `end`, a unit takes in the procedures that were meant to follow it."""
    return any(
        isinstance(end, End) and end.kind in ("", *UNIT_KINDS)
        for end in map(parse, unit_statements(db, unit).in_order[-1:])
    )


def _check_after_contains(stream: Stream, leaves: tuple[Simple, ...]) -> None:
    for leaf in leaves:
        if not isinstance(leaf.stmt, Directive) and not is_include(leaf.stmt):
            stream.complain(leaf.index, "only procedures may follow `contains`")


def _check_labels(stream: Stream, leaves: tuple[Simple, ...]) -> None:
    """Types and interface bodies have labels of their own, and no branch goes to a declaration."""
    seen = set()
    for leaf in [leaf for leaf in leaves if leaf.label and not isinstance(leaf.stmt, SpecificationStmt)]:
        if (
            isinstance(leaf.stmt, End)
            and leaf.stmt.kind in ("", "type", *UNIT_KINDS)
            and leaf is not leaves[-1]
        ):
            continue
        if leaf.label in seen:
            stream.complain(leaf.index, f"an earlier statement has the label {leaf.label} too")
        seen.add(leaf.label)


def _suits_an_include_file(stmt: Stmt) -> bool:
    return isinstance(stmt, Directive | SpecificationStmt | End) or is_include(stmt)


def _check_ends(
    stream: Stream, unit: UnitId, found: Specification, end: Stmt | None, leaves: tuple[Simple, ...]
) -> None:
    last = leaves[-1].index
    name = found.header.name.id if found.header and found.header.name else None
    if found.header is None and (unit.host or (isinstance(end, End) and end.kind not in ("", "program"))):
        missing = end.kind if isinstance(end, End) and end.kind else "subroutine"
        stream.misplaced.insert(0, stream.problem(0, f"a `{missing}` statement is missing before this"))
    elif not isinstance(end, End):
        if found.header:
            stream.complain(0, f"this `{found.kind}` has no `end {found.kind}`")
        elif not all(_suits_an_include_file(leaf.stmt) for leaf in leaves):
            stream.complain(0, "this statement is outside any procedure, or its main program has no `end`")
    elif end.kind not in ("", found.kind) or end.name not in (None, name):
        stream.complain(last, f"this should be `{' '.join(filter(None, ('end', found.kind, name)))}`")
