"""Writes a hover as Markdown or as plain text. Whatever it is given stays text."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote

from lsprotocol import types

from omp_lsp.common.text import printable


class PlainText:
    kind = types.MarkupKind.PlainText

    def text(self, text: str) -> str:
        return text

    def strong(self, text: str) -> str:
        return text

    def code(self, text: str) -> str:
        return text

    def message(self, text: str) -> str:
        """A sentence of the compiler's, which quotes code in backticks."""
        return text

    def block(self, text: str, language: str) -> str:
        return text

    def lines(self, lines: Sequence[str]) -> str:
        """One paragraph of lines that are markup already."""
        return "\n".join(lines)

    def content(self, paragraphs: list[str]) -> types.MarkupContent:
        return types.MarkupContent(self.kind, printable("\n\n".join(paragraphs)))


class Markdown(PlainText):
    kind = types.MarkupKind.Markdown

    def text(self, text: str) -> str:
        return _escaped(_one_line(text))

    def strong(self, text: str) -> str:
        return f"**{self.text(text)}**"

    def code(self, text: str) -> str:
        fence = _fence(text, shortest=1)
        padding = " " if "`" in text else ""
        return f"{fence}{padding}{_one_line(text)}{padding}{fence}"

    def message(self, text: str) -> str:
        parts = re.split(r"(?<!`)`([^`\s][^`]*)`(?!`)", _one_line(text))
        return "".join(self.code(part) if at % 2 else _escaped(part) for at, part in enumerate(parts))

    def block(self, text: str, language: str) -> str:
        fence = _fence(text, shortest=3)
        return f"{fence}{language}\n{text}\n{fence}"

    def lines(self, lines: Sequence[str]) -> str:
        return "  \n".join(lines)

    def command_link(self, text: str, command: str, argument: object) -> str:
        return f"[{self.text(text)}](command:{command}?{quote(json.dumps([argument]), safe='')})"


def inert(message: str) -> str:
    """For a message or a progress report, in which VS Code would make a link, even to a command."""
    return printable(message).replace("](", "] (")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|$#]", r"\\\g<0>", text)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _fence(text: str, shortest: int) -> str:
    """More backticks than the text has in a row, so that it cannot close the fence."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
