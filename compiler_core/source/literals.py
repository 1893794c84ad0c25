"""Telling code from the strings, Hollerith constants and comments within a line."""

from __future__ import annotations

from compiler_core.patterns import regex

OpenLiteral = str | int
"""What a line leaves open: a string's quote, the count of Hollerith characters still to come, or 0."""

MASK = '"'

# `/*(` starts an unlimited format item, and `real*8 h` is no Hollerith constant.
_LITERAL_OR_COMMENT = regex(r"""['"!]|/\*(?!\()|(?<![\w$])([1-9]\d{0,3})[hH]""")
_BEFORE_HOLLERITH = regex(r"(?:^|[,()\[/=.'\"]|[\d)] *\*) *$")


def mask(text: str, literal: OpenLiteral = 0, start: int = 0) -> tuple[str, OpenLiteral]:
    """The text from `start` up to its comment, with each character of a literal replaced by `MASK`."""
    parts = []
    position = start
    while True:
        if literal:
            end, literal = _literal_end(text, position, literal)
            parts.append(MASK * (end - position))
            position = end
            if literal:
                break
        match = _LITERAL_OR_COMMENT.search(text, position)
        if match is None or match[0] in ("!", "/*"):
            parts.append(text[position : match.start() if match else None])
            break
        if not match[1]:
            literal = match[0]
        elif _BEFORE_HOLLERITH.search(text[position : match.start()]):
            literal = int(match[1])
        parts.append(text[position : match.end()])
        position = match.end()
    return "".join(parts), literal


def _literal_end(text: str, start: int, literal: OpenLiteral) -> tuple[int, OpenLiteral]:
    if isinstance(literal, int):
        return min(start + literal, len(text)), max(start + literal - len(text), 0)
    # A doubled quote closes the string and opens another, which masks the same characters.
    end = text.find(literal, start)
    return (len(text), literal) if end < 0 else (end + 1, 0)


def blank_c_comments(text: str, literal: OpenLiteral, start: int) -> tuple[str, int | None]:
    """The line with blanks for its `/* */` comments, and the column of one that it leaves open."""
    parts = [text[:start]]
    position = start
    while True:
        opening = position + len(mask(text, literal, position)[0])
        if not text.startswith("/*", opening):
            return "".join(parts) + text[position:], None
        parts.append(text[position:opening])
        closing = text.find("*/", opening + 2)
        if closing < 0:
            return "".join(parts), opening
        position, literal = closing + 2, 0
        parts.append(" " * (position - opening))
