"""Private copies. A recipe on the operation makes those of a fixed size, and ordinary code the others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from compiler_core.ir import Binding, Unsupported, Value, bind
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime
from compiler_core.lower.omp import reductions
from compiler_core.lower.stmt import variables
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Register, Storage, spilled
from compiler_core.lower.types import has_descriptor, owns_memory, require_plain, stored_type
from compiler_core.openmp.sharing import Private, Reduction
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape


@dataclass(frozen=True, slots=True)
class Copies:
    """What one operation makes private."""

    privates: Sequence[Private]
    reductions: Sequence[Reduction]
    bound: dict[Variable, Binding]
    """Those that a recipe makes."""

    @property
    def parts(self) -> dict[str, object]:
        groups = ("private", self.privates), ("reduction", self.reductions)
        bound = {
            key: [self.bound[e.variable] for e in group if e.variable in self.bound] for key, group in groups
        }
        return {**bound, "for_tasks": any(each.modifier == "task" for each in self.reductions)}

    @property
    def reduces_afterwards(self) -> bool:
        return any(each.variable not in self.bound for each in self.reductions)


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


def symbol_part(type_: ir.Type) -> str:
    return re.sub(r"\W+", "_", str(type_).replace("!fir.", "")).strip("_")


def address_of(ctx: Context, storage: Storage) -> Value:
    """Of a variable's data or, if it is a pointer or allocatable, its descriptor."""
    if isinstance(storage, Register):
        return spilled(ctx.b, storage.value)
    assert isinstance(storage, Cell | Indirect | ArrayPlace)
    return storage.base if isinstance(storage, ArrayPlace) else storage.address


def _by_recipe(ctx: Context, private: Private) -> Binding | None:
    variable = private.variable
    variables.require_supported(ctx, variable)
    if needs_bounds(variable) or (not variable.is_indirect and lifetime.needs_setting_up(ctx, variable.type)):
        return None
    if not variable.is_indirect:
        require_plain(ctx, variable.type, "a private copy")
    type_ = stored_type(ctx, variable)
    if private.first or isinstance(ctx.storage.get(variable), Cell | Indirect | ArrayPlace):
        original = address_of(ctx, ctx.storage_of(variable))
    else:
        original = ctx.b.placeholder(ir.Ref(type_))
    symbol = f"{'firstprivate' if private.first else 'private'}_{symbol_part(type_)}"
    recipe = ctx.b.privatizer(symbol, type_, private.first)
    return bind(ctx.b.convert(original, ir.Ref(type_)), recipe, variable.name)


def prepare(ctx: Context, privates: Sequence[Private], reduced: Sequence[Reduction] = ()) -> Copies:
    """Goes before the operation."""
    named = [
        *(each.variable for each in privates),
        *(each.variable for each in reduced if reductions.has_recipe(each)),
    ]
    if repeated := [variable for variable, count in Counter(named).items() if count > 1]:
        ctx.refuse(f"`{repeated[0].name}` is in two clauses that each make a copy of it")
    found = {each.variable: _by_recipe(ctx, each) for each in privates}
    found |= {each.variable: reductions.by_recipe(ctx, each) for each in reduced}
    return Copies(privates, reduced, {variable: binding for variable, binding in found.items() if binding})


def _like_original(ctx: Context, variable: Variable, is_reduced: bool, cleanup: ExitStack) -> Storage:
    if not needs_bounds(variable) and not (is_reduced and variable.is_indirect):
        return variables.local(ctx, variable, None, cleanup)
    original = ctx.storage_of(variable)
    if isinstance(original, Indirect):
        return lifetime.private_allocation(ctx, variable, original, cleanup)
    assert isinstance(original, Cell | ArrayPlace)

    return variables.local_like(ctx, variable, original, cleanup)


def copy(ctx: Context, variable: Variable, source: Storage, destination: Storage) -> None:
    if "pointer" in variable.attributes:
        ctx.b.store(ctx.b.load(address_of(ctx, source)), address_of(ctx, destination))
        return
    with lifetime.if_allocated(ctx, source):
        old, new = (designators.followed(ctx, each) for each in (source, destination))
        lifetime.release(ctx, variable.type, new)
        lifetime.copy_bytes(ctx, old, new)
        lifetime.unshare(ctx, variable.type, new)


@contextmanager
def using(ctx: Context, copies: Copies) -> Iterator[Context]:
    """Goes inside the operation or, if it can hold nothing else, around it."""
    storage = {
        variable: variables.stored_at(ctx, variable, each.inner) for variable, each in copies.bound.items()
    }
    with ExitStack() as cleanup:
        for private in copies.privates:
            if (variable := private.variable) not in storage:
                storage[variable] = _like_original(ctx, variable, False, cleanup)
                if private.first:
                    copy(ctx, variable, ctx.storage_of(variable), storage[variable])
                elif needs_components(ctx, variable):
                    original = ctx.storage_of(variable)
                    lifetime.allocate_components_like(ctx, variable.type, original, storage[variable])
        spelt_out = [each for each in copies.reductions if each.variable not in storage]
        for reduction in spelt_out:
            if reduction.variable not in storage:
                storage[reduction.variable] = _like_original(ctx, reduction.variable, True, cleanup)
        inner = replace(
            ctx.binding(storage), shared=ctx.shared.difference(storage), mapped=ctx.mapped.difference(storage)
        )
        for reduction in spelt_out:
            reductions.start(ctx, inner, reduction)
        yield inner
        for reduction in spelt_out:
            reductions.finish(ctx, inner, reduction)


def copy_out(outer: Context, inner: Context, privates: Sequence[Private]) -> None:
    for variable in (each.variable for each in privates if each.last):
        copy(inner, variable, inner.storage_of(variable), outer.storage_of(variable))
