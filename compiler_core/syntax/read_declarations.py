"""Reads specification statements. Each reader starts just after the statement's keyword."""

from __future__ import annotations

from collections.abc import Callable
from string import ascii_lowercase
from typing import get_args

from compiler_core.spec.names import AttributeName, CudaAttribute, ListAttribute, StatementAttribute
from compiler_core.syntax.cursor import Cursor, ParseError, any_of
from compiler_core.syntax.declarations import (
    Attribute,
    Common,
    Contains,
    CrayPointer,
    DataSet,
    Declaration,
    Entity,
    EnumStart,
    Equivalence,
    Generic,
    Implicit,
    ImplicitNone,
    ImplicitRule,
    Import,
    InterfaceStart,
    ModuleProcedure,
    Namelist,
    TypeStart,
    Use,
)
from compiler_core.syntax.expressions import Expr, Name, TypeSpec
from compiler_core.syntax.grammar import arguments, read
from compiler_core.syntax.lexer import join_generics, mark_bars
from compiler_core.syntax.read_types import type_spec
from compiler_core.syntax.statements import Stmt

Reader = Callable[[Cursor, str], Stmt]
"""Takes the cursor and the keyword just read."""

_STATEMENT_ATTRIBUTES = get_args(StatementAttribute)
_ATTRIBUTE = any_of((*_STATEMENT_ATTRIBUTES, *get_args(ListAttribute), *get_args(CudaAttribute), "intent"))
_ATTRIBUTE_NAMES: dict[str, AttributeName] = {name: name for name in get_args(AttributeName)}


def required_arguments(cursor: Cursor) -> tuple[Expr, ...]:
    group = cursor.group()
    if group.at_end():
        raise group.expected("an expression")
    return arguments(group)


def named_attribute(word: str, args: tuple[Expr, ...] = ()) -> Attribute:
    return Attribute(_ATTRIBUTE_NAMES[word], args)


def binding(cursor: Cursor) -> Attribute:
    group = cursor.group()
    group.expect("c", "`c`")
    if not group.at_end():
        group.expect(",", "`,`")
    return Attribute("bind", arguments(group))


def _attribute(cursor: Cursor, word: str) -> Attribute:
    if word == "bind":
        return binding(cursor)
    if word == "intent":
        group = cursor.group()
        intent = group.expect(r"in\s*out|in|out", "`in`, `out` or `inout`")
        group.finish()
        return named_attribute(f"intent({intent})")
    if word == "codimension":
        return named_attribute(word, arguments(cursor.group("[")))
    if word in ("dimension", "extends", "rank") or (word == "pass" and cursor.peek(r"\(")):
        return named_attribute(word, required_arguments(cursor))
    return named_attribute(word)


def _attributes(cursor: Cursor) -> tuple[Attribute, ...]:
    """`, attribute, ... ::`, all of which may be absent."""
    found = []
    while cursor.take(","):
        word = cursor.keyword(_ATTRIBUTE)
        if word is None:
            raise cursor.expected("an attribute")
        found.append(_attribute(cursor, word))
    if not cursor.take("::") and found:
        raise cursor.expected("`::`")
    return tuple(found)


def _entities(cursor: Cursor) -> tuple[Entity, ...]:
    return tuple(read(cursor, "entities", mark_bars))


def _names(cursor: Cursor) -> tuple[Name, ...]:
    return tuple(read(cursor, "names", join_generics))


def type_declaration(cursor: Cursor) -> Declaration:
    type = type_spec(cursor)
    if len(cursor.split("::")) == 1 and type.length:
        cursor.take(",")  # FORTRAN 77 allows `character*8, a`.
    return Declaration(type, _attributes(cursor), _entities(cursor))


def _attribute_statement(cursor: Cursor, word: str) -> Stmt:
    attribute = _attribute(cursor, word) if word in ("bind", "intent") else named_attribute(word)
    if word in ("save", "private", "public", "sequence") and cursor.at_end():
        return Declaration(None, (attribute,), ())
    cursor.take("::")
    if word in ("private", "public"):
        return Declaration(None, (attribute,), tuple(map(Entity, _names(cursor))))
    return Declaration(None, (attribute,), _entities(cursor))


def _cuda_attributes(cursor: Cursor, word: str) -> Stmt:
    cursor.group()
    return _attribute_statement(cursor, word)


def _parameter(cursor: Cursor, word: str) -> Stmt:
    entities = _entities(cursor.optional_group() or cursor)
    for entity in entities:
        if entity.initializer is None:
            raise ParseError(f"`{entity.name.id}` needs a value", entity.name.start, entity.name.end)
    return Declaration(None, (named_attribute(word),), entities)


def _pointer(cursor: Cursor, word: str) -> Stmt:
    if not cursor.peek(r"\("):
        return _attribute_statement(cursor, word)
    pointers: list[Name] = []
    pointees: list[Entity] = []
    while not pointers or cursor.take(","):
        pair = cursor.group()
        pointers.append(pair.name())
        pair.expect(",", "`,`")
        pointees.append(_entities(pair)[0])
    return CrayPointer(tuple(pointers), tuple(pointees))


def _equivalence(cursor: Cursor, _: str) -> Stmt:
    sets: list[DataSet] = []
    while not sets or cursor.take(","):
        sets.append(DataSet(arguments(cursor.group())))
    return Equivalence(tuple(sets))


def _use(cursor: Cursor, _: str) -> Stmt:
    nature = cursor.expect("intrinsic|non_intrinsic", "`intrinsic`") if cursor.take(",") else None
    cursor.take("::")
    module = cursor.name()
    if not cursor.take(","):
        return Use(module, nature, False, ())
    only = cursor.take(r"only\s*:") is not None
    items = read(cursor, "renames", join_generics)
    if not only and (not items or any(item.local is item.remote for item in items)):
        raise ParseError("expected `only:` or `local => original` after the module", module.start, module.end)
    return Use(module, nature, only, items)


def _import(cursor: Cursor, _: str) -> Stmt:
    mode = (
        cursor.expect(r"only\s*:|none|all", "`only:`, `none` or `all`").rstrip(":")
        if cursor.take(",")
        else None
    )
    cursor.take("::")
    return Import(mode, () if cursor.at_end() else _names(cursor))


def _implicit_none(cursor: Cursor, _: str) -> Stmt:
    specs: list[str] = []
    if (group := cursor.optional_group()) and not group.at_end():
        while not specs or group.take(","):
            specs.append(group.expect("type|external", "`type` or `external`"))
        group.finish()
    return ImplicitNone(tuple(specs))


def _implicit(cursor: Cursor, _: str) -> Stmt:
    rules = []
    for piece in cursor.split(","):
        # Only the last parentheses hold letters: `real(8) (a-h)`.
        opening = piece.text.rfind("(", piece.position, piece.stop)
        if opening < 0:
            raise piece.expected("`none`, or a type and its letters")
        before = piece.window(piece.position, opening)
        type = type_spec(before)
        before.finish()
        piece.position = opening
        rules.append(ImplicitRule(type, "".join(map(_letters, piece.group().split(",")))))
        piece.finish()
    cursor.position = cursor.stop
    return Implicit(tuple(rules))


def _letters(cursor: Cursor) -> str:
    span = cursor.expect(r"[a-z$](?:\s*-\s*[a-z$])?", "a letter")
    cursor.finish()
    return "".join(letter for letter in ascii_lowercase + "$" if span[0] <= letter <= span[-1])


def type_start(cursor: Cursor) -> Stmt:
    return TypeStart(
        attributes=_attributes(cursor), name=cursor.name(), parameters=arguments(cursor.optional_group())
    )


def _structure(cursor: Cursor, word: str) -> Stmt:
    """A DEC `structure`, or a `union` or `map` in one."""
    name = Name("", 0, 0)
    if word == "structure":
        if cursor.take("/"):
            name = cursor.name()
            cursor.expect("/", "`/`")
        if not cursor.at_end():
            _entities(cursor)
    return TypeStart(name, (Attribute("structure"),))


def _record(cursor: Cursor, word: str) -> Stmt:
    groups = read(cursor, "groups", mark_bars)
    entities = tuple(entity for group in groups for entity in group.entities)
    return Declaration(TypeSpec(word, None, None, None, 0, 0), (), entities)


def _interface(cursor: Cursor, word: str) -> Stmt:
    if word != "interface" or cursor.at_end():
        return InterfaceStart(None, word != "interface")
    name, *others = _names(cursor)
    if others:
        raise ParseError("an interface has only one name", others[0].start, others[-1].end)
    return InterfaceStart(name)


def _enum(cursor: Cursor, word: str) -> Stmt:
    if word == "enum":
        cursor.expect(r",\s*bind", "`, bind(c)`")
        binding(cursor)
        cursor.take("::")
    else:
        _attributes(cursor)
    return EnumStart(None if cursor.at_end() else cursor.name())


def _module_procedure(cursor: Cursor, _: str) -> Stmt:
    cursor.take("::")
    return ModuleProcedure(_names(cursor))


def _generic(cursor: Cursor, _: str) -> Stmt:
    attributes = _attributes(cursor)
    name, *specifics = cursor.split("=>")
    if len(specifics) != 1:
        raise cursor.expected("`name => procedures`")
    cursor.position = cursor.stop
    return Generic(_names(name)[0], attributes, _names(specifics[0]))


READERS: dict[str, Reader] = {
    **dict.fromkeys((*_STATEMENT_ATTRIBUTES, "bind", "intent"), _attribute_statement),
    "abstract interface": _interface,
    "attributes": _cuda_attributes,
    "common": lambda cursor, _: Common(read(cursor, "groups", mark_bars)),
    "contains": lambda cursor, _: Contains(),
    "data": lambda cursor, _: read(cursor, "data", mark_bars),
    "enum": _enum,
    "enumeration type": _enum,
    "equivalence": _equivalence,
    "generic": _generic,
    "implicit": _implicit,
    "implicit none": _implicit_none,
    "import": _import,
    "interface": _interface,
    "module procedure": _module_procedure,
    "namelist": lambda cursor, _: Namelist(read(cursor, "groups", mark_bars)),
    "parameter": _parameter,
    "pointer": _pointer,
    "record": _record,
    **dict.fromkeys(("structure", "union", "map"), _structure),
    "use": _use,
}
