"""Tokens for the grammar. Every word is a name, since keywords are read before the grammar is entered."""

from __future__ import annotations

import re

from compiler_core.patterns import regex
from compiler_core.syntax.cursor import NAME, Cursor

_KIND = r"(?:_[a-z0-9_$]+)?"
_DOTTED = r"\s*[a-z][a-z_$]*\s*\."
# The `simple` symbols are half of all tokens, and start no other, so they are tried first.
_TOKEN = regex(
    rf"""\s*(?:
      (?P<simple>[,)+\-]|\((?!/))
    | (?P<BOZ>[bozx]'\#*'|'\#*'[bozx](?![\w$]))
    | (?P<STRING>(?:[\w$]{{1,63}}_)?'\#*')
    | (?P<NAME>double\s+(?:precision|complex)\b|{NAME})
    | (?P<REAL>(?:(?:\d+\.(?!{_DOTTED})\d*|\.\d+)(?:[edq][+-]?\d+)?|\d+[edq][+-]?\d+){_KIND})
    | (?P<INTEGER>\d+u?{_KIND})
    | (?P<LOGICAL>\.(?:true|false|nil)\.{_KIND})
    | (?P<DOTTED>\.{_DOTTED})
    | (?P<symbol>\(/(?![/=]?\s*\))|\*\*|//|==|/=|<=|>=|<>|=>|::|\.\.|\S)
    )""",
    re.VERBOSE,
)
_SYMBOLS = {
    "(": "_LP",
    ")": "_RP",
    "[": "_LB",
    "]": "_RB",
    "(/": "_LA",
    ",": "_COMMA",
    ":": "_COLON",
    "::": "_COLONS",
    "=": "_EQUALS",
    "=>": "_ARROW",
    "%": "_PERCENT",
    "?": "_QUESTION",
    "..": "DOTS",
    "*": "STAR",
    "+": "SIGN",
    "-": "SIGN",
    "&": "MARK",
    "@": "MARK",
    **dict.fromkeys(("/", "**", "//", "==", "/=", "<", "<=", ">", ">=", "<>"), "INFIX"),
}
_SPELLINGS = {
    ".eq.": "==",
    ".ne.": "/=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    "<>": "/=",
    ".xor.": ".neqv.",
}
_DOTTED_INFIX = frozenset((*_SPELLINGS, ".and.", ".or.", ".eqv.", ".neqv."))
_GENERIC_WORDS = frozenset(("operator", "assignment", "read", "write"))
_OPENERS = frozenset(("_LP", "_LB", "_LA"))
_CLOSERS = frozenset(("_RP", "_RB", "_RA"))


class Token:
    """`position` is in the cursor's text; `start` and `end` are in the source."""

    __slots__ = ("end", "position", "start", "text", "type")

    def __init__(self, type: str, text: str, position: int, start: int, end: int) -> None:
        self.type, self.text, self.position, self.start, self.end = type, text, position, start, end


def tokenize(cursor: Cursor) -> list[Token]:
    tokens: list[Token] = []
    offsets = cursor.offsets
    # Trailing blanks would be scanned again from each of their positions.
    stop = cursor.position + len(cursor.text[cursor.position : cursor.stop].rstrip())
    for match in _TOKEN.finditer(cursor.text, cursor.position, stop):
        kind = match.lastgroup
        assert kind
        text = match[kind]
        position, end = match.span(kind)
        start = position
        if offsets is not None:
            start, end = offsets[position], offsets[end - 1] + 1
        if kind == "NAME":
            pass
        elif kind == "simple" or kind == "symbol":
            kind = _SYMBOLS.get(text, "UNKNOWN")
            if kind == "INFIX":
                text = _SPELLINGS.get(text, text)
            elif kind == "_RP" and tokens and tokens[-1].text == "/" and tokens[-1].type == "INFIX":
                tokens[-1].type, tokens[-1].end = "_RA", end
                continue
        elif kind == "DOTTED":
            text = "".join(text.split())
            kind = "INFIX" if text in _DOTTED_INFIX else "DOTTED"
            text = _SPELLINGS.get(text, text)
        elif kind == "STRING" or kind == "BOZ":
            text = cursor.source[start:end]
        tokens.append(Token(kind, text, position, start, end))
    return tokens


def mark_bars(tokens: list[Token]) -> list[Token]:
    """Tell the slashes around data values and block names from division."""
    marked = []
    depth = 0
    in_initializer = False
    for token in tokens:
        depth += (token.type in _OPENERS) - (token.type in _CLOSERS)
        if depth == 0 and token.type in ("_EQUALS", "_COMMA"):
            in_initializer = token.type == "_EQUALS"
        if depth == 0 and not in_initializer and token.type == "INFIX" and token.text in ("/", "//"):
            marked += [Token("_BAR", "/", token.position, token.start, token.end)] * len(token.text)
        else:
            marked.append(token)
    return marked


def join_generics(tokens: list[Token]) -> list[Token]:
    """Make one name of each generic specification, such as `operator(+)`."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        if token.type not in ("_RP", "_RA"):
            continue
        # In `operator(/)` the slash and the parenthesis are one token.
        size = 4 if token.type == "_RP" else 3
        if len(joined) >= size and joined[-size].text in _GENERIC_WORDS and joined[1 - size].type == "_LP":
            word, inside = joined[-size], joined[2 - size]
            joined[-size:] = [
                Token("NAME", f"{word.text}({inside.text})", word.position, word.start, token.end)
            ]
    return joined
