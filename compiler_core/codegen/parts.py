"""Joins modules of LLVM IR that were written apart, and fills in their source positions.

A `Part` is written without line numbers, so that it outlasts an edit above it. Its strings hold the number of
a position or a message instead. Its own names have a gap for its number in the program:

    @constant.text.<part>.1 = private unnamed_addr constant [17 x i8] c";<place>;unknown;3;0;;\\00"

Parts repeat what they have in common, such as a variable or a mapper. The first definition stays.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from compiler_core.codegen.products import SourcePosition
from compiler_core.codegen.targets import TEAM_BYTES_SYMBOL
from compiler_core.ir.names import quote, unquoted
from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

NAME = r'@(?:"[^"]*"|[\w$.]+)'
TOKEN = regex(rf'("[^"]*"|{NAME}|!\d+)')
"""A string, a symbol or a node of metadata."""

_GAP, _PLACE, _MESSAGE = "\0", "\1", "\2"
_FIRST_NAME = regex(NAME)
_PLACED = regex(f"{_PLACE};(unknown;)?(\\d+)")
_PINNED, _TEAM_BYTES = "@llvm.compiler.used", f"@{TEAM_BYTES_SYMBOL}"
_NODE_DIGITS = 6


class Part(NamedTuple):
    unnamed: str
    """Its types, constants and metadata."""
    strings: tuple[tuple[str, str], ...]
    """The symbol and the text of each that has a place or a message to fill in."""
    definitions: tuple[tuple[str, str], ...]
    declarations: tuple[tuple[str, str], ...]


def place(number: int) -> SourcePosition:
    return SourcePosition(_PLACE, number)


def message(number: int) -> str:
    return f"{_MESSAGE}{number}"


def part_of(llvm: str) -> Part:
    tokens = TOKEN.split(llvm)
    for at in range(1, len(tokens), 2):
        token = tokens[at]
        if token[0] == "!":
            tokens[at] = f"!{_GAP}{token[1:]:0>{_NODE_DIGITS}}"
        elif token.startswith("@constant."):
            tokens[at] = f"{token}.{_GAP}"
        elif token[0] == '"' and tokens[at - 1].endswith("%"):
            tokens[at] = f'{token[:-1]}.{_GAP}"'
    unnamed, strings, definitions, declarations = [], [], [], []
    for text in _entities("".join(tokens)):
        name = found[0] if (found := _FIRST_NAME.search(text)) else ""
        if text.startswith("@constant.text") and re.search(r"\\0[12]", text):
            strings.append(
                (text.partition(" ")[0], unquoted(text.split('"')[1]).decode("utf-8", "surrogateescape"))
            )
        elif text.startswith(("%", "!", "@constant.")):
            unnamed.append(text)
        elif text.startswith(("declare ", f"{name} = external ")):
            declarations.append((name, text))
        elif name:
            definitions.append((name, text))
    return Part("\n".join(unnamed), tuple(strings), tuple(definitions), tuple(declarations))


def _entities(llvm: str) -> Iterable[str]:
    first, *functions = llvm.split("\ndefine ")
    yield from first.split("\n")
    for function in functions:
        text, _, after = function.partition("\n}")
        yield f"define {text}\n}}"
        yield from after.split("\n")


def joined(parts: Iterable[tuple[Part, Sequence[SourcePosition], Sequence[str]]]) -> str:
    """Each comes with its positions and messages, by their numbers."""
    lines, definitions, declarations = list[str](), dict[str, str](), dict[str, str]()
    pinned, team_bytes = dict[str, None](), list[int]()
    for number, (part, positions, messages) in enumerate(parts, 1):
        own = [part.unnamed, *(_string(*string, positions, messages) for string in part.strings)]
        lines.append("\n".join(own).replace(_GAP, str(number)))
        for name, text in part.definitions:
            if name == _PINNED:
                pinned.update(dict.fromkeys(_FIRST_NAME.findall(text)[1:]))
            elif name == _TEAM_BYTES:
                team_bytes.append(int(text.split()[-1]))
            elif name not in definitions:
                definitions[name] = text.replace(_GAP, str(number))
        for name, text in part.declarations:
            declarations.setdefault(name, text.replace(_GAP, str(number)))
    if team_bytes:
        lines.append(f"{_TEAM_BYTES} = constant i64 {max(team_bytes)}")
    if pinned:
        table = f"[{len(pinned)} x ptr] [{', '.join(f'ptr {name}' for name in pinned)}]"
        lines.append(f'{_PINNED} = appending global {table}, section "llvm.metadata"')
    undefined = (text for name, text in declarations.items() if name not in definitions)
    return "\n".join(("", *lines, *undefined, *definitions.values(), ""))


def _string(symbol: str, text: str, positions: Sequence[SourcePosition], messages: Sequence[str]) -> str:
    def filled(found: re.Match[str]) -> str:
        file, line = positions[int(found[2])]
        return f"{file};{found[1] or ''}{line}"

    text = f"{messages[int(text[1:-1])]}\0" if text[0] == _MESSAGE else _PLACED.sub(filled, text)
    data = text.encode("utf-8", "surrogateescape")
    return f"{symbol} = private unnamed_addr constant [{len(data)} x i8] c{quote(data)}, align 16"
