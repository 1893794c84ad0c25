"""From an occurrence of a name to its symbol and the place that declares it.

Two occurrences refer to the same thing if they lead to the same place. The role of the occurrence says where
to look: a component in its object's type, a keyword among the callee's dummy arguments, and an ordinary name
outwards through the scopes and along `use` statements. An implicitly typed variable counts as declared at its
first use, and an external procedure at its definition.
"""

from __future__ import annotations

from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.project.files import BUILTIN_MODULES
from compiler_core.project.index import module_file
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.program import Semantics, as_declared, unit_scope
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import (
    IntrinsicProcedure,
    Procedure,
    Record,
    StatementFunction,
    Symbol,
    Unknown,
    Variable,
    as_record,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import DUMMIES, Owner
from compiler_core.spec import intrinsics
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.statements import Do, Forall
from compiler_core.xref import members
from compiler_core.xref.declarations import declared_in, header_name, unit_occurrences
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.sites import sites


class Meaning(NamedTuple):
    symbol: Symbol | None = None
    place: Loc | None = None


def meaning(db: Database, occurrence: Occurrence) -> Meaning:
    name, role, loc, site, base, _ = occurrence
    typer = members.typer_at(db, site)
    match role, site.stmt:
        case "module", statement:
            nature = statement.nature if isinstance(statement, decl.Use) else None
            module = module_named(db, name, loc.unit, nature)
            return Meaning(None, header_name(db, module) if module else None)
        case "remote", decl.Use() as use:
            module = module_named(db, use.module.id, loc.unit, use.nature)
            return named(db, unit_scope(db, module), name) if module else Meaning()
        case "alias", _:
            return Meaning(site.inner.symbols.get(name), loc)
        case "header", _:
            return _of_header(db, site.scope, name)
        case "member", _ if base:
            return _member(db, typer, members.record_of(typer, base), name)
        case "own member", _:
            return _member(db, typer, typer.record_named(site.record), name)
        case "keyword", _ if base:
            return _keyword(db, typer, members.symbol_of(typer, base), name)
        case "passed", _:
            return Meaning()
    if bound := members.bound_by(site).get(name):
        return Meaning(typer.scope.lookup(name), site.loc(bound.name.start, bound.name.end))
    return named(db, _scope_of(occurrence), name, is_call=role in ("called", "applied"))


def _scope_of(occurrence: Occurrence) -> Scope:
    """The header of `do concurrent` or `forall` is within the scope of its indices."""
    site = occurrence.site
    return site.inner if isinstance(site.stmt, Do | Forall) else site.scope


def module_named(db: Database, name: str, user: UnitId, nature: str | None = None) -> UnitId | None:
    builtin = BUILTIN_MODULES / f"{name}.f90"
    is_builtin = nature != "non_intrinsic" and builtin.is_file()
    for path in (builtin,) if is_builtin else (user.path, module_file(db, (name, user.path))):
        for unit in file_units(db, path) if path else ():
            if unit.names == (name,) and unit_kind(db, unit) == "module":
                return unit
    return None


def named(db: Database, scope: Scope, name: str, is_call: bool = False) -> Meaning:
    symbol, unit = scope.lookup(name), scope.owner.unit
    symbol = as_declared(db, symbol) if isinstance(symbol, Variable) else symbol
    if symbol is None and is_call:
        if name in intrinsics.FUNCTIONS or name in intrinsics.SUBROUTINES:
            return Meaning(IntrinsicProcedure(name))
        return _external(db, Procedure(name), unit, None)
    symbol = symbol or scope.resolve(name)
    place = _trace(db, scope, name, frozenset())
    if isinstance(symbol, Variable) and _is_function(db, symbol, is_call):
        return _external(db, Procedure(symbol.name, result=symbol.type), unit, place)
    if isinstance(symbol, Variable) and "result" in symbol.attributes and symbol.owner.construct is not None:
        header = sites(db, symbol.owner.unit)[symbol.owner.construct].stmt
        if isinstance(header, decl.Header) and header.result is None and scope.host:
            return Meaning(symbol, named(db, scope.host, name).place)
    if isinstance(symbol, Procedure) and not (symbol.unit or symbol.indirect or _is_abstract(db, place)):
        return _external(db, symbol, place.unit if place else unit, place)
    if place is None and isinstance(symbol, Variable | StatementFunction):
        owner = symbol.owner.unit if isinstance(symbol, Variable) else unit
        place = _first_use(db, owner, symbol.name)
    elif place is None and isinstance(symbol, Unknown) and not scope.lookup(name):
        # An external procedure that is passed on, or named in a directive.
        is_called = any(use.role == "called" for use in unit_occurrences(db, unit).get(name, ()))
        return _external(db, Procedure(name), unit, None) if is_called else Meaning(symbol)
    return Meaning(symbol, place)


def _first_use(db: Database, unit: UnitId, name: str) -> Loc | None:
    """An implicitly typed variable has no other declaration."""
    for use in unit_occurrences(db, unit).get(name, ()):
        is_free = use.role in ("value", "applied") and name not in members.bound_by(use.site)
        if is_free and not _trace(db, _scope_of(use), name, frozenset()):
            return use.loc
    return None


@query
def _applied(db: Database, unit: UnitId) -> frozenset[Variable]:
    """Those that stand before arguments or subscripts."""
    uses = (use for named in unit_occurrences(db, unit).values() for use in named if use.role == "applied")
    found = (use.site.scope.lookup(use.name) for use in uses)
    return frozenset(symbol for symbol in found if isinstance(symbol, Variable))


def _is_function(db: Database, variable: Variable, is_call: bool) -> bool:
    """`real f` declares a function if `f(x)` follows."""
    if variable.rank or variable.attributes - {"save"} or variable.common is not None:
        return False
    return is_call or variable in _applied(db, variable.owner.unit)


def _is_abstract(db: Database, place: Loc | None) -> bool:
    if place is None:
        return False
    known = sites(db, place.unit)
    owner = known[place.index].scope.host
    earlier = (site for site in reversed(list(known.values())) if site.at <= place.index)
    blocks = (site.stmt for site in earlier if owner and site.scope.owner == owner.owner)
    return next((block.abstract for block in blocks if isinstance(block, decl.InterfaceStart)), False)


def _external(db: Database, procedure: Procedure, user: UnitId, declared: Loc | None) -> Meaning:
    is_builtin = user.path.parent == BUILTIN_MODULES
    unit = None if is_builtin else Semantics(db).definition(procedure, user)
    if unit is None:
        return Meaning(procedure, declared)
    return Meaning(procedure if procedure.signature else Procedure(unit.name, unit), header_name(db, unit))


def _of_header(db: Database, scope: Scope, name: str) -> Meaning:
    unit = scope.owner.unit
    if scope.owner.construct is not None and scope.host:
        return named(db, scope.host, name)
    if name != unit.name:
        return named(db, scope, name)
    is_procedure = unit_kind(db, unit) in ("subroutine", "function", "procedure")
    return Meaning(Procedure(name, unit) if is_procedure else None, header_name(db, unit))


def _trace(db: Database, scope: Scope | None, name: str, seen: frozenset[UnitId]) -> Loc | None:
    while scope is not None:
        if (symbol := scope.symbols.get(name)) is not None:
            owner = scope.owner
            if owner.construct == DUMMIES and isinstance(symbol, Variable):
                owner = as_declared(db, symbol).owner
            declared = declared_in(db, owner)
            if place := declared.place(name):
                return place
            for use in declared.uses:
                if remote := _remote_name(db, use, declared.uses, name, scope.owner.unit):
                    module = module_named(db, use.module.id, scope.owner.unit, use.nature)
                    if module is None or module in seen:
                        return None
                    return _trace(db, unit_scope(db, module), remote, seen | {module})
        scope = scope.host
    return None


def _remote_name(db: Database, use: decl.Use, uses: list[decl.Use], name: str, user: UnitId) -> str | None:
    """What the module calls `name`, if this statement brings it in."""
    if listed := next((item.remote.id for item in use.items if item.local.id == name), None):
        return listed
    same = (other for other in uses if other.module.id == use.module.id)
    if use.only or any(item.remote.id == name for other in same for item in other.items):
        return None
    return name if name in Semantics(db).exports(use, user).symbols else None


def _member(db: Database, typer: Typer, record: Record | None, name: str) -> Meaning:
    symbol = members.member_of(typer, record, name)
    if isinstance(symbol, Record):
        return Meaning(symbol, declared_in(db, symbol.ref.owner).place(symbol.name))
    for ancestor in members.lineage(typer, record):
        if place := declared_in(db, ancestor.ref.owner).place(f"{ancestor.name}%{name}"):
            site = sites(db, place.unit)[place.index]
            line = site.stmt
            # `procedure :: name` names the binding and its procedure at once.
            if site.is_binding and isinstance(line, decl.Declaration) and line.type and not line.type.derived:
                entity = next(entity for entity in line.entities if entity.name.id == name)
                if not isinstance(entity.initializer, Name):
                    return Meaning(symbol, named(db, site.scope, name).place or place)
            return Meaning(symbol, place)
    return Meaning(symbol)


def _keyword(db: Database, typer: Typer, callee: Symbol | None, name: str) -> Meaning:
    record = as_record(callee)
    found = []
    # A constructor's keyword is a component, or the name of a type that it extends.
    if record and isinstance(members.member_of(typer, record, name), Variable | Record):
        found.append(_member(db, typer, record, name))
    for procedure in members.specifics_of(callee):
        signature = typer.program.signature(procedure)
        for dummy in signature.dummies if signature else ():
            if dummy.name == name:
                fallback = Owner(procedure.unit) if procedure.unit else None
                owner = as_declared(db, dummy).owner if isinstance(dummy, Variable) else fallback
                found.append(Meaning(dummy, declared_in(db, owner).place(name) if owner else None))
    return found[0] if len({candidate.place for candidate in found}) == 1 else Meaning()
