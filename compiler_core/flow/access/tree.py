"""The flow tree: a procedure reduced to what it reads, writes and calls, inside its control flow.

Each statement is a `Step` that lists its events in order. `Choice`, `Loop` and `Region` hold bodies, and
`Jump` leaves one. For example:

    do i = 1, n            Loop(counter="i", lower=1, upper=n)
      a(i) = b(i + 1)        Step(read b(i + 1), write a(i))

`procedure.py` builds it. Every analysis in `flow` reads it rather than the syntax.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Literal

from compiler_core.flow.access.affine import Affine, Interval, difference
from compiler_core.flow.access.conditions import Condition, Value
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import ancestor_clause
from compiler_core.openmp.sharing import ConstructPlan
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.records import NamedTuple, unique
from compiler_core.sema.symbols import Procedure, Signature, Variable
from compiler_core.spec.names import AttributeName, DirectiveName
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.directives import Clause, Directive
from compiler_core.syntax.statements import Stmt
from compiler_core.syntax.tree import node

Mode = Literal["read", "write", "allocate", "free", "point", "escape"]
"""`point` sets a pointer. After `escape`, code that we cannot follow may do anything with the data."""

Names = frozenset[str]
NO_NAMES: Names = frozenset()
JumpKind = Literal["exit", "cycle", "return", "stop", "goto"]
Label = int | str
"""A statement's label, or words such as `exit outer`."""


class Place(NamedTuple):
    """A variable, or a component of it, whatever the subscripts."""

    root: Variable
    path: tuple[Variable, ...] = ()

    @property
    def entity(self) -> Variable:
        return self.path[-1] if self.path else self.root

    @property
    def rank(self) -> int:
        return self.root.rank + sum(part.rank for part in self.path)

    def holds(self, other: Place) -> bool:
        return other.path[: len(self.path)] == self.path and self[:1] == other[:1]

    def __str__(self) -> str:
        return "%".join(part.name for part in (self.root, *self.path))


class Subscript(NamedTuple):
    lower: Affine | None
    upper: Affine | None
    names: Names = NO_NAMES
    """All that it is computed from."""
    form: Literal["index", "range", "whole", "some"] = "index"
    """`some` is an unknown choice among the elements of the range."""


@node
class Access:
    place: Place
    mode: Mode
    loc: Loc
    subscripts: tuple[Subscript, ...] = ()
    """Those of every part of the place, written or not."""
    inside: tuple[UnitId, Place] | None = None
    """The procedure that makes this access for a call at `loc`, and what the place is there."""
    operator: str = ""
    """That of the reduction which this access is part of, as both are in `s = s + x`."""
    guarded: bool = False
    """The procedure synchronises it, or makes it only sometimes."""

    @property
    def names(self) -> Names:
        return NO_NAMES.union(*(subscript.names for subscript in self.subscripts))

    @property
    def is_whole(self) -> bool:
        return all(subscript.form == "whole" for subscript in self.subscripts)


class Argument(NamedTuple):
    access: Access | None
    """None for an expression, whose reads are events of their own."""
    names: Names
    value: Affine | None
    attributes: frozenset[AttributeName]
    """Those of the dummy, if the interface is known."""
    constant: Value | None = None
    procedure: Procedure | None = None
    """One that is passed, for the callee to call."""
    condition: Condition[Place] | None = None
    """The value of a logical scalar."""


@node
class Invocation:
    name: str
    loc: Loc
    procedure: Procedure | None
    signature: Signature | None
    arguments: tuple[Argument | None, ...]
    """In the order of the dummies."""
    is_function: bool
    is_indirect: bool = False


# The nodes of the tree are equal only to themselves: those that an edit leaves alone stay the same objects.
@unique
class Step:
    loc: Loc
    stmt: Stmt | None
    events: tuple[Access | Invocation, ...]
    """In the order in which they happen."""
    intrinsics: tuple[tuple[str, syntax.Apply], ...] = ()
    constant: Value | None = None
    """What it assigns, if that is a constant. One that is not an integer or a logical value is a string."""
    condition: Condition[Place] | None = None
    """What it assigns to a logical scalar, if that is not a constant."""
    label: Label | None = None
    """A step that has one does nothing but mark where a jump lands."""

    @property
    def index(self) -> int:
        return self.loc.index

    @property
    def sources(self) -> Names:
        """The variables that it reads itself, and all that their subscripts are computed from."""
        found = set()
        for event in self.events:
            if type(event) is Access and event.mode == "read":
                found.add(event.place.root.name)
                for subscript in event.subscripts:
                    found |= subscript.names
        return frozenset(found)


class PartialStep(NamedTuple):
    """An assignment, with those of its accesses that are not mere repeats of earlier ones in its body."""

    step: Step
    events: tuple[Access, ...]


@unique
class Jump:
    loc: Loc
    kind: JumpKind
    """`goto` also stands for code that is not understood."""
    labels: tuple[Label, ...] = ()
    """Where it may land, unless that is at the innermost loop or is not known."""

    @property
    def index(self) -> int:
        return self.loc.index


class Fact(NamedTuple):
    """How an integer expression compares with zero."""

    value: Affine
    relation: Literal["==", "/=", ">="]
    left_out: Names = NO_NAMES
    """What the other side of an equality is computed from, if that side is not part of the value."""
    is_optional: bool = False
    """A test of data can take its place, as in `k == 1 .or. w(k) > 0`."""


@unique
class Arm:
    test: Step
    condition: syntax.Expr | None
    names: Names
    """All that the choice of this arm depends on."""
    body: Body
    condensed: CondensedBody
    holds: tuple[Fact, ...]
    """What may be true because this arm was chosen."""
    fails: tuple[Fact, ...]
    """What may be true if its own condition is false."""
    guard: Condition[Place] | bool | None
    """Its own condition in normal form, if it has one."""


@unique
class Choice:
    arms: tuple[Arm, ...]
    exhaustive: bool
    index: int


@unique
class Loop:
    head: Step
    counter: str | None
    lower: Affine | None
    upper: Affine | None
    step: Affine | None
    names: Names
    """All that its limits or its condition depend on."""
    skips: Names | None
    """All that the jumps in it depend on; None if there are none."""
    body: Body
    condensed: CondensedBody
    on_first_pass: Condition[Place] | None = None
    on_last_pass: Condition[Place] | None = None
    guard: Condition[Place] | bool | None = None
    """The condition of `do while`."""

    @property
    def index(self) -> int:
        return self.head.loc.index

    @property
    def stride(self) -> int | None:
        return self.step.value if self.step else None

    @property
    def values(self) -> Interval:
        if self.stride is None:
            return Interval(None, None)
        last = (
            self.lower.plus(Affine(self.stride), self.trips - 1) if self.lower and self.trips else self.upper
        )
        return Interval(self.lower, last) if self.stride > 0 else Interval(last, self.lower)

    @property
    def trips(self) -> int | None:
        span = difference(self.upper, self.lower)
        return None if span is None or not self.stride else max(span // self.stride + 1, 0)


class MappedPart(NamedTuple):
    path: tuple[Variable, ...]
    map_type: str
    section_by: str = ""
    """The mapper's name, if it maps only a section."""


@node
class Mapping:
    """An item of a `map`, `to` or `from` clause, or one that a rule implies."""

    access: Access
    map_type: str
    modifiers: tuple[str, ...]
    clause: Clause | None
    parts: tuple[MappedPart, ...] = ()
    """What mappers map in its place, if any applies."""

    @property
    def has_mapper(self) -> bool:
        return bool(self.parts)


@unique
class Region:
    """An OpenMP construct, or a standalone directive, which has neither plan nor body."""

    head: Step
    directive: Directive
    plan: ConstructPlan | None
    body: Body
    condensed: CondensedBody
    mappings: tuple[Mapping, ...]
    treatments: tuple[Treatment, ...]
    items: tuple[tuple[Clause, Access], ...]
    """The variables that its other clauses list."""
    associated: tuple[tuple[Variable, Place], ...] = ()
    """What the associate names among `treatments` stand for."""
    guard: Condition[Place] | bool | None = True
    """The `if` clause that decides whether it uses the device."""

    @property
    def index(self) -> int:
        return self.head.loc.index

    @property
    def loc(self) -> Loc:
        return Loc(self.head.loc.unit, self.head.loc.index, self.directive.start, self.directive.end)

    @property
    def names(self) -> tuple[DirectiveName, ...]:
        return self.plan.names if self.plan else self.directive.leaves

    @property
    def is_variant(self) -> bool:
        """Whether it is only one of the things that a `metadirective` may stand for."""
        return bool(self.plan and self.plan.node.metadirective)

    @property
    def is_kernel(self) -> bool:
        return (
            self.directive.leaves[0] == "target"
            and self.plan is not None
            and not ancestor_clause(self.directive)
        )


Node = Step | Jump | Choice | Loop | Region
Body = tuple[Node, ...]
CondensedBody = tuple[Node | PartialStep, ...]
"""A body without its repeats; see `condensed.py`."""
Context = tuple[Arm | Loop | Region, ...]
"""What lies around a node, from the outside in."""


def walk(body: Body, context: Context = ()) -> Iterator[tuple[Node, Context]]:
    """Every node in source order. The step of a test, a loop or a directive lies outside it."""
    pending: list[tuple[Node, Context]] = [(first, context) for first in reversed(body)]
    while pending:
        current, context = found = pending.pop()
        yield found
        if isinstance(current, Step | Jump):
            continue
        for frame in reversed(current.arms) if isinstance(current, Choice) else (current,):
            inner = (*context, frame)
            pending += [(child, inner) for child in reversed(frame.body)]
            pending.append((frame.test if isinstance(frame, Arm) else frame.head, context))


def steps(body: Body, context: Context = ()) -> Iterator[tuple[Step, Context]]:
    return ((found, around) for found, around in walk(body, context) if isinstance(found, Step))


def steps_at(body: Body, index: int) -> Iterator[Step]:
    """Those of one statement, found without a walk through the others."""
    end = bisect_right(body, index, key=attrgetter("index"))
    for found in body[bisect_left(body, body[end - 1].index, key=attrgetter("index")) : end] if end else ():
        frames = (
            found.arms if isinstance(found, Choice) else (found,) if isinstance(found, Loop | Region) else ()
        )
        heads = (frame.test if isinstance(frame, Arm) else frame.head for frame in frames)
        yield from (step for step in (found, *heads) if isinstance(step, Step) and step.index == index)
        for frame in frames:
            yield from steps_at(frame.body, index)


class Visit(NamedTuple):
    step: Step
    events: tuple[Access | Invocation, ...]
    context: Context


def visits(condensed: CondensedBody, context: Context = ()) -> list[Visit]:
    """Like `steps`, without the repeats."""
    found = []
    for member in condensed:
        if type(member) is PartialStep:
            found.append(Visit(member.step, member.events, context))
        elif type(member) is Step:
            found.append(Visit(member, member.events, context))
        elif isinstance(member, Choice | Loop | Region):
            for frame in member.arms if isinstance(member, Choice) else (member,):
                head = frame.test if isinstance(frame, Arm) else frame.head
                found.append(Visit(head, head.events, context))
                found += visits(frame.condensed, (*context, frame))
    return found


def frames(condensed: CondensedBody, context: Context = ()) -> Iterator[tuple[Arm | Loop | Region, Context]]:
    """Like `walk`, for what holds a body."""
    for member in condensed:
        if isinstance(member, _COMPOUND):
            for frame in member.arms if isinstance(member, Choice) else (member,):
                yield frame, context
                yield from frames(frame.condensed, (*context, frame))


_COMPOUND = (Choice, Loop, Region)


def regions(condensed: CondensedBody) -> tuple[tuple[Region, Context], ...]:
    return tuple((frame, around) for frame, around in frames(condensed) if isinstance(frame, Region))


def is_on_device(context: Context, otherwise: bool = False) -> bool:
    """By the innermost target region, if there is one."""
    for frame in reversed(context):
        if type(frame) is Region and frame.directive.leaves[0] == "target":
            return frame.is_kernel
    return otherwise


def on_device(found: list[Visit], otherwise: bool) -> list[Visit]:
    contexts = {id(item.context): item.context for item in found}
    wanted = {key for key, context in contexts.items() if is_on_device(context, otherwise)}
    return [item for item in found if id(item.context) in wanted]


def is_within(context: Context, *leaves: DirectiveName) -> bool:
    return any(isinstance(frame, Region) and name in frame.names for frame in context for name in leaves)
