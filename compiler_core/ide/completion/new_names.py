"""Tells where the word being typed is a name of the user's own choosing.

Nothing may be offered there, since Enter accepts an offer: `program dot` would become `program dot_product`.
"""

from __future__ import annotations

import re

from compiler_core.ide.completion.unfinished import Group
from compiler_core.patterns import regex

# In a group's text, closed parentheses are empty.
_TYPE = (
    r"(?:(?:integer|real|complex|logical|character|double\s*(?:precision|complex))\b(?:\s*\(\)|\s*\*\s*(?:\d+|\(\)))?"
    r"|(?:type|class|procedure)\s*\(\))"
)
_PROCEDURE = rf"(?:(?:{_TYPE}|pure|impure|elemental|recursive|module)\s*)*(?:subroutine|function|entry)\s+"
_AT_THE_TOP = regex(
    rf"""
    (?:program|module|submodule\s*\(\)|block\s*data|interface|type|exit|cycle)\s+
    | {_PROCEDURE}
    | end\s*(?:program|module|submodule|subroutine|function|interface|type|block|associate|select|do|if)\s+
    | (?:{_TYPE}|type|enumerator)\s*(?:,[^:]*)?::(?:.*,)?\s*
    | {_TYPE}(?:[^:,]*\w[^:]*,)?\s+
    | {_TYPE}[^:,]*\w[^:]*,
    | (?:common|namelist)\s*/\s*
    """,
    re.VERBOSE,
)
_BEFORE_A_LIST = regex(rf"{_PROCEDURE}[\w$]+\s*(?:\(\).*\bresult\s*)?|(?:\w+\s*:\s*)?associate\s*")


def is_new_name(groups: list[Group]) -> bool:
    statement = groups[0].inside.lstrip("0123456789 ")
    if len(groups) == 1:
        return bool(_AT_THE_TOP.fullmatch(statement))
    is_in_a_list = len(groups) == 2 and _BEFORE_A_LIST.fullmatch(statement)
    return bool(is_in_a_list) and not groups[1].inside.rpartition(",")[2].strip()
