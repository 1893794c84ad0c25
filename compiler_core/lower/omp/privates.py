"""The private copies of one construct.

A recipe, `omp.private`, makes those of a fixed size, and ordinary code the others. `prepare` goes before the
operation and gives its operands. `using` goes inside, and gives a context in which names mean the copies.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from compiler_core.ir import Binding, bind
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context, InPlace
from compiler_core.lower.expr import declarations, designators, lifetime
from compiler_core.lower.mangling import type_in_symbol
from compiler_core.lower.omp import in_place, reductions
from compiler_core.lower.stmt import locality
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect
from compiler_core.lower.types import has_finaliser, stored_type
from compiler_core.openmp.sharing import Private, Reduction
from compiler_core.pft.nodes import Body
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable


@immutable
class Copies:
    """What one operation makes private."""

    privates: Sequence[Private]
    reductions: Sequence[Reduction]
    bound: dict[Variable, Binding]
    """Those that a recipe makes."""
    reduced_in_place: frozenset[Variable] = frozenset()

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


def prepare(
    ctx: Context, privates: Sequence[Private], reduced: Sequence[Reduction] = (), loop: Body | None = None
) -> Copies:
    """Goes before the operation. `loop` is the nest, if it is one whose iterations threads share."""
    named = [
        *(private.variable for private in privates),
        *(reduction.variable for reduction in reduced if reductions.has_recipe(reduction)),
    ]
    if repeated := [variable for variable, count in Counter(named).items() if count > 1]:
        ctx.refuse(f"`{repeated[0].name}` is in two clauses that each make a copy of it")
    found = {private.variable: _by_recipe(ctx, private) for private in privates}
    found |= {reduction.variable: reductions.by_recipe(ctx, reduction) for reduction in reduced}
    times = Counter(copy.variable for copies in (privates, reduced) for copy in copies)
    updated = (
        reduction.variable
        for reduction in reduced
        if loop and times[reduction.variable] == 1 and in_place.is_possible(ctx, reduction, loop)
    )
    bound = {variable: binding for variable, binding in found.items() if binding}
    return Copies(privates, reduced, bound, frozenset(updated))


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
        updated: dict[Variable, InPlace] = {}
        for variable in (reduction.variable for reduction in spelt_out):
            if variable in copies.reduced_in_place:
                storage[variable], updated[variable] = in_place.copy_if_small(ctx, variable)
            elif variable not in storage:
                storage[variable] = locality.like_original(ctx, variable, True, cleanup)
        inner = replace(ctx.privatised(storage), in_place={**ctx.in_place, **updated})

        def for_each_copy(act: Callable[[Context, Context, Reduction], None]) -> None:
            for reduction in spelt_out:
                if reduction.variable not in updated:
                    act(ctx, inner, reduction)
                elif has_copy := updated[reduction.variable].has_copy:
                    with ctx.b.if_(has_copy):
                        act(ctx, inner, reduction)

        for_each_copy(reductions.start)
        yield inner
        for_each_copy(reductions.finish)


def copy_out(outer: Context, inner: Context, privates: Sequence[Private]) -> None:
    for variable in (private.variable for private in privates if private.last):
        locality.copy(inner, variable, inner.storage_of(variable), outer.storage_of(variable))
