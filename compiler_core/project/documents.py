"""Configuration files as data, with the means to point at a line in them."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.files import file_text, split_lines
from compiler_core.project.options import Mistake
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.results import Diagnostic, Span

_JSON5_DEPTH = 500
_JSON5_POSITION = regex(r"near (\d+)")
_LOOKS_LIKE_SYNTAX = regex("[\xa0\u2018\u2019\u201c\u201d]")
_TOML_POSITION = regex(r" \(at (?:line (\d+), column \d+|end of document)\)")


@immutable
class Document:
    path: Path
    lines: list[str]
    data: object = None
    """None if the file cannot be parsed."""
    problems: tuple[Diagnostic, ...] = ()

    def diagnostics(self, mistakes: Iterable[Mistake]) -> tuple[Diagnostic, ...]:
        found = (invalid_configuration(self.locate(words), message) for words, message in mistakes)
        return (*self.problems, *found)

    def locate(self, words: tuple[str, ...]) -> Span:
        """The last of the words, each looked for after the one before it. The parsers keep no positions."""
        span = Span(self.path, 0, 0, 0, 0)
        for word in words:
            pattern = re.compile(rf"(?<![\w/-]){re.escape(word)}(?![\w/-])")
            for number in range(span.line, len(self.lines)):
                line = self.lines[number]
                match = pattern.search(line, span.end_column if number == span.line else 0)
                if match and not line.lstrip().startswith(("#", "//")):
                    span = Span(self.path, number, match.start(), number, match.end())
                    break
        return span


def invalid_configuration(span: Span, message: str) -> Diagnostic:
    return Diagnostic(span, "error", "invalid-configuration", message)


def read_document(db: Database, path: Path) -> Document | None:
    """A TOML file, or any other as JSON5. None if there is no such file."""
    text = file_text(db, path)
    if text is None:
        return None
    lines = split_lines(text)
    parse = _parse_toml if path.suffix == ".toml" else _parse_json
    number = 0
    try:
        return Document(path, lines, parse("\n".join(lines)))
    except json.JSONDecodeError as error:
        number, reason = error.lineno - 1, error.msg
    except ValueError as error:
        position = _TOML_POSITION.search(str(error))
        number = int(position[1]) - 1 if position and position[1] else len(lines) - 1
        reason = _TOML_POSITION.sub("", str(error))
    except RecursionError:
        reason = "it is nested too deeply"
    if "\0" in text:
        reason = "it is not UTF-8 text"
    elif pasted := _LOOKS_LIKE_SYNTAX.search(lines[number]):
        reason += f"; this line has a {unicodedata.name(pasted[0]).lower()}"
    span = Span(path, number, 0, number, len(lines[number]))
    return Document(
        path, lines, None, (invalid_configuration(span, f"{path.name} cannot be read: {reason}"),)
    )


def _parse_toml(text: str) -> object:
    import tomllib  # It is slow to import, and many projects have no settings.

    return tomllib.loads(text)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return _parse_json5(text)


def _parse_json5(text: str) -> object:
    """fortls and VS Code allow comments and trailing commas. Most files have none, so the import waits."""
    import pyjson5

    try:
        return pyjson5.decode(f"{text}\n/**/", _JSON5_DEPTH)  # This closes a comment that is left open.
    except pyjson5.Json5NestingTooDeep:
        raise RecursionError from None
    except pyjson5.Json5DecoderException as error:
        near = _JSON5_POSITION.search(error.message or "")
        offset = int(near[1]) - 1 if near else len(text)
        if isinstance(error, pyjson5.Json5ExtraData):
            reason, offset = "there is text after its end", len(text) - len(text[offset + 1 :].lstrip())
        elif not 0 <= offset < len(text) or (isinstance(error, pyjson5.Json5EOF) and text[offset] in "[{"):
            reason, offset = "it ends too soon", len(text.rstrip())
        else:
            reason = f"there is a mistake at or just before {text[offset]!r}"
        raise json.JSONDecodeError(reason, text, offset) from None
