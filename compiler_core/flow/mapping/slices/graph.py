"""The control-flow graph of a slice.

Blocks are numbered in source order, which the solver uses to visit a block after those that lead to it. A
loop is tested at its end, and one with a counter is taken to run at least once.
"""

from __future__ import annotations

from dataclasses import field

from compiler_core.flow.access.conditions import variables_of
from compiler_core.flow.access.tree import Label
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.slicing import (
    Body,
    Change,
    Choice,
    Instruction,
    Invoke,
    Item,
    Repetition,
)
from compiler_core.flow.storage.paths import Path
from compiler_core.pft.location import Loc
from compiler_core.records import NamedTuple, unique


class LoopScope(NamedTuple):
    loop: ev.Loop
    last: int
    """The index of the last statement in it that concerns the object."""
    flags: int
    depth: int
    """How many branches lie around it."""


class Nesting(NamedTuple):
    loops: tuple[LoopScope, ...] = ()
    depth: int = 0
    is_occasional: bool = False
    """A branch around it may go either way in one call, or tests what is not known."""


class Way(NamedTuple):
    """One arm of a fork."""

    arm: ev.Arm
    block: Block
    flags: int
    """What is done to the object on the way to where the arms meet again."""
    targets: frozenset[Path]
    """What it makes a pointer point to."""
    ending: str
    """The kind of the jump that ends it, if one does."""


class Fork(NamedTuple):
    branch: ev.Branch
    ways: tuple[Way, ...]


class LoopTest(NamedTuple):
    loop: ev.Loop
    body: Block
    after: Block
    is_entry: bool


class Leave(NamedTuple):
    """The end of the arms of the branch with this index, or of any branch."""

    branch: int | None
    block: Block


class Return(NamedTuple):
    loc: Loc


@unique
class Block:
    number: int = 0
    nesting: Nesting = Nesting()
    instructions: list[Instruction] = field(default_factory=list)
    end: Block | Fork | LoopTest | Leave | Return | None = None
    """None where the program stops."""


def entry_block(body: Body) -> Block:
    builder = _Builder(body)
    entry = builder.start(Block(), Nesting())
    builder.body(body, Nesting())
    return entry


def _leaves(body: Body) -> list[Item]:
    found: list[Item] = []
    for item in body.items:
        inner = (
            item.arms if isinstance(item, Choice) else (item.body,) if isinstance(item, Repetition) else None
        )
        found += [item] if inner is None else [leaf for part in inner for leaf in _leaves(part)]
    return found


def _index(item: Item) -> int:
    return -1 if isinstance(item, Change | Choice | Repetition) else item.loc.index


def _flags(item: Item) -> int:
    if isinstance(item, Invoke):
        return item.flags
    if isinstance(item, ev.Task):
        flags = fp.WAIT if item.depends and not item.nowait else 0
        for inner in item.body:
            flags |= fp.flags_of(inner)
        return flags
    return (
        0
        if isinstance(item, Change | Choice | Repetition)
        else fp.WAIT
        if type(item) is ev.Wait
        else fp.flags_of(item)
    )


def _changed(leaves: list[Item]) -> set[Path]:
    by_calls = (change.path for leaf in leaves if isinstance(leaf, Invoke) for change in leaf.changes)
    return {*by_calls, *(leaf.path for leaf in leaves if isinstance(leaf, Change))}


class _Builder:
    def __init__(self, whole: Body) -> None:
        self._leaves = _leaves(whole)
        self._landings = {
            leaf.label: (leaf.loc.index, Block()) for leaf in self._leaves if type(leaf) is ev.Landing
        }
        self._changed = _changed(self._leaves)
        self._loops: list[tuple[Block, Block]] = []
        """Where `cycle` and `exit` lead."""
        self._count = 0
        self._block = Block()

    def start(self, block: Block, nesting: Nesting) -> Block:
        self._count += 1
        block.number, block.nesting, self._block = self._count, nesting, block
        return block

    def body(self, body: Body, nesting: Nesting) -> None:
        for item in body.items:
            if isinstance(item, Choice):
                self._choice(item, nesting)
            elif isinstance(item, Repetition):
                self._repetition(item, nesting)
            elif isinstance(item, ev.Landing):
                self._block.end = block = self._landings[item.label][1]
                self.start(block, nesting)
            elif isinstance(item, ev.Jump):
                self._jump(item)
                self.start(Block(), nesting)
            else:
                self._block.instructions.append(item)

    def _jump(self, jump: ev.Jump) -> None:
        if jump.label in self._landings and jump.label is not None:
            self._block.end = Leave(None, self._landings[jump.label][1])
        elif jump.kind in ("exit", "cycle") and self._loops:
            self._block.end = Leave(None, self._loops[-1][jump.kind == "exit"])
        elif jump.kind == "return":
            self._block.end = Return(jump.loc)

    def _passed_over(self, jump: ev.Jump, nesting: Nesting) -> int:
        """What a jump forwards leaves undone. One that ends a loop is its way out, and skips nothing."""
        loop = nesting.loops[-1] if nesting.loops else None
        label: Label | None = jump.label
        end = self._landings[label][0] if label is not None and label in self._landings else None
        if jump.kind == "cycle" and loop and end is None:
            end = loop.last + 1
        if jump.kind == "return" and not any(scope.loop.guard is True for scope in nesting.loops):
            end = _index(self._leaves[-1]) + 1
        elif end is None or (loop and end > loop.last + 1):
            return 0
        flags = 0
        for leaf in self._leaves:
            flags |= _flags(leaf) if jump.loc.index < _index(leaf) < end else 0
        return flags

    def _choice(self, choice: Choice, nesting: Nesting) -> None:
        branch, fork, after = choice.branch, self._block, Block()
        guards = [arm.guard for arm in branch.arms]
        counters = {scope.loop.counter for scope in nesting.loops}
        tested = {path for guard in guards if isinstance(guard, tuple) for path in variables_of(guard)}
        varies = None in guards or not tested.isdisjoint(self._changed | counters)
        inside = Nesting(nesting.loops, nesting.depth + 1, nesting.is_occasional or varies)
        jumps = [
            last if body.items and type(last := body.items[-1]) is ev.Jump else None for body in choice.arms
        ]
        passed_over = 0
        for jump in jumps:
            passed_over |= self._passed_over(jump, nesting) if jump else 0
        ways = []
        for arm, body, jump in zip(branch.arms, choice.arms, jumps, strict=True):
            flags = body.flags if jump else body.flags | passed_over
            targets = frozenset(
                leaf.target for leaf in _leaves(body) if type(leaf) is ev.Point and leaf.target
            )
            ways.append(Way(arm, self.start(Block(), inside), flags, targets, jump.kind if jump else ""))
            self.body(body, inside)
            self._block.end = Leave(branch.loc.index, after)
        fork.end = Fork(branch, tuple(ways))
        self.start(after, nesting)

    def _repetition(self, repetition: Repetition, nesting: Nesting) -> None:
        loop, leaves = repetition.loop, _leaves(repetition.body)
        last = max(map(_index, leaves), default=loop.loc.index)
        scope = LoopScope(loop, last, repetition.body.flags, nesting.depth)
        inside = nesting._replace(loops=(*nesting.loops, scope))
        first, test, after = Block(), Block(), Block()
        self._block.end, test.end = (LoopTest(loop, first, after, is_entry) for is_entry in (True, False))
        self._loops.append((test, after))
        self.start(first, inside)
        self.body(repetition.body, inside)
        self._loops.pop()
        self._block.end = test
        self.start(test, inside)
        self.start(after, nesting)
