"""Takes a clause, and gives its iterators and the typer that its list items need."""

from __future__ import annotations

from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, invalid, scalar
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import IN_STATEMENT, Owner
from compiler_core.syntax.directives import Binding, Clause, Word
from compiler_core.syntax.expressions import Triplet


@immutable
class IteratorRange:
    variable: Variable
    limits: tuple[Expr, ...]
    """The first value, the last and the step."""


def _range(typer: Typer, owner: Owner, binding: Binding) -> IteratorRange:
    type_, given = typer.type(binding.type) if binding.type else typer.kinded("integer", None), binding.range
    variable = Variable(binding.name.id, owner, type_)
    if type_.category != "integer" or not (isinstance(given, Triplet) and given.low and given.high):
        problem = invalid(f"the iterator `{variable.name}` must be an integer with a range such as `1:n`")
        return IteratorRange(variable, (problem,) * 3)
    step = typer.integer(given.stride) if given.stride else scalar(type_, 1)
    limits = typer.integer(given.low), typer.integer(given.high), step
    return IteratorRange(variable, tuple(typer.converted(limit, type_) for limit in limits))


def iterators_of(typer: Typer, clause: Clause) -> tuple[tuple[IteratorRange, ...], Typer]:
    owner = Owner(typer.scope.owner.unit, IN_STATEMENT)
    ranges = tuple(
        _range(typer, owner, binding)
        for modifier in clause.modifiers
        if isinstance(modifier, Word)
        for binding in modifier.args
        if isinstance(binding, Binding)
    )
    variables = {iterator.variable.name: iterator.variable for iterator in ranges}
    return ranges, typer.within(typer.scope.nested(owner, variables)) if ranges else typer
