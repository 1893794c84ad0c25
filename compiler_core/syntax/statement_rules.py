"""Builds the parts of statements, one function for each rule of the grammar."""

from __future__ import annotations

from compiler_core.syntax.cursor import ParseError
from compiler_core.syntax.declarations import Data, DataSet, Entity, Group, Rename
from compiler_core.syntax.expression_rules import arguments, name
from compiler_core.syntax.expressions import ArrayConstructor, Chain, Expr, Keyword, Name
from compiler_core.syntax.lexer import Token
from compiler_core.syntax.statements import (
    Allocate,
    Assignment,
    Association,
    Bounds,
    Concurrent,
    PointerAssignment,
)
from compiler_core.syntax.type_specs import as_type

assignment = Assignment
pointer_assignment = PointerAssignment
expressions = arguments


def formatted_items(format: Expr, items: list[Expr] | None) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    return (Keyword("fmt", format, format.start, format.end),), arguments(items)


def allocation(type: Expr | None, args: list[Expr]) -> Allocate:
    return Allocate(as_type(type) if type else None, tuple(args))


def association(alias: Token, selector: Expr) -> Association:
    return Association(name(alias), selector)


def selector(alias: Token | None, selected: Expr) -> tuple[Expr, Name | None]:
    return selected, name(alias) if alias else None


def concurrent(type: Expr | None, items: list[Bounds | Expr]) -> Concurrent:
    mask = None if len(items) == 1 or isinstance(items[-1], Bounds) else items[-1]
    ranges = []
    for item in items[:-1] if mask else items:
        if not isinstance(item, Bounds):
            raise ParseError("expected a range, as in `i = 1:n`", item.start, item.end)
        ranges.append(item)
    return Concurrent(as_type(type) if type else None, tuple(ranges), mask)


def entity(
    word: Token,
    shape: list[Expr] | None,
    coshape: list[Expr] | None,
    sized: tuple[Expr | None, list[Expr] | None],
    value: Expr | None,
) -> Entity:
    size, late_shape = sized
    return Entity(name(word), arguments(shape or late_shape) or None, arguments(coshape) or None, size, value)


def common_block(word: Token) -> Entity:
    return Entity(Name(f"/{word.text}/", word.start, word.end))


def length(
    _star: Token | None, value: Expr | None, shape: list[Expr] | None
) -> tuple[Expr | None, list[Expr] | None]:
    """Some compilers accept the bounds after the length: `name*8(3)`."""
    return value, shape


def initial_values(values: list[Expr]) -> Expr:
    if len(values) == 1 and not isinstance(values[0], Chain):
        return values[0]
    return ArrayConstructor(None, tuple(values), values[0].start, values[-1].end)


def rename(local: Token, remote: Token | None) -> Rename:
    local_name = name(local)
    return Rename(local_name, name(remote) if remote else local_name)


def group_name(word: Token | None) -> Name | None:
    return name(word) if word else None


def member(word: Token, shape: list[Expr] | None) -> Entity:
    return Entity(name(word), arguments(shape) or None)


def groups(items: list[Name | Entity | None]) -> tuple[Group, ...]:
    found: list[tuple[Name | None, list[Entity]]] = [(None, [])]
    for item in items:
        if isinstance(item, Entity):
            found[-1][1].append(item)
        else:
            found.append((item, []))
    return tuple(Group(title, tuple(members)) for title, members in found if members)


def data_set(objects: list[Expr], values: list[Expr]) -> DataSet:
    return DataSet(tuple(objects), tuple(values))


def data(sets: list[DataSet]) -> Data:
    return Data(tuple(sets))
