"""The modes that `open`, a statement's specifiers and a format's descriptors set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from compiler_core.records import immutable
from compiler_core.spec.services import MODES

Specifiers = Mapping[str, str | int]


@immutable
class Modes:
    blank: str = MODES["blank"][0]
    decimal: str = MODES["decimal"][0]
    delim: str = MODES["delim"][0]
    pad: str = MODES["pad"][0]
    round: str = MODES["round"][0]
    sign: str = MODES["sign"][0]
    scale: int = 0
    has_delim: bool = False
    """Whether `delim` was given."""

    def changed(self, specifiers: Specifiers) -> Modes:
        changes = {key: value for key, value in specifiers.items() if key in MODES or key == "scale"}
        changes |= {"has_delim": True} if "delim" in changes else {}
        return replace(self, **changes) if changes else self  # type: ignore[arg-type]

    @property
    def point(self) -> str:
        return "." if self.decimal == "point" else ","

    @property
    def separator(self) -> str:
        return "," if self.decimal == "point" else ";"

    def sign_of(self, negative: bool) -> str:
        return "-" if negative else "+" if self.sign == "plus" else ""


MODE_EDITS: dict[str, Specifiers] = {
    **{f"b{value[0]}": {"blank": value} for value in MODES["blank"]},
    **{f"d{value[0]}": {"decimal": value} for value in MODES["decimal"]},
    **{f"r{value[0]}": {"round": value} for value in MODES["round"]},
    **{name: {"sign": value} for name, value in zip(("s", "sp", "ss"), MODES["sign"], strict=True)},
}
