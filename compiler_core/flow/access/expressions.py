"""The accesses and calls in expressions. It follows the syntax, so an unknown type hides nothing else."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import field, replace

from compiler_core.flow.access.affine import ONE, Affine, affine, inquiry
from compiler_core.flow.access.conditions import Condition, Value
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Argument,
    Invocation,
    Mode,
    Names,
    Place,
    Subscript,
)
from compiler_core.flow.access.values import Values
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.records import mutable
from compiler_core.sema import calls, typed
from compiler_core.sema.symbols import (
    Constant,
    IntrinsicProcedure,
    Procedure,
    Record,
    StatementFunction,
    Symbol,
    Unknown,
    Variable,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.usage import variables_in
from compiler_core.spec.intrinsics import FUNCTIONS, INQUIRIES
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.tree import Node, children, walk

_NO_VALUE_NEEDED = INQUIRIES | frozenset(
    [
        "kind",
        "digits",
        "precision",
        "radix",
        "range",
        "epsilon",
        "huge",
        "tiny",
        "bit_size",
        "rank",
        "storage_size",
        "sizeof",
        "c_sizeof",
    ]
)
_ONLY_COMPARING = ("associated", "same_type_as", "extends_type_of")
_DESIGNATORS = (syntax.Name, syntax.Apply, syntax.Component)
_ADDRESSES = ("c_loc", "loc")
_UNKNOWN = Subscript(None, None, form="some")

Located = tuple[Place, tuple[Subscript, ...]]


def names_in(node: Node | None) -> Names:
    if isinstance(node, syntax.Name):
        return frozenset((node.id,))
    return frozenset(part.id for part in walk(node) if isinstance(part, syntax.Name)) if node else NO_NAMES


def _without_offsets(node: syntax.Expr) -> Hashable:
    """Equal for the usual subscripts, such as `i + 1`, wherever they are written."""
    if type(node) is syntax.Name:
        return node.id
    if type(node) is syntax.Chain:
        return node.operators, *map(_without_offsets, node.operands)
    return (node.category, node.value) if type(node) is syntax.Constant and node.kind is None else node


def plain(argument: syntax.Expr) -> syntax.Expr:
    return argument.value if isinstance(argument, syntax.Keyword) else argument


@mutable
class Surroundings:
    """What the statements so far say about the next."""

    unit: UnitId
    values: Values
    normalised: Callable[[Reader, syntax.Expr], Condition[Place] | None]
    """From `normalising.py`, which in turn reads the operands of a condition with a `Reader`."""
    counters: Names = NO_NAMES
    """Of the loops around the statement, inside the innermost construct."""
    aliases: dict[Variable, Located] = field(default_factory=dict)
    selectors: dict[Variable, Names] = field(default_factory=dict)
    """What the value of each associate name is computed from."""
    shapes: dict[Place, tuple[Subscript, ...]] = field(default_factory=dict)
    """The bounds that `allocate` gave."""
    subscripts: dict[tuple[Hashable, int | None], tuple[typed.Expr, Subscript]] = field(default_factory=dict)
    """Those typed so far, by their form and their scope."""
    declared: dict[Variable, tuple[Subscript, ...]] = field(default_factory=dict)


class Reader:
    """Collects the events of one statement."""

    def __init__(self, around: Surroundings, typer: Typer, index: int) -> None:
        self.around, self.typer, self.index = around, typer, index
        self.events: list[Access | Invocation] = []
        self.intrinsics: list[tuple[str, syntax.Apply]] = []

    def loc(self, node: syntax.Expr) -> Loc:
        return Loc(self.around.unit, self.index, node.start, node.end)

    def value(self, node: syntax.Expr | None) -> Affine | None:
        return self._affine(self.typer.integer(node), self.around.values.known.values) if node else None

    def constant(self, node: syntax.Expr) -> Value | None:
        """The value of a scalar that is made of literals and named constants."""
        first: Node = node
        while isinstance(first, syntax.Chain | syntax.Paren | syntax.Unary | syntax.Apply | syntax.Component):
            first = children(first)[0]
        if isinstance(first, syntax.Name) and isinstance(self.typer.scope.lookup(first.id), Variable):
            return None  # That spares most expressions the typer.
        folded = self.typer.expr(node)
        if not isinstance(folded, typed.Const) or folded.rank:
            return None
        return folded.value if isinstance(folded.value, int) else str(folded.value).rstrip()

    def place_of(self, node: syntax.Expr) -> Place | None:
        """Like `access`, without an event."""
        before = len(self.events), len(self.intrinsics)
        found = self._located(node)
        del self.events[before[0] :], self.intrinsics[before[1] :]
        return found and found[0]

    def names(self, node: Node | None) -> Names:
        """As their variables are declared, whatever `use` calls them, and what associate names stand for."""
        found = set()
        for name in names_in(node):
            symbol = self.typer.scope.lookup(name)
            found.add(symbol.name if isinstance(symbol, Variable) else name)
            if isinstance(symbol, Variable) and "construct" in symbol.attributes:
                found |= self.around.selectors.get(symbol, NO_NAMES)
        return frozenset(found)

    def has_sole_name(self, variable: Variable) -> bool:
        """Values are spelt with names, so a variable that shares its name with another has none."""
        scope = self.typer.scope
        while scope.host and scope.owner.construct is not None and scope.owner != variable.owner:
            scope = scope.host
        if variable.owner.construct is None:
            return scope.resolve(variable.name) == variable
        is_counter = variable.name in self.around.counters or "index" in variable.attributes
        return is_counter or not (scope.host and scope.host.lookup(variable.name))

    def _affine(self, expr: typed.Expr | None, known: Mapping[str, Affine]) -> Affine | None:
        used = [part.variable for part in (typed.walk(expr) if expr else ()) if type(part) is typed.Var]
        if not all(map(self.has_sole_name, used)):
            return None
        if arrays := [variable for variable in used if variable.dims and variable.form == "explicit"]:
            known = {**known, **dict(answer for array in arrays for answer in self._inquiries(array))}
        return affine(expr, known)

    def _inquiries(self, array: Variable) -> Iterator[tuple[str, Affine]]:
        """So that `size(w)` and `n` are one value for `w(n)`."""
        for at, (lower, upper, _, _) in enumerate(self._bounds(Place(array)), 1):
            if lower and upper:
                answers = {"lbound": lower, "ubound": upper, "size": upper.plus(lower, -1).plus(ONE)}
                yield from ((inquiry(name, array, Affine(at)), value) for name, value in answers.items())

    def read(self, node: Node | None) -> None:
        if type(node) is syntax.Chain:
            for operand in node.operands:
                if type(operand) is not syntax.Constant:
                    self.read(operand)
        elif type(node) is syntax.Paren:
            self.read(node.inner)
        elif isinstance(node, _DESIGNATORS):
            if not self.touch(node, "read") and not isinstance(node, syntax.Name):
                self._apply(node) if isinstance(node, syntax.Apply) else self.read(node.base)
        elif node is not None and not isinstance(node, syntax.Constant | syntax.TypeSpec):
            before = len(self.events)
            for child in children(node):
                self.read(child)
            if isinstance(node, syntax.ImpliedDo):
                self.events[before:] = without_counter(self.events[before:], node.variable.id)

    def touch(self, node: syntax.Expr, mode: Mode) -> Access | None:
        access = self.access(node, mode)
        if access:
            self.events.append(access)
        return access

    def access(self, node: syntax.Expr, mode: Mode) -> Access | None:
        """None unless `node` is a variable or part of one. Its subscripts are read."""
        before = len(self.events)
        found = self._located(node)
        if found is None:
            del self.events[before:]
            return None
        return Access(found[0], mode, self.loc(node), found[1])

    def entire(self, variable: Variable) -> Located:
        if "construct" in variable.attributes and variable in self.around.aliases:
            return self.around.aliases[variable]
        place = Place(variable)
        return place, self._bounds(place) if variable.dims else ()

    def _bounds(self, place: Place) -> tuple[Subscript, ...]:
        entity, declared = place.entity, self.around.declared
        if not entity.dims:
            return ()
        if entity not in declared:
            # Bounds are fixed on entry, whatever happens later to the variables in them.
            ends = ([self._affine(end, {}) for end in (bounds.lower, bounds.upper)] for bounds in entity.dims)
            fixed = (
                [
                    end if end and self.around.values.changes.changing.isdisjoint(end.names) else None
                    for end in pair
                ]
                for pair in ends
            )
            declared[entity] = tuple(Subscript(lower, upper, form="whole") for lower, upper in fixed)
        return (self.around.shapes and self.around.shapes.get(place)) or declared[entity]

    def _located(self, node: syntax.Expr) -> Located | None:
        if isinstance(node, syntax.Name):
            symbol = self.typer.scope.resolve(node.id)
            return self.entire(symbol) if isinstance(symbol, Variable) else None
        base = self._located(node.base) if isinstance(node, syntax.Apply | syntax.Component) else None
        if base is None:
            return None
        place, subscripts = base
        if isinstance(node, syntax.Component):
            # Inside `select type`, a name has more components than the variable that it stands for.
            is_guarded = place.entity.type.polymorphic
            record = self.typer.record_of(
                self.typer.expr(node.base).type if is_guarded else place.entity.type
            )
            if component := record and record.component(node.member):
                inner = Place(place.root, (*place.path, component))
                return inner, subscripts + self._bounds(inner)
            return base if place.entity.type.category == "complex" else None
        assert isinstance(node, syntax.Apply)
        ranges = [at for at, subscript in enumerate(subscripts) if subscript.form != "index"][
            -len(node.args) :
        ]
        if place.entity.rank and len(ranges) == len(node.args) and not isinstance(node.base, syntax.Apply):
            changed = list(subscripts)
            for at, argument in zip(ranges, node.args, strict=True):
                given = self._subscript(argument, subscripts[at])
                is_offset = subscripts[at].form != "whole"
                changed[at] = _UNKNOWN._replace(names=given.names | changed[at].names) if is_offset else given
            return place, tuple(changed)
        if len(node.args) == 1 and isinstance(node.args[0], syntax.Triplet):
            self.read(node.args[0])
            return place, (*subscripts, _UNKNOWN._replace(names=self.names(node.args[0])))
        return None

    def _subscript(self, node: syntax.Expr, whole: Subscript) -> Subscript:
        if not isinstance(node, syntax.Triplet):
            return self._index(node)
        self.read(node)
        if not (node.low or node.high or node.stride):
            return whole
        lower = self.value(node.low) if node.low else whole.lower
        upper = self.value(node.high) if node.high else whole.upper
        stride = self.value(node.stride) if node.stride else ONE
        if stride is None or (stride.value or 0) < 1:
            lower = upper = None
        return Subscript(lower, upper, self.names(node), "range" if stride == ONE else "some")

    def _index(self, node: syntax.Expr) -> Subscript:
        """Most subscripts are repeated many times, and a read of a loop's counter tells nothing."""
        around = self.around
        key = _without_offsets(node), self.typer.scope.owner.construct
        if key not in around.subscripts:
            expr = self.typer.integer(node)
            value = self._affine(expr, {})
            around.subscripts[key] = expr, Subscript(value, value, self.names(node))
        expr, found = around.subscripts[key]
        if not found.names <= around.counters:
            self.read(node)
        if around.values.known.values.keys().isdisjoint(found.names):
            return found
        value = self._affine(expr, around.values.known.values)
        return Subscript(value, value, found.names)

    def _apply(self, node: syntax.Apply) -> None:
        name = node.base.id if isinstance(node.base, syntax.Name) else ""
        symbol = self.typer.scope.lookup(name) if name else Unknown(name, "")
        is_intrinsic = symbol is None or isinstance(symbol, IntrinsicProcedure | Variable)
        name = symbol.name if isinstance(symbol, IntrinsicProcedure) else name
        if name in _ADDRESSES and node.args:
            self.touch(plain(node.args[0]), "escape")
        elif (is_intrinsic and name in FUNCTIONS) or isinstance(symbol, IntrinsicProcedure):
            self.intrinsics.append((FUNCTIONS[name].name if name in FUNCTIONS else name, node))
            for argument in () if name in _ONLY_COMPARING else node.args[name in _NO_VALUE_NEEDED :]:
                self.read(argument)
        elif isinstance(symbol, Constant | Record | StatementFunction) or isinstance(node.base, syntax.Apply):
            for argument in node.args:
                self.read(argument)
            for variable in variables_in(self.typer, node.base):
                place, subscripts = self.entire(variable)
                self.events.append(Access(place, "read", self.loc(node), (_UNKNOWN,) * len(subscripts)))
        else:
            self.invoke(node.base, node.args, is_function=True)

    def invoke(self, target: syntax.Expr, args: Sequence[syntax.Expr], is_function: bool) -> None:
        procedure, passed, is_indirect = self._callee(target, args, is_function)
        signature = self.typer.program.signature(procedure) if procedure else None
        given: list[syntax.Expr] = [argument for argument in args if not isinstance(argument, syntax.Keyword)]
        if isinstance(target, syntax.Component) and (passed is not None or procedure is None):
            given.insert(passed or 0, target.base)
        placed = dict(enumerate(given))
        dummies = [dummy.name for dummy in signature.dummies] if signature else []
        for argument in args:
            if isinstance(argument, syntax.Keyword):
                at = dummies.index(argument.name) if argument.name in dummies else len(dummies) + len(placed)
                placed[at] = argument.value
        declared = dict(enumerate(signature.dummies if signature else ()))
        found = {at: self._argument(actual, declared.get(at)) for at, actual in placed.items()}
        arguments = tuple(found.get(at) for at in range(max(found, default=-1) + 1))
        if not is_function:
            self._forget_shapes(arguments)
        name = target.member if isinstance(target, syntax.Component) else "".join(names_in(target))
        self.events.append(
            Invocation(name, self.loc(target), procedure, signature, arguments, is_function, is_indirect)
        )

    def _forget_shapes(self, arguments: Sequence[Argument | None]) -> None:
        """Of the arrays that a subroutine could allocate anew."""
        may_allocate = (
            argument
            for argument in arguments
            if argument and argument.attributes & {"allocatable", "pointer"}
        )
        given = {argument.access.place for argument in may_allocate if argument.access}
        for place, shape in self.around.shapes.items():
            if place.root.owner.unit != self.around.unit or place.path or place in given:
                self.around.shapes[place] = (Subscript(None, None, form="whole"),) * len(shape)

    def _callee(
        self, target: syntax.Expr, args: Sequence[syntax.Expr], is_function: bool
    ) -> tuple[Procedure | None, int | None, bool]:
        """The procedure, the position of a passed object, and whether it is chosen at run time."""
        symbol = self.typer.scope.lookup(target.id) if isinstance(target, syntax.Name) else None
        if isinstance(symbol, Procedure):
            return symbol, None, symbol.indirect
        if is_function:
            call = self.typer.expr(syntax.Apply(target, tuple(args), target.start, target.end))
        else:
            call = calls.subroutine(self.typer, target, args)
        holder = self.typer.expr(target.base) if isinstance(target, syntax.Component) else None
        if isinstance(call, typed.Call):
            passed = call.arguments.index(holder) if holder and holder in call.arguments else None
            return call.procedure, passed, call.procedure.indirect
        if isinstance(target, syntax.Component) and holder and (record := self.typer.record_of(holder.type)):
            # An argument of unknown type does not hide which procedure a specific binding is.
            binding, specifics = (
                record.binding(target.member),
                calls.bound_procedures(self.typer, holder, target.member),
            )
            if binding and binding.passed in ("", None) and isinstance(specifics[0], Procedure):
                return specifics[0], None if binding.passed is None else 0, specifics[0].indirect
            # What is neither data nor a binding of a type that is wholly known is a procedure pointer.
            member = record.component(target.member)
            bound = record.binding(target.member) or target.member in dict(record.generics)
            return None, None, not (record.why_incomplete or bound or (member and member.rank))
        if isinstance(target, syntax.Name) and not symbol and not self.typer.scope.unseen_for(target.id):
            return Procedure(target.id), None, False
        return None, None, False

    def _argument(self, node: syntax.Expr, dummy: Symbol | None) -> Argument:
        access = self.access(node, "escape")
        if access is None:
            self.read(node)
        is_array = access is not None and access.place.rank > 0
        attributes = dummy.attributes if isinstance(dummy, Variable) else frozenset()
        symbol = self.typer.scope.lookup(node.id) if isinstance(node, syntax.Name) else None
        is_flag = isinstance(dummy, Variable) and dummy.type.category == "logical" and not dummy.rank
        return Argument(
            access,
            self.names(node),
            None if is_array else self.value(node),
            attributes,
            None if access else self.constant(node),
            symbol if isinstance(symbol, Procedure) else None,
            self.around.normalised(self, node) if is_flag else None,
        )


def without_counter(events: list[Access | Invocation], counter: str) -> list[Access | Invocation]:
    """An implied `do` has a counter of its own."""
    return [
        replace(event, subscripts=tuple(_UNKNOWN if counter in s.names else s for s in event.subscripts))
        if isinstance(event, Access)
        else event
        for event in events
        if not (isinstance(event, Access) and event.place.root.name == counter)
    ]
