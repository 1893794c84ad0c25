"""How directives are laid out on lines. Every edit that writes a directive goes by this.

A directive starts with a sentinel, `!$omp` or in fixed form also `c$omp` and `*$omp`. It goes on in lines
that repeat the sentinel with an `&`, and in free form each line before those ends in `&` too.
"""

import re
import textwrap

from compiler_core.patterns import regex
from compiler_core.results import Span
from compiler_core.source.forms import FIXED_WIDTH, FREE_LIMIT

SENTINEL = regex(
    r"(?P<indent>[ \t]*)(?P<sentinel>[!c*]\$omp)(?=(?P<continuation>[ \t]*&|\S|))", re.IGNORECASE
)
"""The whole match is the indent and the sentinel."""
_INCLUDE = regex(r"\s*(?:#|include\b)", re.IGNORECASE)
FREE_WIDTH = 100
"""Where we wrap free form. Compilers accept more."""


def column_limit(is_fixed: bool) -> int:
    return FIXED_WIDTH if is_fixed else FREE_LIMIT


def wrap_width(is_fixed: bool) -> int:
    return FIXED_WIDTH if is_fixed else FREE_WIDTH


def line_break(is_fixed: bool) -> str:
    """What ends a line of a directive that goes on."""
    return "\n" if is_fixed else " &\n"


def wrapped(text: str, start: str, continuation: str, is_fixed: bool) -> str | None:
    """The text on lines, the first after `start` and the others after `continuation`. None if too long."""
    ending = line_break(is_fixed).removesuffix("\n")
    rows = textwrap.wrap(
        text,
        wrap_width(is_fixed) - len(ending),
        initial_indent=start,
        subsequent_indent=continuation,
        expand_tabs=False,
        break_long_words=False,
        break_on_hyphens=False,
    )
    fits = max(map(len, rows)) + len(ending) <= column_limit(is_fixed)
    return line_break(is_fixed).join(rows) if fits else None


def is_upper_case(directive: str) -> bool:
    return directive[:2].isupper()


def is_include_line(line: str) -> bool:
    """A statement that is located on such a line comes from another file."""
    return bool(_INCLUDE.match(line))


def has_code_after(line: str, column: int) -> bool:
    return line[column:].strip()[:1] not in ("", "!")


def start_of(span: Span) -> Span:
    return Span(span.path, span.line, span.column, span.line, span.column)


def end_of(span: Span) -> Span:
    return Span(span.path, span.end_line, span.end_column, span.end_line, span.end_column)


def end_of_line(span: Span, lines: list[str]) -> Span:
    """The point after all that is on the span's last line, a comment included."""
    column = len(lines[span.end_line])
    return Span(span.path, span.end_line, column, span.end_line, column)
