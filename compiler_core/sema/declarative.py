"""The reductions and mappers that a program declares, found by name and type."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.records import immutable
from compiler_core.sema.symbols import Declarative, Generic, Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import IN_STATEMENT, Owner, Type
from compiler_core.source.model import Statement
from compiler_core.syntax.directives import Binding, Clause, Directive, Word
from compiler_core.syntax.expressions import TypeSpec
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import Assignment, Call, Stmt


@immutable
class DeclaredReduction:
    owner: Owner
    typer: Typer
    variables: dict[str, Variable]
    combiner: Stmt
    initializer: Stmt | None


@immutable
class DeclaredMapper:
    typer: Typer
    variable: Variable
    clauses: tuple[Clause, ...]


def _visible(typer: Typer, name: str, type_: Type) -> Iterator[tuple[Directive, Typer]]:
    """The directives for this type, the innermost first, each with the typer of its scope."""
    symbol = typer.scope.lookup(name)
    for specific in reversed(symbol.specifics) if isinstance(symbol, Generic) else ():
        if isinstance(specific, Declarative) and (scope := typer.program.scope(specific.owner, typer.scope)):
            home = typer.within(scope)
            specs = (arg.type if isinstance(arg, Binding) else arg for arg in specific.directive.args)
            if any(isinstance(spec, TypeSpec) and home.type(spec) == type_.declared for spec in specs):
                yield specific.directive, home


def _declaring(typer: Typer, type_: Type, *names: str) -> tuple[Typer, dict[str, Variable]]:
    owner = Owner(typer.scope.owner.unit, IN_STATEMENT)
    variables = {name: Variable(name, owner, type_.declared) for name in names}
    return typer.within(typer.scope.nested(owner, variables)), variables


def _stylized(word: object) -> Stmt | None:
    """An assignment, or a call that is written without `call`."""
    text = word.text if isinstance(word, Word) else ""
    parsed = (parse(Statement(spelling)) for spelling in (text, f"call {text}"))
    return next((stmt for stmt in parsed if isinstance(stmt, Assignment | Call)), None)


def declared_reduction(typer: Typer, operator: str, type_: Type) -> DeclaredReduction | str | None:
    """A string says why the declaration cannot be used."""
    for directive, home in _visible(typer, f"reduction({operator})", type_):
        combiner, initializer = directive.clause("combiner"), directive.clause("initializer")
        combine = _stylized(combiner.args[0] if combiner else directive.args[-1])
        initialize = _stylized(initializer.args[0]) if initializer else None
        if combine is None or (initializer and initialize is None):
            return f"the declaration of the reduction `{operator}` has a syntax error"
        inner, variables = _declaring(home, type_, "omp_in", "omp_out", "omp_priv", "omp_orig")
        return DeclaredReduction(home.scope.owner, inner, variables, combine, initialize)
    return None


def declared_mapper(typer: Typer, name: str, type_: Type) -> DeclaredMapper | None:
    for directive, home in _visible(typer, f"mapper({name})", type_):
        name = next(arg.name.id for arg in directive.args if isinstance(arg, Binding))
        inner, variables = _declaring(home, type_, name)
        return DeclaredMapper(inner, variables[name], directive.clauses)
    return None
