"""`if`, `select case`, `do` and branches.

A construct becomes `fir.if` or `fir.do_loop` regions, which read like the source. No branch may leave a
region, so a construct that holds `exit`, `cycle`, `go to` or `return` becomes basic blocks instead.
`needs_blocks` decides which.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, reduce

from compiler_core.ir import Label, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.expr import designators, looping
from compiler_core.lower.expr.trees import Computed
from compiler_core.lower.storage import Register, extent_between
from compiler_core.lower.types import scalar_type
from compiler_core.openmp.loops import counted_loop
from compiler_core.pft import nodes as pft
from compiler_core.pft.nodes import nested_in
from compiler_core.pft.units import unit_tree
from compiler_core.pft.variants import is_metadirective
from compiler_core.query import Database, query
from compiler_core.sema import operators
from compiler_core.sema.mentions import Statement, nodes_in, statement_of
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, reference
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Expr as Syntax
from compiler_core.syntax.expressions import Triplet
from compiler_core.syntax.statements import action_of

Arm = tuple[Callable[[], Value] | None, Callable[[], None]]
"""How to lower a condition, which the last arm may lack, and what it guards."""


def _jumps(statement: stmt.Stmt | None) -> bool:
    if isinstance(statement, stmt.Do):
        return not isinstance(statement.control, stmt.Bounds | stmt.Concurrent)
    action = action_of(statement)
    return (
        isinstance(action, stmt.Jump | stmt.Goto)
        or bool(stmt.branch_labels(action))
        or (isinstance(action, stmt.Action) and action.keyword == "return")
    )


def needs_blocks(node: Statement) -> bool:
    """Whether it needs basic blocks. An OpenMP construct keeps its own inside its region."""
    written = statement_of(node)
    if isinstance(node, pft.OmpConstruct) and isinstance(written, Directive):
        has_no_region = written.name == "assume" or is_metadirective(written)
        return has_no_region and any(map(needs_blocks, node.body))
    return _jumps(written) or any(map(needs_blocks, nested_in(node)))


@query
def branch_targets(db: Database, unit: pft.UnitId) -> frozenset[int]:
    return frozenset(
        number
        for node in nodes_in(unit_tree(db, unit).body)
        for number in stmt.branch_labels(action_of(statement_of(node)))
    )


def condition(ctx: Context, node: Syntax) -> Value:
    return ctx.attempt_value(ir.I1, lambda: ctx.value(ctx.typer.logical(node)))


@contextmanager
def exitable(ctx: Context, node: Statement, name: str | None) -> Iterator[Context]:
    """For a construct other than a loop, which `exit` can leave by name."""
    done = Label("exit") if name and needs_blocks(node) else None
    yield replace(ctx, jumps=(*ctx.jumps, JumpTargets(name, done))) if done else ctx
    if done:
        ctx.b.place(done)


def choose(ctx: Context, arms: Sequence[Arm], as_blocks: bool) -> None:
    b, done = ctx.b, Label("end")
    with ExitStack() as otherwise:
        for number, (test, action) in enumerate(arms, 1):
            if test is None:
                action()
            elif as_blocks:
                chosen, following = Label("then"), Label("else") if number < len(arms) else done
                b.cond_br(test(), chosen, following)
                b.place(chosen)
                action()
                if following is not done:
                    if not b.terminated:
                        b.br(done)
                    b.place(following)
            else:
                with b.if_(test()) as choice:
                    action()
                if number < len(arms):
                    otherwise.enter_context(b.else_(choice))
    if as_blocks:
        b.place(done)


def if_statement(ctx: Context, node: stmt.IfStatement) -> None:
    action = partial(ctx.attempt, partial(ctx.statement, node.action))
    choose(ctx, [(partial(condition, ctx, node.condition), action)], _jumps(node))


def _test_at(ctx: Context, branch: pft.Branch, test: Callable[[], Value]) -> Value:
    with ctx.b.at(ctx.at(branch.index)):
        return test()


def if_construct(ctx: Context, node: pft.IfConstruct) -> None:
    opener = node.branches[0].stmt
    with exitable(ctx, node, opener.name if isinstance(opener, stmt.IfThen) else None) as inner:
        arms: list[Arm] = []
        for branch in node.branches:
            assert isinstance(branch.stmt, stmt.IfThen | stmt.Else)
            asked = branch.stmt.condition
            test = partial(_test_at, ctx, branch, partial(condition, ctx, asked)) if asked else None
            arms.append((test, partial(inner.body, branch.body, node.end_label)))
        choose(ctx, arms, needs_blocks(node))


def _matches(ctx: Context, selector: Expr, values: Sequence[Syntax]) -> Value:
    def compared(symbol: str, bound: Syntax) -> Value:
        symbol = ".eqv." if selector.type.category == "logical" else symbol
        return ctx.value(operators.binary(ctx.typer, symbol, selector, ctx.typer.expr(bound)))

    def within(item: Syntax) -> Value:
        limits = [(">=", item.low), ("<=", item.high)] if isinstance(item, Triplet) else [("==", item)]
        tests = [compared(symbol, bound) for symbol, bound in limits if bound]
        return (
            reduce(partial(ctx.b.binary, "arith.andi"), tests)
            if tests
            else ctx.refuse("a range has no bound")
        )

    return reduce(partial(ctx.b.binary, "arith.ori"), map(within, values))


def select_construct(ctx: Context, node: pft.SelectConstruct) -> None:
    typed = ctx.typer.expr(node.stmt.selector)
    selector = Computed(typed.type, 0, ctx.value(typed))
    with exitable(ctx, node, node.stmt.name) as inner:
        arms: list[Arm] = []
        for branch in node.branches:
            assert isinstance(branch.stmt, stmt.Case)
            test = partial(_test_at, ctx, branch, partial(_matches, ctx, selector, branch.stmt.values))
            arms.append(
                (
                    test if branch.stmt.values else None,
                    partial(inner.body, branch.body, node.end_label),
                )
            )
        choose(ctx, sorted(arms, key=lambda arm: arm[0] is None), needs_blocks(node))


@contextmanager
def _counting(
    ctx: Context, counter: Variable, limits: Sequence[Expr], targets: JumpTargets | None
) -> Iterator[None]:
    """Runs what is lowered inside once for each value of the counter, which ends one step past the last."""
    b = ctx.b
    if isinstance(ctx.storage_of(counter), Register):
        ctx.refuse(f"`{counter.name}` already counts an enclosing loop")
    type_, address = scalar_type(ctx, counter.type), designators.address(ctx, reference(counter))
    first, last, step = (ctx.attempt_value(type_, partial(ctx.value, limit)) for limit in limits)
    if targets:
        with looping.stepping(ctx, address, (first, last, step), targets):
            yield
        return
    with looping.counting(ctx, (first, last, step), counter.name, as_blocks=False) as value:
        b.store(value, address)
        yield
    trips = extent_between(b, b.index(first), b.index(last), b.index(step))
    b.store(b.arithmetic("+", b.arithmetic("*", b.convert(trips, type_), step), first), address)


def do_construct(ctx: Context, node: pft.DoConstruct) -> None:
    b, control = ctx.b, node.stmt.control
    assert not isinstance(control, stmt.Concurrent)
    done, again = Label("exit"), Label("cycle")
    targets = JumpTargets(node.stmt.name, done, again)
    inner = replace(ctx, jumps=(*ctx.jumps, targets))
    if isinstance(control, stmt.Bounds):
        loop = counted_loop(ctx.typer, node)
        if isinstance(loop, str):
            ctx.refuse(loop)
        with _counting(ctx, loop.variable, loop.limits, targets if needs_blocks(node) else None):
            inner.body(node.body, node.end_label)
        return
    b.place(again)
    if control:
        work = Label("body")
        b.cond_br(condition(ctx, control.condition), work, done)
        b.place(work)
    inner.body(node.body, node.end_label)
    b.br(again)
    b.place(done)


def label(ctx: Context, number: int) -> Label:
    return ctx.labels.get(number) or ctx.refuse(f"the label {number} cannot be reached from here")


def _goto(ctx: Context, node: stmt.Goto) -> None:
    b, labels = ctx.b, [label(ctx, number) for number in node.labels]
    if node.form == "assigned":
        ctx.refuse("an assigned `goto` is not supported")
    if node.selector is None:
        b.br(labels[0])
        return
    selector = ctx.value(ctx.typer.expr(node.selector))
    if not isinstance(selector.type, ir.Integer | ir.Float):
        ctx.refuse("a number is expected")
    if node.form == "arithmetic":
        _branch(ctx, selector, [("<", 0), ("==", 0), (">", 0)], node.labels)
    else:
        computed_goto(ctx, selector, node.labels)


def computed_goto(ctx: Context, selector: Value, labels: Sequence[int]) -> None:
    _branch(ctx, selector, [("==", n + 1) for n in range(len(labels))], labels)


def _branch(ctx: Context, selector: Value, tests: Sequence[tuple[str, int]], labels: Sequence[int]) -> None:
    for (symbol, number), chosen in zip(tests, labels, strict=True):
        following = Label("next")
        ctx.b.cond_br(ctx.b.compare(symbol, selector, number), label(ctx, chosen), following)
        ctx.b.place(following)


def jump(ctx: Context, node: stmt.Jump | stmt.Goto | stmt.Action) -> None:
    if isinstance(node, stmt.Goto):
        _goto(ctx, node)
        return
    to = ctx.leave
    if isinstance(node, stmt.Action) and node.args:
        way = reference(convention.alternate_return(ctx.unit))
        ctx.b.store(
            ctx.b.convert(ctx.value(ctx.typer.integer(node.args[0])), ir.I32), designators.address(ctx, way)
        )
    if isinstance(node, stmt.Jump):
        named = (
            targets
            for targets in reversed(ctx.jumps)
            if (targets.name == node.name if node.name else targets.cycle)
        )
        targets = next(named, None)
        to = (targets.exit if node.keyword == "exit" else targets.cycle) if targets else None
    ctx.b.br(to or ctx.refuse(f"this `{node.keyword}` has nowhere to go inside its construct"))
