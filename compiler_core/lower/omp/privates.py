"""The private copies of one construct.

A recipe, `omp.private`, makes those of a fixed size, and ordinary code the others. `prepare` goes before the
operation and gives its operands. `using` goes inside, and gives a context in which names mean the copies.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from compiler_core.ir import Binding, bind
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import declarations, designators, lifetime
from compiler_core.lower.mangling import type_in_symbol
from compiler_core.lower.omp import reductions
from compiler_core.lower.stmt import locality
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect
from compiler_core.lower.types import has_finaliser, stored_type
from compiler_core.openmp.sharing import Private, Reduction
from compiler_core.sema.symbols import Variable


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
        return {**bound, "for_tasks": any(reduction.modifier == "task" for reduction in self.reductions)}

    @property
    def reduces_afterwards(self) -> bool:
        return any(reduction.variable not in self.bound for reduction in self.reductions)


def _by_recipe(ctx: Context, private: Private) -> Binding | None:
    variable = private.variable
    declarations.require_supported(ctx, variable)
    if "threadprivate" in variable.attributes:
        ctx.refuse(f"`{variable.name}` is threadprivate, so it cannot be made private")
    if locality.needs_bounds(variable) or (
        not variable.is_indirect and lifetime.needs_initialising(ctx, variable.type)
    ):
        return None
    if not variable.is_indirect and has_finaliser(ctx, variable.type):
        return None
    type_ = stored_type(ctx, variable)
    if private.first or isinstance(ctx.storage.get(variable), Cell | Indirect | ArrayPlace):
        original = designators.storage_address(ctx, ctx.storage_of(variable))
    else:
        original = ctx.b.placeholder(ir.Ref(type_))
    symbol = f"{'firstprivate' if private.first else 'private'}_{type_in_symbol(type_)}"
    recipe = ctx.b.privatizer(symbol, type_, private.first)
    return bind(ctx.b.convert(original, ir.Ref(type_)), recipe, variable.name)


def prepare(ctx: Context, privates: Sequence[Private], reduced: Sequence[Reduction] = ()) -> Copies:
    """Goes before the operation."""
    named = [
        *(private.variable for private in privates),
        *(reduction.variable for reduction in reduced if reductions.has_recipe(reduction)),
    ]
    if repeated := [variable for variable, count in Counter(named).items() if count > 1]:
        ctx.refuse(f"`{repeated[0].name}` is in two clauses that each make a copy of it")
    found = {private.variable: _by_recipe(ctx, private) for private in privates}
    found |= {reduction.variable: reductions.by_recipe(ctx, reduction) for reduction in reduced}
    return Copies(privates, reduced, {variable: binding for variable, binding in found.items() if binding})


@contextmanager
def using(ctx: Context, copies: Copies) -> Iterator[Context]:
    """Goes inside the operation or, if it can hold nothing else, around it."""
    storage = {
        variable: declarations.stored_at(ctx, variable, binding.inner)
        for variable, binding in copies.bound.items()
    }
    with ExitStack() as cleanup:
        without_recipe = [private for private in copies.privates if private.variable not in storage]
        storage |= locality.private_copies(ctx, without_recipe, cleanup)
        spelt_out = [reduction for reduction in copies.reductions if reduction.variable not in storage]
        for reduction in spelt_out:
            if reduction.variable not in storage:
                storage[reduction.variable] = locality.like_original(ctx, reduction.variable, True, cleanup)
        inner = ctx.privatised(storage)
        for reduction in spelt_out:
            reductions.start(ctx, inner, reduction)
        yield inner
        for reduction in spelt_out:
            reductions.finish(ctx, inner, reduction)


def copy_out(outer: Context, inner: Context, privates: Sequence[Private]) -> None:
    for variable in (private.variable for private in privates if private.last):
        locality.copy(inner, variable, inner.storage_of(variable), outer.storage_of(variable))
