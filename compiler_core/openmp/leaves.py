"""Splits a compound directive into its leaves, and gives each its clauses, by OpenMP 5.2, section 17.2.

`target parallel do map(a) private(t)` becomes `target map(a)`, `parallel` and `do private(t)`. Most clauses
go to every leaf that accepts them; `_recipients` has the exceptions. A `loop` is replaced by the leaves that
share its iterations in the same way, so that lowering need not know it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from compiler_core.pft.nodes import OmpConstruct
from compiler_core.records import immutable
from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.syntax.directives import Argument, Clause, Word
from compiler_core.syntax.expressions import Apply, Component, Name

Binding = Literal["teams", "parallel", "thread", "unknown"]
"""What a `loop` construct would share its iterations among."""

_LOOP_AS: dict[str, tuple[DirectiveName, ...]] = {
    "teams": ("distribute", "parallel", "do"),
    "parallel": ("do",),
    "thread": ("simd",),
}
_WORKSHARING = frozenset({"do", "sections", "single", "taskloop"})


@immutable
class Leaf:
    name: DirectiveName
    clauses: tuple[Clause, ...]

    def clause(self, name: ClauseName) -> Clause | None:
        return next((clause for clause in self.clauses if clause.name == name), None)

    def all(self, *names: ClauseName) -> Iterator[Clause]:
        return (clause for clause in self.clauses if clause.name in names)


def words(arguments: Sequence[Argument]) -> list[str]:
    return [argument.text for argument in arguments if isinstance(argument, Word)]


def base_name(item: Argument) -> str | None:
    while isinstance(item, Apply | Component):
        item = item.base
    return item.id if isinstance(item, Name) else None


def clauses_of(construct: OmpConstruct) -> tuple[Clause, ...]:
    return construct.stmt.clauses + (construct.end.clauses if construct.end else ())


def binding_inside(names: Sequence[DirectiveName], outer: Binding) -> Binding:
    """What a `loop` binds to when it follows the leaves `names`."""
    if not names or names[-1] in ("taskgroup", "target data", "assume"):
        return outer
    return "teams" if names[-1] == "teams" else "parallel" if names[-1] == "parallel" else "thread"


def _leaf_names(construct: OmpConstruct, outer: Binding) -> tuple[DirectiveName, ...]:
    """`loop` gives way to the leaves that share its iterations in the same way, and `master` to `masked`."""
    names: tuple[DirectiveName, ...] = tuple(
        "masked" if name == "master" else name for name in construct.stmt.leaves
    )
    if names[-1] != "loop":
        return names
    bind = construct.stmt.clause("bind")
    implied = binding_inside(names[:-1], outer)
    asked = words(bind.args)[0] if bind else implied
    if implied == "unknown":
        return ("distribute",) if asked == "teams" else ("do",) if asked == "parallel" else ("simd",)
    # One thread that runs every iteration is right for any binding that has no matching construct around it.
    return names[:-1] + _LOOP_AS[asked if asked == implied else "thread"]


def _recipients(clause: Clause, names: tuple[DirectiveName, ...]) -> list[DirectiveName]:
    accepting = [name for name in names if name in CLAUSES[clause.name].leaves]
    if named := [name for name in accepting if name in words(clause.modifiers)]:
        return named
    if any(word in names for word in words(clause.modifiers)):
        return []
    shares_work = not _WORKSHARING.isdisjoint(names)
    match clause.name:
        case "private" | "linear":
            return accepting[-1:]
        case "default":
            return [name for name in accepting if name != "target"] or accepting
        case "nowait":
            return accepting[:1]
        case "reduction":
            return [name for name in accepting if not (name == "parallel" and shares_work)]
        case "firstprivate":
            skipped = {"parallel": shares_work, "teams": "distribute" in names}
            return [name for name in accepting if not skipped.get(name)]
    return accepting


def split(construct: OmpConstruct, outer: Binding, implied: Iterable[Clause] = ()) -> tuple[Leaf, ...]:
    names = _leaf_names(construct, outer)
    clauses = [clause for clause in (*clauses_of(construct), *implied) if clause.name != "bind"]
    dealt: dict[DirectiveName, list[Clause]] = {name: [] for name in names}
    copied_back = {
        base_name(item) for clause in clauses if clause.name in ("map", "lastprivate") for item in clause.args
    }
    for clause in clauses:
        # A clause that no leaf accepts stays on the first, where lowering refuses it.
        for name in _recipients(clause, names) or names[:1]:
            if (name, clause.name) == ("target", "firstprivate"):
                kept = tuple(item for item in clause.args if base_name(item) not in copied_back)
                dealt[name].append(replace(clause, args=kept))
            else:
                dealt[name].append(clause)
    return tuple(Leaf(name, tuple(dealt[name])) for name in names)
