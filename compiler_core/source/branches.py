"""The `#if` branches around a line, and the change of macros that would make an inactive one active."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, islice, product, starmap

from compiler_core.project.options import OPENMP_DATES
from compiler_core.records import NamedTuple
from compiler_core.source.macros import NAME, Macro, PreprocessorError

_MOST_TRIALS = 200
_MOST_CHANGES = 4
_MOST_SWITCHES = 100
_LONGEST_CONDITIONS = 2000


class Branch(NamedTuple):
    condition: str
    """As an `#if` expression; "1" for `#else`."""
    active: bool
    rival: str | None = None
    """The condition of an earlier branch that was taken instead."""
    is_else: bool = False
    earlier: tuple[str, ...] = ()
    """The conditions of the branches just before it in the same `#if`."""


Branches = tuple[Branch, ...]
"""Outermost first."""

Switch = tuple[tuple[str, int | None], ...]
"""New values for macros that together turn something on. None undefines a macro."""
Switches = tuple[Switch, ...]
"""The smallest ways to turn one thing on. Any of them will do."""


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


def switches(
    branches: Branches, macros: Mapping[str, Macro], holds: Callable[[str, Mapping[str, Macro]], bool]
) -> Switches:
    """There are none if no macro can do it, as under `#if 0`."""
    wanted = [branch.condition for branch in branches if not branch.active]
    unwanted = [
        condition for branch in branches if not branch.active for condition in (branch.rival, *branch.earlier)
    ]
    goals = dict.fromkeys(wanted, True) | dict.fromkeys(filter(None, unwanted), False)
    if sum(map(len, goals)) > _LONGEST_CONDITIONS or not all(goals[condition] for condition in wanted):
        return ()

    def is_met(condition: str, changes: Mapping[str, int | None]) -> bool:
        with suppress(PreprocessorError):
            return holds(condition, _Changed(macros, changes)) == goals[condition]
        return False

    unmet = " ".join(condition for condition in goals if not is_met(condition, {}))
    found: dict[frozenset[str], Switch] = {}
    for changes in islice(_trials(unmet, macros), _MOST_TRIALS):
        if any(len(names) < len(changes) for names in found):
            break
        if frozenset(changes) not in found and all(is_met(condition, changes) for condition in goals):
            found[frozenset(changes)] = tuple(changes.items())
    return tuple(found.values())


def fewest_macros(regions: Iterable[Switches]) -> list[tuple[Switch, int]]:
    """Switches that turn all the regions on, each with how many it adds, the best first.

    Set cover is hard, so this is greedy: it takes the switch that does most for each macro that it changes.
    """
    left = Counter(filter(None, regions))
    chosen: list[tuple[Switch, int]] = []
    while left and len(chosen) < _MOST_SWITCHES:
        reach: Counter[Switch] = Counter()
        for ways, number in left.items():
            reach.update(dict.fromkeys(ways, number))
        best = max(reach, key=lambda switch: reach[switch] / len(switch))
        done = [ways for ways in left if any(set(switch) <= set(best) for switch in ways)]
        chosen.append((best, sum(map(left.pop, done))))
    return chosen


def _trials(conditions: str, macros: Mapping[str, Macro]) -> Iterator[dict[str, int | None]]:
    """New values for the macros that the conditions name, fewest first. None undefines a macro."""
    names = [
        name for name in dict.fromkeys(re.findall(rf"\b{NAME.pattern}", conditions)) if name != "defined"
    ]
    text = " ".join((conditions, *("".join(macros[name].body) for name in names if name in macros)))
    numbers = [int(digits) + step for digits in re.findall(r"\b\d{1,9}\b", text) for step in (0, 1)]
    values = list(dict.fromkeys([1, *numbers]))
    for count in range(1, _MOST_CHANGES + 1):
        for chosen in combinations(names, count):
            choices = [[None, *values] if name in macros else values for name in chosen]
            yield from (dict(zip(chosen, choice, strict=True)) for choice in product(*choices))


def as_defines(switch: Switch) -> tuple[str, ...] | None:
    """As settings. None if it needs a macro to be left undefined, or another version of OpenMP."""
    if any(value is None or name == "_OPENMP" for name, value in switch):
        return None
    return tuple(name if value == 1 else f"{name}={value}" for name, value in switch)


def advice(switch: Switch) -> str:
    """Such as "define `USE_GPU`"."""
    return " and ".join(starmap(_described, switch))


def _described(name: str, value: int | None) -> str:
    if value is None:
        return f"leave `{name}` undefined"
    if name == "_OPENMP":
        versions = (version for version, date in OPENMP_DATES.items() if date == value)
        return next((f'set `openmp_version = "{v}"`' for v in versions), "set another `openmp_version`")
    return f"define `{name}`" if value == 1 else f"define `{name}={value}`"
