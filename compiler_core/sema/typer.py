"""Gives syntax its meaning in one scope. Whatever is wrong or unknown becomes `Invalid`, with the reason."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.records import immutable
from compiler_core.sema import calls, constructors, fold, literals, operators
from compiler_core.sema.arguments import Actual
from compiler_core.sema.intrinsic_calls import intrinsic_call
from compiler_core.sema.scope import Program, Scope
from compiler_core.sema.symbols import (
    Constant,
    IntrinsicProcedure,
    Procedure,
    Record,
    Unknown,
    Variable,
    as_record,
    specific_of,
)
from compiler_core.sema.typed import (
    ComplexPart,
    Const,
    Expr,
    Field,
    Index,
    Invalid,
    ProcedureValue,
    StructureConstructor,
    Substring,
    Triplet,
    integer_value,
    invalid,
    is_null,
    named_entity,
    reference,
    scalar,
)
from compiler_core.sema.types import PROCEDURE, Category, Type, character, unknown, with_kind
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax import expressions as syntax

_CATEGORIES: dict[str, Category] = {
    "integer": "integer",
    "real": "real",
    "complex": "complex",
    "logical": "logical",
    "character": "character",
}


@immutable
class Typer:
    program: Program
    scope: Scope
    repeats: int = 1
    """How often implied loops around it have the same text typed."""

    def within(self, scope: Scope) -> Typer:
        return Typer(self.program, scope, self.repeats)

    def type(self, spec: syntax.TypeSpec, length: syntax.Expr | None = None) -> Type:
        if spec.name not in _CATEGORIES:
            derived = self._derived_type(spec)
            is_opaque = not derived.is_known and spec.name in ("type", "class")
            return replace(derived, is_opaque=True) if is_opaque else derived
        category = _CATEGORIES[spec.name]
        type_ = (
            Type(category, self.scope.kinds.double) if spec.is_double else self.kinded(category, spec.kind)
        )
        if not type_.is_known:
            return type_
        if category == "character":
            length = length or spec.length
            value = integer_value(self.expr(length)) if length else 1
            return replace(type_, length=value and max(value, 0))
        if length is None:
            return type_
        # `real x*8` and `complex z*16` give a size in bytes.
        size = integer_value(self.expr(length))
        if size is None:
            return unknown("a size is not a constant")
        return with_kind(category, size // 2 if category == "complex" else size)

    def kinded(self, category: Category, kind: syntax.Expr | None) -> Type:
        if kind is None:
            return self.scope.kinds.type(category)
        value = self.expr(kind)
        if (number := integer_value(value)) is not None:
            return with_kind(category, number)
        return value.type if isinstance(value, Invalid) else unknown("a kind is not a constant")

    def _derived_type(self, spec: syntax.TypeSpec) -> Type:
        if spec.name == "procedure":
            return PROCEDURE
        if spec.name in ("type", "class") and isinstance(spec.derived, syntax.Star):
            return Type("derived", polymorphic=spec.name == "class")
        if spec.name not in ("type", "class") or not isinstance(spec.derived, syntax.Name):
            return unknown(f"this form of `{spec.name}(...)` is not supported")
        ref = self.scope.record_ref(spec.derived.id)
        if ref is None:
            symbol = self.scope.resolve(spec.derived.id)
            return unknown(symbol.reason if isinstance(symbol, Unknown) else f"`{symbol.name}` is not a type")
        return Type("derived", record=ref, polymorphic=spec.name == "class")

    def record_named(self, name: str) -> Record | None:
        return as_record(self.scope.lookup(name))

    def record_of(self, type_: Type) -> Record | None:
        return self.program.record(type_.record, self.scope) if type_.record else None

    def has_allocatable_components(self, type_: Type) -> bool:
        types, seen = [type_], {type_}
        for held in types:
            record = self.record_of(held)
            for component in record.components if record else ():
                if "allocatable" in component.attributes:
                    return True
                if "pointer" not in component.attributes and component.type not in seen:
                    seen.add(component.type)
                    types.append(component.type)
        return False

    def expr(self, node: syntax.Expr) -> Expr:
        match node:
            case syntax.Name():
                return self._name(node.id)
            case syntax.Constant():
                return literals.literal(self, node)
            case syntax.Apply():
                return self._apply(node)
            case syntax.Chain(operands, symbols):
                result = self.expr(operands[0])
                for symbol, operand in zip(symbols, operands[1:], strict=True):
                    result = operators.binary(self, symbol, result, self.expr(operand))
                return result
            case syntax.Paren(inner):
                value = self.expr(inner)
                return value if isinstance(value, Invalid) else fold.unary("()", value)
            case syntax.Unary(symbol, operand):
                return operators.unary(self, symbol, self.expr(operand))
            case syntax.Component(base, member):
                return self._component(self.expr(base), member)
            case syntax.ComplexConstant():
                return literals.complex_literal(self, self.expr(node.real), self.expr(node.imaginary))
            case syntax.ArrayConstructor():
                return constructors.array(self, node)
            case syntax.Coindexed():
                return invalid("coarrays are not supported")
            case syntax.Conditional():
                return invalid("conditional expressions are not supported")
        return invalid("an expression is expected")

    def integer(self, node: syntax.Expr) -> Expr:
        return self._expecting("integer", self.expr(node))

    def logical(self, node: syntax.Expr) -> Expr:
        return self._expecting("logical", self.expr(node))

    def _expecting(self, category: Category, value: Expr) -> Expr:
        if value.type.category in (category, "unknown"):
            return value
        return invalid(f"a value of {value.type} stands where {category} is expected")

    def converted(self, value: Expr, type_: Type) -> Expr:
        """`value` as intrinsic assignment would convert it."""
        if isinstance(value, Invalid) or not type_.is_known:
            return value if isinstance(value, Invalid) else Invalid(type_, 0)
        if value.type.category == "boz":
            return fold.convert(value, type_)
        if type_ == PROCEDURE and is_null(value):
            return ProcedureValue(PROCEDURE, 0, None)
        if type_.category in ("derived", "procedure") and calls.accepts(self, type_, value.type):
            return value
        if (value.type.is_numeric and type_.is_numeric) or value.type.category == type_.category != "derived":
            return fold.convert(value, type_)
        if {value.type.category, type_.category} == {"integer", "logical"}:  # A common extension.
            return fold.convert(value, type_)
        return invalid(f"{value.type} cannot be converted to {type_}")

    def _name(self, name: str) -> Expr:
        match specific_of(self.scope.resolve(name)):
            case (Variable() as variable) | Procedure(holder=Variable() as variable):
                return reference(variable)
            case Constant(value=value):
                return value
            case Unknown(reason=reason):
                return invalid(reason)
            case Procedure() | IntrinsicProcedure() as procedure:
                return ProcedureValue(PROCEDURE, 0, procedure)
        return invalid(f"`{name}` is not a variable")

    def _apply(self, node: syntax.Apply) -> Expr:
        if isinstance(node.base, syntax.Name):
            symbol = self.scope.lookup(node.base.id)
            is_data = isinstance(symbol, Constant) or (
                isinstance(symbol, Variable)
                and (symbol.rank or _is_substring(node) or not symbol.type.is_known)
            )
            if not is_data:
                return calls.named(self, node.base.id, node.args, function=True)
        elif isinstance(node.base, syntax.Component):
            holder = self.expr(node.base.base)
            if (
                call := calls.type_bound(self, holder, node.base.member, node.args, function=True)
            ) is not None:
                return call
            return self._subscripted(self._component(holder, node.base.member), node)
        return self._subscripted(self.expr(node.base), node)

    def _subscripted(self, base: Expr, node: syntax.Apply) -> Expr:
        if isinstance(base, Invalid):
            return base
        subscripts = tuple(self._subscript(arg) for arg in node.args)
        for subscript in subscripts:
            if isinstance(subscript, Invalid):
                return subscript
        entity = named_entity(base)
        rank = entity.rank if entity else 0 if isinstance(node.base, syntax.Apply) else base.rank
        if not rank and base.type.category == "character" and _is_substring(node):
            assert isinstance(subscripts[0], Triplet)
            return _substring(base, subscripts[0])
        if rank != len(subscripts) or not rank:
            return invalid(f"{len(subscripts)} subscripts are given for an array of rank {rank}")
        outer = base.base.rank if isinstance(base, Field) else 0
        selected = sum(isinstance(subscript, Triplet) or subscript.rank for subscript in subscripts)
        return fold.subscripted(Index(base.type, selected or outer, base, subscripts))

    def _subscript(self, node: syntax.Expr) -> Expr | Triplet:
        if not isinstance(node, syntax.Triplet):
            value = self.integer(node)
            return value if value.rank <= 1 else invalid(f"a subscript has rank {value.rank}")
        parts = [self.integer(part) if part else None for part in (node.low, node.high, node.stride)]
        if any(part.rank for part in parts if part):
            return invalid("a bound or stride of a section is an array")
        return next((part for part in parts if isinstance(part, Invalid)), None) or Triplet(*parts)

    def _parent_component(self, record: Record | None, name: str) -> Variable | None:
        while record and record.parent:
            if record.parent.name == name:
                return Variable(
                    name,
                    record.ref.owner,
                    Type("derived", record=record.parent),
                    attributes=frozenset({"parent"}),
                )
            record = self.program.record(record.parent, self.scope)
        return None

    def _component(self, base: Expr, member: str) -> Expr:
        if isinstance(base, Invalid):
            return base
        if base.type.category == "complex" and member in ("re", "im"):
            return ComplexPart(base.type.part, base.rank, base, member == "im")
        if member in ("kind", "len") and base.type.category != "derived":
            return intrinsic_call(FUNCTIONS[member], [Actual(None, base)], self.record_of, self.scope.kinds)
        record = self.record_of(base.type)
        component = (record.component(member) or self._parent_component(record, member)) if record else None
        if isinstance(base, Field) and "parent" in base.component.attributes:
            base = base.base
        if component is None:
            return invalid(
                (record and record.why_incomplete)
                or f"{base.type} has no component `{member}` that is supported"
            )
        if not component.type.is_known:
            return Invalid(component.type, 0)
        value = dict(base.values).get(component) if isinstance(base, StructureConstructor) else None
        counts_from_one = all(integer_value(dim.lower) == 1 for dim in component.dims)
        if isinstance(value, Const) and value.rank == component.rank and counts_from_one:
            return value
        return Field(component.type, base.rank or component.rank, base, component)


def _is_substring(node: syntax.Apply) -> bool:
    return len(node.args) == 1 and isinstance(node.args[0], syntax.Triplet)


def _substring(base: Expr, bounds: Triplet) -> Expr:
    first = integer_value(bounds.lower) if bounds.lower else 1
    last = integer_value(bounds.upper) if bounds.upper else base.type.length
    if first is None or last is None:
        return Substring(character(None), base.rank, base, bounds.lower, bounds.upper)
    type_ = character(max(last - first + 1, 0))
    if isinstance(base, Const) and not base.rank and first >= 1 and last <= len(str(base.value)):
        return scalar(type_, str(base.value)[first - 1 : max(last, 0)])
    return Substring(type_, base.rank, base, bounds.lower, bounds.upper)
