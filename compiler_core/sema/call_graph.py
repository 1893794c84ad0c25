"""The call graph: which units a call may run, who calls a unit, and which units are recursive together.

`definitions` answers for one call. It knows module and internal procedures, the separate procedures of
submodules, external procedures in any file, and every override of a type-bound procedure.

`callees` and `callers` are the graph's edges. They come from names and scopes, without typing each
statement, so a call of a generic counts as a call of all its specifics. Callers are found by asking the
workspace's index which files mention one of the unit's names, and reading only those. A module in such a
file may give it another name, by a generic, a binding or a `use`, which is then looked for in turn.

The graph is built on demand and an edit recomputes only the edges of the edited unit. For that reason
`component` does not run Tarjan's algorithm over the whole graph: the query engine already detects cycles, and
only the units that lie on one are searched.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.pft.nodes import BlockConstruct, TypeDefinition, UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.pft.units import unit_tree
from compiler_core.project.index import files_naming, is_large, may_be_extended
from compiler_core.query import Database, cyclic_query, query
from compiler_core.sema.calls import bound_procedures
from compiler_core.sema.constructs import gathered, inner_typer, with_typers
from compiler_core.sema.mentions import Statement, first_mentions, nodes_in, statement_of
from compiler_core.sema.program import Semantics, ancestor_module, is_builtin, unit_scope, unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Generic, Procedure, Record, Symbol, Variable, as_record
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import RecordRef
from compiler_core.spec.intrinsics import FUNCTIONS, SUBROUTINES
from compiler_core.syntax.expressions import Apply, Component
from compiler_core.syntax.statements import Call
from compiler_core.syntax.tree import walk


def definitions(db: Database, caller: UnitId, procedure: Procedure) -> tuple[UnitId, ...]:
    """The units that a call may run. It is empty if one of them has no source, or for a procedure pointer."""
    if procedure.dispatched_on:
        return _overrides(db, (procedure.dispatched_on, procedure.binding))
    unit = None if procedure.indirect else Semantics(db).definition(procedure, caller)
    return (unit,) if unit else ()


def sole_definition(db: Database, caller: UnitId, procedure: Procedure) -> UnitId | None:
    """The unit that a call is certain to run, so that it can be compiled as a direct call.

    `definitions` misses the overrides in a type whose parent is not resolved. So a binding is certain only if
    no text may extend its type at all.
    """
    if procedure.dispatched_on and may_be_extended(db, (procedure.dispatched_on.name, caller.path)):
        return None
    return next(iter(definitions(db, caller, procedure)), None)


def _records(db: Database, path: Path) -> Iterator[Record]:
    for unit in file_units(db, path):
        for scope in (unit_scope(db, unit), *_scopes_with_types(db, unit)):
            yield from filter(None, (as_record(scope.symbols.get(name)) for name in sorted(scope.types)))


@query
def _scopes_with_types(db: Database, unit: UnitId) -> tuple[Scope, ...]:
    """Those of the unit's `block` constructs that define a derived type."""
    body = unit_tree(db, unit).body
    blocks = [node for node in nodes_in(body) if isinstance(node, BlockConstruct)]
    if not any(isinstance(declared, TypeDefinition) for block in blocks for declared in block.declarations):
        return ()
    nodes = with_typers(unit_typer(db, unit), body)
    return tuple(inner_typer(typer, node).scope for node, typer in nodes if isinstance(node, BlockConstruct))


@query
def _extensions(db: Database, parent: RecordRef) -> tuple[Record, ...]:
    paths = files_naming(db, ("parent", parent.name, parent.owner.unit.path))
    return tuple(record for path in paths for record in _records(db, path) if record.parent == parent)


def family_of(db: Database, declared: RecordRef) -> list[Record]:
    """A type, and all in the workspace that extend it."""
    family = list(filter(None, [Semantics(db).record(declared)]))
    for record in family:
        family += (child for child in _extensions(db, record.ref) if child not in family)
    return family


@query
def _overrides(db: Database, key: tuple[RecordRef, str]) -> tuple[UnitId, ...]:
    """What a binding is in a type and in all that extend it. A deferred one runs nothing."""
    declared, name = key
    found: dict[UnitId, None] = {}
    for record in family_of(db, declared):
        binding = record.binding(name)
        if binding and not binding.is_deferred:
            procedure = binding.procedure
            units = definitions(db, record.ref.owner.unit, procedure) if type(procedure) is Procedure else ()
            if not units:
                return ()
            found.update(dict.fromkeys(units))
    return tuple(found)


@query
def versions(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    """The unit, and its namesakes in other files, among which the project's build chooses."""
    module = ancestor_module(db, unit.host) if unit.host else None
    if unit.host and not module:
        return (unit,)
    paths = files_naming(db, ("procedure", unit.name, unit.path))
    others = (other for path in paths if path != unit.path for other in _named(db, (path, unit.name)))
    return (
        unit,
        *(
            other
            for other in others
            if (
                ancestor_module(db, other.host) == module
                if other.host and module
                else other.host == unit.host
            )
        ),
    )


@query
def _named(db: Database, key: tuple[Path, str]) -> tuple[UnitId, ...]:
    path, name = key
    return tuple(unit for unit in file_units(db, path) if unit.name == name)


def candidates(db: Database, caller: UnitId, procedure: Procedure) -> tuple[tuple[UnitId, ...], ...]:
    """The `versions` of each of a call's `definitions`, as far as the graph holds them.

    A definition in the caller's own folder is taken to be the one that is built.
    """
    found: list[tuple[UnitId, ...]] = []
    for unit in definitions(db, caller, procedure):
        if unit.path.parent == caller.path.parent or is_builtin(unit):
            found.append((unit,))
        elif not is_large(db, None):
            found.append(versions(db, unit))
        elif unit.host:
            found.append((unit,))
    return tuple(found)


def _specifics(symbol: Symbol | None) -> Iterator[Procedure]:
    symbols = symbol.specifics if isinstance(symbol, Generic) else (symbol,)
    return (specific for specific in symbols if isinstance(specific, Procedure))


def _referenced(node: Statement, typer: Typer) -> Iterator[Procedure]:
    statement, has_objects = statement_of(node), False
    for name, role in first_mentions(statement):
        symbol = typer.scope.lookup(name.id)
        if type(symbol) is Variable and symbol.type.record:
            has_objects = True
        elif role in ("called", "applied"):
            # A function may be declared by its type alone.
            if symbol and (
                type(symbol) is not Variable or symbol.dims or symbol.type.category == "character"
            ):
                yield from _specifics(symbol)
            elif name.id not in (FUNCTIONS if role == "applied" else SUBROUTINES):
                yield Procedure(name.id)
    for part in walk(statement) if statement and has_objects else ():
        called = part.procedure if type(part) is Call else part.base if type(part) is Apply else None
        if type(called) is Component:
            for bound in bound_procedures(typer, typer.expr(called.base), called.member):
                yield from _specifics(bound)


@query
def _procedures_called(db: Database, unit: UnitId) -> tuple[Procedure, ...]:
    found = gathered(unit_typer(db, unit), unit_tree(db, unit).body, _referenced)
    return tuple({(called.name, called.unit, called.dispatched_on): called for called in found}.values())


@query
def callees(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    """Without the routines of built-in modules."""
    groups = (group for called in _procedures_called(db, unit) for group in candidates(db, unit, called))
    return tuple(dict.fromkeys(callee for group in groups for callee in group if not is_builtin(callee)))


@query
def _callers_in(db: Database, path: Path) -> dict[UnitId, list[UnitId]]:
    found: dict[UnitId, list[UnitId]] = {}
    for unit in file_units(db, path):
        for callee in callees(db, unit):
            found.setdefault(callee, []).append(unit)
    return found


@query
def _aliases(db: Database, host: UnitId) -> dict[str, set[str]]:
    """The names, generics and bindings by which a module lets each procedure be called."""
    found: dict[str, set[str]] = {}
    scope = unit_scope(db, host)
    visible = {**(scope.host.symbols if scope.host else {}), **scope.symbols}
    for name, symbol in visible.items():
        for specific in _specifics(symbol):
            found.setdefault(specific.name, set()).add(name)
        record = as_record(symbol)
        for binding in record.bindings if record else ():
            assert record
            generics = (generic for generic, specific in record.generics if specific == binding.name)
            found.setdefault(binding.procedure.name, set()).update((binding.name, *generics))
    return found


@query
def _modules(db: Database, path: Path) -> tuple[UnitId, ...]:
    return tuple(unit for unit in file_units(db, path) if unit_kind(db, unit) in ("module", "submodule"))


def _files_calling(db: Database, unit: UnitId) -> set[Path]:
    names, paths = [unit.name], set[Path]()
    for name in names:
        for path in sorted({unit.path, *files_naming(db, ("called", name, unit.path))} - paths):
            paths.add(path)
            for module in _modules(db, path):
                names += sorted(_aliases(db, module).get(unit.name, set()).difference(names))
    return paths


@query
def callers(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    if unit_kind(db, unit) not in ("subroutine", "function", "procedure"):
        return ()
    is_internal = unit.host and not ancestor_module(db, unit.host)
    paths = {unit.path} if is_internal else _files_calling(db, unit)
    return tuple(caller for path in sorted(paths) for caller in _callers_in(db, path).get(unit, ()))


@cyclic_query(lambda _: True)
def is_recursive(db: Database, unit: UnitId) -> bool:
    """It is true exactly for the members of a cycle, which all take the query's fallback."""
    for callee in callees(db, unit):
        is_recursive(db, callee)
    return False


@query
def component(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    """The unit's strongly connected component, in an order that is the same for all its members."""
    return _components_in(db, unit.path)[unit] if is_recursive(db, unit) else (unit,)


@query
def _components_in(db: Database, path: Path) -> dict[UnitId, tuple[UnitId, ...]]:
    """One search serves all the members in a file, or a large cycle would cost the square of its size."""
    found: dict[UnitId, tuple[UnitId, ...]] = {}
    for unit in file_units(db, path):
        if unit not in found and is_recursive(db, unit):
            members = _cycles_through(db, unit)
            found.update((member, members) for member in members if member.path == path)
    return found


def _cycles_through(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    below, called_by = [unit], {unit: list[UnitId]()}
    for caller in below:
        for callee in callees(db, caller):
            if is_recursive(db, callee):
                if callee not in called_by:
                    below.append(callee)
                called_by.setdefault(callee, []).append(caller)
    members, seen = [unit], {unit}
    for member in members:
        members += (unseen := set(called_by[member]) - seen)
        seen |= unseen
    return tuple(sorted(members, key=lambda member: (member.path, member.names, member.ordinals)))
