"""Whether the flow tree shows all that a procedure does with a variable, as the proof of a fix needs.

The flow tree is made for warnings, so it leaves out what it does not understand. Here that is turned round:
every place where the name is written must be an access in the tree, a declaration or an inquiry, and every
access must be written with that name. So `associate (u => t)`, `namelist /g/ t` and whatever else nobody
thought of put `t` out of sight.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.expressions import plain
from compiler_core.flow.access.procedure import accesses_of, passed_by, unit_flow
from compiler_core.flow.access.tree import Access, Loop, Region, Step
from compiler_core.patterns import regex
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained, unit_statements
from compiler_core.pft.units import entry_names
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import StatementFunction, Variable
from compiler_core.spec.names import AttributeName
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.expressions import Apply, Chain, Name, Unary
from compiler_core.syntax.statements import Assignment, BadStatement, Bounds, Do
from compiler_core.syntax.tree import Node, walk
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.sites import Site, sites
from compiler_core.xref.uses import named_in

_WITHOUT_ALIAS: frozenset[AttributeName] = frozenset([
    "allocatable", "automatic", "contiguous", "data", "declare target", "dimension", "dummy", "intent(in)",
    "intent(inout)", "intent(out)", "link", "optional", "private", "protected", "public", "result", "save",
    "static", "value",
])  # fmt: skip
_DECLARING = (decl.Declaration, decl.Header, decl.Use, decl.Common, decl.Data)
_INTRINSIC_OPERATORS = (".not.", ".and.", ".or.", ".eqv.", ".neqv.")
_WORD = regex(r"[\w$]*")


class _InTree(NamedTuple):
    starts: set[tuple[int, int]]
    """The statement and the offset of each access, and of each intrinsic's first argument."""
    counters: set[tuple[int, str]]
    """The statements in each counted loop, where the tree leaves out reads of the counter."""
    spellings: dict[Variable, set[str]]


def _written(node: tree.Node) -> Iterator[Access]:
    if isinstance(node, Step):
        yield from (*accesses_of(node), *passed_by(node))
    elif isinstance(node, Region):
        yield from (item for _, item in node.items)
        yield from (mapping.access for mapping in node.mappings if mapping.clause)


@query
def _in_tree(db: Database, unit: UnitId) -> _InTree:
    found = _InTree(set(), set(), {})
    for node, context in tree.walk(unit_flow(db, unit).body):
        for access in _written(node):
            found.starts.add((node.index, access.loc.start))
            word = _WORD.match(spelling(db, access.loc))
            found.spellings.setdefault(access.place.root, set()).add(word[0].lower() if word else "")
        if isinstance(node, Step):
            found.starts.update(
                (node.index, plain(call.args[0]).start) for _, call in node.intrinsics if call.args
            )
            heads = (frame.head.stmt for frame in context if isinstance(frame, Loop))
            controls = (head.control for head in heads if isinstance(head, Do))
            found.counters.update(
                (node.index, control.variable.id) for control in controls if isinstance(control, Bounds)
            )
    return found


@query
def _is_understood(db: Database, unit: UnitId) -> bool:
    known = sites(db, unit)
    statements = unit_statements(db, unit)
    return not entry_names(db, unit) and all(
        not isinstance(known[index].stmt, BadStatement)
        if index in known
        else statements[index].text.lower() == "contains"
        for index in statements.indices
    )


def uses(db: Database, unit: UnitId, name: str) -> list[Occurrence]:
    """Where the name is written, other than as a component or a keyword."""
    return [use for use in named_in(db, unit, name) if use.role not in ("member", "own member", "keyword")]


def has_defined_operator(root: Node | None) -> bool:
    """The flow tree does not show the call that it makes."""
    operators = (
        operator
        for part in (walk(root) if root else ())
        if isinstance(part, Chain | Unary)
        for operator in (part.operators if isinstance(part, Chain) else (part.operator,))
    )
    return any(operator[0] == "." and operator not in _INTRINSIC_OPERATORS for operator in operators)


def _defines_function(site: Site) -> bool:
    target = site.stmt.target if isinstance(site.stmt, Assignment) else None
    name = target.base.id if isinstance(target, Apply) and isinstance(target.base, Name) else ""
    return isinstance(site.scope.lookup(name), StatementFunction)


def _around(unit: UnitId) -> Iterator[UnitId]:
    if unit.host:
        yield unit.host
        yield from _around(unit.host)


def is_in_sight(db: Database, unit: UnitId, variable: Variable, name: str) -> bool:
    """`name` is what the procedure calls it. What other procedures do is left to `calls_may_reach`."""
    if not (variable.attributes <= _WITHOUT_ALIAS and variable.type.is_known and _is_understood(db, unit)):
        return False
    known = _in_tree(db, unit)
    for use in uses(db, unit, name):
        is_access = (use.site.at, use.loc.start) in known.starts or (use.site.at, name) in known.counters
        if _defines_function(use.site) or not (is_access or isinstance(use.site.stmt, _DECLARING)):
            return False
    outer = {(host, name) for host in _around(unit)} | {(variable.owner.unit, variable.name)}
    elsewhere = (use.site for key in outer if variable.owner.unit != unit for use in uses(db, *key))
    is_listed = any(isinstance(site.stmt, decl.Namelist) or _defines_function(site) for site in elsewhere)
    return not is_listed and known.spellings.get(variable, set()) <= {name}


def calls_may_reach(db: Database, unit: UnitId, variable: Variable) -> bool:
    """Whether a procedure could name the variable without being given it."""
    if variable.owner.unit != unit or variable.common is not None:
        return True
    for inner in contained(db, unit):
        own = unit_scope(db, inner).symbols.get(variable.name)
        is_hidden = isinstance(own, Variable) and own.owner.unit == inner
        if not _is_understood(db, inner) or (uses(db, inner, variable.name) and not is_hidden):
            return True
    return False
