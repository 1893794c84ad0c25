"""Private copies that ordinary code makes: for `local` in `do concurrent`, and for OpenMP's clauses."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from compiler_core.ir import Unsupported
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime
from compiler_core.lower.stmt import variables
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Storage
from compiler_core.lower.types import has_descriptor, owns_memory
from compiler_core.openmp.sharing import Private
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape


def needs_bounds(variable: Variable) -> bool:
    """Whether a private copy takes its shape from the original."""
    if variable.is_indirect:
        return "allocatable" in variable.attributes
    return constant_shape(variable) is None or has_descriptor(variable)


def needs_components(ctx: Context, variable: Variable) -> bool:
    """Whether a private copy takes the shapes of its components from the original."""
    try:
        return "pointer" not in variable.attributes and owns_memory(ctx, variable.type)
    except Unsupported:
        return False  # Making the copy is refused for the same reason.


def like_original(ctx: Context, variable: Variable, is_reduced: bool, cleanup: ExitStack) -> Storage:
    if not needs_bounds(variable) and not (is_reduced and variable.is_indirect):
        return variables.local(ctx, variable, None, cleanup)
    original = ctx.storage_of(variable)
    if isinstance(original, Indirect):
        return lifetime.private_allocation(ctx, variable, original, cleanup)
    assert isinstance(original, Cell | ArrayPlace)

    return variables.local_like(ctx, variable, original, cleanup)


def copy(ctx: Context, variable: Variable, source: Storage, destination: Storage) -> None:
    if "pointer" in variable.attributes:
        ctx.b.store(
            ctx.b.load(designators.storage_address(ctx, source)),
            designators.storage_address(ctx, destination),
        )
        return
    with lifetime.if_allocated(ctx, source):
        old, new = (designators.dereferenced(ctx, storage) for storage in (source, destination))
        lifetime.release(ctx, variable.type, new)
        lifetime.copy_bytes(ctx, old, new)
        lifetime.copy_components(ctx, variable.type, new)


def private_copies(ctx: Context, privates: Sequence[Private], cleanup: ExitStack) -> dict[Variable, Storage]:
    """`cleanup` closes where the copies cease to exist."""
    storage: dict[Variable, Storage] = {}
    for private in privates:
        if (variable := private.variable) not in storage:
            storage[variable] = like_original(ctx, variable, False, cleanup)
            if private.first:
                copy(ctx, variable, ctx.storage_of(variable), storage[variable])
            elif needs_components(ctx, variable):
                original = ctx.storage_of(variable)
                lifetime.allocate_components_like(ctx, variable.type, original, storage[variable])
    return storage
