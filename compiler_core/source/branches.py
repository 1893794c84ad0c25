"""The `#if` branches around a line, and the change of macros that would make an inactive one active."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, islice, product
from typing import NamedTuple

from compiler_core.source.macros import NAME, Macro, PreprocessorError

_MOST_TRIALS = 200
_MOST_CHANGES = 4
_LONGEST_CONDITIONS = 2000


class Branch(NamedTuple):
    condition: str
    """As an `#if` expression; "1" for `#else`."""
    active: bool
    rival: str | None = None
    """The condition of an earlier branch that was taken instead."""
    is_else: bool = False


Branches = tuple[Branch, ...]
"""Outermost first."""


class _Changed(Mapping[str, Macro]):
    """Macros as a trial would leave them. Headers define thousands, too many to copy each time."""

    def __init__(self, macros: Mapping[str, Macro], changes: Mapping[str, int | None]) -> None:
        self._macros, self._changes = macros, changes

    def __getitem__(self, name: str) -> Macro:
        if name not in self._changes:
            return self._macros[name]
        if (value := self._changes[name]) is None:
            raise KeyError(name)
        return Macro(name, (str(value),))

    def __iter__(self) -> Iterator[str]:
        return (name for name in {*self._macros, *self._changes} if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def activation_advice(
    branches: Branches, macros: Mapping[str, Macro], holds: Callable[[str, Mapping[str, Macro]], bool]
) -> str | None:
    """Such as "define `USE_GPU`". None if no macro can do it, as under `#if 0`."""
    inactive = [branch for branch in branches if not branch.active]
    text = " ".join(f"{branch.condition} {branch.rival or ''}" for branch in inactive)
    if len(text) > _LONGEST_CONDITIONS:
        return None
    for changes in islice(_trials(text, macros), _MOST_TRIALS):
        changed = _Changed(macros, changes)
        with suppress(PreprocessorError):
            if all(
                holds(branch.condition, changed) and not (branch.rival and holds(branch.rival, changed))
                for branch in inactive
            ):
                return " and ".join(_described(name, value) for name, value in changes.items())
    return None


def _trials(conditions: str, macros: Mapping[str, Macro]) -> Iterator[dict[str, int | None]]:
    """New values for the macros that the conditions name, fewest first. None undefines a macro."""
    names = [
        name for name in dict.fromkeys(re.findall(rf"\b{NAME.pattern}", conditions)) if name != "defined"
    ]
    numbers = [int(digits) + step for digits in re.findall(r"\b\d{1,9}\b", conditions) for step in (0, 1)]
    values = list(dict.fromkeys([1, *numbers]))
    for count in range(1, _MOST_CHANGES + 1):
        for chosen in combinations(names, count):
            choices = [[None, *values] if name in macros else values for name in chosen]
            yield from (dict(zip(chosen, choice, strict=True)) for choice in product(*choices))


def _described(name: str, value: int | None) -> str:
    if value is None:
        return f"leave `{name}` undefined"
    return f"define `{name}`" if value == 1 else f"define `{name}={value}`"
