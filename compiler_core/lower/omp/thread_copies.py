"""Variables of which each thread has its own: `threadprivate`, `copyin` and `copyprivate`.

`omp.threadprivate` gives the address of the running thread's copy. A procedure asks for that on entry, and a
parallel region asks again.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime
from compiler_core.lower.mangling import type_in_symbol
from compiler_core.lower.stmt import locality, statics, variables
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Storage, Unavailable
from compiler_core.lower.types import has_descriptor, stored_type
from compiler_core.openmp.leaves import Leaf
from compiler_core.openmp.sharing import listed
from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import ClauseName


def _listed(ctx: Context, leaf: Leaf, name: ClauseName) -> list[Variable]:
    return list(
        dict.fromkeys(variable for clause in leaf.all(name) for variable in listed(ctx.typer, clause))
    )


def _threadprivate(ctx: Context) -> list[Variable]:
    return [variable for variable in ctx.storage if "threadprivate" in variable.attributes]


def _address(ctx: Context, storage: Storage) -> Value:
    return ctx.b.convert(designators.storage_address(ctx, storage), ir.I64)


def _assign(ctx: Context, variable: Variable, source: Storage, destination: Storage) -> None:
    """As assignment does, but for the one thread to which the two are the same."""
    with ctx.b.if_(ctx.b.compare("/=", _address(ctx, source), _address(ctx, destination))):
        if "allocatable" in variable.attributes:
            assert isinstance(source, Indirect) and isinstance(destination, Indirect)
            lifetime.deallocate_if_allocated(ctx, variable.type, destination)
            with lifetime.if_allocated(ctx, source):
                lifetime.allocate_like(ctx, None, destination, designators.dereferenced(ctx, source))
                lifetime.default_initialise(ctx, variable.type, designators.dereferenced(ctx, destination))
        locality.copy(ctx, variable, source, destination)


def _require_copyable(ctx: Context, variable: Variable, clause: str) -> None:
    if variable.type.polymorphic or variable.form == "assumed-size":
        ctx.refuse(f"`{variable.name}` has no known size, so `{clause}` cannot copy it")


def primary_copies(ctx: Context, leaf: Leaf) -> dict[Variable, Storage]:
    """Goes before `omp.parallel`, and finds what its `copyin` copies from."""
    copied = _listed(ctx, leaf, "copyin")
    for variable in copied:
        _require_copyable(ctx, variable, "copyin")
        if "threadprivate" not in variable.attributes:
            ctx.refuse(f"`{variable.name}` is not threadprivate, so it cannot be in `copyin`")
    return {variable: statics.global_(ctx, variable) for variable in copied}


def in_new_thread(ctx: Context, primary: dict[Variable, Storage]) -> Context:
    """Goes first inside `omp.parallel`."""
    ctx = variables.bind_all(ctx, [*_threadprivate(ctx), *primary], statics.global_)
    for variable, source in primary.items():
        _assign(ctx, variable, source, ctx.storage_of(variable))
    if primary:
        ctx.b.op("omp.barrier")
    return ctx


def in_league(ctx: Context) -> Context:
    """OpenMP does not allow threadprivate variables in a `teams` region."""
    return ctx.binding(
        {
            v: Unavailable(f"`{v.name}` is threadprivate, so `teams` cannot use it")
            for v in _threadprivate(ctx)
        }
    )


def _goes_whole(ctx: Context, variable: Variable) -> bool:
    """Whether its bytes are all that there is to copy."""
    is_plain = not locality.needs_bounds(variable) and not locality.needs_components(ctx, variable)
    if not is_plain and (ctx.side == "device" or (has_descriptor(variable) and not variable.is_indirect)):
        ctx.refuse(f"`copyprivate` of `{variable.name}` is not supported here, as it has no fixed size")
    return is_plain


def _copier(ctx: Context, parcel: ir.RecordType) -> str:
    b, symbol = ctx.b, f"_copy_{parcel.name}"
    if symbol not in b.module.symbols:
        to, source = Value(ir.Ref(parcel), "to"), Value(ir.Ref(parcel), "from")
        with b.function(symbol, (to, source), None, "any" if ctx.side == "device" else None):
            b.store(b.load(source), to)
    return symbol


def _at(ctx: Context, storage: Storage, address: Value) -> Storage:
    """Storage of the same shape at another address."""
    assert isinstance(storage, Cell | Indirect | ArrayPlace)
    moved = ctx.b.convert(address, designators.storage_address(ctx, storage).type)
    return (
        replace(storage, base=moved) if isinstance(storage, ArrayPlace) else replace(storage, address=moved)
    )


@contextmanager
def single(ctx: Context, leaf: Leaf, parts: dict[str, object]) -> Iterator[None]:
    """`omp.single`, with the body inside. What `copyprivate` lists goes to the other threads in one parcel.

    It holds a variable itself or, if assigning that takes more than its bytes, the variable's address.
    """
    b, copied = ctx.b, _listed(ctx, leaf, "copyprivate")
    if parts.get("nowait") or not copied:
        ctx.refuse("`copyprivate` needs variables, and cannot go with `nowait`")
    for variable in copied:
        _require_copyable(ctx, variable, "copyprivate")
    whole = [variable for variable in copied if _goes_whole(ctx, variable)]
    fields = tuple((v.name, stored_type(ctx, v) if v in whole else ir.I64) for v in copied)
    spelt = ".".join(f"{name}.{type_in_symbol(type_)}" for name, type_ in fields)
    type_ = ir.RecordType(f"_QTparcel.{spelt}", fields)
    parcel = b.alloca(type_, "parcel")
    with b.construct("omp.single", **parts, copyprivate=parcel, callee=_copier(ctx, type_)):
        yield
        for variable in copied:
            own = ctx.storage_of(variable)
            sent = b.load(_typed_address(ctx, variable)) if variable in whole else _address(ctx, own)
            b.store(sent, b.field(parcel, variable.name))
    for variable in copied:
        own, received = ctx.storage_of(variable), b.field(parcel, variable.name)
        if variable in whole:
            address = _typed_address(ctx, variable)
            b.store(b.load(received), address)
        else:
            _assign(ctx, variable, _at(ctx, own, b.load(received)), own)
    if whole != copied:
        b.op("omp.barrier")  # The original must not change while others read it.


def _typed_address(ctx: Context, variable: Variable) -> Value:
    address = designators.storage_address(ctx, ctx.storage_of(variable))
    return ctx.b.convert(address, ir.Ref(stored_type(ctx, variable)))
