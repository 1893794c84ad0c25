"""Shortens a kernel's IR to what reads well in a hover, which shows about 13 lines of 90 characters."""

import re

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
_OMISSION = re.compile(r"\s*// \.\.\.(?: (\d+))?")
_OPERATION = re.compile(r"\s*(?:%[^=(]* = )?\w+\.\w")
_TARGET = re.compile(r"^omp\.target\b", re.MULTILINE)


def abridge(excerpt: str) -> str:
    """From `omp.target` on, without types, and without its middle if it is still long."""
    start = found.start() if (found := _TARGET.search(excerpt)) else 0
    whole = _WITHIN_A_LIST.sub(" ", excerpt[start:].rstrip("\n")).split("\n")
    lines = [_STRING_OR_TYPES.sub(r"\1", line) for line in whole if not _EVIDENT.fullmatch(line)]
    if (omitted := len(lines) - MOST_LINES) > 1:
        head = MOST_LINES * 2 // 3
        lines[head : head + omitted] = [_comment_for(lines[head : head + omitted])]
    return "\n".join(piece for line in lines for piece in _wrapped(line))


def _comment_for(lines: list[str]) -> str:
    """It counts what the comments among them stand for, if they all say."""
    counts = [match[1] for match in map(_OMISSION.match, lines) if match]
    total = sum(int(each or 0) for each in counts) + sum(1 for line in lines if _OPERATION.match(line))
    return f"{_indent(lines[0])}// ..." + f" {total} operations" * all(counts)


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
