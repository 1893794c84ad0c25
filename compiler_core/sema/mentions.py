"""The names that a statement refers to, as opposed to those that it declares.

Each `Mention` has the role that the syntax gives it. `call f(a(i))` mentions `f` as called, `a` as applied to
arguments or subscripts, and `i` as a value. No scope is needed, which makes this much cheaper than typing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from compiler_core.pft import nodes as pft
from compiler_core.records import NamedTuple
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Binding, Clause, Directive, Word
from compiler_core.syntax.expressions import (
    Apply,
    ArrayConstructor,
    Chain,
    Constant,
    ImpliedDo,
    Name,
    Paren,
    TypeSpec,
)
from compiler_core.syntax.tree import Node, children, walk

Role = Literal["value", "applied", "called", "type"]
Statement = pft.Executable | pft.Branch
_OPEN_FLAGS = ("readonly", "shared", "noshared")
"""DEC's specifiers without a value."""
_WITH_FORTRAN = ("iterator", "step", "allocator", "align", "traits", "memspace", "user", "condition")
"""OpenMP's words that hold Fortran's names."""


class Mention(NamedTuple):
    name: Name
    role: Role


def nodes_in(body: Iterable[Statement]) -> Iterator[Statement]:
    """Every node of `body` at any depth, in source order."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(pft.nested_in(node)))


def statement_of(node: Statement) -> stmt.Stmt | None:
    """The statement that `node` itself holds. Those of an `if` or `where` are in its branches."""
    if isinstance(node, pft.OmpConstruct):
        return node.metadirective or node.stmt
    return None if isinstance(node, pft.IfConstruct | pft.WhereConstruct) else node.stmt


_recent: dict[int, tuple[Node | None, Sequence[Mention]]] = {}
"""Several analyses of a procedure ask in turn. By identity, since a tree costs as much to hash as to read."""
_MOST_RECENT = 2000


def mentions(root: Node | None) -> Sequence[Mention]:
    found: list[Mention] = []
    _collect((root,), frozenset(), found)
    return found


def first_mentions(root: Node | None) -> Sequence[Mention]:
    """One for each name in each role."""
    if known := _recent.get(id(root)):
        return known[1]
    if len(_recent) >= _MOST_RECENT:
        _recent.clear()
    firsts: dict[tuple[str, Role], Mention] = {}
    for mention in mentions(root):
        firsts.setdefault((mention.name.id, mention.role), mention)
    _recent[id(root)] = root, (found := [*firsts.values()])
    return found


def _may_be_field(chain: Chain) -> bool:
    """Written without blanks, `a.b.c` may be a field of a DEC record and not a defined operation."""
    operator, operands = chain.operators[0], chain.operands
    is_defined = operator[0] == "." and operator not in (".and.", ".or.", ".eqv.", ".neqv.")
    return is_defined and operands[1].start - operands[0].end <= len(operator)


def _collect(nodes: Iterable[Node | None], bound: frozenset[str], found: list[Mention]) -> None:
    """The kinds of node that make up most of a program come first, and are spared the cost of `match`."""
    for node in nodes:
        if type(node) is Name:
            if node.id not in bound:
                found.append(Mention(node, "value"))
        elif type(node) is Apply and type(node.base) is Name:
            if node.base.id not in bound:
                found.append(Mention(node.base, "applied"))
            _collect(node.args, bound, found)
        elif type(node) is Chain:
            _collect(node.operands[:1] if _may_be_field(node) else node.operands, bound, found)
        elif type(node) is Constant:
            if type(node.kind) is Name and node.kind.id not in bound:
                found.append(Mention(node.kind, "value"))
        elif type(node) is Paren:
            _collect((node.inner,), bound, found)
        elif type(node) is stmt.Assignment:
            _collect((node.target, node.value), bound, found)
        elif node is not None:
            _collect_rarer(node, bound, found)


def _collect_rarer(node: Node, bound: frozenset[str], found: list[Mention]) -> None:
    inner: Iterable[Node | None]
    match node:
        case stmt.Call(Name() as name, inner):
            found.append(Mention(name, "called"))
        case TypeSpec(derived=Name() as name):
            found.append(Mention(name, "type"))
            return
        case TypeSpec(derived=Apply(Name("type" | "class"), inner)):
            pass
        case stmt.Io("open", controls):
            inner = (
                control
                for control in controls
                if not (isinstance(control, Name) and control.id in _OPEN_FLAGS)
            )
        case ArrayConstructor() | decl.Data():
            bound |= {part.variable.id for part in walk(node) if isinstance(part, ImpliedDo)}
            inner = children(node)
        case stmt.Concurrent(ranges=ranges) | stmt.ForallStatement(stmt.Concurrent(ranges=ranges)):
            bound |= {range_.variable.id for range_ in ranges}
            inner = children(node)
        case Directive():
            declared = [part.name.id for part in walk(node) if isinstance(part, Binding)]
            bound |= frozenset(declared)
            inner = children(node) if node.name not in ("declare reduction", "declare induction") else ()
        case Clause(name=clause_name) if CLAUSES[clause_name].shape in ("stylized", "words"):
            return
        case Word(text=text, args=args):
            inner = args if text in _WITH_FORTRAN else ()
        case stmt.Association(selector=selector) | stmt.Select(selector=selector):
            inner = (selector,)
        case decl.Entity():
            inner = children(node)[1:]
        case decl.Header(type=type_):
            inner = (type_,)
        case decl.Namelist(groups):
            inner = (entity.name for group in groups for entity in group.entities)
        case decl.Group(entities=entities):
            inner = entities
        case (
            decl.Use()
            | decl.Import()
            | decl.Generic()
            | decl.TypeStart()
            | decl.InterfaceStart()
            | decl.EnumStart()
        ):
            return
        case decl.Attribute(name=attribute) if attribute not in ("dimension", "codimension"):
            return
        case _:
            inner = children(node)
    _collect(inner, bound, found)
