"""What one line is in free and in fixed source form, and how the lines of a statement join."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.files import FIXED_SUFFIXES, FREE_SUFFIXES
from compiler_core.project.settings import Settings
from compiler_core.records import NamedTuple
from compiler_core.source.layout import Fragment, Located, concatenated
from compiler_core.source.literals import OpenLiteral, mask
from compiler_core.source.model import Kind

_NO_BREAK_SPACE = "\xa0"
_LABEL_COLUMNS = 6
FIXED_WIDTH, FREE_LIMIT = 72, 132
_STANDARD_WIDTH = FIXED_WIDTH - _LABEL_COLUMNS
_WIDEST_PADDING = 1000
_UNLIMITED = 1 << 30

_SAMPLE = 20_000
_FREE_EVIDENCE = regex(
    r"(?:^|[\r\n]) {0,4}(?:module|subroutine|program|function|use|implicit|end|integer|real)\b", re.IGNORECASE
)
_FIXED_EVIDENCE = regex(r"(?:^|[\r\n])(?:[cC](?:[ \t]++[^=(]|[\r\n$*-])|\*[^/]| {5}[$+*>1-9.])")

_FREE_SENTINEL = regex(r"!\$(?:(omp)|(?=[\s&]))", re.IGNORECASE)
_FIXED_SENTINEL = regex(r"[c*!]\$(?:(omp)|(?=[ \d]{3}|[ \d]{0,2}\t))", re.IGNORECASE)
_TAB_FORMAT = regex(r"([ \d]{0,5})\t([1-9]?)")
_LABEL_FIELD = regex(r"[ 0-9]*")
_SEQUENCE_FIELD = regex(r"(?=.*\d)[\w .-]{7,8}|\s*&")
_OVERFLOW_GAP = " " * 4


class Head(NamedTuple):
    """What the start of a line says."""

    kind: Kind
    start: int
    """The column at which the statement's text starts or goes on."""
    continues: bool = False
    """The line has the mark of a continuation line."""
    label: int | None = None
    sentinel: int = 0
    """The column of a directive's sentinel."""
    misplaced: bool = False
    """Fixed form: there is text in the columns of the label."""


class Row(NamedTuple):
    """A line's share of a statement."""

    text: str
    origin: Fragment


def is_fixed_form(path: Path, text: str, settings: Settings) -> bool:
    """By the setting, else by the suffix, unless the text of a `.f` file is plainly free form."""
    if settings.source_form != "auto":
        return settings.source_form == "fixed"
    suffix = path.suffix.lower()
    if suffix in FREE_SUFFIXES:
        return False
    if _FIXED_EVIDENCE.search(text, 0, _SAMPLE) and suffix not in FIXED_SUFFIXES:
        return True
    free = len(_FREE_EVIDENCE.findall(text, 0, _SAMPLE))
    return suffix in FIXED_SUFFIXES and (not free or free <= len(_FIXED_EVIDENCE.findall(text, 0, _SAMPLE)))


def free_head(text: str, continued: Kind | None) -> Head | None:
    """None for a comment. `continued` is the kind of statement that the line before left open."""
    column = len(text) - len(text.lstrip())
    kind: Kind = "fortran"
    start = 0
    if column == len(text):
        return None
    if text[column] == "!":
        sentinel = _FREE_SENTINEL.match(text, column)
        if sentinel is None:
            return None
        kind, start = "omp" if sentinel[1] else "fortran", sentinel.end()
        if kind == "omp" and continued != "omp" and text[start : start + 1].strip() not in ("", "&"):
            return None
    rest = text[start:].lstrip()
    if kind == "fortran" and start and (not rest or rest[0] == "!" or (rest[0] == "&" and not continued)):
        return None
    if rest.startswith("&") and (continued == kind or (kind == "omp" and text[start] == "&")):
        return Head(kind, len(text) - len(rest) + 1, continues=True, sentinel=column)
    return Head(kind, start, sentinel=column)


def fixed_head(text: str) -> Head | None:
    """None for a comment."""
    text = text.replace(_NO_BREAK_SPACE, " ")
    if text.startswith("\f"):
        rest = text.lstrip("\f")
        head, shift = fixed_head(rest), len(text) - len(rest)
        return head and head._replace(start=head.start + shift, sentinel=shift)
    if text[:1] in "cC*!dD":
        sentinel = _FIXED_SENTINEL.match(text)
        if sentinel is None:
            return None
        if sentinel[1]:
            return Head("omp", min(_LABEL_COLUMNS, len(text)), continues=text[5:6] not in " \t0")
        text = "  " + text[2:]
    code = text.lstrip()
    column = len(text) - len(code)
    if not code or (code[0] == "!" and (column != 5 or "\t" in text[:5])):
        return None
    if text[0] == "&":
        return Head("fortran", 1, continues=True)
    if tabbed := _TAB_FORMAT.match(text):
        field, start, continues = tabbed[1], tabbed.end(), bool(tabbed[2])
    else:
        field, start, continues = text[:5], min(_LABEL_COLUMNS, len(text)), text[5:6] not in " 0"
    if not _LABEL_FIELD.fullmatch(field):
        return Head("fortran", column, misplaced=True)
    digits = field.replace(" ", "")
    return Head("fortran", start, continues, int(digits) if digits else None)


def fixed_width(settings: Settings) -> int | None:
    """How many characters of a fixed-form line count after its label. None leaves it to each statement."""
    length = settings.fixed_line_length
    return None if length == "auto" else length - _LABEL_COLUMNS if length else _UNLIMITED


def fixed_field(text: str, width: int | None) -> str:
    """What counts of a fixed-form line after its label. Short lines are padded, as literals need."""
    width = width or _natural_width(text)
    return text if width == _UNLIMITED else text[:width].ljust(min(width, _WIDEST_PADDING))


def fixed_code(line: str, settings: Settings) -> str:
    """A fixed-form line without what lies beyond its last column, such as a sequence number."""
    return line[: _LABEL_COLUMNS + (fixed_width(settings) or _natural_width(line[_LABEL_COLUMNS:]))]


def holds_code(text: str, width: int | None) -> bool:
    """Whether the part of a fixed-form line after its label is more than a comment or a sequence number."""
    return fixed_field(text, width).lstrip()[:1] not in ("", "!")


def join_fixed(rows: Sequence[Row], width: int | None) -> Located:
    """With no width given, text past column 72 counts if it looks like code and fits the statement."""
    if width is not None or all(len(row.text) <= _STANDARD_WIDTH for row in rows):
        return _joined(rows, [width or _STANDARD_WIDTH] * len(rows))[0]
    natural, masked = _joined(rows, [_natural_width(row.text) for row in rows])
    if not _is_whole(masked):
        for other in (_STANDARD_WIDTH, _UNLIMITED):
            located, masked = _joined(rows, [other] * len(rows))
            if _is_whole(masked):
                return located
    return natural


def _natural_width(text: str) -> int:
    overflow = text[_STANDARD_WIDTH:].rstrip()
    if not overflow:
        return _STANDARD_WIDTH
    gap = len(overflow) - len(overflow.lstrip())
    is_apart = text[: _STANDARD_WIDTH + gap].endswith(_OVERFLOW_GAP) and overflow[gap : gap + 1] not in ",=:)"
    return _STANDARD_WIDTH if is_apart or _SEQUENCE_FIELD.fullmatch(overflow) else _UNLIMITED


def _joined(rows: Sequence[Row], widths: Sequence[int]) -> tuple[Located, str | None]:
    """Also the text with its literals masked, or None if one is left open."""
    pieces = []
    masked = []
    literal: OpenLiteral = 0
    for (text, origin), width in zip(rows, widths, strict=True):
        padded = text if origin.use else fixed_field(text, width)
        code, literal = mask(padded, literal)
        if not literal:
            code = code[: len(code.rstrip()) + 1]
        masked.append(code)
        pieces.append((padded[: len(code)], origin))
    return concatenated(pieces), None if literal else "".join(masked)


def _is_whole(masked: str | None) -> bool:
    """Its strings and parentheses are closed, and no comma or operator dangles."""
    if masked is None:
        return False
    code = masked.replace(" ", "")
    return code.count("(") == code.count(")") and ",," not in code and not code.endswith(tuple(",+-=&"))
