"""Clauses that become operands and attributes. One that has no place on its operation is refused."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir.operations import OPERATIONS
from compiler_core.lower.context import Context
from compiler_core.lower.expr import pointers
from compiler_core.openmp.iterators import iterators_of
from compiler_core.openmp.leaves import Leaf, words
from compiler_core.openmp.loops import constant_argument
from compiler_core.sema.typed import Const, Expr
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Argument, Clause, Word
from compiler_core.syntax.expressions import Expr as Syntax

Parts = dict[str, object]

# Sharing, mapping and the loop nest account for these.
_PLANNED = frozenset(
    {
        *("private", "firstprivate", "lastprivate", "shared", "default", "reduction", "linear", "collapse"),
        *("map", "defaultmap", "to", "from", "is_device_ptr", "has_device_addr", "use_device_addr"),
        *("use_device_ptr", "in_reduction", "task_reduction", "copyin", "copyprivate"),
    }
)
_HINTS = frozenset({"aligned", "nontemporal", "hint", "affinity", "threads"})


def typed(ctx: Context, argument: Argument, as_: Callable[[Syntax], Expr]) -> Expr:
    if not isinstance(argument, Syntax):
        ctx.refuse("this form of clause is not supported")
    return ctx.valid(as_(argument))


def integer(ctx: Context, argument: Argument) -> Value:
    return ctx.value(typed(ctx, argument, ctx.typer.integer))


def _count(ctx: Context, clause: Clause) -> Parts:
    return {clause.name: integer(ctx, clause.args[0])}


def _condition(key: str, ctx: Context, clause: Clause) -> Parts:
    return {key: ctx.value(typed(ctx, clause.args[0], ctx.typer.logical))}


def _flag(ctx: Context, clause: Clause) -> Parts:
    asked = [typed(ctx, argument, ctx.typer.logical) for argument in clause.args]
    if not all(isinstance(value, Const) for value in asked):
        ctx.refuse(f"`{clause.name}` with a value that is not constant is not supported")
    return {clause.name: all(isinstance(value, Const) and value.value for value in asked)}


def _length(ctx: Context, clause: Clause) -> Parts:
    length = constant_argument(ctx.typer, clause.args[0])
    return (
        {clause.name: length}
        if length and length > 0
        else ctx.refuse(f"`{clause.name}` needs a positive constant")
    )


def _word(ctx: Context, clause: Clause) -> Parts:
    return {clause.name: words(clause.args)[0]}


def _schedule(ctx: Context, clause: Clause) -> Parts:
    modifier = next((word for word in words(clause.modifiers) if word != "simd"), None)
    chunk = integer(ctx, clause.args[1]) if len(clause.args) > 1 else None
    if chunk and words(clause.args)[0] in ("auto", "runtime"):
        ctx.refuse("this kind of `schedule` takes no chunk size")
    return {"schedule": words(clause.args)[0], "chunk": chunk, "schedule_modifier": modifier}


def _dist_schedule(ctx: Context, clause: Clause) -> Parts:
    chunk = integer(ctx, clause.args[1]) if len(clause.args) > 1 else None
    return {"dist_schedule_static": True, "dist_chunk": chunk}


def _ordered(ctx: Context, clause: Clause) -> Parts:
    return ctx.refuse("doacross loops are not supported") if clause.args else {"ordered": 0}


def require_predefined(ctx: Context, allocators: Sequence[Argument]) -> Parts:
    """A predefined allocator may fall back to ordinary memory. Traits, such as an alignment, may not."""
    for allocator in allocators:
        named = (
            allocator.args[0] if isinstance(allocator, Word) and allocator.text == "allocator" else allocator
        )
        if not isinstance(named, Syntax) or not isinstance(ctx.typer.expr(named), Const):
            ctx.refuse("only the predefined allocators are supported")
    return {}


def _depend(ctx: Context, clause: Clause) -> Parts:
    kinds = [word for word in words(clause.modifiers) if word != "iterator"]
    if not kinds:
        ctx.refuse("`depend` needs a kind of dependence, such as `in`")
    if kinds == ["depobj"]:
        return {}  # Tasks that run at once meet every dependence.
    if ranges := iterators_of(ctx.typer, clause)[0]:
        for limit in (limit for iterator in ranges for limit in iterator.limits):
            ctx.valid(limit)
        return {}  # Operands cannot list these, and tasks that run at once meet every dependence.
    return {
        "depend": [
            (kinds[0], pointers.first_address(ctx, typed(ctx, item, ctx.typer.expr))) for item in clause.args
        ]
    }


_RULES: dict[str, Callable[[Context, Clause], Parts]] = {
    **dict.fromkeys(("num_teams", "num_threads", "thread_limit", "device", "filter"), _count),
    **dict.fromkeys(("priority", "grainsize", "num_tasks"), _count),
    **dict.fromkeys(("nowait", "untied", "mergeable", "nogroup"), _flag),
    **dict.fromkeys(("safelen", "simdlen"), _length),
    **dict.fromkeys(("proc_bind", "order"), _word),
    "if": partial(_condition, "if_expr"),
    "final": partial(_condition, "final"),
    "schedule": _schedule,
    "dist_schedule": _dist_schedule,
    "ordered": _ordered,
    "depend": _depend,
    "allocate": lambda ctx, clause: require_predefined(ctx, clause.modifiers),
    "uses_allocators": lambda ctx, clause: require_predefined(ctx, (*clause.modifiers, *clause.args)),
}


def require_known(ctx: Context, leaf: Leaf, clause: Clause) -> None:
    if leaf.name not in CLAUSES[clause.name].leaves:
        ctx.refuse(f"`{clause.name}` is not a clause of `{leaf.name}`")
    if clause.name not in _PLANNED and clause.name not in _HINTS and clause.name not in _RULES:
        ctx.refuse(f"`{clause.name}` is not supported")


def one(ctx: Context, operation: str, leaf: Leaf, clause: Clause) -> Parts:
    require_known(ctx, leaf, clause)
    if clause.name == "nowait" and leaf.name.startswith("target") and clause.args:
        asked = typed(ctx, clause.args[0], ctx.typer.logical)
        if not isinstance(asked, Const):
            ctx.value(asked)
            return {}  # It only allows the task to be deferred.
    parts = _RULES[clause.name](ctx, clause) if clause.name in _RULES else {}
    if not OPERATIONS[operation].keys.issuperset(parts):
        ctx.refuse(f"`{clause.name}` on `{leaf.name}` is not supported")
    return parts


def add(parts: Parts, more: Parts) -> None:
    for key, part in more.items():
        earlier = parts.get(key)
        parts[key] = earlier + part if isinstance(earlier, list) and isinstance(part, list) else part


def parts_of(ctx: Context, operation: str, leaf: Leaf, index: int) -> Parts:
    """For the leaf of the directive at `index`."""
    parts: Parts = {}
    for clause in leaf.clauses:
        if (index, clause.name) in ctx.host_clauses:
            parts[clause.name] = ctx.host_clauses[index, clause.name]
        else:
            add(parts, one(ctx, operation, leaf, clause))
    safe, preferred = parts.get("safelen"), parts.get("simdlen")
    if isinstance(safe, int) and isinstance(preferred, int) and preferred > safe:
        ctx.refuse("`simdlen` is greater than `safelen`")
    return parts
