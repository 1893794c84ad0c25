"""The queries that give each unit its scope, and connect units across files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from compiler_core.pft.nodes import BlockConstruct, UnitId
from compiler_core.pft.outline import contained, file_units, unit_kind, unit_statements
from compiler_core.pft.units import entry_names, is_closed, specification, unit_tree
from compiler_core.project.files import BUILTIN_MODULES
from compiler_core.project.index import module_rivals, procedure_files, submodule_file
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, cyclic_query, query
from compiler_core.records import immutable
from compiler_core.sema import mpi
from compiler_core.sema.constructs import inner_typer, with_typers
from compiler_core.sema.declaration_table import DeclarationTable, is_declarative
from compiler_core.sema.declare import entry_point, entry_statements, signature_of, unit_scope_from
from compiler_core.sema.mentions import mentions, nodes_in, statement_of
from compiler_core.sema.module_search import module_unit, top_unit, units_by_name, why_missing
from compiler_core.sema.scope import (
    Exports,
    Lack,
    Scope,
    UnseenNames,
    default_implicit,
    missing_file,
    presumed,
)
from compiler_core.sema.symbols import (
    Generic,
    Procedure,
    Record,
    Signature,
    Symbol,
    Unknown,
    Variable,
    as_record,
    as_variable,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import DUMMIES, DefaultKinds, Owner, RecordRef
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import Use

LONG_PROCEDURE = 100
"""Statements. In a shorter one, a query for each name costs more than it saves."""

# Compilers add to these modules, so any name with one of their prefixes is taken on trust.
_OPENMP_PREFIXES = ("omp_", "ompx_", "kmp_", "llvm_omp_")
_INTRINSIC_MODULES: dict[str, tuple[str, ...]] = {
    "iso_c_binding": ("c_uint", "c_unsigned"),
    "iso_fortran_env": ("stat_", "uint", "bfloat"),
    "omp_lib": _OPENMP_PREFIXES,
    "omp_lib_kinds": _OPENMP_PREFIXES,
    "omp_lib_memory": (),
    "ieee_arithmetic": ("ieee_",),
    "ieee_exceptions": ("ieee_",),
    "ieee_features": ("ieee_",),
}


def is_builtin(unit: UnitId) -> bool:
    return unit.path.parent == BUILTIN_MODULES


def is_intrinsic(use: Use) -> bool:
    """A project's own `omp_lib` is a stub for builds without OpenMP, so ours comes first."""
    return use.module.id in _INTRINSIC_MODULES and use.nature != "non_intrinsic"


@immutable
class Semantics:
    """The `Program` of a database."""

    db: Database
    building: UnitId | None = None
    """The unit whose scope is being built. Those of its procedures have to wait for it."""

    def exports(self, use: Use, user: UnitId) -> Exports:
        name = use.module.id
        if is_intrinsic(use):
            return _intrinsic_exports(self.db, name)
        if name in mpi.DECLARATIONS and (
            use.nature == "intrinsic" or _has_no_source(self.db, name, user.path)
        ):
            return _mpi_exports(self.db, name)
        if unit := module_unit(self.db, name, user.path):
            return _presuming(self.db, _exports(self.db, unit), user.path)
        lack = why_missing(self.db, (name, user.path))
        return _presuming(self.db, Exports({}, (UnseenNames(lack.sentence, lack=lack),), _UNSEEN), user.path)

    def signature(self, procedure: Procedure) -> Signature | None:
        if procedure.entry_in and self.building not in (
            procedure.entry_in,
            procedure.entry_in.host or procedure.entry_in,
        ):
            return entry_signatures(self.db, procedure.entry_in).get(procedure.name)
        unit = procedure.unit or procedure.like
        if unit is None or self.building in (unit, unit.host or unit):
            return procedure.signature
        return unit_signature(self.db, unit)

    def scope(self, owner: Owner, inside: Scope | None) -> Scope | None:
        """That of a construct can be found only from `inside` it."""
        while inside is not None and inside.owner != owner:
            inside = inside.host
        return inside or (unit_scope(self.db, owner.unit) if owner.construct is None else None)

    def record(self, ref: RecordRef, scope: Scope | None = None) -> Record | None:
        scope = self.scope(ref.owner, scope) or (None if self.building else _block_scope(self.db, ref.owner))
        return as_record(scope.symbols.get(ref.name)) if scope else None

    def definition(self, procedure: Procedure, user: UnitId) -> UnitId | None:
        """The unit that holds a procedure's statements, wherever in the workspace it is."""
        if procedure.unit or procedure.indirect or procedure.entry_in:
            return procedure.unit
        module = ancestor_module(self.db, procedure.separate_in) if procedure.separate_in else None
        own = _procedure_in(self.db, (user.path, procedure.name, module))
        return own or external_definition(self.db, procedure.name, user.path, module)


def external_definition(db: Database, name: str, user: Path, module: str | None = None) -> UnitId | None:
    """In the likeliest file for `user`. With `module`, it is a separate procedure of that one."""
    units = (_procedure_in(db, (path, name, module)) for path in procedure_files(db, (name, user)))
    return next(filter(None, units), None)


UNSEEN_REQUIREMENTS = "unseen"
"""Among a scope's requirements when a module that it uses is missing, and so may require anything."""
_UNSEEN = frozenset({UNSEEN_REQUIREMENTS})


def _no_scope(_: Owner) -> Scope | None:
    return None


@cyclic_query(_no_scope)
def _block_scope(db: Database, owner: Owner) -> Scope | None:
    """A polymorphic value can take the type that a `block` declares to where that block is not in scope."""
    for node, typer in with_typers(unit_typer(db, owner.unit), unit_tree(db, owner.unit).body):
        if isinstance(node, BlockConstruct) and node.index == owner.construct:
            return inner_typer(typer, node).scope
    return None


@query
def missing_header(db: Database, path: Path) -> str | None:
    """An `#include` file that was not found. It might declare any name, or define it as a macro."""
    return next(iter(source_file(db, path).missing_headers), None)


def _has_no_source(db: Database, module: str, user: Path) -> bool:
    return not (module_unit(db, module, user) or module_rivals(db, (module, user)))


@query
def _procedure_in(db: Database, key: tuple[Path, str, str | None]) -> UnitId | None:
    path, name, module = key
    for unit in units_by_name(db, path).get(name, ()):
        if unit_kind(db, unit) not in ("subroutine", "function", "procedure"):
            continue
        if module == ancestor_module(db, unit.host) if module and unit.host else not (module or unit.host):
            return unit
    return None


@query
def ancestor_module(db: Database, unit: UnitId) -> str | None:
    """The module that `unit` is, or is a submodule of."""
    spec = specification(db, unit)
    if spec.kind == "submodule" and spec.header:
        return spec.header.ancestors[0].id
    return unit.name if spec.kind == "module" else None


@query
def _intrinsic_exports(db: Database, name: str) -> Exports:
    source = UnseenNames(f"omp-lsp's `{name}` does not describe it", _INTRINSIC_MODULES[name])
    return Exports(_exports(db, UnitId(BUILTIN_MODULES / f"{name}.f90", (name,), (0,))).symbols, (source,))


@query
def _intrinsic_names(db: Database, with_openmp: bool) -> dict[str, Symbol]:
    modules = ("iso_c_binding", "iso_fortran_env", *["omp_lib"] * with_openmp)
    return {
        name: symbol for module in modules for name, symbol in _intrinsic_exports(db, module).symbols.items()
    }


@query
def _names_openmp(db: Database, path: Path) -> bool:
    """Reading `omp_lib` takes a tenth of a small file's time, so it waits until it may be needed."""
    return "omp_" in " ".join([statement.text for statement in source_file(db, path).statements]).lower()


def _presuming(db: Database, exports: Exports, user: Path) -> Exports:
    """With the intrinsic names that its missing modules may pass on."""
    missing = [source for source in exports.unseen if source.lack and source.lack.kind != "file"]
    if not missing:
        return exports
    names = _intrinsic_names(db, _names_openmp(db, user))
    unseen = (replace(source, presumed=names) if source in missing else source for source in exports.unseen)
    return replace(exports, unseen=tuple(unseen))


@query
def _mpi_exports(db: Database, name: str) -> Exports:
    source = UnseenNames(f"omp-lsp's `{name}` does not describe it", mpi.PREFIXES[name])
    return Exports({**mpi.mpi_symbols(name), **_exports(db, mpi.DECLARATIONS[name]).symbols}, (source,))


@query
def _exports(db: Database, unit: UnitId) -> Exports:
    scope = unit_scope(db, unit)
    access = DeclarationTable(specification(db, unit).declarations).access
    default = access.pop("", "public")
    symbols = {
        name: symbol
        for name, symbol in scope.symbols.items()
        if access.get(name, default) == "public" or is_declarative(name)
    }
    for name in access.keys() - scope.symbols.keys():
        if access[name] == "public":
            unknown = Unknown(name, f"`{name}` is unknown to the module `{unit.name}`")
            symbols[name] = presumed(scope.unseen, name) or unknown
    unseen = tuple(source for source in scope.unseen if default == "public" or source.may_redeclare)
    if header := missing_header(db, unit.path):
        unseen += (missing_file(header),)
    unseen = tuple(replace(source, may_redeclare=False) for source in unseen)
    return Exports(symbols, unseen, scope.requirements, tuple(filter(is_declarative, symbols)))


@query
def _bare_names(db: Database, unit: UnitId) -> frozenset[str]:
    statements = map(statement_of, nodes_in(unit_tree(db, unit).body))
    return frozenset(m.name.id for stmt in statements for m in mentions(stmt) if m.role == "value")


@query
def _scope_as_host(db: Database, unit: UnitId) -> Scope:
    """Variables that a host uses without declaring them are its procedures' too."""
    scope = unit_scope(db, unit)
    if not scope.implicit:
        return scope
    implied = {name: scope.resolve(name) for name in _bare_names(db, unit) if scope.lookup(name) is None}
    return replace(scope, symbols={**scope.symbols, **implied})


def _host_scope(db: Database, unit: UnitId) -> Scope | None:
    if unit.host:
        scope = _scope_as_host(db, unit.host)
        unclosed = UnseenNames(f"`{unit.host.name}` has no `end`")
        return scope if is_closed(db, unit.host) else replace(scope, unseen=(*scope.unseen, unclosed))
    header = specification(db, unit).header
    if header is None or not header.ancestors:
        return None
    module, parent = header.ancestors[0].id, header.ancestors[-1].id
    if len(header.ancestors) == 1:
        host = module_unit(db, module, unit.path)
    else:
        host = top_unit(db, (submodule_file(db, (module, parent, unit.path)), parent, "submodule"))
    if host:
        scope = unit_scope(db, host)
    else:
        lack = why_missing(db, (parent, unit.path))
        scope = _unseen_scope(unit, lack.sentence, lack)
    own = _file_scope(db, unit)
    return replace(
        scope, implicit=own.implicit, kinds=own.kinds, requirements=scope.requirements | own.requirements
    )


@query
def _dialect(db: Database, path: Path) -> tuple[DefaultKinds, frozenset[str]]:
    flags = file_settings(db, path)
    kinds = DefaultKinds(flags.default_integer_kind, flags.default_real_kind, flags.default_double_kind)
    return kinds, frozenset(["unified_shared_memory"] * flags.unified_memory)


def _file_scope(db: Database, unit: UnitId) -> Scope:
    """What a unit inherits from its file's flags."""
    kinds, requirements = _dialect(db, unit.path)
    return Scope(Owner(unit), {}, implicit=default_implicit(kinds), requirements=requirements, kinds=kinds)


def _unseen_scope(unit: UnitId, reason: str, lack: Lack | None = None) -> Scope:
    return Scope(Owner(unit), {}, unseen=(UnseenNames(reason, lack=lack),), requirements=_UNSEEN)


def _separate_interface(host: Scope | None, name: str) -> Signature | None:
    """As it is declared for a procedure that a submodule defines."""
    while host is not None:
        symbol = host.symbols.get(name)
        for specific in symbol.specifics if isinstance(symbol, Generic) else (symbol,):
            if isinstance(specific, Procedure) and specific.name == name and specific.separate_in:
                return specific.signature
        host = host.host
    return None


def _rehomed(part: Any, homes: dict[Owner, Owner]) -> Any:
    """With new owners for its variables, also for those in the bounds of others."""
    if type(part) is tuple:
        return tuple(_rehomed(item, homes) for item in part)
    if isinstance(part, Procedure):
        return replace(part, holder=_rehomed(part.holder, homes))
    if not is_dataclass(part) or isinstance(part, type | Owner | RecordRef):
        return part
    changed = {field.name: _rehomed(getattr(part, field.name), homes) for field in fields(part) if field.init}
    if isinstance(part, Variable):
        changed["owner"] = homes.get(part.owner, part.owner)
    return replace(part, **changed)


def _adopted_interface(host: Scope | None, unit: UnitId) -> Signature | None:
    """The dummies and result of a `module procedure` are its own, though its interface declares them."""
    interface = _separate_interface(host, unit.name)
    declared = (*interface.dummies, interface.result) if interface else ()
    homes = {symbol.owner: Owner(unit) for symbol in map(as_variable, declared) if symbol}
    adopted: Signature | None = _rehomed(interface, homes)
    return adopted


def as_declared(db: Database, variable: Variable) -> Variable:
    """For a dummy or the result of a `module procedure`, that of its interface."""
    unit = variable.owner.unit
    if variable.owner.construct is not None or unit_kind(db, unit) != "procedure":
        return variable
    interface = _separate_interface(unit_scope(db, unit), unit.name)
    declared = (*interface.dummies, interface.result) if interface else ()
    return next((v for v in declared if isinstance(v, Variable) and v.name == variable.name), variable)


def _circular_scope(unit: UnitId) -> Scope:
    return _unseen_scope(unit, f"`{unit.name}` depends on itself")


@cyclic_query(_circular_scope)
def unit_scope(db: Database, unit: UnitId) -> Scope:
    spec, host = specification(db, unit), _host_scope(db, unit)
    if spec.kind == "procedure" and host and (interface := _adopted_interface(host, unit)):
        declared = (*interface.dummies, interface.result)
        arguments: dict[str, Symbol] = {symbol.name: symbol for symbol in declared if symbol}
        host = host.nested(Owner(unit, DUMMIES), arguments)
    outer = host.nested(Owner(unit), {}) if host else _file_scope(db, unit)
    if spec.header is None and not is_closed(db, unit):
        outer = replace(
            outer, unseen=(*outer.unseen, UnseenNames("this text seems meant to be included in another file"))
        )
    procedures = _procedures_of(db, unit)
    if procedures.pop("", None):
        outer = replace(
            outer, unseen=(*outer.unseen, UnseenNames("a procedure's first statement has a syntax error"))
        )
    return unit_scope_from(Semantics(db, unit), outer, spec, procedures)


def _procedures_of(db: Database, unit: UnitId) -> dict[str, Symbol]:
    found: dict[str, Symbol] = {}
    for inner in contained(db, unit):
        found[inner.name] = Procedure(inner.name, inner)
        found.update({name: entry_point(name, inner) for name in entry_names(db, inner)})
    return found


@query
def unit_signature(db: Database, unit: UnitId) -> Signature | None:
    spec, scope = specification(db, unit), unit_scope(db, unit)
    if spec.kind == "procedure":
        return _adopted_interface(scope, unit)
    return signature_of(spec.header, scope) if spec.header and not spec.broken else None


@query
def entry_signatures(db: Database, unit: UnitId) -> dict[str, Signature]:
    """Those of the unit's `entry` statements. Each has the unit's prefixes, and is a function if that is."""
    spec, own = specification(db, unit), unit_signature(db, unit)
    if not (own and spec.header):
        return {}
    headers = (replace(entry, kind=spec.header.kind) for entry in entry_statements(spec))
    return {
        header.name.id: replace(signature_of(header, unit_scope(db, unit)), prefixes=own.prefixes)
        for header in headers
        if header.name
    }


def entry_unit(db: Database, caller: UnitId, procedure: Procedure) -> UnitId | None:
    """The unit in which a procedure that has no unit of its own is an `entry`."""
    if procedure.entry_in or procedure.indirect:
        return procedure.entry_in
    for path in (caller.path, *procedure_files(db, (procedure.name, caller.path))):
        for unit in file_units(db, path):
            if not unit.host and procedure.name in entry_names(db, unit):
                return unit
    return None


@query
def _symbol(db: Database, key: tuple[UnitId, str]) -> Symbol | None:
    unit, name = key
    return unit_scope(db, unit).symbols.get(name)


@immutable
class _SymbolsByName(Mapping[str, Symbol]):
    """A unit's symbols as they are now. Whoever looks a name up depends on that name alone."""

    db: Database
    unit: UnitId

    def get(self, name: str, default: Any = None) -> Any:
        return _symbol(self.db, (self.unit, name)) or default

    def __getitem__(self, name: str) -> Symbol:
        if symbol := _symbol(self.db, (self.unit, name)):
            return symbol
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(unit_scope(self.db, self.unit).symbols)

    def __len__(self) -> int:
        return len(unit_scope(self.db, self.unit).symbols)


@query
def scope_by_name(db: Database, unit: UnitId) -> Scope:
    """A long procedure's stays equal when a declaration changes, so only the chunks that use it run again."""
    scope, is_long = unit_scope(db, unit), len(unit_statements(db, unit).indices) > LONG_PROCEDURE
    return replace(scope, symbols=_SymbolsByName(db, unit)) if is_long else scope


def unit_typer(db: Database, unit: UnitId) -> Typer:
    return Typer(Semantics(db), scope_by_name(db, unit))
