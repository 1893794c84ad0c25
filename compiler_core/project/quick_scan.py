"""The names of the modules and procedures that a file seems to define, from a quick look at its bytes.

Nothing is preprocessed or parsed, so this may name too much; the parser has the last word.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from compiler_core.patterns import regex

Category = Literal["module", "procedure", "parent", "included", "called", "offload", "block data"]
"""A parent is a derived type that another extends, under its own name or after a rename.
What is included is the name of a file, without its folder. What is called may also be an array, or only
be given another name by a generic, a binding or a `use`.
The only name under `offload` is `target`, in a file that seems to have such directives. Likewise the
only one under `block data` is `data`."""

_NORMALISE = bytes.maketrans(
    string.ascii_uppercase.encode() + b"\r\t\f", string.ascii_lowercase.encode() + b"\n  "
)
_LONGEST_PREFIX = 200

_NEXT_LINE = rb" *+(?:!.*+)?\n(?:\s*+!.*+)*+\s*+"
_GAP = rb"(?: |&%s&?|\n++ {5}[^\s0])" % _NEXT_LINE
_NAME = rb"([a-z][\w$]*+(?:&%s&[\w$]++)*+)" % _NEXT_LINE
_END = rb"(?= *+(?:[!;\n]|\Z)| {8,}+[\w .]{1,8}+\n)"
_SPLIT = regex(rb"&%s&" % _NEXT_LINE)

_MODULE = regex(rb"module%s*+(?!procedure\b)%s%s" % (_GAP, _NAME, _END))
_SUBMODULE = regex(rb"submodule%s*+\( *%s[^)]{0,200}\)%s*+%s" % (_GAP, _NAME, _GAP, _NAME))
_PROCEDURE = regex(rb"[a-z]++%s*+%s" % (_GAP, _NAME))

_CALLED = regex(rb"(?<![\w$])([a-z][\w$]*+)%s*+\(" % _GAP)
_CALLED_BARE = regex(rb"(?:call|=>)%s*+(?:[^%%!;\n]{1,200}+%% *+)*+([a-z][\w$]*+)" % _GAP)
_GIVEN_A_NAME = regex(rb"(?:procedure|generic)\b((?:[^&!;\n]++|%s)*+)" % _GAP)
_WORD = regex(rb"[a-z][\w$]*+")

_NOTHING = regex(rb" *")
_ANYTHING = regex(rb".*")
_TYPE_AND_ATTRIBUTES = regex(rb"(?!c |\*| *end *$| *call )[\w *(),=:.+&$-]*")
_HEADINGS: dict[Category, list[tuple[bytes, re.Pattern[bytes], re.Pattern[bytes]]]] = {
    # A keyword, what may stand before it in its statement, and the heading from the keyword on.
    "module": [(b"module", _NOTHING, _MODULE), (b"submodule", _NOTHING, _SUBMODULE)],
    "procedure": [
        (b"subroutine", _TYPE_AND_ATTRIBUTES, _PROCEDURE),
        (b"function", _TYPE_AND_ATTRIBUTES, _PROCEDURE),
        (b"entry", _NOTHING, _PROCEDURE),
        (b"procedure", regex(rb" *module +"), _PROCEDURE),
    ],
    "included": [
        (b"include", _ANYTHING, regex(rb"""include *+["'<](?:[^"'>\n]{0,500}/)?([\w.+-]++)["'>]"""))
    ],
    "parent": [
        (b"extends", _ANYTHING, regex(rb"extends%s*+\(%s*+%s" % (_GAP, _GAP, _NAME))),
        (b"=>", _ANYTHING, regex(rb"=>%s*+%s" % (_GAP, _NAME))),
    ],
}


def defined_names(data: bytes, category: Category) -> frozenset[str]:
    """In lower case. A submodule is named `ancestor:name`."""
    text = data.removeprefix(b"\xef\xbb\xbf").translate(_NORMALISE)
    if category == "offload":
        return frozenset(["target"] if b"$omp" in text and b"target" in text else [])
    if category == "block data":
        return frozenset(["data"] if re.search(rb"block%s*+data" % _GAP, text) else [])
    if category == "called":
        return _called(text)
    return frozenset(
        b":".join(_SPLIT.sub(b"", name) for name in match.groups()).decode()
        for keyword, prefix, heading in _HEADINGS[category]
        for start in _occurrences(text, keyword)
        if (match := heading.match(text, start)) and _may_precede(prefix, text, start)
    )


@lru_cache(maxsize=2)
def _called(text: bytes) -> frozenset[str]:
    """A file that is checked is scanned both as it is on disk and as it was read."""
    text = _SPLIT.sub(b"", text)
    listed = _WORD.findall(b" ".join(_GIVEN_A_NAME.findall(text)))
    return frozenset(map(bytes.decode, {*_CALLED.findall(text), *_CALLED_BARE.findall(text), *listed}))


def _occurrences(text: bytes, keyword: bytes) -> Iterator[int]:
    start = text.find(keyword)
    while start >= 0:
        yield start
        start = text.find(keyword, start + len(keyword))


def _may_precede(prefix: re.Pattern[bytes], text: bytes, start: int) -> bool:
    line = text[max(0, start - _LONGEST_PREFIX) : start].rpartition(b"\n")[2]
    return b"!" not in line and prefix.fullmatch(line.rpartition(b";")[2]) is not None
