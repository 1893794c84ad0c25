"""Tokens for the grammar. Every word is a name, since keywords are read before the grammar is entered."""

from __future__ import annotations

from sys import intern

from compiler_core.patterns import regex
from compiler_core.query import memo
from compiler_core.syntax.cursor import NAME, Cursor

_KIND = r"(?:_[a-z0-9_$]+)?"
_DOTTED = r"\s*[a-z][a-z_$]*\s*\."
# The `simple` symbols are half of all tokens, and start no other, so they are tried first.
_PATTERNS = {
    "simple": r"[,)+\-]|\((?!/)",
    "BOZ": r"[bozx]'#*'|'#*'[bozx](?![\w$])",
    "STRING": r"(?:[\w$]{1,63}_)?'#*'",
    "NAME": rf"double\s+(?:precision|complex)\b|{NAME}",
    "REAL": rf"(?:(?:\d+\.(?!{_DOTTED})\d*|\.\d+)(?:[edq][+-]?\d+)?|\d+[edq][+-]?\d+){_KIND}",
    "INTEGER": rf"\d+u?{_KIND}",
    "LOGICAL": rf"\.(?:true|false|nil)\.{_KIND}",
    "DOTTED": rf"\.{_DOTTED}",
    "symbol": r"\(/(?![/=]?\s*\))|\*\*|//|==|/=|<=|>=|<>|=>|::|\.\.|\S",
}
_BLANKS_AND_TOKEN = regex(rf"(\s*)({'|'.join(_PATTERNS.values())})")
_TOKEN = regex("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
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


@memo
def _classified(text: str) -> tuple[str, str]:
    """A token's type and its one spelling. Most tokens have been seen before."""
    match = _TOKEN.match(text)
    assert match and match.lastgroup
    kind = match.lastgroup
    if kind in ("simple", "symbol"):
        kind = _SYMBOLS.get(text, "UNKNOWN")
    elif kind == "DOTTED":
        text = "".join(text.split())
        kind = "INFIX" if text in _DOTTED_INFIX else "DOTTED"
    return intern(kind), _SPELLINGS.get(text, text)


def tokenize(cursor: Cursor) -> list[Token]:
    tokens: list[Token] = []
    offsets, after = cursor.offsets, cursor.position
    # Trailing blanks would be scanned again from each of their positions.
    stop = after + len(cursor.text[after : cursor.stop].rstrip())
    for blanks, text in _BLANKS_AND_TOKEN.findall(cursor.text, after, stop):
        start = position = after + len(blanks)
        end = after = position + len(text)
        kind, text = _classified(text)
        if offsets is not None:
            start, end = offsets[position], offsets[after - 1] + 1
        if kind == "_RP" and tokens and tokens[-1].text == "/" and tokens[-1].type == "INFIX":
            tokens[-1].type, tokens[-1].end = "_RA", end
            continue
        if kind == "STRING" or kind == "BOZ":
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
