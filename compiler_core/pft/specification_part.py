"""Groups the statements of a specification part."""

from __future__ import annotations

from compiler_core.pft.nodes import (
    Declared,
    EnumDefinition,
    InterfaceBlock,
    Simple,
    Specification,
    TypeDefinition,
)
from compiler_core.pft.splitter import UNIT_KINDS
from compiler_core.pft.stream import Stream
from compiler_core.spec.directives import association
from compiler_core.syntax.declarations import (
    Attribute,
    Contains,
    Data,
    Declaration,
    EnumStart,
    Generic,
    Header,
    InterfaceStart,
    ModuleProcedure,
    SpecificationStmt,
    TypeStart,
    UnitKind,
)
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Apply, Name
from compiler_core.syntax.parser import parse_without_headers
from compiler_core.syntax.statements import Assignment, BadStatement, End, Format, Stmt, is_include

_BLOCKS = ("type", "interface", "enum", "structure")


def read_specification(stream: Stream, kind: UnitKind, in_interface: bool = False) -> Specification:
    """Read a header, if there is one, and the declarations, up to the start of the executable part."""
    start = stream.position
    index = stream.index if stream.statements else 0
    header = None
    first = stream.peek()
    if kind == "module" and not (isinstance(first, Header) and first.kind == kind):
        first = parse_without_headers(stream.current)
    if isinstance(first, Header) and first.kind != "entry":
        header = first
    elif isinstance(first, ModuleProcedure):
        header = Header("procedure", first.names[0])
    stream.position += header is not None
    declarations = read_declarations(stream, in_interface)
    resume = stream.position
    functions = [
        item for item in declarations if isinstance(item, Simple) and isinstance(item.stmt, Assignment)
    ]
    while (stmt := stream.peek()) and (_may_be_statement_function(stmt) or isinstance(stmt, Format)):
        item = stream.take(stmt)
        if isinstance(stmt, Assignment):
            functions.append(item)
    stream.position = resume
    # What ends the part may be a declaration whose keyword is half typed.
    broken = any(_may_declare(stream.peek(ahead)) for ahead in range(start - resume, 1))
    kept = tuple(item for item in declarations if not isinstance(item.stmt, Assignment))
    return Specification(kind, index, header, kept, tuple(functions), (), broken)


def _may_declare(stmt: Stmt | None) -> bool:
    return isinstance(stmt, BadStatement) and (
        stmt.role in ("declaration", "unknown") or stmt.construct in (*_BLOCKS, *UNIT_KINDS)
    )


def _may_be_statement_function(stmt: Stmt) -> bool:
    match stmt:
        case Assignment(Apply(Name(), args)):
            return all(isinstance(arg, Name) for arg in args)
    return False


def _declares(stmt: Stmt) -> bool:
    match stmt:
        case Header(kind):
            return kind == "entry"
        case Contains():
            return False
        case Directive(leaves):
            return association(leaves) == "declarative"
        case BadStatement(role=role, construct=construct):
            return role == "declaration" or (role == "opener" and construct in (*_BLOCKS, *UNIT_KINDS))
        case End(kind):
            return kind in _BLOCKS
    return isinstance(stmt, SpecificationStmt)


def _fits_either_part(stmt: Stmt) -> bool:
    if isinstance(stmt, Directive):
        return association(stmt.leaves) in ("utility", "variant")
    return is_include(stmt) or isinstance(stmt, Format | BadStatement) or _may_be_statement_function(stmt)


def read_declarations(stream: Stream, in_interface: bool = False) -> tuple[Declared, ...]:
    found: list[Declared] = []
    certain, resume = 0, stream.position
    while stmt := stream.peek_inside_unit():
        if _declares(stmt) and not (in_interface and isinstance(stmt, End | ModuleProcedure)):
            found.append(_declaration(stream, stream.take(stmt)))
            # `entry` and `data` may stand among executable statements, so they settle nothing before them.
            if certain == len(found) - 1 or not isinstance(stmt, Header | Data):
                certain, resume = len(found), stream.position
        elif is_include(stmt) and certain == len(found):
            found.append(stream.take(stmt))
            certain, resume = len(found), stream.position
        elif _fits_either_part(stmt):
            found.append(stream.take(stmt))
        elif in_interface or not _skip_unopened_block(stream, stmt, found):
            break
    stream.position = resume
    return tuple(found[:certain])


def _skip_unopened_block(stream: Stream, stmt: Stmt, found: list[Declared]) -> bool:
    """Pass over the inside of a type or interface whose first statement is broken or missing."""
    if isinstance(stmt, Header) and stmt.kind in ("subroutine", "function"):
        stream.complain(stream.index, f"this `{stmt.kind}` needs an `interface` block around it")
        _interface_body(stream, UNIT_KINDS[stmt.kind])
        return True
    if isinstance(stmt, Contains) and any(isinstance(item.stmt, BadStatement) for item in found):
        ahead = 1
        while isinstance(stream.peek(ahead), Declaration | Generic):
            ahead += 1
        if isinstance(end := stream.peek(ahead), End) and end.kind == "type":
            stream.position += ahead
            return True
    return False


def _declaration(stream: Stream, head: Simple) -> Declared:
    match head.stmt:
        case TypeStart(attributes=(Attribute("structure"),)):
            _skip_structure(stream, head)
        case TypeStart() as start:
            components = _members(stream)
            bindings: tuple[Simple, ...] = ()
            if isinstance(stream.peek(), Contains) and _has_bindings(stream):
                stream.position += 1
                bindings = _members(stream)
            return TypeDefinition(
                head.index, head.label, start, components, bindings, _end(stream, head, "type")
            )
        case EnumStart() as start:
            return EnumDefinition(head.index, head.label, start, _members(stream), _end(stream, head, "enum"))
        case InterfaceStart() as start:
            with stream.nested():
                return _interface(stream, head, start)
        case End(kind):
            stream.complain(head.index, f"this `end {kind}` has no `{kind}` to close")
    return head


def _skip_structure(stream: Stream, head: Simple) -> None:
    """The fields of a DEC `structure` are passed over, and its records are of unknown type."""
    depth = 1
    while depth and (isinstance(stmt := stream.peek(), Declaration | TypeStart) or stmt == End("structure")):
        depth += isinstance(stmt, TypeStart) - isinstance(stmt, End)
        stream.position += 1
    if depth:
        stream.complain(head.index, "this `structure` has no `end structure`")


def _has_bindings(stream: Stream) -> bool:
    """Whether `contains` is the type's, and not that of a unit in which `end type` is missing."""
    following = stream.peek(1)
    return following is not None and not (isinstance(following, End) and following.kind != "type")


def _members(stream: Stream) -> tuple[Simple, ...]:
    members = []
    while isinstance(stmt := stream.peek_inside_unit(), Declaration | Generic | BadStatement | Directive):
        if isinstance(stmt, BadStatement) and stmt.role == "closer":
            break
        members.append(stream.take(stmt))
    return tuple(members)


def _end(stream: Stream, head: Simple, kind: str) -> int:
    stmt = stream.peek()
    if (isinstance(stmt, End) and stmt.kind == kind) or (
        isinstance(stmt, BadStatement) and stmt.role == "closer"
    ):
        stream.position += 1
    else:
        stream.complain(head.index, f"this `{kind}` has no `end {kind}`")
        if stmt == End("") and stream.peek(1):
            stream.position += 1
    return stream.previous_index


def _interface(stream: Stream, head: Simple, start: InterfaceStart) -> InterfaceBlock:
    procedures, bodies = [], []
    while stmt := stream.peek():
        if isinstance(stmt, Header) and stmt.kind in ("subroutine", "function"):
            bodies.append(_interface_body(stream, UNIT_KINDS[stmt.kind]))
        elif isinstance(stmt, Header) and stmt.kind == "module":
            stream.complain(stream.index, "expected `module procedure` and names here")
            stream.position += 1
        elif isinstance(stmt, BadStatement) and stmt.role in ("opener", "unknown"):
            bodies.append(_interface_body(stream, "subroutine"))
        elif isinstance(stmt, ModuleProcedure | Directive) or _is_procedure_list(stmt):
            procedures.append(stream.take(stmt))
        else:
            break
    last = _end(stream, head, "interface")
    return InterfaceBlock(head.index, head.label, start, tuple(procedures), tuple(bodies), last)


def _is_procedure_list(stmt: Stmt) -> bool:
    if isinstance(stmt, BadStatement):
        return stmt.role == "declaration"
    return isinstance(stmt, Declaration) and stmt.type is not None and stmt.type.name == "procedure"


def _interface_body(stream: Stream, kind: UnitKind) -> Specification:
    with stream.nested():
        body = read_specification(stream, kind, in_interface=True)
    while (stmt := stream.peek()) and _fits_either_part(stmt):
        stream.position += 1
    if isinstance(stmt, End) and stmt.kind in ("", "subroutine", "function"):
        stream.position += 1
    elif body.header:
        stream.complain(body.index, f"this `{kind}` has no `end {kind}`")
    return body
