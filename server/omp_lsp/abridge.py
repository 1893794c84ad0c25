"""Shortens a kernel's IR to what reads well in a hover, which shows about 13 lines of 90 characters."""

import re
from itertools import groupby

WIDTH = 88
MOST_LINES = 60
_MOST_LINES_OF_A_LIST = 3

_TYPE = r'(?:![\w.]+|[if]\d+|bf16|index|complex|tuple|none)(?:<[^%@"{}()\n]*(?<!-)>)?'
_TYPES = rf"{_TYPE}(?:, {_TYPE})*"
_SIGNATURE = rf"(?:\((?:{_TYPES})?\)|{_TYPES})"
_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_TYPES = re.compile(rf"({_STRING})| : {_SIGNATURE}(?: -> {_SIGNATURE})?(?=[ ,)\]]|$)")
_WITHIN_A_LIST = re.compile(r"(?<=,)\n +|\n +(?=: )")
_ITEM = re.compile(rf"(?: inclusive)?(?:{_STRING}|\([^()\"]{{,40}}\)|(?! inclusive)[^,])*,?")
# A whole number is named after its value, and a region's closing brace implies its terminator.
_EVIDENT = re.compile(r"\s*(%c-?\d\w* = arith\.constant .*|omp\.terminator|omp\.yield)")
_STRUCTURE = re.compile(r"\s*(omp\.|[}^]|\w+\(|.*\{$)")
_TARGET = re.compile(r"^omp\.target\b", re.MULTILINE)


def abridge(excerpt: str, longest_run: int) -> str:
    """From `omp.target` on, without types, and with runs of plain operations cut to `longest_run`."""
    start = found.start() if (found := _TARGET.search(excerpt)) else 0
    whole = _WITHIN_A_LIST.sub(" ", excerpt[start:].rstrip("\n")).split("\n")
    lines = (_STRING_OR_TYPES.sub(r"\1", line) for line in whole if not _EVIDENT.fullmatch(line))
    # Before an SPMD kernel's loop there is only the unpacking of its arguments.
    is_preamble = whole[-1].endswith('"spmd"}')
    kept: list[str] = []
    for is_structure, group in groupby(lines, key=lambda line: bool(_STRUCTURE.match(line))):
        run = list(group)
        if is_structure:
            is_preamble = is_preamble and not any("omp.loop_nest" in line for line in run)
        else:
            run = _cut(run, 0 if is_preamble else longest_run)
        kept += run
    return "\n".join(piece for line in _cut(kept, MOST_LINES) for piece in _wrapped(line))


def _cut(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    head = most * 2 // 3
    return [*lines[:head], f"{_indent(lines[head])}// ...", *lines[len(lines) - most + head :]]


def _wrapped(line: str) -> list[str]:
    """Broken between the items of a list. A long list loses its middle."""
    first, *items = [item for item in _ITEM.findall(line) if item] or [line]
    hanging = _indent(line) + "   "  # An item brings its own blank.
    pieces = [first]
    for item in items:
        if len(pieces[-1] + item) > WIDTH:
            pieces.append(hanging)
        pieces[-1] += item
    if len(pieces) > _MOST_LINES_OF_A_LIST:
        pieces[_MOST_LINES_OF_A_LIST - 1 :] = [f"{hanging} ...,{items[-1]}"]
    return pieces


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
