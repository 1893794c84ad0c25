"""Private copies, and how those of a reduction are combined.

The IR names a recipe for each private variable, which says how to initialise a copy and how to combine two.
On a device, threads first reduce among themselves, in `__omp_lsp_reduce`. One of them then merges the result
into the original, atomically if other teams may do so too. On the host, each thread merges its own copy
atomically.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from compiler_core.codegen import atomics
from compiler_core.codegen.call_effects import AMONG_THREADS, changes_copied_original
from compiler_core.codegen.frame import Frame
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.writer import Operand, i32
from compiler_core.ir import Binding, Op, Unsupported
from compiler_core.ir.names import symbol
from compiler_core.sema.layout_rules import aligned

_LARGEST_REDUCTION = 512
"""Bytes. Team memory holds one value for each warp."""


def _recipe(frame: Frame, binding: Binding) -> Op:
    return frame.unit.module.symbols[str(binding.recipe)]


@contextmanager
def privatized(frame: Frame, op: Op) -> Iterator[None]:
    """Makes the construct's private and reduction variables, and afterwards combines the latter."""
    for binding in op.bound("private"):
        recipe = _recipe(frame, binding)
        copy = frame.values[binding.inner] = frame.variable(binding.inner, recipe.attributes["type"])
        if recipe.regions:
            frame.region(recipe.body, frame[binding.outer], copy)
    if changes_copied_original(op, frame.unit.module):
        frame.barrier()
    for binding in op.bound("reduction"):
        recipe = _recipe(frame, binding)
        copy = frame.values[binding.inner] = frame.variable(binding.inner, recipe.attributes["type"])
        frame.out.store(frame.region(recipe.body, _identity_source(frame, binding))[0], copy)
    # Tasks run at once on the thread that makes them, so they can reduce into the original.
    for binding in (*op.bound("in_reduction"), *op.bound("task_reduction")):
        frame.values[binding.inner] = frame[binding.outer]
    yield
    for binding in op.bound("reduction"):
        if op.name in AMONG_THREADS and frame.unit.target.is_host:
            _merge(frame, binding, frame[binding.inner], atomic=True)
        elif op.name in AMONG_THREADS:
            _reduce_among_threads(frame, binding)
        elif op.name == "omp.teams":
            with frame.out.when(frame.leads_team(), "reduce.teams"):
                _merge(frame, binding, frame[binding.inner], atomic=not frame.sharing.is_local(binding.outer))
        else:
            _merge(frame, binding, frame[binding.inner], atomic=False)


def _identity_source(frame: Frame, binding: Binding) -> Operand:
    """The original's value, loaded only if the initializer uses it: other teams may be changing it."""
    recipe = _recipe(frame, binding)
    spelled = frame.types.llvm(recipe.attributes["type"])
    used = any(recipe.arguments[0] in inner.uses() for op in recipe.body.ops() for inner in op.walk())
    return frame.out.load(spelled, frame[binding.outer]) if used else Operand(spelled, "undef")


def _merge(frame: Frame, binding: Binding, partial: Operand, atomic: bool) -> None:
    recipe, original = _recipe(frame, binding), frame[binding.outer]
    if atomic:
        value = frame.out.load(frame.types.llvm(recipe.attributes["type"]), partial)
        atomics.update(frame, original, recipe.regions[1], value)
    else:
        frame.out.call("void", _combiner(frame, recipe), original, partial)


def _combiner(frame: Frame, recipe: Op) -> str:
    """A function that combines the value at its second argument into that at its first."""
    unit, name = frame.unit, f"{recipe.attributes['symbol']}.combine"
    if unit.claim(name):
        spelled = frame.types.llvm(recipe.attributes["type"])
        with unit.function(name) as out:
            into, other = out.parameter("ptr", "into"), out.parameter("ptr", "other")
            inner = frame.nested(out, Sharing(recipe, unit))
            out.store(
                inner.region(recipe.regions[1], out.load(spelled, into), out.load(spelled, other))[0], into
            )
            inner.finish()
            out.do("ret void")
    return name


def _reduce_among_threads(frame: Frame, binding: Binding) -> None:
    out, unit, context, recipe = frame.out, frame.unit, frame.context, _recipe(frame, binding)
    type_, shared_by_teams = (
        recipe.attributes["type"],
        frame.in_kernel and not frame.sharing.is_local(binding.outer),
    )
    size = aligned(frame.types.size(type_), 4)
    if not 0 < size <= _LARGEST_REDUCTION:
        raise Unsupported(None, f"threads can reduce a value of at most {_LARGEST_REDUCTION} bytes")
    value, other = (out.slot(f"[{size} x i8], align 16", hint) for hint in ("partial", "received"))
    out.store(out.load(frame.types.llvm(type_), frame[binding.inner]), value)
    partials = unit.reduction_scratch(size)(out)
    combine = Operand("ptr", symbol(_combiner(frame, recipe)))
    team = context.thread, context.threads, context.forked
    out.call("void", "__omp_lsp_reduce", value, other, i32(size // 4), combine, partials, *team)
    with frame.on_thread(0, "reduce.threads"):
        _merge(frame, binding, value, shared_by_teams)
