"""References to procedures: matching arguments to dummies, and choosing among a generic's specifics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

from compiler_core import __version__
from compiler_core.sema import fold
from compiler_core.sema.arguments import Actual, in_dummy_order
from compiler_core.sema.intrinsic_calls import intrinsic_call
from compiler_core.sema.symbols import (
    Binding,
    Generic,
    IntrinsicProcedure,
    Procedure,
    Record,
    Signature,
    StatementFunction,
    Symbol,
    Unknown,
    Variable,
    as_variable,
    specific_of,
)
from compiler_core.sema.typed import (
    Call,
    Expr,
    Field,
    IntrinsicCall,
    Invalid,
    Let,
    ProcedureValue,
    StructureConstructor,
    Var,
    has_assumed_rank,
    invalid,
    is_null,
    named_entity,
    scalar,
    walk,
)
from compiler_core.sema.types import INTEGER, NO_TYPE, PROCEDURE, Type, character, unknown
from compiler_core.spec.extensions import SERVED_FUNCTIONS
from compiler_core.spec.intrinsics import FUNCTIONS, SUBROUTINES
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.declarations import Use

if TYPE_CHECKING:
    from compiler_core.sema.typer import Typer


_ABOUT_US = {"compiler_version": f"omp-lsp {__version__}", "compiler_options": "-O3"}
_C_FUNCTIONS = ("c_loc", "c_funloc", "c_associated", "c_sizeof")


def _is_alternate_return(node: syntax.Expr) -> TypeGuard[syntax.Unary]:
    return isinstance(node, syntax.Unary) and node.operator == "*"


def actuals_of(typer: Typer, nodes: Sequence[syntax.Expr]) -> list[Actual]:
    return [
        Actual(node.name, typer.expr(node.value))
        if isinstance(node, syntax.Keyword)
        else Actual(None, typer.expr(node.operand if _is_alternate_return(node) else node))
        for node in nodes
    ]


def _first_invalid(actuals: Sequence[Actual]) -> Expr | None:
    return next((actual.value for actual in actuals if isinstance(actual.value, Invalid)), None)


def subroutine(typer: Typer, target: syntax.Expr, args: Sequence[syntax.Expr]) -> Expr:
    if isinstance(target, syntax.Name):
        return named(typer, target.id, args, function=False)
    if isinstance(target, syntax.Component):
        holder = typer.expr(target.base)
        if isinstance(holder, Invalid):
            return holder
        if call := type_bound(typer, holder, target.member, args, function=False):
            return call
    return invalid("this is not a procedure that can be called")


def intrinsic_subroutine(typer: Typer, name: str) -> str:
    """The name of the intrinsic that a call of `name` would be, unless a declaration hides it."""
    symbol = typer.scope.lookup(name)
    return name if symbol is None else symbol.name if isinstance(symbol, IntrinsicProcedure) else ""


def _built_in_type(typer: Typer, module: str, name: str) -> Type:
    use = Use(syntax.Name(module, 0, 0), "intrinsic", False, ())
    record = typer.program.exports(use, typer.scope.owner.unit).symbols[name]
    assert isinstance(record, Record)
    return Type("derived", record=record.ref)


def _c_function(typer: Typer, name: str, actuals: Sequence[Actual]) -> Expr:
    values = tuple(actual.value for actual in actuals)
    if name in ("c_loc", "c_funloc"):
        type_ = _built_in_type(typer, "iso_c_binding", "c_ptr" if name == "c_loc" else "c_funptr")
        return IntrinsicCall(type_, 0, name, values)
    if name == "c_sizeof":
        return intrinsic_call(FUNCTIONS["sizeof"], actuals, typer.record_of, typer.scope.kinds)
    return IntrinsicCall(typer.scope.kinds.type("logical"), 0, name, values)


def named(typer: Typer, name: str, args: Sequence[syntax.Expr], *, function: bool) -> Expr:
    symbol, actuals = typer.scope.lookup(name), actuals_of(typer, args)
    if isinstance(symbol, Unknown) and isinstance(symbol := specific_of(symbol), Unknown):
        return invalid(symbol.reason)
    if problem := _first_invalid(actuals):
        return problem
    if isinstance(symbol, Generic):
        if call := _choose(typer, [(specific, actuals) for specific in symbol.specifics]):
            return call
        if name not in FUNCTIONS and symbol.record is None:
            return invalid(f"no known specific procedure of `{name}` takes these arguments")
        symbol = symbol.record
    match symbol:
        case Procedure():
            return _call(typer, symbol, actuals, function)
        case Record():
            return _structure(typer, symbol, actuals)
        case StatementFunction(dummies=dummies, body=body) if len(dummies) == len(actuals):
            values = tuple(typer.converted(a.value, d.type) for a, d in zip(actuals, dummies, strict=True))
            return body if isinstance(body, Invalid) else Let(body.type, 0, dummies, values, body)
        case Variable(attributes=attributes) if "dummy" in attributes:
            procedure = Procedure(name, result=symbol.type, indirect=True, holder=symbol)
            return _call(typer, procedure, actuals, function)
        case None | Variable() | IntrinsicProcedure():
            return _intrinsic_or_external(typer, symbol.name if symbol else name, symbol, actuals, function)
    return invalid(f"`{name}` cannot be called with these arguments")


def _intrinsic_or_external(
    typer: Typer, name: str, declared: Symbol | None, actuals: list[Actual], function: bool
) -> Expr:
    if function and name in _C_FUNCTIONS and isinstance(declared, IntrinsicProcedure) and actuals:
        return _c_function(typer, name, actuals)
    if function and name in _ABOUT_US and isinstance(declared, IntrinsicProcedure):
        return scalar(character(len(_ABOUT_US[name])), _ABOUT_US[name])
    if (
        function
        and name in FUNCTIONS
        and (isinstance(declared, IntrinsicProcedure) or not name.startswith("ieee_"))
    ):
        call = intrinsic_call(FUNCTIONS[name], actuals, typer.record_of, typer.scope.kinds)
        if name == "ieee_class" and isinstance(call, IntrinsicCall):
            return replace(call, type=_built_in_type(typer, "ieee_arithmetic", "ieee_class_type"))
        return call
    if function and name in SERVED_FUNCTIONS and not isinstance(declared, Variable):
        return _call(typer, Procedure(name, result=Type(*SERVED_FUNCTIONS[name])), actuals, function)
    if isinstance(declared, IntrinsicProcedure) or (not function and name in SUBROUTINES):
        return invalid(f"the intrinsic `{name}` is not supported")
    symbol = declared or typer.scope.resolve(name)
    if isinstance(symbol, Unknown) and (function or not symbol.undeclared):
        return invalid(symbol.reason)
    result = symbol.type if isinstance(symbol, Variable) else None
    return _call(typer, Procedure(name, result=result), actuals, function)


def _call(typer: Typer, procedure: Procedure, actuals: Sequence[Actual], function: bool) -> Expr:
    signature = typer.program.signature(procedure)
    if signature is None:
        type_ = (
            (procedure.result or unknown(f"the type of `{procedure.name}` is unknown"))
            if function
            else NO_TYPE
        )
        if procedure.unit or any(actual.keyword for actual in actuals):
            return invalid(f"the interface of `{procedure.name}` is unknown")
        return (
            Call(type_, 0, procedure, None, tuple(a.value for a in actuals), _holder(procedure))
            if type_.is_known
            else Invalid(type_, 0)
        )
    arguments = _bind(signature, actuals)
    if arguments is None or function != (signature.result is not None):
        return invalid(f"this reference does not match the interface of `{procedure.name}`")
    if typer.scope.kinds.integer != INTEGER.kind:
        arguments = tuple(map(_narrowed, signature.dummies, arguments))
    return _bound_call(procedure, signature, arguments)


def _narrowed(dummy: Symbol, argument: Expr | None) -> Expr | None:
    """OpenMP's routines take a default integer or logical, whatever kind the flags give it."""
    if argument and isinstance(dummy, Variable) and dummy.owner.unit.name == "omp_lib":
        is_alike = argument.type.category == dummy.type.category in ("integer", "logical")
        return fold.convert(argument, dummy.type) if is_alike and "value" in dummy.attributes else argument
    return argument


def _bound_call(procedure: Procedure, signature: Signature, arguments: tuple[Expr | None, ...]) -> Expr:
    type_, rank = (signature.result.type, signature.result.rank) if signature.result else (NO_TYPE, 0)
    if "elemental" in signature.prefixes:
        rank = max((argument.rank for argument in arguments if argument), default=0)
    call = Call(type_, rank, procedure, signature, arguments, _holder(procedure))
    return call if type_.is_known else Invalid(type_, 0)


def _holder(procedure: Procedure) -> Expr | None:
    holder = procedure.holder
    return Var(holder.type, 0, holder) if holder else None


def _bind(signature: Signature, actuals: Sequence[Actual]) -> tuple[Expr | None, ...] | None:
    arguments = in_dummy_order([dummy.name for dummy in signature.dummies], actuals)
    for dummy, argument in zip(signature.dummies, arguments or (), strict=False):
        if argument is None and (variable := as_variable(dummy)) and "optional" not in variable.attributes:
            return None
    return arguments


def accepts(typer: Typer, dummy: Type, actual: Type) -> bool:
    if dummy.category != "derived":
        return (dummy.category, dummy.kind) == (actual.category, actual.kind)
    if dummy.is_unlimited:
        return actual.category not in ("procedure", "none", "boz")
    ref = actual.record
    while ref is not None and ref != dummy.record and dummy.polymorphic:
        record = typer.program.record(ref, typer.scope)
        ref = record.parent if record else None
    return ref == dummy.record


def _mold(value: Expr) -> Expr:
    """`null(mold)` has the type and rank of its argument."""
    return (value.arguments[0] or value) if isinstance(value, IntrinsicCall) and is_null(value) else value


def _result_of(typer: Typer, procedure: Procedure) -> tuple[str, int, object, int] | None:
    """What tells two procedures apart as arguments. None if its interface is implicit."""
    if (signature := typer.program.signature(procedure)) is None:
        return None
    type_, rank = (signature.result.type, signature.result.rank) if signature.result else (NO_TYPE, 0)
    return type_.category, type_.kind, type_.record, rank


def _has_type_of(typer: Typer, dummy: Symbol, value: Expr) -> bool:
    if is_null(value):
        variable = as_variable(dummy)
        return variable is not None and bool(variable.attributes & {"pointer", "allocatable", "optional"})
    if isinstance(dummy, Procedure) and value.type == PROCEDURE:
        holder = named_entity(value)
        given = (
            value.procedure
            if isinstance(value, ProcedureValue)
            else holder and typer.scope.lookup(holder.name)
        )
        results = _result_of(typer, dummy), _result_of(typer, given) if isinstance(given, Procedure) else None
        return None in results or results[0] == results[1]
    return isinstance(dummy, Variable) and accepts(typer, dummy.type, value.type)


def _has_rank_of(dummy: Symbol, value: Expr) -> bool:
    if not isinstance(dummy, Variable) or dummy.form == "assumed-rank" or is_null(value):
        return True
    return dummy.rank == value.rank and not has_assumed_rank(value)


def _choose(typer: Typer, candidates: Sequence[tuple[Symbol, Sequence[Actual]]]) -> Expr | None:
    """The specific whose dummies match in type, kind and rank, or else an elemental one."""
    elemental = None
    for candidate, actuals in candidates:
        procedure = specific_of(candidate)
        if not isinstance(procedure, Procedure) or not (signature := typer.program.signature(procedure)):
            continue
        if (arguments := _bind(signature, actuals)) is None:
            continue
        pairs = [(dummy, value) for dummy, value in zip(signature.dummies, arguments, strict=True) if value]
        pairs = [(dummy, _mold(value)) for dummy, value in pairs]
        if all(_has_type_of(typer, dummy, value) for dummy, value in pairs):
            if all(_has_rank_of(dummy, value) for dummy, value in pairs):
                return _bound_call(procedure, signature, arguments)
            if "elemental" in signature.prefixes:
                elemental = _bound_call(procedure, signature, arguments)
    return elemental


def _bound_procedure(binding: Binding, holder: Expr) -> Symbol:
    dispatched = holder.type.polymorphic and binding.overridable
    procedure = binding.procedure
    return (
        replace(procedure, indirect=True, dispatched_on=holder.type.record, binding=binding.name)
        if dispatched and isinstance(procedure, Procedure)
        else procedure
    )


def _specific_bindings(record: Record, name: str) -> list[Binding]:
    names = [specific for generic, specific in record.generics if generic == name] or [name]
    return [binding for specific in names if (binding := record.binding(specific))]


def bound_procedures(typer: Typer, holder: Expr, name: str) -> list[Symbol]:
    """All that `holder%name` may call: one binding, or the specifics of a generic one."""
    record = typer.record_of(holder.type)
    return [
        _bound_procedure(binding, holder) for binding in (_specific_bindings(record, name) if record else ())
    ]


def type_bound(
    typer: Typer, holder: Expr, name: str, args: Sequence[syntax.Expr], *, function: bool
) -> Expr | None:
    """The call `holder%name(args)`, or `None` if `name` is not a binding."""
    record = typer.record_of(holder.type)
    pointers = [pointer for pointer in record.pointers if pointer.name == name] if record else []
    if record is None or not (bindings := pointers or _specific_bindings(record, name)):
        return None
    actuals = actuals_of(typer, args)
    candidates = [
        (
            _bound_procedure(binding, holder),
            actuals if binding.passed is None else [Actual(binding.passed or None, holder), *actuals],
        )
        for binding in bindings
    ]
    if problem := _first_invalid(actuals):
        return problem
    if len(candidates) == 1 and isinstance(candidates[0][0], Procedure):
        call = _call(typer, candidates[0][0], candidates[0][1], function)
    else:
        call = _choose(typer, candidates) or invalid(f"no known binding `{name}` takes these arguments")
    if isinstance(call, Call) and pointers and (component := record.component(name)):
        return replace(call, through=Field(PROCEDURE, holder.rank, holder, component))
    if isinstance(call, Call) and call.procedure.dispatched_on:
        binding = record.binding(call.procedure.binding)
        return replace(call, through=holder) if binding and binding.passed is None else call
    return call


def passed_position(binding: Binding, signature: Signature | None) -> int | None:
    """Which argument is the object."""
    names = [dummy.name for dummy in signature.dummies] if signature else []
    return 0 if binding.passed == "" else names.index(binding.passed) if binding.passed in names else None


def defined(typer: Typer, generic: str, operands: Sequence[Expr]) -> Expr | None:
    """The call that a defined operator or assignment, such as `operator(+)`, stands for."""
    symbol = typer.scope.lookup(generic)
    if isinstance(symbol, Unknown):
        return invalid(symbol.reason)
    return bound_operation(typer, generic, operands, symbol.specifics if isinstance(symbol, Generic) else ())


def bound_operation(
    typer: Typer, generic: str, operands: Sequence[Expr], others: Sequence[Symbol] = ()
) -> Expr | None:
    """Chosen among the operands' bindings, and the `others` of an interface block."""
    specifics = list(others)
    for position, operand in enumerate(operands):
        record = typer.record_of(operand.type)
        for binding in _specific_bindings(record, generic) if record else ():
            bound = _bound_procedure(binding, operand)
            signature = typer.program.signature(bound) if isinstance(bound, Procedure) else None
            if passed_position(binding, signature) == position:
                specifics.append(bound)
    actuals = [Actual(None, operand) for operand in operands]
    return _choose(typer, [(specific, actuals) for specific in specifics])


def _inherited(typer: Typer, record: Record, actual: Actual) -> list[Actual]:
    """A value for the parent component stands for one for each of its components."""
    value, parent = actual.value, typer.record_of(actual.value.type)
    own = Type("derived", record=record.ref)
    if not parent or parent is record or not accepts(typer, replace(value.type, polymorphic=True), own):
        return [actual]
    if actual.keyword != parent.name or record.component(parent.name):
        return [actual]
    if isinstance(value, StructureConstructor):
        return [Actual(component.name, given) for component, given in value.values if given]
    if any(isinstance(part, Call) for part in walk(value)):
        return [actual]  # It would be called once for each component.
    return [Actual(part.name, Field(part.type, part.rank, value, part)) for part in parent.components]


def _structure(typer: Typer, record: Record, actuals: Sequence[Actual]) -> Expr:
    actuals = [part for actual in actuals for part in _inherited(typer, record, actual)]
    given = in_dummy_order([component.name for component in record.components], actuals)
    if given is None or record.why_incomplete:
        return invalid(
            record.why_incomplete or f"these values do not match the components of `{record.name}`"
        )
    values = []
    for component, value in zip(record.components, given, strict=True):
        value = typer.converted(value, component.type) if value and not component.is_indirect else value
        if isinstance(value, Invalid):
            return value
        values.append((component, value or component.initial))
    return StructureConstructor(Type("derived", record=record.ref), 0, tuple(values))
