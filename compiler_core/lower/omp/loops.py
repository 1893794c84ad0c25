"""Loop constructs: a wrapper operation for each leaf, around one `omp.loop_nest`.

A wrapper may hold nothing but the next wrapper or the nest. So clauses, bounds and private copies are all
prepared first, and last values are stored inside the nest, by the last iteration.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from itertools import takewhile

from compiler_core.ir import Label, Unsupported, Value
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.expr import designators, looping, scalars
from compiler_core.lower.omp import clauses, nests, privates, reductions, supported, tasks, thread_copies
from compiler_core.lower.omp.nests import Range
from compiler_core.lower.stmt import control, forall, locality
from compiler_core.lower.storage import Cell
from compiler_core.openmp.loops import LoopNest
from compiler_core.openmp.sharing import ConstructPlan, LeafPlan, Private, listed
from compiler_core.pft.nodes import OmpConstruct
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.mentions import nodes_in
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import reference
from compiler_core.syntax.directives import Word

WRAPPERS = {
    "distribute": "omp.distribute",
    "do": "omp.wsloop",
    "simd": "omp.simd",
    "taskloop": "omp.taskloop",
}

_Linear = dict[Variable, tuple[Value, Value]]
"""The first value and the step of each `linear` variable."""


def _nest_of(ctx: Context, plan: ConstructPlan) -> LoopNest:
    if plan.nest.problem:
        raise Unsupported(ctx.at(plan.nest.problem[0]), plan.nest.problem[1])
    for node in takewhile(lambda node: node is not plan.nest.loops[-1].node, nodes_in(plan.node.body)):
        if isinstance(node, OmpConstruct):  # A transformation, which the nest has taken in.
            supported.require_construct(ctx, node)
    return plan.nest


def _body(ctx: Context, nest: LoopNest) -> None:
    node = nest.loops[-1].node
    again = Label("cycle") if any(map(control.needs_blocks, node.body)) else None
    jumps = (JumpTargets(node.stmt.name, None, again),)
    with ExitStack() as stack:
        ctx = ctx.in_region()
        if header := nest.header:
            ctx = replace(ctx, typer=concurrent_typer(ctx.typer, header, node.index))
            if header.mask:
                stack.enter_context(looping.when(ctx, control.condition(ctx, header.mask), bool(again)))
            own = [private for private in forall.local_variables(ctx, header) if private.first]
            ctx = ctx.privatised(locality.private_copies(ctx, own, stack))
        replace(ctx, jumps=jumps).body(node.body, node.end_label)
        if again:
            ctx.b.place(again)


def _set_final_counters(
    ctx: Context, nest: LoopNest, ranges: Sequence[Range], wanted: Sequence[Variable]
) -> None:
    for loop, whole in zip(nest.loops, ranges, strict=True):
        if loop.variable in wanted and isinstance(storage := ctx.storage.get(loop.variable), Cell):
            scalars.store(ctx, nests.after(ctx, whole, nests.trips(ctx, whole)), storage.address)


def transformed(ctx: Context, plan: ConstructPlan) -> None:
    """`tile` or `unroll` with no loop construct above it."""
    nest = _nest_of(ctx, plan)
    # A kernel has no variable for a counter that nothing else in it uses.
    if not any(loop.tile for loop in nest.loops) and nest.loops[0].variable in ctx.storage:
        ctx.body((nest.loops[0].node,))
        return
    ranges = nests.rectangle(ctx, nest)
    with nests.iteration(ctx, nest, ranges, ()) as inner:
        _body(inner, nest)
    _set_final_counters(ctx, nest, ranges, nest.variables)


def _merged(leaves: Sequence[LeafPlan]) -> list[Private]:
    """A thread needs one copy of a variable, however many leaves of a composite construct ask for one."""
    found: dict[Variable, Private] = {}
    for private in (asked for leaf in leaves for asked in leaf.privates):
        known = found.get(private.variable, private)
        found[private.variable] = replace(
            known, first=known.first or private.first, last=known.last or private.last
        )
    return list(found.values())


def _linear(ctx: Context, plan: ConstructPlan, leaves: Sequence[LeafPlan]) -> _Linear:
    found: _Linear = {}
    for clause in (linear for leaf in leaves for linear in leaf.leaf.all("linear")):
        given = [word.args[0] if isinstance(word, Word) and word.args else word for word in clause.modifiers]
        for variable in listed(ctx.typer, clause):
            if variable not in plan.nest.variables:
                if variable.type.category != "integer" or variable.rank or "distribute" in plan.names:
                    ctx.refuse(f"`{variable.name}` cannot be linear here")
                first = ctx.value(reference(variable))
                step = clauses.integer(ctx, given[-1]) if given else ctx.b.number(1, first.type)
                found[variable] = first, ctx.b.convert(step, first.type)
    return found


def _number(ctx: Context, ranges: Sequence[Range], point: Sequence[Value]) -> Value:
    """Of the iteration at `point`, from 0."""
    number = ctx.b.index(0)
    for whole, value in zip(ranges, point, strict=True):
        before = ctx.b.arithmetic("-", nests.trips(ctx, whole._replace(upper=value)), 1)
        number = ctx.b.arithmetic("+", before, ctx.b.arithmetic("*", number, nests.trips(ctx, whole)))
    return number


def _is_last(ctx: Context, ranges: Sequence[Range], point: Sequence[Value]) -> Value:
    left = (nests.trips(ctx, whole._replace(lower=value)) for whole, value in zip(ranges, point, strict=True))
    return reduce(partial(ctx.b.binary, "arith.andi"), (ctx.b.compare("==", count, 1) for count in left))


def _final_counters(ctx: Context, plan: ConstructPlan, copied: Sequence[Private]) -> list[Variable]:
    """The counters that keep their last value: by a clause, or because the construct is `simd` or `loop`."""
    named = [
        v for leaf in plan.leaves for clause in leaf.leaf.all("private") for v in listed(ctx.typer, clause)
    ]
    implied = plan.node.stmt.leaves[-1] in ("simd", "loop") and plan.nest.is_rectangular
    kept = [private.variable for private in copied if private.last]
    wanted = (
        counter for counter in plan.nest.variables if counter in kept or (implied and counter not in named)
    )
    return [counter for counter in wanted if isinstance(ctx.storage.get(counter), Cell)]


def _loop_nest(
    outer: Context,
    ctx: Context,
    plan: ConstructPlan,
    ranges: Sequence[Range],
    shared: Sequence[Range],
    copied: Sequence[Private],
    linear: _Linear,
) -> None:
    b, nest = ctx.b, plan.nest
    counters = _final_counters(outer, plan, copied) if len(plan.leaves) > 1 or plan.names != ("simd",) else []
    last = [private for private in copied if private.last and private.variable not in nest.variables]
    if (last or counters) and not nest.is_rectangular:
        ctx.refuse("the last values of a loop nest that is not rectangular are not supported")
    hints = [loop.variable.name + ".tile" * bool(loop.tile) for loop in nest.shared]
    lowers, uppers, steps = zip(*shared, strict=True)
    with (
        b.at(ctx.at(nest.loops[0].node.index)),
        b.loop_nest(lowers, uppers, steps, hints) as op,
        nests.iteration(ctx, nest, ranges, op.arguments) as inner,
    ):
        point = [b.convert(inner.value(reference(v)), lowers[0].type) for v in nest.variables]
        for variable, (first, step) in linear.items():
            distance = b.arithmetic("*", b.convert(_number(ctx, ranges, point), step.type), step)
            b.store(b.arithmetic("+", distance, first), designators.address(inner, reference(variable)))
        _body(inner, nest)
        if last or counters:
            with b.if_(_is_last(ctx, ranges, point)):
                privates.copy_out(outer, inner, last)
                _set_final_counters(outer, nest, ranges, counters)


def shared_loop(outer: Context, plan: ConstructPlan, leaves: Sequence[LeafPlan]) -> None:
    """`leaves` are a loop leaf and those inside it. A `parallel` among them goes outermost."""
    b, nest, index = outer.b, _nest_of(outer, plan), plan.node.index
    if (
        plan.node.stmt.leaves == ("loop",)
        and plan.names == ("distribute",)
        and leaves[0].leaf.clause("reduction")
    ):
        outer.refuse("a reduction on `loop bind(teams)` is not supported outside its `teams` construct")
    parallel = next((leaf for leaf in leaves if leaf.name == "parallel"), None)
    wrappers = [leaf for leaf in leaves if leaf is not parallel]
    parts = [clauses.parts_of(outer, WRAPPERS[leaf.name], leaf.leaf, index) for leaf in wrappers]
    ranges, linear = nests.rectangle(outer, nest), _linear(outer, plan, leaves)
    shared = outer.host_ranges.get(index) or [
        nests.tiles(outer, *pair) for pair in zip(nest.shared, ranges, strict=False)
    ]
    copied = [*_merged(leaves), *(Private(variable, last=True) for variable in linear)]
    if leaves[0].name == "taskloop":
        copied += tasks.implicit_copies(outer, leaves[0], copied)
        joined, outer = tasks.joining(outer, leaves[0])
        parts[0] |= joined
    own = [private for private in copied if private.variable not in nest.variables]
    with ExitStack() as stack:
        ctx = outer
        if parallel:
            if parallel.leaf.clause("copyin"):
                ctx.refuse("`copyin` is not supported on a construct with `distribute`")
            ctx = thread_copies.in_league(ctx)
            copies = privates.prepare(ctx, own)
            threads = clauses.parts_of(ctx, "omp.parallel", parallel.leaf, index)
            stack.enter_context(b.construct("omp.parallel", **threads, **copies.parts, composite=True))
            ctx, own = (
                stack.enter_context(privates.using(replace(ctx, shared=frozenset(ctx.storage)), copies)),
                [],
            )
        made: list[privates.Copies] = []
        for leaf in wrappers:
            # One thread runs all of a `simd` loop, in order, so it can update an array itself.
            reduced = [
                reduction
                for reduction in leaf.reductions
                if leaf.name != "simd" or reductions.has_recipe(reduction)
            ]
            made.append(privates.prepare(ctx, own, reduced, plan.node.body if leaf.name == "do" else None))
            if leaf.name == "taskloop":
                tasks.require_recipes(ctx, made[-1])
            ctx, own = stack.enter_context(privates.using(ctx, made[-1])), []
        reads_first = linear or any(
            private.first and private.last and private.variable not in made[0].bound for private in copied
        )
        if reads_first and leaves[0].name == "do":
            b.op("omp.barrier")
        with ExitStack() as wrapping:
            for leaf, its_parts, copies in zip(wrappers, parts, made, strict=True):
                operation = WRAPPERS[leaf.name]
                wrapping.enter_context(
                    b.construct(operation, **its_parts, **copies.parts, composite=len(wrappers) > 1)
                )
            _loop_nest(outer, ctx, plan, ranges, [Range(*limits) for limits in shared], copied, linear)
    if plan.names == ("simd",):
        _set_final_counters(outer, nest, ranges, _final_counters(outer, plan, copied))
    if plan.names[0] == "do" and made[0].reduces_afterwards and not parts[0].get("nowait"):
        b.op("omp.barrier")
