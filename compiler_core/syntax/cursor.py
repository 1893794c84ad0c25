"""A window on a statement's text, for recognising keywords, which Fortran does not reserve."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from functools import cache
from typing import Literal

from compiler_core.patterns import regex
from compiler_core.source.model import Statement
from compiler_core.syntax.expressions import Name

NAME = r"[a-z_$][a-z0-9_$]*"

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_QUOTED = regex(
    r"""'[^']*(?:''[^']*)*'|"[^"]*(?:""[^"]*)*"|(?P<open>['"])"""
    r"|(?:[()\[,/=.+-]|[,/]\s*\w+\s*\*)\s*(?P<count>\d{1,4})\s*h"
)
_MAY_BE_QUOTED = regex(r"""['"]|\d\s*h""")
_BRACKET = regex(r"[()\[\]{}]")
_BLANKS = regex(r"\s*")
_compiled = cache(re.compile)


class ParseError(Exception):
    def __init__(
        self,
        message: str,
        start: int,
        end: int,
        code: Literal["syntax-error", "limit-exceeded"] = "syntax-error",
    ) -> None:
        super().__init__(message)
        self.message, self.start, self.end, self.code = message, start, end, code


def any_of(phrases: Iterable[str], gap: str = r"\s*") -> str:
    """A pattern for the longest of `phrases`, whose blanks are optional."""
    return "|".join(phrase.replace(" ", gap) for phrase in sorted(phrases, key=lambda p: (-len(p), p)))


def _mask_strings(text: str) -> str:
    """Turn strings and Hollerith constants into `'###'`, so that nothing in them looks like syntax."""
    parts = []
    position = 0
    while match := _QUOTED.search(text, position):
        if match["open"]:
            break
        start, end = match.span()
        if match["count"]:
            start, end = match.start("count"), min(end + int(match["count"]), len(text))
        parts += [text[position:start], "'", "#" * (end - start - 2), "'"]
        position = end
    return "".join(parts) + text[position:]


class Cursor:
    """`text[position:stop]` is still to be read.

    `text` is in lower case, its strings are masked and, in fixed form, its blanks are gone. `span` leads back
    to `source`.
    """

    __slots__ = ("offsets", "position", "source", "stop", "text")

    def __init__(self, source: str, text: str, offsets: list[int] | None, position: int, stop: int) -> None:
        self.source, self.text, self.offsets, self.position, self.stop = source, text, offsets, position, stop

    @staticmethod
    def over(statement: Statement) -> Cursor:
        source = statement.text
        text = source.lower() if source.isascii() else source.translate(_ASCII_LOWER)
        if _MAY_BE_QUOTED.search(text):
            text = _mask_strings(text)
        offsets = None
        if statement.fixed:
            offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
            text = "".join(text.split())
        return Cursor(source, text, offsets, 0, len(text))

    def window(self, start: int, stop: int) -> Cursor:
        return Cursor(self.source, self.text, self.offsets, start, stop)

    def copy(self) -> Cursor:
        return self.window(self.position, self.stop)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The offsets in the source of `text[start:end]`, which is not empty."""
        return (start, end) if self.offsets is None else (self.offsets[start], self.offsets[end - 1] + 1)

    def span_from(self, start: int) -> tuple[int, int]:
        return self.span(start, self.position)

    def skip_blanks(self) -> int:
        blanks = _BLANKS.match(self.text, self.position, self.stop)
        assert blanks
        self.position = blanks.end()
        return self.position

    def at_end(self) -> bool:
        return self.skip_blanks() >= self.stop

    def peek(self, pattern: str) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, self.skip_blanks(), self.stop)

    def take(self, pattern: str) -> str | None:
        """Read `pattern` if it comes next, and give its text without blanks."""
        match = self.peek(pattern)
        if match is None:
            return None
        self.position = match.end()
        return "".join(match[0].split())

    def keyword(self, pattern: str) -> str | None:
        """Like `take`, but in free form the keyword must not run on into a name."""
        return self.take(pattern if self.offsets is not None else _whole_word(pattern))

    def expect(self, pattern: str, what: str) -> str:
        found = self.take(pattern)
        if found is None:
            raise self.expected(what)
        return found

    def name(self) -> Name:
        start = self.skip_blanks()
        return Name(self.expect(NAME, "a name"), *self.span_from(start))

    def group(self, bracket: str = "(") -> Cursor:
        """Read what stands in the brackets that must come next."""
        self.expect("\\" + bracket, f"`{bracket}`")
        start = self.position
        self.skip_group()
        return self.window(start, self.position - 1)

    def optional_group(self) -> Cursor | None:
        return self.group() if self.peek(r"\(") else None

    def skip_group(self) -> None:
        """Move past the bracket that closes the one just read."""
        depth = 1
        for bracket in _BRACKET.finditer(self.text, self.position, self.stop):
            depth += 1 if bracket[0] in "([{" else -1
            if depth == 0:
                self.position = bracket.end()
                return
        raise self.error("this parenthesis is never closed", self.position - 1, self.position)

    def split(self, separator: str) -> list[Cursor]:
        """The pieces of the rest between matches of `separator` outside brackets."""
        pieces = []
        start, depth = self.position, 0
        for match in _compiled(rf"[()\[\]{{}}]|{separator}").finditer(self.text, start, self.stop):
            if match[0] in "([{":
                depth += 1
            elif match[0] in ")]}":
                depth -= 1
            elif depth == 0:
                pieces.append(self.window(start, match.start()))
                start = match.end()
        return [*pieces, self.window(start, self.stop)]

    def finish(self) -> None:
        if not self.at_end():
            raise self.expected("")

    def error(self, message: str, start: int, end: int) -> ParseError:
        return ParseError(message, *self.span(start, end)) if start < end else ParseError(message, 0, 0)

    def expected(self, what: str) -> ParseError:
        """The error for finding something else here. `what` is empty if there is no short way to say it."""
        found = _compiled(r"\s*([\w$]+|'#*'|\S)").match(self.text, self.position)
        if found is None:
            end = len(self.text.rstrip())
            message = f"this statement is incomplete: expected {what or 'more'} at its end"
            return self.error(message, max(end - 1, 0), end)
        start, end = self.span(*found.span(1))
        shown = quote(self.source[start:end])
        return ParseError(
            f"expected {what}, not {shown}" if what else f"{shown} is not expected here", start, end
        )


@cache
def _whole_word(pattern: str) -> str:
    return f"(?:{pattern})(?![a-z_$])"


def quote(text: str) -> str:
    """The user's text as a message shows it."""
    shown = "".join(character if character.isprintable() else "\ufffd" for character in text[:40])
    return f"`{shown}...`" if len(text) > 40 else f"`{shown}`"
