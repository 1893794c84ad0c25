"""The loops that a directive is associated with.

It takes a construct, and follows its perfectly nested `do` loops as deep as `collapse` says, through any
`tile` or `unroll` on the way. The result has each loop's counter and typed limits, or else the statement that
keeps the nest from being understood. Under `loop`, a `do concurrent` is a whole nest, with its last index
innermost.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.pft.nodes import Body, DoConstruct, OmpConstruct, Simple
from compiler_core.records import immutable
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Invalid, Var, integer_value, scalar, walk
from compiler_core.sema.typer import Typer
from compiler_core.spec.directives import DIRECTIVES, association
from compiler_core.syntax.directives import Argument, Clause, Word
from compiler_core.syntax.expressions import Expr as Syntax
from compiler_core.syntax.statements import Action, Bounds, Concurrent, Do

_DEFAULT_UNROLL_FACTOR = 2


@immutable
class Loop:
    node: DoConstruct
    control: Bounds
    variable: Variable
    lower: Expr
    upper: Expr
    step: Expr
    tile: int | None = None
    """How many iterations `tile` or `unroll` makes into one."""

    @property
    def limits(self) -> tuple[Expr, Expr, Expr]:
        return self.lower, self.upper, self.step


@immutable
class LoopNest:
    loops: tuple[Loop, ...] = ()
    problem: tuple[int, str] | None = None
    """The statement that keeps the nest from being understood, and why."""
    depth: int = 0
    """How many of the loops the directive shares out. The others are only tiled."""
    is_partial: bool = False
    """`collapse` also covers loops in the body, which run in sequence."""

    @property
    def header(self) -> Concurrent | None:
        """If the nest is one `do concurrent`."""
        control = self.loops[0].node.stmt.control if self.loops else None
        return control if isinstance(control, Concurrent) else None

    @property
    def variables(self) -> list[Variable]:
        return [loop.variable for loop in self.loops]

    @property
    def shared(self) -> tuple[Loop, ...]:
        return self.loops[: self.depth]

    def varies(self, limit: Expr) -> bool:
        """Whether it uses a counter of the nest."""
        return any(isinstance(part, Var) and part.variable in self.variables for part in walk(limit))

    @property
    def is_rectangular(self) -> bool:
        return not any(self.varies(limit) for loop in self.loops for limit in loop.limits)


def constant_argument(typer: Typer, argument: Argument) -> int | None:
    return integer_value(typer.expr(argument)) if isinstance(argument, Syntax) else None


def counted_loop(typer: Typer, node: DoConstruct) -> Loop | str:
    """A `do` loop over an integer variable, or why it is not one."""
    control = node.stmt.control
    if not isinstance(control, Bounds):
        return "this loop has no counter"
    return _over(typer, node, control)


def _over(typer: Typer, node: DoConstruct, control: Bounds) -> Loop | str:
    index = typer.integer(control.variable)
    if not isinstance(index, Var):
        return index.type.reason or "the loop's counter is not a variable"
    step = typer.integer(control.step) if control.step else scalar(index.type, 1)
    given = typer.integer(control.low), typer.integer(control.high), step
    lower, upper, step = (typer.converted(limit, index.type) for limit in given)
    problem = next((limit for limit in (lower, upper, step) if isinstance(limit, Invalid)), None)
    return problem.type.reason if problem else Loop(node, control, index.variable, lower, upper, step)


def _without_continue(body: Body) -> Body:
    return tuple(node for node in body if not (isinstance(node, Simple) and node.stmt == Action("continue")))


def _tile_sizes(typer: Typer, transform: OmpConstruct, is_shared: bool) -> Sequence[int | None] | str:
    """One for each loop that the transformation takes, or why there are none."""
    directive = transform.stmt
    clause = directive.clause("sizes" if directive.name == "tile" else "partial")
    if directive.name not in ("tile", "unroll") or directive.clause("apply"):
        return f"this `{directive.name}` is not supported"
    if directive.name == "unroll" and not is_shared:
        return [None]  # The iterations keep their order, and LLVM decides how to unroll them.
    if clause is None:
        return f"this `{directive.name}` leaves no loop for the directive above it"
    sizes = [constant_argument(typer, arg) for arg in clause.args] or [_DEFAULT_UNROLL_FACTOR]
    return sizes if all(size and size > 0 for size in sizes) else f"`{clause.name}` needs positive constants"


_FIXING_ORDER = ("schedule", "dist_schedule", "ordered", "linear", "lastprivate")


def _may_share_fewer(construct: OmpConstruct, body: Body) -> bool:
    """With code between the loops, sharing only those outside it gives a result that is allowed."""
    fixes_order = any(clause.name in _FIXING_ORDER for clause in construct.stmt.clauses)
    return len(body) > 1 and sum(isinstance(node, DoConstruct) for node in body) == 1 and not fixes_order


def _concurrent_nest(typer: Typer, node: DoConstruct, header: Concurrent, depth: int) -> LoopNest:
    if depth > len(header.ranges):
        return LoopNest((), (node.index, "`collapse` cannot go beyond the indices of a `do concurrent`"))
    inner = concurrent_typer(typer, header, node.index)
    found = [_over(inner, node, bounds) for bounds in header.ranges]
    if problem := next((loop for loop in found if isinstance(loop, str)), None):
        return LoopNest((), (node.index, problem))
    return LoopNest(tuple(loop for loop in found if isinstance(loop, Loop)), None, len(found))


def locality_clauses(nest: LoopNest) -> Iterator[Clause]:
    """What `local` and `reduce` say, as clauses. `local_init` has none: it copies for every iteration."""
    for locality in nest.header.locality if nest.header else ():
        if locality.kind == "local":
            yield Clause("private", (), locality.names, 0, 0)
        elif locality.operator:
            yield Clause(
                "reduction", (Word(locality.operator.strip().lower(), (), 0, 0),), locality.names, 0, 0
            )


def loop_nest(typer: Typer, construct: OmpConstruct) -> LoopNest:
    if association(construct.stmt.leaves) != "loop":
        return LoopNest()
    collapse, transforms = construct.stmt.clause("collapse"), DIRECTIVES[construct.stmt.leaves[0]].transforms
    depth = constant_argument(typer, collapse.args[0]) if collapse else 1
    if depth is None or depth < 1:
        return LoopNest((), (construct.index, "the value of `collapse` is not a known positive constant"))
    match construct.body:
        case [DoConstruct(stmt=Do(control=Concurrent() as header)) as only] if (
            construct.stmt.leaves[-1] == "loop"
        ):
            return _concurrent_nest(typer, only, header, depth)
    loops: list[Loop] = []
    sizes: list[int | None] = []
    body, where = (construct,) if transforms else construct.body, construct.index
    while len(loops) < depth or sizes:
        node = body[0] if len(body) == 1 else None
        if isinstance(node, OmpConstruct) and DIRECTIVES[node.stmt.leaves[0]].transforms:
            found = _tile_sizes(typer, node, not transforms)
            if isinstance(found, str) or any(sizes) or any(loop.tile for loop in loops):
                why = found if isinstance(found, str) else "a second loop transformation is not supported"
                return LoopNest(tuple(loops), (node.index, why))
            body, sizes = node.body, list(found)
            continue
        if loops and not sizes and _may_share_fewer(construct, body):
            return LoopNest(tuple(loops), None, len(loops), is_partial=True)
        if not isinstance(node, DoConstruct):
            count = max(depth, len(loops) + len(sizes))
            wanted = f"{count} perfectly nested, complete `do` loops" if count > 1 else "a complete `do` loop"
            return LoopNest(tuple(loops), (node.index if node else where, f"the directive needs {wanted}"))
        loop = counted_loop(typer, node)
        if isinstance(loop, str):
            return LoopNest(tuple(loops), (node.index, loop))
        loops.append(replace(loop, tile=sizes.pop(0)) if sizes else loop)
        body, where = _without_continue(node.body), node.index
    return LoopNest(tuple(loops), None, 0 if transforms else depth)
