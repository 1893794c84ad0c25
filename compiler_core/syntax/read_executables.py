"""Reads executable statements. Each reader starts just after the statement's keyword."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.syntax.cursor import NAME, Cursor, ParseError, any_of
from compiler_core.syntax.expressions import Apply, Component, Expr, Keyword, Name
from compiler_core.syntax.grammar import arguments, expression, read
from compiler_core.syntax.lexer import join_generics
from compiler_core.syntax.read_declarations import Reader, required_arguments
from compiler_core.syntax.statements import (
    Action,
    Associate,
    Association,
    BlockStart,
    Call,
    Case,
    Concurrent,
    Do,
    Else,
    ElseWhere,
    End,
    Goto,
    ImageBlock,
    Io,
    Jump,
    Locality,
    Select,
    Stmt,
    While,
)
from compiler_core.syntax.type_specs import as_type

END_KINDS = (
    *("program", "module", "submodule", "subroutine", "function", "procedure", "block data"),
    *("interface", "type", "enum", "enumeration type", "structure", "union", "map"),
    *("do", "if", "select", "where", "forall", "associate", "block", "critical", "team"),
)
_SAME_ENDS = {"enumeration type": "enum", "union": "structure", "map": "structure"}
_LABEL = r"\d{1,5}(?!\d)"
_LOCALITY = any_of(("local", "local_init", "shared", "default", "reduce"))


def label(cursor: Cursor) -> int:
    return int(cursor.expect(_LABEL, "a label"))


def labels(cursor: Cursor) -> tuple[int, ...]:
    found = [label(cursor)]
    while cursor.take(","):
        found.append(label(cursor))
    cursor.finish()
    return tuple(found)


def _call(cursor: Cursor, _: str) -> Stmt:
    callee, *launch = cursor.split("<<<|>>>")
    if not callee.peek(NAME):
        raise callee.expected("the name of a subroutine")
    called = expression(callee)
    cursor.position = cursor.stop
    if len(launch) == 2:
        args = arguments(launch[1].optional_group())
        launch[1].finish()
        return Call(called, args, arguments(launch[0]))
    if launch or not isinstance(called, Name | Component | Apply):
        raise ParseError("expected a subroutine and its arguments", called.start, called.end)
    return Call(called.base, called.args) if isinstance(called, Apply) else Call(called, ())


def _do(cursor: Cursor, _: str) -> Stmt:
    digits = cursor.take(_LABEL)
    terminal = int(digits) if digits else None
    if cursor.at_end():
        return Do(None, terminal)
    cursor.take(",")
    if cursor.take(r"while(?=\s*\()"):
        return Do(While(expression(cursor.group())), terminal)
    if cursor.take(r"concurrent(?=\s*\()"):
        header: Concurrent = read(cursor.group(), "concurrent")
        locality = []
        while kind := cursor.keyword(_LOCALITY):
            locality.append(_locality(cursor.group(), kind))
        return Do(replace(header, locality=tuple(locality)), terminal)
    return Do(read(cursor, "loop_bounds"), terminal)


def _locality(group: Cursor, kind: str) -> Locality:
    if kind == "default":
        group.expect(r"none\s*$", "`none`")
        return Locality(kind, ())
    operator = group.expect(r"[^:]+:", "an operator and `:`")[:-1] if kind == "reduce" else None
    return Locality(kind, tuple(read(group, "names")), operator)


def _else(cursor: Cursor, word: str) -> Stmt:
    condition = None
    if word == "else if":
        condition = expression(cursor.group())
        cursor.expect("then", "`then`")
    elif cursor.peek(r"if\s*$"):
        cursor.position = cursor.stop
        raise cursor.expected("a condition")
    return Else(condition, cursor.take(NAME))


def _else_where(cursor: Cursor, _: str) -> Stmt:
    group = cursor.optional_group()
    return ElseWhere(expression(group) if group else None, cursor.take(NAME))


def _select(cursor: Cursor, word: str) -> Stmt:
    if word == "select case":
        return Select("case", expression(cursor.group()))
    return Select("type" if word == "select type" else "rank", *read(cursor.group(), "selector"))


def _case(cursor: Cursor, word: str) -> Stmt:
    kind, _, rest = word.partition(" ")
    if rest == "is":
        case = Case("type" if kind == "type" else "class", type=as_type(expression(cursor.group())))
    else:
        values = () if rest == "default" else required_arguments(cursor)
        case = Case("case" if kind == "case" else "rank" if kind == "rank" else "class", values)
    return replace(case, name=cursor.take(NAME))


def _change_team(cursor: Cursor, _: str) -> Stmt:
    args: list[Expr] = []
    associations = []
    for piece in cursor.group().split(","):
        alias, *selector = piece.split("=>")
        if selector:
            associations.append(Association(alias.name(), expression(selector[0])))
        else:
            args += arguments(piece)
    return ImageBlock("team", tuple(args), tuple(associations))


def _end(cursor: Cursor, word: str) -> Stmt:
    kind = word.removeprefix("end").strip()
    if not kind:
        if not cursor.at_end():
            raise cursor.expected("what this `end` closes, as in `end do`")
        return End("")
    if kind == "team":
        cursor.optional_group()
    name = None if cursor.at_end() else read(cursor, "names", join_generics)[0].id
    return End(_SAME_ENDS.get(kind, kind), name)


def _goto(cursor: Cursor, _: str) -> Stmt:
    if cursor.peek(r"\d"):
        return Goto((label(cursor),))
    if group := cursor.optional_group():
        cursor.take(",")
        return Goto(labels(group), expression(cursor), "computed")
    variable = cursor.name()
    cursor.take(",")
    group = cursor.optional_group()
    return Goto(labels(group) if group else (), variable, "assigned")


def _assign(cursor: Cursor, word: str) -> Stmt:
    label(cursor)
    cursor.expect("to", "`to`")
    return Action(word, (cursor.name(),))


def _transfer(cursor: Cursor, word: str) -> Stmt:
    if word == "print" or (word == "read" and not cursor.peek(r"\(")):
        return Io(word, *read(cursor, "formatted_items"))
    controls = required_arguments(cursor)
    cursor.take(",")
    return Io(word, controls, read(cursor, "expressions"))


def _file_operation(cursor: Cursor, word: str) -> Stmt:
    controls = required_arguments(cursor) if cursor.peek(r"\(") else (expression(cursor),)
    return Io(word.replace(" ", ""), controls)


def _stop(cursor: Cursor, word: str) -> Stmt:
    code, *options = cursor.split(",")
    args = arguments(code) + tuple(arg for option in options for arg in arguments(option))
    if options and not (len(options) == 1 and args and isinstance(args[-1], Keyword)):
        raise cursor.window(options[0].stop, cursor.stop).expected("`quiet=`")
    cursor.position = cursor.stop
    return Action(word, args)


READERS: dict[str, Reader] = {
    **dict.fromkeys(("end", *(f"end {kind}" for kind in END_KINDS)), _end),
    **dict.fromkeys(("select case", "select type", "select rank"), _select),
    **dict.fromkeys(
        ("case", "case default", "rank", "rank default", "type is", "class is", "class default"), _case
    ),
    **dict.fromkeys(("read", "write", "print", "inquire"), _transfer),
    **dict.fromkeys(("open", "close", "wait", "rewind", "backspace", "end file", "flush"), _file_operation),
    **dict.fromkeys(("stop", "error stop", "pause", "return"), _stop),
    **dict.fromkeys(("continue", "fail image"), lambda cursor, word: Action(word)),
    **dict.fromkeys(
        ("sync all", "sync memory"), lambda cursor, word: Action(word, arguments(cursor.optional_group()))
    ),
    **dict.fromkeys(
        (
            *("deallocate", "nullify", "sync images", "sync team", "event post", "event wait", "notify wait"),
            *("form team", "lock", "unlock"),
        ),
        lambda cursor, word: Action(word, required_arguments(cursor)),
    ),
    "allocate": lambda cursor, _: read(cursor.group(), "allocation"),
    "assign": _assign,
    "associate": lambda cursor, _: Associate(tuple(read(cursor.group(), "associations"))),
    "block": lambda cursor, _: BlockStart(),
    "call": _call,
    "change team": _change_team,
    "critical": lambda cursor, _: ImageBlock("critical", arguments(cursor.optional_group())),
    "cycle": lambda cursor, _: Jump("cycle", cursor.take(NAME)),
    "do": _do,
    "else": _else,
    "else if": _else,
    "else where": _else_where,
    "exit": lambda cursor, _: Jump("exit", cursor.take(NAME)),
    "go to": _goto,
}
