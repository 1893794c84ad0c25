"""Builds the scope of a program unit, interface body or `block` construct from its declarations.

Declarations refer to each other in almost any order: in `real(wp) :: a(n)`, `n` may get its type further
down. So they are first gathered by name in a `DeclarationTable`, and each name is resolved when it is first
looked up. A name that is looked up during its own resolution is `Unknown`. The finished scope has every name
resolved.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from compiler_core.pft.nodes import BlockConstruct, Specification, UnitId
from compiler_core.sema import entities
from compiler_core.sema.declaration_table import DeclarationTable, EntityDetails
from compiler_core.sema.imports import imported, merged
from compiler_core.sema.mentions import mentions
from compiler_core.sema.scope import Program, Scope, UnseenNames, default_implicit
from compiler_core.sema.symbols import (
    Declarative,
    Generic,
    IntrinsicProcedure,
    Namelist,
    Procedure,
    Signature,
    StatementFunction,
    Symbol,
    Unknown,
    Variable,
    as_variable,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import DUMMIES, Owner
from compiler_core.spec.names import AttributeName
from compiler_core.syntax.declarations import Header, ImplicitNone
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Apply, Constant, Keyword, Name
from compiler_core.syntax.statements import Assignment

_BROKEN = UnseenNames("a declaration has a syntax error", may_redeclare=True)
_DIRECTIVE_MARKS: frozenset[AttributeName] = frozenset({"declare target", "link", "threadprivate"})
_CUDA = UnseenNames("this is a CUDA Fortran procedure")


class _LazySymbols(Mapping[str, Symbol]):
    """Resolves each name when it is first asked for, since a declaration may use a later one."""

    def __init__(
        self, known: dict[str, Symbol], pending: Iterable[str], resolve: Callable[[str], Symbol]
    ) -> None:
        self.known = known
        self._pending = dict.fromkeys(pending)
        self._resolve = resolve

    def __getitem__(self, name: str) -> Symbol:
        if name in self._pending:
            del self._pending[name]
            self.known[name] = Unknown(name, f"the declaration of `{name}` depends on itself")
            self.known[name] = self._resolve(name)
        return self.known[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self.known, **self._pending})

    def __len__(self) -> int:
        return len({**self.known, **self._pending})

    def complete(self) -> dict[str, Symbol]:
        for name in list(self._pending):
            self[name]
        return self.known


class _Builder:
    def __init__(
        self, program: Program, outer: Scope, table: DeclarationTable, given: Mapping[str, Symbol]
    ) -> None:
        """`outer` has the new scope's owner and host, and what it inherits; `given` needs no declaration."""
        self.table = table
        imports = imported(program, table, outer.owner.unit)
        self.given = {**imports.symbols, **given}
        local = [*table.entities, *table.types, *table.bodies, *table.generics, *table.namelists]
        self.symbols = _LazySymbols(dict(self.given), local, self._resolve)
        for name, directives in table.declaratives.items():
            declared = Generic(
                name, tuple(Declarative(name, outer.owner, directive) for directive in directives)
            )
            self.symbols.known[name] = merged(self.given.get(name) or outer.lookup(name), declared)
        for name in table.opaque_types:
            self.symbols.known[name] = Unknown(name, f"`{name}` is a kind of type that is not supported")
        for name in table.in_broken_statements - self.given.keys():
            self.symbols.known[name] = Unknown(name, f"`{name}` is unknown, because {_BROKEN.reason}")
        self.implicit = dict(outer.implicit)
        scope = replace(
            outer,
            symbols=self.symbols,
            implicit=self.implicit,
            unseen=tuple(dict.fromkeys(imports.unseen + outer.unseen + (_BROKEN,) * table.is_broken)),
            requirements=outer.requirements | imports.requirements | table.requirements,
            commons={block: tuple(members) for block, members in table.commons.items()},
            types=frozenset(table.types),
        )
        self.typer = Typer(program, scope)
        for statement in table.implicit:
            if not isinstance(statement, ImplicitNone):
                for rule in statement.rules:
                    self.implicit.update(dict.fromkeys(rule.letters, self.typer.type(rule.type)))
            elif statement.specs != ("external",):
                self.implicit.clear()

    def _mark_variables_declared_elsewhere(self) -> None:
        """A directive may name a variable of a module or the host, or be the only mention of one."""
        for name, marks in self.table.marks.items():
            if marks and name not in self.table.entities and not name.startswith("/"):
                symbol = self.typer.scope.resolve(name)
                if isinstance(symbol, Variable) and (added := marks & _DIRECTIVE_MARKS - symbol.attributes):
                    self.symbols.known[name] = replace(symbol, attributes=symbol.attributes | added)

    def finish(self) -> Scope:
        self._mark_variables_declared_elsewhere()
        return replace(self.typer.scope, symbols=self.symbols.complete())

    def _resolve(self, name: str) -> Symbol:
        scope = self.typer.scope
        if name in self.table.namelists and name not in self.table.entities:
            members = self.table.namelists[name]
            return Namelist(name, tuple((member, scope.resolve(member)) for member in members))
        if name not in self.table.generics:
            return self._specific(name)
        specifics = [self._specific(n) if n == name else scope.resolve(n) for n in self.table.generics[name]]
        extended = self._specific(name) if name in self.table.types else self.given.get(name)
        if extended is None and scope.host:
            extended = scope.host.lookup(name)
        return merged(extended, Generic(name, tuple(specifics)))

    def _specific(self, name: str) -> Symbol:
        details = self.table.entities.get(name)
        if name in self.table.types:
            return entities.record(self.typer, self.table.types[name])
        if name in self.table.bodies:
            procedure = self._interface_body(name)
            return (
                entities.with_holder(self.typer, procedure, self._marked(details)) if details else procedure
            )
        if details is None:
            return self.given.get(name) or Unknown(name, f"`{name}` is not declared")
        return self._entity(details)

    def _entity(self, details: EntityDetails) -> Symbol:
        attributes = details.attributes
        if "intrinsic" in attributes:
            return IntrinsicProcedure(details.name)
        if details.initializer and any(name.id == details.name for name, _ in mentions(details.initializer)):
            # As in `real :: x = huge(x)`, its value may ask about its type and shape.
            self.symbols.known[details.name] = entities.variable(
                self.typer, replace(details, initializer=None)
            )
        if attributes & {"parameter", "enumerator"}:
            return entities.constant(self.typer, details)
        if "external" in attributes or (details.type and details.type.name == "procedure"):
            procedure = entities.declared_procedure(self.typer, details)
            return entities.with_holder(self.typer, procedure, self._marked(details))
        return entities.variable(self.typer, self._marked(details))

    def _marked(self, details: EntityDetails) -> EntityDetails:
        """With the attributes that other statements give it."""
        attributes, marks = details.attributes, self.table.marks
        attributes |= marks.get(details.name, set()) | marks.get(f"/{details.common}/", set())
        if (details.initializer or self.table.saves_all) and not attributes & {"dummy", "result"}:
            attributes.add("save")
        return details

    def _interface_body(self, name: str) -> Procedure:
        body, host = self.table.bodies[name], self.typer.scope
        assert body.header is not None
        signature = signature_of(body.header, interface_scope(self.typer.program, host, body))
        separate_in = host.owner.unit if "module" in signature.prefixes else None
        directives = (node.stmt for node in body.declarations if isinstance(node.stmt, Directive))
        has_variants = any(directive.name == "declare variant" for directive in directives)
        return Procedure(name, signature=signature, separate_in=separate_in, declares_variants=has_variants)

    def add_statement_function(self, statement: Assignment) -> None:
        target = statement.target
        if not (isinstance(target, Apply) and isinstance(target.base, Name)):
            return
        scope, name = self.typer.scope, target.base.id
        head = scope.resolve(name)
        if isinstance(head, Unknown) and head.undeclared:
            return
        if (
            not isinstance(head, Variable)
            or head.rank
            or not head.type.is_known
            or "dummy" in head.attributes
        ):
            return
        outers = [scope.resolve(arg.id) for arg in target.args if isinstance(arg, Name)]
        owner = Owner(scope.owner.unit, DUMMIES)
        dummies = tuple(
            Variable(outer.name, owner, outer.type) for outer in outers if isinstance(outer, Variable)
        )
        if len(dummies) == len(target.args):
            inner = self.typer.within(scope.nested(owner, {dummy.name: dummy for dummy in dummies}))
            body = inner.converted(inner.expr(statement.value), head.type)
            body = entities.within_limits(name, body, statement.value)
            self.symbols.known[name] = StatementFunction(name, dummies, body)


def result_name(header: Header) -> str | None:
    name = header.result or header.name
    return name.id if name and header.kind == "function" else None


def entry_point(name: str, unit: UnitId) -> Unknown:
    return Unknown(name, f"`{name}` is an `entry`, which is not analysed", entry_in=unit)


def entry_statements(spec: Specification) -> list[Header]:
    statements = (*(node.stmt for node in spec.declarations), *spec.late)
    return [statement for statement in statements if isinstance(statement, Header)]


def signature_of(header: Header, scope: Scope) -> Signature:
    alternate = Unknown("*", "alternate returns are not supported")
    dummies = tuple(
        scope.resolve(dummy.id) if isinstance(dummy, Name) else alternate for dummy in header.dummies
    )
    result = scope.lookup(result_name(header) or "")
    binding = None
    for attribute in header.attributes:
        if attribute.name == "bind" and header.name:
            values = (arg.value if isinstance(arg, Keyword) else arg for arg in attribute.args)
            binding = next(
                (value.value.strip() for value in values if isinstance(value, Constant)), header.name.id
            )
    prefixes = frozenset(attribute.name for attribute in header.attributes)
    return Signature(dummies, as_variable(result), prefixes, binding)


def unit_scope_from(
    program: Program, outer: Scope, spec: Specification, contained: Mapping[str, Symbol]
) -> Scope:
    table = DeclarationTable(spec.declarations)
    table.is_broken |= spec.broken
    outer = replace(outer, saves_all=table.saves_all)
    table.saves_all |= spec.kind in ("program", "module", "submodule", "block data")
    given = dict(contained)
    entries = entry_statements(spec)
    given.update(
        {entry.name.id: entry_point(entry.name.id, outer.owner.unit) for entry in entries if entry.name}
    )
    for statement in spec.late:
        table.add(statement)
    if header := spec.header:
        table.add(header)
        if name := result_name(header):
            result = table.entity(name)
            result.type = result.type or header.type
            result.attributes.add("result")
            for entry in entries:
                if entry_result := entry.result or entry.name:
                    table.entity(entry_result.id).attributes.update(("result", "equivalence"))
        if header.name and outer.host is None and header.kind in ("subroutine", "function"):
            given[header.name.id] = Procedure(header.name.id, outer.owner.unit)
        if any(attribute.name == "attributes" for attribute in header.attributes):
            outer = replace(outer, unseen=(*outer.unseen, _CUDA))
    builder = _Builder(program, outer, table, given)
    for candidate in spec.statement_functions:
        if isinstance(candidate.stmt, Assignment):
            builder.add_statement_function(candidate.stmt)
    return builder.finish()


def interface_scope(program: Program, host: Scope, body: Specification) -> Scope:
    outer = replace(
        host.nested(Owner(host.owner.unit, body.index), {}), implicit=default_implicit(host.kinds)
    )
    return unit_scope_from(program, outer, body, {})


def block_scope(program: Program, host: Scope, block: BlockConstruct) -> Scope:
    outer = host.nested(Owner(host.owner.unit, block.index), {})
    return _Builder(program, outer, DeclarationTable(block.declarations), {}).finish()
