"""Calls of MPI, which are calls of external procedures such as `mpi_send_`. `runtime/mpi` supplies those.

A call is checked against the routine's signature even if it has no interface, since the runtime reads each
argument as that type. `mpi_f08` needs nothing of its own: a handle is a structure of one integer.
"""

from __future__ import annotations

from contextlib import ExitStack

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, externals
from compiler_core.lower.expr.externals import ADDRESS
from compiler_core.lower.storage import has_gaps, spilled
from compiler_core.lower.types import scalar_type, size_of
from compiler_core.sema.calls import accepts
from compiler_core.sema.mpi import ADDRESS_ONLY, DECLARATIONS, WITH_GAPS, mpi_signature
from compiler_core.sema.symbols import Symbol, Variable
from compiler_core.sema.typed import Call, Expr

_COMPARISONS = {"eq": "==", "ne": "/="}


def is_routine(call: Call) -> bool:
    return mpi_signature(call.procedure.name) is not None or _compares_handles(call)


def _compares_handles(call: Call) -> bool:
    result = call.signature.result if call.signature else None
    return bool(result and result.owner.unit == DECLARATIONS["mpi_f08"] and result.type.category == "logical")


def emit(ctx: Context, call: Call) -> Op:
    b, name = ctx.b, call.procedure.name.removeprefix("p")
    if _compares_handles(call):
        addresses = (designators.address(ctx, handle) for handle in call.arguments if handle)
        left, right = (b.load(b.convert(address, ir.Ref(ir.I32))) for address in addresses)
        return b.op("fir.convert", [ir.Logical(4)], value=b.compare(_COMPARISONS[name[-2:]], left, right))
    in_place = ctx.typer.scope.lookup("mpi_in_place")
    if isinstance(in_place, Variable) and in_place.common:
        ctx.refuse("a run needs omp-lsp's own `mpif.h`; keep the library's out of the project's files")
    # `mpi_f08` has its own. An interface that the user wrote counts for nothing.
    is_ours = call.signature and any(
        isinstance(dummy, Variable) and dummy.owner.unit == DECLARATIONS["mpi_f08"]
        for dummy in call.signature.dummies
    )
    signature = call.signature if is_ours else mpi_signature(name)
    assert signature is not None
    returns = scalar_type(ctx, signature.result.type) if signature.result else None
    gives = None if call.type.category == "none" else scalar_type(ctx, call.type)
    if len(call.arguments) != len(signature.dummies) or gives != returns:
        ctx.refuse(f"this reference does not match the interface of `{name}`")
    with ExitStack() as cleanup:
        pairs = zip(signature.dummies, call.arguments, strict=True)
        passed = [_argument(ctx, name, dummy, actual, cleanup) for dummy, actual in pairs]
        lengths = [length for _, length in passed if length]
        return b.call(f"{name}_", [*(address for address, _ in passed), *lengths], returns)


def _argument(
    ctx: Context, routine: str, dummy: Symbol, actual: Expr | None, cleanup: ExitStack
) -> tuple[Value, Value | None]:
    b = ctx.b
    if actual is None or not isinstance(dummy, Variable):
        return externals.by_address(ctx, dummy, actual, cleanup)
    if routine == "mpi_sizeof" and dummy.name == "x":
        size = b.number(size_of(ctx, scalar_type(ctx, actual.type)), ir.I32)
        return b.convert(spilled(b, size), ADDRESS), None
    if dummy.name == "buffer_addr" and actual.type.category != "derived":
        return b.absent(ADDRESS), None  # Only `mpi_f08` gives the address back.
    if dummy.type.is_known and not accepts(ctx.typer, dummy.type, actual.type):
        is_read = "intent(in)" in dummy.attributes and not (dummy.rank or actual.rank)
        if not (is_read and dummy.type.category == actual.type.category != "derived"):
            ctx.refuse(f"the argument `{dummy.name}` of `{routine}` must be {dummy.type}")
        actual = ctx.typer.converted(actual, dummy.type)
    if actual.rank and dummy.attributes & {"asynchronous", ADDRESS_ONLY}:
        return _lasting_address(ctx, routine, dummy, actual), None
    address, length = externals.by_address(ctx, dummy, actual, cleanup)
    return address, length if dummy.type.category == "character" else None


def _lasting_address(ctx: Context, routine: str, dummy: Variable, array: Expr) -> Value:
    """That of the array itself, since a copy would be gone before MPI has finished with it."""
    b, place = ctx.b, designators.section(ctx, array)
    if place is None:
        ctx.refuse(f"the buffer of `{routine}` must be a variable with no gaps, as a copy would not last")
    if place.is_contiguous:
        return b.convert(place.base, ADDRESS)
    address = b.convert(b.box_addr(place.base), ADDRESS)
    if "asynchronous" not in dummy.attributes:
        return address
    mark = b.convert(b.number(WITH_GAPS, ir.I64), ADDRESS)
    return b.select(has_gaps(b, place, b.element_bytes(place.base)), mark, address)
