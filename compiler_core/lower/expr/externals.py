"""The host's calls of external procedures that have no source, and so may be in a library.

They follow the convention that Fortran compilers share: the name gets a trailing underscore, each argument
goes by its address, and the lengths of strings follow the last. `call dscal(n, 2d0, x, 1)` becomes a call of
`dscal_` with four addresses. Descriptors differ between compilers, so an interface that needs one is refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.expr import actuals, strings
from compiler_core.lower.types import is_passed_by_value, scalar_type
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.program import entry_unit, unit_signature
from compiler_core.sema.symbols import Bounds, Procedure, Symbol, Variable
from compiler_core.sema.typed import Call, Expr, ProcedureValue, named_entity, scalar
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import INTEGER, PROCEDURE, Owner, character
from compiler_core.syntax.declarations import Use
from compiler_core.syntax.expressions import Name

ADDRESS = ir.Ref(ir.I8)
_OMP_LIB = Use(Name("omp_lib", 0, 0), "intrinsic", False, ())


def assuming_external(ctx: Context, name: str) -> Typer:
    """For a call of an undeclared subroutine. No missing module is blamed if MPI or the project has it."""
    scope, procedure = ctx.typer.scope, Procedure(name)
    is_in_doubt = name and scope.lookup(name) is None and scope.unseen_for(name)
    if is_in_doubt and (mpi_signature(name) or sole_definition(ctx.db, ctx.unit, procedure)):
        return ctx.typer.within(scope.nested(scope.owner, {name: procedure}))
    return ctx.typer


def is_external(ctx: Context, call: Call) -> bool:
    procedure = call.procedure
    return not (
        (ctx.side == "device" and not procedure.name.startswith("omp_"))
        or procedure.indirect
        or procedure.separate_in
        or (call.signature and call.signature.binding)
        or procedure.name.startswith("ieee_")
        or sole_definition(ctx.db, ctx.unit, procedure)
        or entry_unit(ctx.db, ctx.unit, procedure)
    )


def _openmp_routine(ctx: Context, call: Call) -> Op:
    """One that is used without `omp_lib` is still ours, since another runtime knows nothing of the run."""
    routine = ctx.typer.program.exports(_OMP_LIB, ctx.unit).symbols.get(call.procedure.name)
    if not (isinstance(routine, Procedure) and routine.signature and routine.signature.binding):
        ctx.refuse(f"the source of `{call.procedure.name}` was not found")
    return ctx.call(replace(call, procedure=routine, signature=routine.signature))


def emit(ctx: Context, call: Call) -> Op:
    name, signature = call.procedure.name, call.signature
    if name.startswith("omp_"):
        return _openmp_routine(ctx, call)
    dummies: Sequence[Symbol | None] = signature.dummies if signature else [None] * len(call.arguments)
    result = signature.result if signature else None
    has_plain_result = not call.rank and call.type.category not in ("character", "derived")
    if not has_plain_result or any(map(_needs_descriptor, (*dummies, result))):
        ctx.refuse(f"the source of `{name}` was not found")
    returns = None if call.type.category == "none" else scalar_type(ctx, call.type)
    with ExitStack() as cleanup:
        values, lengths = [], []
        for dummy, actual in zip(dummies, call.arguments, strict=True):
            if isinstance(dummy, Variable) and is_passed_by_value(dummy):
                values.append(actuals.passed(ctx, dummy, actual, cleanup))
                continue
            address, length = by_address(ctx, dummy, actual, cleanup)
            values.append(address)
            lengths += [length] if length else []
        require_c_convention(ctx, name, values, returns)
        return ctx.b.call(f"{name}_", [*values, *lengths], returns)


def _needs_descriptor(dummy: Symbol | None) -> bool:
    return isinstance(dummy, Variable) and (
        dummy.is_indirect or dummy.type.polymorphic or dummy.form in ("assumed-shape", "assumed-rank")
    )


def by_address(
    ctx: Context, dummy: Symbol | None, actual: Expr | None, cleanup: ExitStack
) -> tuple[Value, Value | None]:
    """The address of an argument of any type and rank, or null if it is absent, and a string's length."""
    b, declared = ctx.b, dummy if isinstance(dummy, Variable) else None
    if actual is None:
        is_string = declared is not None and declared.type.category == "character"
        return b.absent(ADDRESS), b.zero(ir.I64) if is_string else None
    if actual.type == PROCEDURE:
        return b.convert(_plain_function(ctx, actual), ADDRESS), None
    attributes = declared.attributes & {"intent(in)", "optional"} if declared else frozenset()
    is_string, entity = actual.type.category == "character", named_entity(actual)
    if is_string and "optional" in attributes and entity and "optional" in entity.attributes:
        ctx.refuse(f"passing the optional string `{entity.name}` to a library is not supported")
    fitting = Variable(
        dummy.name if dummy else "argument",
        Owner(ctx.unit),
        character(None) if is_string else replace(actual.type, polymorphic=False),
        (Bounds(scalar(INTEGER, 1), None),) * bool(actual.rank),
        "assumed-size" if actual.rank else "explicit",
        attributes - {"optional"} if is_string else attributes,
    )
    passed = actuals.passed(ctx, fitting, actual, cleanup)
    if not is_string:
        return b.convert(passed, ADDRESS), None
    text = strings.parts(ctx, passed)
    return b.convert(text.address, ADDRESS), b.convert(text.length, ir.I64)


def _plain_function(ctx: Context, actual: Expr) -> Value:
    """A library knows nothing of closures, or of the descriptors in which our procedures take strings."""
    procedure = actual.procedure if isinstance(actual, ProcedureValue) else None
    if not isinstance(procedure, Procedure):
        ctx.refuse("a procedure can be passed to a library only by its own name")
    unit = sole_definition(ctx.db, ctx.unit, procedure)
    if unit and convention.captures(ctx.db, unit):
        ctx.refuse(f"`{procedure.name}` uses its host's variables, so a library cannot call it")
    signature = unit_signature(ctx.db, unit) if unit else None
    for dummy in (*signature.dummies, signature.result) if signature else ():
        if _needs_descriptor(dummy) or (isinstance(dummy, Variable) and dummy.type.category == "character"):
            ctx.refuse(f"`{procedure.name}` takes a string or a descriptor, so a library cannot call it")
    return ctx.value(actual)


def require_c_convention(ctx: Context, name: str, values: Sequence[Value], returns: ir.Type | None) -> None:
    """LLVM gives each member of a structure a register, where C packs small ones and copies large ones."""
    for type_ in (*(value.type for value in values), returns):
        if type_ == ir.Complex(ir.Float(32)):
            continue  # The code generator packs it.
        if isinstance(type_, ir.Complex):
            members: list[ir.Type] = [type_.part] * 2
        elif isinstance(type_, ir.RecordType):
            members = [member for _, member in type_.fields or ()]
        else:
            continue
        is_single = len(members) == 1 and not isinstance(members[0], ir.Array | ir.Complex | ir.Char)
        if not is_single and not (len(members) == 2 and all(item in (ir.I64, ir.F64) for item in members)):
            ctx.refuse(f"`{name}` takes or gives a structure or a complex by value, which is not supported")
