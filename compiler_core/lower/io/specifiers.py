"""The specifiers that each I/O statement supports."""

from __future__ import annotations

from compiler_core.lower.context import Context
from compiler_core.records import NamedTuple
from compiler_core.spec.services import MODES
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Io


class Specifier(NamedTuple):
    category: str
    """Empty for a unit, a format or a label."""
    is_given: bool = False
    is_reported: bool = False


def _given(category: str, names: str) -> dict[str, Specifier]:
    return dict.fromkeys(names.split(), Specifier(category, is_given=True))


def _reported(category: str, names: str) -> dict[str, Specifier]:
    return dict.fromkeys(names.split(), Specifier(category, is_reported=True))


def _special(names: str) -> dict[str, Specifier]:
    return dict.fromkeys(names.split(), Specifier(""))


_MODES = " ".join(MODES)
_COMMON = _special("unit err") | _reported("integer", "iostat") | _reported("character", "iomsg")
_TRANSFER = _COMMON | _special("fmt nml") | _given("integer", "pos rec") | _reported("integer", "id")
_TRANSFER |= _given("character", f"advance asynchronous {_MODES}")

SPECIFIERS: dict[str, dict[str, Specifier]] = {
    "print": _special("fmt"),
    "write": _TRANSFER,
    "read": _TRANSFER | _special("end eor") | _reported("integer", "size"),
    "open": _COMMON
    | _given("character", f"file access action asynchronous convert encoding form position status {_MODES}")
    | _given("integer", "recl")
    | _reported("integer", "newunit"),
    "close": _COMMON | _given("character", "status"),
    "inquire": _COMMON
    | _given("character", "file")
    | _given("integer", "id")
    | _reported("logical", "exist opened named pending")
    | _reported("integer", "number pos recl size nextrec iolength")
    | _reported("character", f"name access action form position read write readwrite {_MODES}")
    | _reported("character", "asynchronous convert encoding")
    | _reported("character", "sequential stream direct formatted unformatted"),
    **dict.fromkeys(("flush", "rewind", "backspace", "endfile"), _COMMON),
    "wait": _COMMON | _special("end eor") | _given("integer", "id"),
}


def by_keyword(ctx: Context, node: Io) -> dict[str, syntax.Expr]:
    if node.keyword not in SPECIFIERS:
        ctx.refuse(f"`{node.keyword}` is not supported")
    found: dict[str, syntax.Expr] = {}
    positional = iter(("unit", "fmt"))
    for control in node.controls:
        key, value = (
            (control.name, control.value)
            if isinstance(control, syntax.Keyword)
            else (next(positional, "fmt"), control)
        )
        if key not in SPECIFIERS[node.keyword]:
            ctx.refuse(f"`{key}=` is not supported in `{node.keyword}`")
        if key in found:
            ctx.refuse(f"`{key}=` is given twice")
        found[key] = value
    return found
