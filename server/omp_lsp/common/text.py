"""Text on its way to an editor, a script or a terminal."""

import io

from compiler_core.patterns import regex

_SURROGATE = regex("[\ud800-\udfff]")


def printable(text: str) -> str:
    """Show each byte that could not be decoded as U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def split_lines(text: str) -> list[str]:
    """The lines with their ends. Unlike `str.splitlines`, this does not break at a form feed."""
    return io.StringIO(text, newline="").readlines()


def line_at(lines: list[str], number: int) -> str:
    """A line without its end, or nothing if it lies past the last."""
    return lines[number].rstrip("\r\n") if number < len(lines) else ""


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
