"""The arguments of the call that is being typed."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.ide.completion.unfinished import last_designator, open_groups, unfinished
from compiler_core.ide.hover.description import declaration, intrinsic_arguments
from compiler_core.patterns import regex
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.program import as_declared
from compiler_core.sema.symbols import IntrinsicProcedure, Symbol, Variable, as_record
from compiler_core.sema.typer import Typer
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax.expressions import Component, Expr, Name
from compiler_core.xref import members
from compiler_core.xref.declarations import declared_in
from compiler_core.xref.resolution import named
from compiler_core.xref.uses import Position

_KEYWORD = regex(r"\s*([\w$]+)\s*=(?!=)")


class Argument(NamedTuple):
    label: str
    """In brackets if it is optional."""
    declaration: str = ""


class SignatureLabel(NamedTuple):
    name: str
    arguments: list[Argument]
    current: int | None = None


def signatures(db: Database, at: Position) -> list[SignatureLabel]:
    """One for each procedure that the call may mean."""
    line = unfinished(db, at)
    if line is None:
        return []
    for group in reversed(open_groups(line.before)[2 if line.is_directive else 1 :]):
        callee = None if group.before.rstrip().endswith(")") else last_designator(group.before)
        if callee and (forms := list(_forms(db, line.typer, callee))):
            return [form._replace(current=_current(form, group.inside)) for form in forms]
    return []


def _current(form: SignatureLabel, inside: str) -> int | None:
    names = [argument.label.strip("[]") for argument in form.arguments]
    if keyword := _KEYWORD.match(inside.rpartition(",")[2]):
        return names.index(keyword[1]) if keyword[1] in names else None
    count = inside.count(",")
    return count if count < len(names) else len(names) - 1 if "..." in names else None


def _argument(db: Database, dummy: Symbol, prefix: str = "") -> Argument:
    if not isinstance(dummy, Variable):
        return Argument(dummy.name)
    place = declared_in(db, as_declared(db, dummy).owner).place(prefix + dummy.name)
    label = f"[{dummy.name}]" if "optional" in dummy.attributes else dummy.name
    return Argument(label, "; ".join(declaration(db, place, dummy)))


def _forms(db: Database, typer: Typer, callee: Expr) -> Iterator[SignatureLabel]:
    if isinstance(callee, Component):
        record = members.record_of(typer, callee.base)
        for binding in members.bindings_named(record, callee.member) if record else ():
            yield from _of_procedures(db, typer, binding.procedure, binding.passed)
        return
    assert isinstance(callee, Name)
    symbol = named(db, typer.scope, callee.id, is_call=True).symbol
    if isinstance(symbol, IntrinsicProcedure) and symbol.name in FUNCTIONS:
        yield SignatureLabel(callee.id, [Argument(word) for word in intrinsic_arguments(symbol.name)])
    yield from _of_procedures(db, typer, symbol, None)
    if made := as_record(symbol):
        yield SignatureLabel(
            callee.id, [_argument(db, component, f"{made.name}%") for component in made.components]
        )


def _of_procedures(
    db: Database, typer: Typer, symbol: Symbol | None, passed: str | None
) -> Iterator[SignatureLabel]:
    for procedure in members.specifics_of(symbol):
        if signature := typer.program.signature(procedure):
            dummies = signature.dummies[1:] if passed == "" else signature.dummies
            yield SignatureLabel(
                procedure.name, [_argument(db, dummy) for dummy in dummies if dummy.name != passed]
            )
