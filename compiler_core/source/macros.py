"""Macro definitions, and the names that seem to lack one."""

from __future__ import annotations

import re
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

NAME = regex(r"[A-Za-z_][\w$]*", re.ASCII)
_STRING = r""""[^"]*+"?|'[^']*+'?"""

# A number stops at its underscore, so that a macro can supply the kind in `1.0_WP`.
TOKEN = regex(
    rf"{NAME.pattern}|[\s\xa0]+|{_STRING}|\d++(?:\.\d*+)?(?:[edqEDQ][+-]?\d++)?_|\d\w*|##|.",
    re.ASCII | re.DOTALL,
)
_DEFINITION = regex(rf"({NAME.pattern})(?:\(([^)]*)(\)?))?(.*)", re.ASCII | re.DOTALL)
_VARIADIC = "__VA_ARGS__"


class PreprocessorError(Exception):
    """The message is for the user."""


class Macro(NamedTuple):
    name: str
    body: tuple[str, ...]
    parameters: tuple[str, ...] | None = None
    variadic: bool = False
    path: Path | None = None
    """None for a macro from the flags."""
    line: int | None = None
    """None in the file being read, where an edit above the definition must not make it another macro."""
    column: int = 0


class Replacement(NamedTuple):
    start: int
    end: int
    text: str
    macro: Macro


def parse_definition(text: str) -> Macro:
    """From what follows `#define`."""
    match = _DEFINITION.fullmatch(text)
    if match is None:
        raise PreprocessorError("`#define` needs a macro's name")
    name, written, closed, body = match.groups()
    tokens = _body_tokens(body.strip())
    if written is None:
        return Macro(name, tokens)
    parameters = [parameter.strip() for parameter in written.split(",")] if written.strip() else []
    variadic = written.rstrip().endswith("...")
    if variadic:
        parameters[-1] = parameters[-1].removesuffix("...").strip() or _VARIADIC
    if not closed or not all(map(NAME.fullmatch, parameters)):
        raise PreprocessorError(f"the parameters of `{name}` must be names, between commas and parentheses")
    return Macro(name, tokens, tuple(parameters), variadic)


def _body_tokens(body: str) -> tuple[str, ...]:
    """Without the blanks around `##` and after `#`, which mean nothing."""
    tokens: list[str] = []
    for token in TOKEN.findall(body):
        if token == "##" and tokens and tokens[-1].isspace():
            tokens.pop()
        if not (token.isspace() and tokens[-1] in ("#", "##")):
            tokens.append(token)
    return tuple(tokens)


BUILT_IN_MACROS = (
    Macro("__LINE__", ("__LINE__",)),
    Macro("__FILE__", ("__FILE__",)),
    # What GCC gives when it does not know the time. Results must not depend on the clock.
    Macro("__DATE__", ('"??? ?? ????"',)),
    Macro("__TIME__", ('"??:??:??"',)),
    Macro("__TIMESTAMP__", ('"??? ??? ?? ??:??:?? ????"',)),
)


def quoted(text: str) -> str:
    """As a Fortran string."""
    return '"' + text.replace('"', '""') + '"'


def looks_like_macro(word: str, statement: str) -> bool:
    """Upper case says nothing in a statement that is all upper case."""
    return len(word) > 1 and word.isupper() and not statement.isupper()


def how_to_define(name: str) -> str:
    return f'define it with `extra_defines = ["{name}=..."]` in omp-lsp.toml, or with `-D{name}=...`'


def macros_asked_for(message: str) -> list[str]:
    """Those about which a message says `how_to_define`."""
    return re.findall(rf"`-D({NAME.pattern})=\.\.\.`", message)
