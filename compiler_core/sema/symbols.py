"""What a name can stand for. Symbols hold no position, so that equal declarations give equal symbols."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from compiler_core.pft.nodes import UnitId
from compiler_core.records import immutable
from compiler_core.sema.types import Owner, RecordRef, Type
from compiler_core.spec.names import AttributeName
from compiler_core.syntax.directives import Directive

if TYPE_CHECKING:
    from compiler_core.sema.typed import Expr

Form = Literal["explicit", "assumed-size", "assumed-shape", "deferred", "assumed-rank"]


@immutable
class Bounds:
    """One dimension as declared. A bound that the declaration leaves open is `None`."""

    lower: Expr | None
    upper: Expr | None


@immutable
class Variable:
    """A variable, or a component of a derived type."""

    name: str
    owner: Owner
    type: Type
    dims: tuple[Bounds, ...] = ()
    form: Form = "explicit"
    attributes: frozenset[AttributeName] = frozenset()
    initial: Expr | None = None
    common: str | None = None
    length: Expr | None = None
    """Of a string, where it is declared but is not constant."""
    has_deferred_length: bool = False

    def __hash__(self) -> int:
        return hash(self.name) ^ (self.owner.construct or 0)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def is_indirect(self) -> bool:
        """Whether a descriptor leads to its data. A procedure pointer is only an address."""
        is_pointer = "pointer" in self.attributes and self.type.category != "procedure"
        return is_pointer or "allocatable" in self.attributes

    @property
    def is_static(self) -> bool:
        return "save" in self.attributes or self.common is not None


@immutable
class Constant:
    name: str
    value: Expr
    """A `Const` when it could be folded."""


@immutable
class Signature:
    dummies: tuple[Symbol, ...]
    result: Variable | None
    prefixes: frozenset[AttributeName]
    binding: str | None
    """The C name given by `bind(c)`."""


@immutable
class Procedure:
    name: str
    unit: UnitId | None = None
    """Its definition, if that is a module or internal procedure."""
    signature: Signature | None = None
    """From an interface body."""
    result: Type | None = None
    """From a type declaration."""
    indirect: bool = False
    """A dummy procedure or a procedure pointer."""
    dispatched_on: RecordRef | None = None
    """The declared type of the polymorphic object whose binding it is."""
    binding: str = ""
    """The name of that binding."""
    separate_in: UnitId | None = None
    """The module that declares it, if a submodule defines it."""
    entry_in: UnitId | None = None
    """The procedure of a module that it is an `entry` of."""
    like: UnitId | None = None
    """The procedure whose interface it has, as in `procedure(solve)`."""
    holder: Variable | None = None
    """A dummy procedure or a procedure pointer, as the variable that holds its target."""
    declares_variants: bool = False
    """Its interface body has `declare variant`."""


@immutable
class StatementFunction:
    name: str
    dummies: tuple[Variable, ...]
    body: Expr


@immutable
class IntrinsicProcedure:
    name: str


@immutable
class Binding:
    name: str
    procedure: Symbol
    passed: str | None
    """The dummy that takes the object: empty for the first, `None` for `nopass`."""
    overridable: bool
    is_deferred: bool = False


@immutable
class Record:
    """A derived type. What it inherits comes first among its components and bindings."""

    name: str
    ref: RecordRef
    parent: RecordRef | None = None
    components: tuple[Variable, ...] = ()
    bindings: tuple[Binding, ...] = ()
    generics: tuple[tuple[str, str], ...] = ()
    """Pairs of a generic binding and one of its specific bindings."""
    finals: tuple[Symbol, ...] = ()
    """Its own final subroutines, which are not inherited."""
    pointers: tuple[Binding, ...] = ()
    """How each component that is a procedure pointer is called."""
    why_incomplete: str = ""
    """Why the components may be incomplete or their layout unknown."""

    def component(self, name: str) -> Variable | None:
        return next((component for component in self.components if component.name == name), None)

    def binding(self, name: str) -> Binding | None:
        return next((binding for binding in reversed(self.bindings) if binding.name == name), None)


@immutable
class Generic:
    name: str
    specifics: tuple[Symbol, ...]
    record: Record | None = None
    """The derived type of the same name, whose constructor it overloads."""


@immutable
class Declarative:
    """A `declare reduction` or `declare mapper`. Those of one name form a `Generic`, such as `mapper(id)`."""

    name: str
    owner: Owner
    directive: Directive


@immutable
class Namelist:
    name: str
    members: tuple[tuple[str, Symbol], ...]
    """Each with its name where the group is declared, which is the one that data files use."""


@immutable
class Unknown:
    """A name whose meaning cannot be known. It silences every rule that depends on it."""

    name: str
    reason: str
    undeclared: bool = False
    """Nothing that we cannot see could declare it either."""
    entry_in: UnitId | None = None
    """Set for the name of an `entry`, which can be called but is not analysed."""


Symbol = (
    Variable
    | Constant
    | Procedure
    | StatementFunction
    | IntrinsicProcedure
    | Record
    | Generic
    | Declarative
    | Namelist
    | Unknown
)


def as_variable(symbol: Symbol | None) -> Variable | None:
    """A variable, or the holder of a dummy procedure or a procedure pointer."""
    return (
        symbol.holder if isinstance(symbol, Procedure) else symbol if isinstance(symbol, Variable) else None
    )


def specific_of(symbol: Symbol | None) -> Symbol | None:
    """A name as a specific procedure. A generic may share its name with one, and an `entry` is one."""
    if isinstance(symbol, Unknown) and symbol.entry_in:
        return Procedure(symbol.name, entry_in=symbol.entry_in)
    specifics = symbol.specifics if isinstance(symbol, Generic) else ()
    return next((specific for specific in specifics if symbol and specific.name == symbol.name), symbol)


def as_record(symbol: Symbol | None) -> Record | None:
    """The derived type that a name stands for, even if a generic overloads its constructor."""
    return symbol.record if isinstance(symbol, Generic) else symbol if isinstance(symbol, Record) else None
