"""The forms of each clause that lowering supports. A directive that holds anything else is refused.

A directive is checked as it was written, since splitting it into leaves and planning it both leave out what
they do not understand. A clause, a modifier, a further argument or a kind of list item is refused until a
row of `FORMS` names it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from sys import maxsize
from typing import Literal

from compiler_core.lower.context import Context
from compiler_core.openmp.iterators import iterators_of
from compiler_core.openmp.leaves import base_name, clauses_of, words
from compiler_core.openmp.sharing import designators, listed
from compiler_core.pft.nodes import OmpConstruct
from compiler_core.records import immutable
from compiler_core.sema.symbols import Constant, Unknown
from compiler_core.sema.typed import Index, Var, base_variable
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Clause, Word
from compiler_core.syntax.expressions import Name

Items = Literal["variables", "sections", "parts"]
"""Whole variables; also their elements and sections; also their components."""


@immutable
class Form:
    modifiers: tuple[str, ...] = ()
    """Groups of keywords, of each of which one may be given."""
    other_modifiers: int = 0
    """How many that are no keyword: an operator, a step, an allocator."""
    arguments: int | None = 1
    """The most. A clause that takes a list has None, and may be repeated."""
    items: Items | None = None


def _list(items: Items | None, *modifiers: str, others: int = 0) -> Form:
    return Form(modifiers, others, None, items)


def _rows(names: str, form: Form) -> dict[str, Form]:
    return dict.fromkeys(names.split(), form)


FORMS: dict[str, Form] = {
    **_rows("private firstprivate lastprivate shared nontemporal copyin copyprivate", _list("variables")),
    **_rows("is_device_ptr has_device_addr use_device_ptr use_device_addr", _list("sections")),
    **_rows("in_reduction task_reduction", _list("sections", others=1)),
    "reduction": _list("sections", "default task", others=1),
    "linear": _list("variables", "step", others=1),
    "aligned": _list("variables", others=1),
    "allocate": _list("variables", "allocator", others=1),
    "uses_allocators": _list(None),
    "map": _list(
        "parts",
        "to from tofrom alloc storage release delete",
        *("always", "close", "present", "ompx_hold", "mapper", "iterator"),
    ),
    **_rows("to from", _list("parts", "present", "mapper", "iterator")),
    "depend": _list("parts", "in out inout mutexinoutset inoutset depobj", "iterator"),
    "affinity": _list("parts", "iterator"),
    "defaultmap": Form(("scalar aggregate allocatable pointer all",)),
    "device": Form(("device_num",)),
    "num_teams": Form(other_modifiers=1),
    "order": Form(("reproducible unconstrained",)),
    "schedule": Form(("monotonic nonmonotonic", "simd"), arguments=2),
    "dist_schedule": Form(arguments=2),
    **_rows("if final default bind collapse ordered proc_bind filter safelen simdlen", Form()),
    **_rows("num_threads thread_limit priority grainsize num_tasks nowait untied mergeable nogroup", Form()),
    **_rows("hint fail memscope allocator partial", Form()),
    "sizes": Form(arguments=maxsize),
    **_rows("absent contains holds", _list(None)),
    **_rows("no_openmp no_openmp_constructs no_openmp_routines no_parallelism", Form()),
    **_rows("read write capture compare weak full threads", Form(arguments=0)),
    "update": Form(("in out inout mutexinoutset inoutset",)),
    "destroy": Form(),
    "init": _list("parts", "in out inout mutexinoutset inoutset"),
    **_rows("seq_cst acq_rel release acquire relaxed", Form(arguments=0)),
}


def _require_modifiers(ctx: Context, leaves: Sequence[str], clause: Clause, form: Form) -> None:
    spec = CLAUSES[clause.name]
    groups = [group.split() for group in form.modifiers]
    if clause.name == "if":
        groups.append([leaf for leaf in leaves if leaf in spec.leaves])
    elif clause.name == "device" and "target" in leaves:
        groups[0].append("ancestor")
    others = form.other_modifiers
    for modifier in clause.modifiers:
        word = modifier.text if isinstance(modifier, Word) else ""
        if group := next((group for group in groups if word in group), None):
            groups.remove(group)
        elif others and word not in spec.modifiers:
            others -= 1
        else:
            what = f"the modifier `{word}`" if word else "this modifier"
            ctx.refuse(f"{what} of `{clause.name}` is not supported here")


def _require_item(ctx: Context, clause: Clause, items: Items) -> None:
    """The clause has only the one item."""
    name = base_name(clause.args[0])
    if name is None:
        ctx.refuse(f"this kind of item in `{clause.name}` is not supported")
    symbol, typer = ctx.typer.scope.resolve(name), iterators_of(ctx.typer, clause)[1]
    if isinstance(symbol, Constant) and clause.name in ("shared", "firstprivate", "map", "to", "from"):
        return  # It is the same for every thread and device.
    if items == "variables" and isinstance(clause.args[0], Name):
        # A use of what is unknown is refused where it stands, and without a use the clause does nothing.
        is_unknown = isinstance(symbol, Unknown) and not name.startswith("/")
        if is_unknown or clause.name == "shared" or listed(typer, clause):
            return
    for item in designators(typer, clause):
        if base_variable(ctx.valid(item)) is None:
            ctx.refuse(f"`{name}` in `{clause.name}` is not a variable")
        whole = item.base if items == "sections" and isinstance(item, Index) else item
        if items != "parts" and not isinstance(whole, Var):
            ctx.refuse(f"this part of `{name}` in `{clause.name}` is not supported")


def require_clauses(ctx: Context, leaves: Sequence[str], clauses: Sequence[Clause]) -> None:
    for clause in clauses:
        if CLAUSES[clause.name].leaves.isdisjoint(leaves):
            ctx.refuse(f"`{clause.name}` is not a clause of `{' '.join(leaves)}`")
        form = FORMS.get(clause.name) or ctx.refuse(f"`{clause.name}` is not supported")
        if clause.name == "update" and "atomic" in leaves:
            form = Form(arguments=0)
        _require_modifiers(ctx, leaves, clause, form)
        if form.arguments is not None and len(clause.args) > form.arguments:
            ctx.refuse(f"this form of `{clause.name}` is not supported")
        # Only the host finds what is mapped or waited for.
        if form.items and not (ctx.detached and form.items == "parts"):
            for item in clause.args:
                _require_item(ctx, replace(clause, args=(item,)), form.items)
    single = Counter(
        (clause.name, *words(clause.modifiers if clause.name in ("if", "defaultmap") else ()))
        for clause in clauses
        if FORMS[clause.name].arguments and clause.args
    )
    if repeated := [name for (name, *_), count in single.items() if count > 1]:
        ctx.refuse(f"`{repeated[0]}` is given twice")


def require_construct(ctx: Context, node: OmpConstruct) -> None:
    with ctx.b.at(ctx.at(node.index)):
        require_clauses(ctx, node.stmt.leaves, clauses_of(node))
