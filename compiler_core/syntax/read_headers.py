"""Reads the first statement of a program unit, and `entry`."""

from __future__ import annotations

from contextlib import suppress
from typing import get_args

from compiler_core.spec.names import Prefix
from compiler_core.syntax.cursor import NAME, Cursor, ParseError, any_of
from compiler_core.syntax.declarations import Attribute, Header
from compiler_core.syntax.expressions import Name, Star, TypeSpec
from compiler_core.syntax.grammar import arguments
from compiler_core.syntax.read_declarations import Reader, binding, named_attribute
from compiler_core.syntax.read_types import size_or_length, type_spec
from compiler_core.syntax.statements import Stmt
from compiler_core.syntax.type_specs import sized_type

PREFIX_WORDS = get_args(Prefix)
_PREFIX = any_of(PREFIX_WORDS)
_CUDA_PREFIX = r"(?:attributes|launch_bounds|cluster_dims)(?=\s*\()"


def _submodule(cursor: Cursor, _: str) -> Stmt:
    group = cursor.group()
    ancestors = [group.name()]
    if group.take(":"):
        ancestors.append(group.name())
    group.finish()
    return Header("submodule", cursor.name(), ancestors=tuple(ancestors))


def _program(cursor: Cursor, _: str) -> Stmt:
    name = cursor.name()
    cursor.optional_group()  # Old compilers listed files here.
    return Header("program", name)


def procedure_prefix(cursor: Cursor) -> tuple[tuple[Attribute, ...], TypeSpec | None, str] | None:
    """Read up to and including `subroutine` or `function`, if the statement is such a header."""
    attributes: list[Attribute] = []
    type = None
    with suppress(ParseError):
        while True:
            if word := cursor.keyword("subroutine" if type is None else "(?!)") or cursor.keyword("function"):
                # `real function(n)` and `module subroutine` declare things with unlucky names.
                needs = "" if not (type or attributes) else rf"{NAME}\s*[(*]" if word == "function" else NAME
                return (tuple(attributes), type, word) if cursor.peek(needs) else None
            if word := cursor.keyword(_PREFIX):
                attributes.append(named_attribute(word))
            elif cursor.take(_CUDA_PREFIX):
                cursor.group()
                attributes.append(Attribute("attributes"))
            elif type is None:
                type = type_spec(cursor)
            else:
                break
    return None


def procedure_header(
    cursor: Cursor, attributes: tuple[Attribute, ...], type: TypeSpec | None, word: str
) -> Header:
    name = cursor.name()
    if type and cursor.take(r"\*"):
        type = sized_type(type.name, size_or_length(cursor), type.start, type.end)
    dummies = arguments(cursor.group() if word == "function" else cursor.optional_group())
    for dummy in dummies:
        if not isinstance(dummy, Name | Star):
            raise ParseError("expected the name of an argument", dummy.start, dummy.end)
    result = None
    while suffix := cursor.keyword("bind|result"):
        if suffix == "bind":
            attributes += (binding(cursor),)
        else:
            group = cursor.group()
            result = group.name()
            group.finish()
    cursor.finish()
    if word == "entry":
        return Header("entry", name, dummies, attributes, type, result)
    return Header("function" if word == "function" else "subroutine", name, dummies, attributes, type, result)


READERS: dict[str, Reader] = {
    "block data": lambda cursor, _: Header("block data", None if cursor.at_end() else cursor.name()),
    "entry": lambda cursor, word: procedure_header(cursor, (), None, word),
    "module": lambda cursor, _: Header("module", cursor.name()),
    "program": _program,
    "submodule": _submodule,
}
