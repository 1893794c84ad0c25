"""What lowering knows at one point of one procedure, and how a rule lowers the nodes inside its own.

A `Context` is immutable. A construct that changes what names mean lowers its body with a changed copy, so
nothing has to be undone afterwards:

    ctx.binding({counter: Register(value)}).body(node.body)

All copies share the builder and `collected`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from typing import Literal, NoReturn, TypeVar

from compiler_core.ir import Builder, Label, Op, Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.ir.verifier import successors
from compiler_core.lower.elements import Elements
from compiler_core.lower.storage import ArrayPlace, Place, Storage, Unavailable
from compiler_core.openmp.sharing import ConstructPlan
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import Body, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.records import NamedTuple, immutable, mutable
from compiler_core.results import Side
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Call, Expr, Invalid
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import RecordRef
from compiler_core.spec.names import DirectiveName
from compiler_core.syntax.expressions import Constant
from compiler_core.syntax.statements import Action, Stmt

T = TypeVar("T")

_LABEL_WIDTH = 60


class RetractingBuilder(Builder):
    @contextmanager
    def retracting(self) -> Iterator[None]:
        """Takes back what was built inside, if that ends in `Unsupported`."""
        blocks = self._frames[-1].region.blocks
        block_count, op_count = len(blocks), len(blocks[-1].ops)
        try:
            yield
        except Unsupported:
            del blocks[block_count:]
            del blocks[-1].ops[op_count:]
            raise

    @contextmanager
    def volatile(self, is_volatile: bool) -> Iterator[None]:
        outer, self.is_volatile = self.is_volatile, is_volatile
        try:
            yield
        finally:
            self.is_volatile = outer

    def branch_targets(self) -> set[Label]:
        """Those of the region that is being filled, so far."""
        return {label for block in self._frames[-1].region.blocks for label in successors(block)}


@immutable
class Switch:
    """A function that acts according to a dynamic type; see `switches.py`."""

    action: Literal["call", "extends", "initialise", "copy", "assign", "destroy", "free"]
    declared: RecordRef | None
    """It has cases for the extensions of this type or, without one, for all types."""
    rank: int = 0
    binding: str = ""


@immutable
class JumpTargets:
    name: str | None
    exit: Label | None
    cycle: Label | None = None
    """Only a loop has one."""


class InPlace(NamedTuple):
    """An array that a loop reduces by atomic updates; see `omp/in_place.py`."""

    original: ArrayPlace
    has_copy: Value | None
    """Whether the run finds it small enough for a private copy after all."""


@mutable
class Collected:
    """What lowering a procedure yields beside its IR."""

    problems: list[tuple[Loc, str]] = field(default_factory=list)
    stand_ins: dict[Op, tuple[Loc, str]] = field(default_factory=dict)
    """The opaque calls, each with its problem."""
    callees: dict[UnitId, None] = field(default_factory=dict)
    targets: dict[int, Op] = field(default_factory=dict)
    warnings: list[tuple[Loc, str]] = field(default_factory=list)
    switches: dict[Switch, None] = field(default_factory=dict)
    dynamic_types: dict[RecordRef, None] = field(default_factory=dict)
    """The derived types that it gives to polymorphic objects."""
    only_for_nvidia: list[Loc] = field(default_factory=list)
    """Where an AMD GPU would get another variant."""
    record_types: dict[RecordRef, ir.RecordType] = field(default_factory=dict)
    """Kept, since every use of a component asks for its record's."""


@immutable
class Dispatch:
    """The entry points of `expressions.py` and `statements.py`, which the files below them cannot import."""

    value: Callable[[Context, Expr], Value]
    elements: Callable[[Context, Expr], Elements]
    place: Callable[[Context, Expr], Place]
    call: Callable[[Context, Call], Op]
    statement: Callable[[Context, Stmt], None]
    body: Callable[[Context, Body, int | None], None]


@immutable
class Context:
    """Passed down by value: a construct lowers its body with a changed copy."""

    db: Database
    b: RetractingBuilder
    unit: UnitId
    side: Side
    typer: Typer
    dispatch: Dispatch
    collected: Collected
    storage: Mapping[Variable, Storage] = field(default_factory=dict)
    areas: dict[Variable, Value] = field(default_factory=dict)
    """The memory of each local `equivalence`, by its first variable."""
    defined_areas: set[object] = field(default_factory=set)
    """The static ones, whose initial values are worked out once for all their members."""
    entry: tuple[str, Label] | None = None
    """The `entry` statement at which this function starts."""
    originals: Mapping[Variable, Storage] = field(default_factory=dict)
    """The procedure's own variables, which its internal procedures see whatever is private here."""
    presence: Mapping[Variable, Value] = field(default_factory=dict)
    """Whether each optional dummy is present."""
    shared: frozenset[Variable] = frozenset()
    """What all threads of the current team share."""
    mapped: frozenset[Variable] = frozenset()
    """What the enclosing target region has mapped, and so cannot reallocate."""
    in_place: Mapping[Variable, InPlace] = field(default_factory=dict)
    constructs: tuple[DirectiveName, ...] = ()
    """The leaves around this place, from the innermost `target` on."""
    plans: Mapping[int, ConstructPlan] = field(default_factory=dict)
    """By directive, those that hold in this variant of a `metadirective`, in the place of the unit's."""
    in_target: bool = False
    detached: bool = False
    """This is the device's view of a host procedure: only target regions, with placeholders for the rest."""
    sketched: bool = False
    """Only for a hover, which shows the nest: a run of assignments ends after its second."""
    host_clauses: Mapping[tuple[int, str], Value | None] = field(default_factory=dict)
    """By directive and name, the clauses that the host has evaluated. The device has no value for them."""
    host_ranges: Mapping[int, Sequence[Sequence[Value]]] = field(default_factory=dict)
    """By directive, the bounds and steps that the host has evaluated."""
    labels: Mapping[int, Label] = field(default_factory=dict)
    jumps: tuple[JumpTargets, ...] = ()
    leave: Label | None = None
    """Where `return` goes."""

    def value(self, expr: Expr) -> Value:
        """Lowers a scalar expression."""
        return self.dispatch.value(self, expr)

    def index(self, expr: Expr) -> Value:
        """Lowers an integer expression to a value of the type `index`."""
        return self.b.index(self.dispatch.value(self, expr))

    def elements(self, expr: Expr) -> Elements:
        """Lowers an expression of any rank to a rule that computes one element."""
        return self.dispatch.elements(self, expr)

    def place(self, expr: Expr) -> Place:
        """Evaluates a function reference or an array constructor, and gives the memory that holds it."""
        return self.dispatch.place(self, expr)

    def array_place(self, expr: Expr) -> ArrayPlace:
        place = self.dispatch.place(self, expr)
        assert isinstance(place, ArrayPlace)
        return place

    def call(self, call: Call) -> Op:
        """Lowers a call, and leaves its result as the procedure returns it."""
        return self.dispatch.call(self, call)

    def statement(self, statement: Stmt) -> None:
        self.dispatch.statement(self, statement)

    def body(self, nodes: Body, end_label: int | None = None) -> None:
        """Lowers a sequence of statements. `end_label` is that of the statement that closes it."""
        self.dispatch.body(self, nodes, end_label)

    def valid(self, expr: Expr) -> Expr:
        """The expression, unless typing it failed."""
        if isinstance(expr, Invalid):
            self.refuse(expr.type.reason)
        return expr

    def refuse(self, message: str) -> NoReturn:
        raise Unsupported(self.b.loc, message)

    def warn(self, message: str) -> None:
        """Of code that is not Fortran, but that compilers translate all the same."""
        self.collected.warnings.append((self.b.loc or self.at(0), message))

    def stop(self, message: str) -> None:
        """Ends the program with an error, if the run gets here."""
        self.statement(Action("error stop", (Constant("character", message, None, 0, 0),)))

    @property
    def device_type(self) -> str | None:
        """The `declare target` mark of a function or constant that lowering itself defines."""
        return "any" if self.side == "device" else None

    def at(self, index: int) -> Loc:
        return Loc(self.unit, index)

    def storage_of(self, variable: Variable) -> Storage:
        storage = self.storage.get(variable) or Unavailable(f"`{variable.name}` cannot be reached here")
        if isinstance(storage, Unavailable):
            self.refuse(storage.reason)
        return storage

    def presence_of(self, variable: Variable) -> Value:
        return self.presence.get(variable) or self.refuse(
            f"whether `{variable.name}` is present is unknown here"
        )

    def binding(self, storage: Mapping[Variable, Storage]) -> Context:
        return replace(self, storage={**self.storage, **storage}) if storage else self

    def privatised(self, copies: Mapping[Variable, Storage]) -> Context:
        """With private copies in the place of these variables."""
        shared, mapped = self.shared.difference(copies), self.mapped.difference(copies)
        return replace(self.binding(copies), shared=shared, mapped=mapped)

    def in_region(self) -> Context:
        """For the body of an OpenMP operation, which no branch may leave."""
        return replace(self, labels={}, jumps=(), leave=None)

    def attempt(self, lower: Callable[[], T]) -> T | None:
        """`lower()`, or else an opaque call in its place."""
        return self._attempt(lower, None)[0]

    def attempt_value(self, type_: ir.Type, lower: Callable[[], Value]) -> Value:
        value, opaque = self._attempt(lower, type_)
        return value or opaque[0]

    def _attempt(self, lower: Callable[[], T], type_: ir.Type | None) -> tuple[T | None, tuple[Value, ...]]:
        try:
            with self.b.retracting():
                return lower(), ()
        except Unsupported as refusal:
            return None, self.opaque(refusal, type_).results

    def opaque(self, refusal: Unsupported, type_: ir.Type | None = None) -> Op:
        """Records a refusal, and stands a labelled call in for what was refused."""
        loc = refusal.loc or self.at(0)
        self.collected.problems.append((loc, refusal.message))
        text = " ".join(unit_statements(self.db, loc.unit)[loc.index].text.split())
        text = text if len(text) <= _LABEL_WIDTH else f"{text[:_LABEL_WIDTH]}..."
        label = f"{text}: {refusal.message}".replace("`", "'")
        call = self.b.call(f"omp_lsp.opaque.{type_}" if type_ else "omp_lsp.opaque", [], type_, opaque=label)
        self.collected.stand_ins[call] = loc, refusal.message
        return call
