"""The words of OpenMP that may come next in a half-typed directive."""

from __future__ import annotations

import re
from collections.abc import Iterable

from compiler_core.ide.completion.unfinished import Group
from compiler_core.ide.hover.meanings import CLAUSE_MEANINGS, DIRECTIVE_MEANINGS
from compiler_core.records import NamedTuple
from compiler_core.spec.clauses import CLAUSES, ClauseSpec
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.spec.names import DirectiveName
from compiler_core.spec.restrictions import (
    ALL_MAP_TYPES,
    EXCLUSIVE,
    MAP_TYPES,
    ON_END,
    ONCE,
    QUALIFIED,
    takes,
)

_IN_EXPRESSIONS = ("variable", "constant", "procedure")
_OPERATORS = ("+", "*", ".and.", ".or.", ".eqv.", ".neqv.", "max", "min", "iand", "ior", "ieor")
_WITH_END = ("block", "loop", "statement")


class Offer(NamedTuple):
    words: dict[str, str]
    """With their meanings."""
    kinds: tuple[str, ...] = ()
    """Those of the user's names that fit too."""


def _read_name(words: list[str]) -> tuple[list[DirectiveName], list[str], dict[str, DirectiveName]]:
    """The leaves, the words after them, and the words that could go on with the name, each with its leaf."""
    leaves: list[DirectiveName] = []
    further: dict[str, DirectiveName] = {}
    while True:
        choices = DIRECTIVES[leaves[-1]].followers if leaves else DIRECTIVES
        spelt = {name: name.split() for name in choices if name not in leaves}
        for name, parts in spelt.items():
            if len(parts) > len(words) and parts[: len(words)] == words:
                further[" ".join(parts[len(words) :])] = name
        fitting = (name for name, parts in spelt.items() if words[: len(parts)] == parts)
        leaf = max(fitting, key=len, default=None)
        if leaf is None:
            return leaves, words, further
        leaves.append(leaf)
        words = words[len(spelt[leaf]) :]


def offer(groups: list[Group]) -> Offer:
    words = re.findall(
        r"\w+", re.sub(r"\b(target|declare)_|(?<=enter)_|(?<=exit)_", r"\1 ", groups[0].inside)
    )
    is_end = words[:1] == ["end"]
    leaves, written, further = _read_name(words[is_end:])
    if len(groups) > 2:
        return Offer({}, _IN_EXPRESSIONS)
    if len(groups) == 2:
        if spec := next((spec for spec in CLAUSES.values() if written[-1:] == [spec.name]), None):
            return _in_clause(spec, leaves, groups[1].inside)
        takes_names = leaves and not written and DIRECTIVES[leaves[-1]].arguments in ("variables", "variant")
        return Offer({}, ("variable", "procedure") if takes_names else ())
    found = {} if words else {"end": "Ends a construct."}
    for word, leaf in further.items():
        if not is_end or DIRECTIVES[leaf].association in _WITH_END:
            found[word] = DIRECTIVE_MEANINGS[leaf]
    is_in_name = bool(written and further)  # As after `target enter`.
    if leaves and not is_in_name:
        found |= {
            name: CLAUSE_MEANINGS[name] for name in _clauses(leaves, written, is_end) if name not in found
        }
    return Offer(found)


def _clauses(leaves: list[DirectiveName], written: list[str], is_end: bool) -> Iterable[str]:
    excluded = {other for pair in EXCLUSIVE for one, other in (pair, pair[::-1]) if one in written}
    for name in ON_END if is_end else CLAUSES:
        # A second `default` needs OpenMP 6.0, and a second flag says nothing.
        is_single = name == "default" or CLAUSES[name].optional or (name in ONCE and name not in QUALIFIED)
        if takes(tuple(leaves), name) and name not in excluded and not (is_single and name in written):
            yield name


def _in_clause(spec: ClauseSpec, leaves: list[DirectiveName], inside: str) -> Offer:
    kinds: tuple[str, ...] = {"variables": ("variable",), "expressions": _IN_EXPRESSIONS}.get(spec.shape, ())
    if spec.name in ("enter", "to") and leaves == ["declare target"]:
        kinds += ("procedure",)
    keywords, modifiers = set(spec.keywords), set(spec.modifiers)
    written = set(re.findall(r"\w+", inside))
    if spec.shape == "schedule" and written & keywords:
        return Offer({}, _IN_EXPRESSIONS)
    if spec.name == "map":
        fitting = MAP_TYPES.get(leaves[0] if leaves else "target", MAP_TYPES["target"])
        kinds_of_map = ALL_MAP_TYPES | {"storage"}
        modifiers -= kinds_of_map if written & kinds_of_map else ALL_MAP_TYPES.difference(fitting)
    if spec.name == "if":
        modifiers = set(spec.leaves.intersection(leaves))
    if ":" in inside:
        chosen, kinds = (modifiers, ()) if spec.modifiers_last else (keywords, kinds)
    elif spec.name.endswith("reduction"):
        chosen, kinds = modifiers | set(_OPERATORS), ()
    else:
        is_in_list = spec.modifiers_last or not written <= spec.modifiers
        chosen = keywords if is_in_list else keywords | modifiers
    return Offer(dict.fromkeys(sorted(chosen - written), ""), kinds)
