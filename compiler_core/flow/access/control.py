"""Control dependence: the tests that decide whether a statement is reached.

They are those of the branches around it, of the earlier branches that were not taken, and of the jumps that
come before it. Each condition is split at `.and.`, `.or.` and `.not.`:

    if (k > bottom(i)) cycle          an ordering that fails, on `k` and `bottom`, which `i` indexes
    if (k == 1) then
    else                              an equality that fails, which is `/=`
      p(i, k) = p(i, k - 1)

What matters of a test is its form, since that tells how many iterations of a loop may pass it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import REMAINDERS
from compiler_core.flow.access.expressions import names_in
from compiler_core.flow.access.slices import arithmetic_sources, operands
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Arm,
    Choice,
    CondensedBody,
    Context,
    Invocation,
    Jump,
    Loop,
    Names,
)
from compiler_core.records import NamedTuple
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Case

Relation = Literal["==", "/=", "ordering", "flag"]
_RESIDUES = frozenset({*REMAINDERS, "iand", "btest"})


class Test(NamedTuple):
    position: tuple[int, int]
    """The index of its statement, and its offset there."""
    holds: bool
    relation: Relation
    """With `holds` taken into account: an `==` that fails is `/=`."""
    names: Names
    """All that it reads."""
    direct: Names
    """Without real variables, and without what only indexes an array."""
    is_periodic: bool = False
    """It takes a remainder or a quotient, as the choice of a colour does."""


def _leaves(condition: syntax.Expr, holds: bool) -> Iterator[tuple[syntax.Expr, bool]]:
    match condition:
        case syntax.Paren(inner=inner):
            yield from _leaves(inner, holds)
        case syntax.Unary(".not.", operand):
            yield from _leaves(operand, not holds)
        case syntax.Chain(parts, (".and." | ".or.", *_)):
            yield from (leaf for part in parts for leaf in _leaves(part, holds))
        case _:
            yield condition, holds


def _relation(leaf: syntax.Expr, holds: bool) -> Relation:
    operator = leaf.operators[0] if isinstance(leaf, syntax.Chain) else ""
    if operator in ("==", "/="):
        return "==" if (operator == "==") == holds else "/="
    return "ordering" if operator in ("<", "<=", ">", ">=") else "flag"


def _tests(arm: Arm, holds: bool) -> Iterator[Test]:
    step = arm.test
    if isinstance(step.stmt, Case) and holds:
        yield Test((step.index, 0), holds, "==", arm.names, arm.names)
    has_atom = any(atom.operator in ("/", *REMAINDERS) for fact in arm.fails for atom, _ in fact.value.terms)
    for leaf, leaf_holds in _leaves(arm.condition, holds) if arm.condition else ():
        read = operands(step, leaf.start, leaf.end)
        direct = arithmetic_sources(read)
        if any("construct" in access.place.root.attributes for access in read):
            direct |= arm.names  # They hold what an associate name stands for.
        called = {event.name for event in step.events if isinstance(event, Invocation)} & names_in(leaf)
        names = direct.union(called, *(access.names | {access.place.root.name} for access in read))
        is_periodic = has_atom or not _RESIDUES.isdisjoint(names_in(leaf))
        relation = _relation(leaf, leaf_holds)
        yield Test((step.index, leaf.start), leaf_holds, relation, names, direct | called, is_periodic)


def _choosing(choice: Choice, chosen: Arm, is_taken: bool) -> Iterator[Test]:
    for arm in choice.arms:
        yield from _tests(arm, (arm is chosen) == is_taken)
        if arm is chosen:
            return


def _leaving(body: CondensedBody, is_in_loop: bool = False) -> Iterator[tuple[Test, ...]]:
    """For each jump out of the body, the tests under which it is not taken."""
    for node in body:
        if isinstance(node, Jump):
            if node.kind in ("return", "goto") or (node.kind != "stop" and not is_in_loop):
                yield ()
        elif isinstance(node, Loop) and node.skips is not None:
            yield from _leaving(node.condensed, True)
        elif isinstance(node, Choice):
            for arm in node.arms:
                for inner in _leaving(arm.condensed, is_in_loop):
                    yield inner or tuple(_choosing(node, arm, False))


class _Scan(NamedTuple):
    choices: dict[Arm, Choice]
    jumps: list[tuple[tree.Node, list[Test]]]


class ControlDependence:
    def __init__(self, body: CondensedBody) -> None:
        self._body = body
        self._scans: dict[int, _Scan] = {}
        self._of_arm: dict[Arm, list[Test]] = {}

    def tests(self, context: Context, index: int, start: int = -1) -> list[Test]:
        """For the statement with this index. With `start`, only inside the frame at that depth."""
        found: list[Test] = []
        for depth in range(start, len(context)):
            scan = self._scan(context[depth].condensed if depth >= 0 else self._body)
            inner = context[depth + 1] if depth + 1 < len(context) else None
            own = scan.choices[inner] if isinstance(inner, Arm) else inner
            limit = own.index if own else index
            found += (test for node, tests in scan.jumps if node.index < limit for test in tests)
            if isinstance(inner, Arm):
                if inner not in self._of_arm:
                    self._of_arm[inner] = list(_choosing(scan.choices[inner], inner, True))
                found += self._of_arm[inner]
            elif isinstance(inner, Loop) and (names := _mask(inner)):
                found.append(Test((inner.index, 0), True, "==", names, names))
        return found

    def _scan(self, body: CondensedBody) -> _Scan:
        if id(body) not in self._scans:
            compound = [node for node in body if isinstance(node, Choice | Loop)]
            choices = {arm: node for node in compound if isinstance(node, Choice) for arm in node.arms}
            jumps: list[tuple[tree.Node, list[Test]]] = [
                (node, tests)
                for node in compound
                if (tests := [test for jump in _leaving((node,)) for test in jump])
            ]
            self._scans[id(body)] = _Scan(choices, jumps)
        return self._scans[id(body)]


def _mask(loop: Loop) -> Names:
    """What the condition of a `do while` or the mask of a `do concurrent` reads."""
    if not loop.counter:
        return loop.names
    is_concurrent = not any(event.mode == "write" for event in loop.head.events if type(event) is tree.Access)
    return (loop.skips or NO_NAMES) if is_concurrent else NO_NAMES
