"""The entry for OpenMP: checks a directive against `supported.py`, and chooses its rule."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from compiler_core.lower.context import Context
from compiler_core.lower.omp import clauses, constructs, data, metadirectives, supported, target
from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.leaves import Leaf
from compiler_core.pft import nodes as pft
from compiler_core.pft.variants import is_metadirective
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Directive

_STANDALONE = {name: f"omp.{name}" for name in ("barrier", "taskwait", "taskyield")}


def construct(ctx: Context, node: pft.OmpConstruct) -> None:
    if node.metadirective or is_metadirective(node.stmt):
        metadirectives.construct(ctx, node, partial(_planned, ctx, node))
    else:
        _planned(ctx, node)


def _planned(ctx: Context, node: pft.OmpConstruct) -> None:
    plan = ctx.plans.get(node.index) or unit_plans(ctx.db, ctx.unit).constructs[node.index]
    if plan.names[0] == "target":
        target.region(ctx, plan.node.index)  # It has IR even if it is refused.
    else:
        supported.require_construct(ctx, node)
        constructs.leaves(replace(ctx, constructs=ctx.constructs + node.stmt.leaves), plan, plan.leaves)


def standalone(ctx: Context, directive: Directive) -> None:
    name, leaf = directive.name, Leaf(directive.leaves[0], directive.clauses)
    if association(directive.leaves) == "declarative":
        return
    if is_metadirective(directive):
        metadirectives.standalone(ctx, directive)
        return
    if name not in (*data.MOTIONS, *_STANDALONE, "allocate", "depobj", "flush", "nothing"):
        ctx.refuse(f"`{name}` is not supported")
    supported.require_clauses(ctx, directive.leaves, directive.clauses)
    if name in data.MOTIONS:
        data.motion(ctx, leaf)
    elif name in _STANDALONE:
        ctx.b.op(_STANDALONE[name], **clauses.parts_of(ctx, _STANDALONE[name], leaf, -1))
    elif name == "allocate":
        clauses.require_predefined(ctx, [item for clause in directive.clauses for item in clause.args])
    elif name == "depobj":
        # Tasks run as soon as they are created, so a dependence object need hold nothing.
        (given,) = directive.args if len(directive.args) == 1 else ctx.refuse("`depobj` needs one object")
        clauses.typed(ctx, given, ctx.typer.integer)
    elif name == "flush":
        ctx.b.op("omp.flush")  # A flush of everything serves for any list and order.
