"""Whether two nests of directives around the same statements mean the same.

Both are planned as for lowering, and each plan is flattened to a set of facts, such as "`t` is private on
`parallel`". The nests are equivalent if the sets are equal. Otherwise a fact that differs names the variable
or the clause for the user.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.openmp.leaves import base_name, words
from compiler_core.openmp.mapping import treatments
from compiler_core.openmp.sharing import ConstructPlan, plan_constructs
from compiler_core.pft.nodes import Body, OmpConstruct
from compiler_core.records import NamedTuple
from compiler_core.sema.typer import Typer
from compiler_core.spec.restrictions import ONCE, takes
from compiler_core.syntax.directives import Argument, Clause, Directive

SHARING = ("private", "firstprivate", "lastprivate", "linear", "reduction", "shared")
SAID_BY_ANOTHER = {("target", "thread_limit"): "teams", ("teams", "if"): "target"}
"""A leaf can do without a clause that this other leaf has. Older compilers reject it there."""


class DirectiveText(NamedTuple):
    """A directive with the text that its offsets count in."""

    directive: Directive
    text: str

    def of(self, part: Clause | Argument) -> str:
        return self.text[part.start : part.end]


def _plans(typer: Typer, nest: Sequence[DirectiveText], around: OmpConstruct) -> list[ConstructPlan]:
    body: Body = around.body
    for written in reversed(nest):
        body = (replace(around, stmt=written.directive, body=body, end=None),)
    plans = list(plan_constructs(typer, body))
    while len(plans) < len(nest):
        plans.append(plans[-1].inner[0])
    return plans


def _facts(typer: Typer, nest: Sequence[DirectiveText], around: OmpConstruct) -> Iterator[tuple[object, ...]]:
    """Each starts with the variable or the clause that it is about."""
    plans = _plans(typer, nest, around)
    others = set()
    for written, plan in zip(nest, plans, strict=True):
        for leaf in plan.leaves:
            yield from (
                (private.variable.name, leaf.name, private.first, private.last) for private in leaf.privates
            )
            yield from ((reduction.variable.name, leaf.name, reduction) for reduction in leaf.reductions)
            for clause in leaf.leaf.clauses:
                is_moot = clause.name == "default" and words(clause.args) == ["shared"]
                if clause.name == "linear" or not (is_moot or clause.name in (*SHARING, "map")):
                    text = written.of(clause)
                    # An `if` clause may name its leaf or not.
                    text = (
                        text.partition(":" if clause.modifiers else "(")[2] if clause.name == "if" else text
                    )
                    others.add((clause.name, leaf.name, "".join(text.lower().split())))
    for name, where, text in others:
        if (name, SAID_BY_ANOTHER.get((where, name)), text) not in others:
            yield name, where, text
    for treatment in treatments(typer, plans[0]) if plans[0].names[0] == "target" else ():
        # Only an implicit map makes do with the part that is on the device already.
        is_implicit = treatment.kind == "map" and bool(treatment.rule) and not treatment.as_if_written
        yield treatment.variable.name, treatment.kind, treatment.items, is_implicit


def _invalid(directive: Directive) -> Iterator[str]:
    seen: set[object] = set()
    for clause in directive.clauses:
        if not takes(directive.leaves, clause.name):
            yield f"`{directive.name}` does not take `{clause.name}`"
        if clause.name in ONCE and (key := (clause.name, *words(clause.modifiers))) in seen:
            yield f"`{clause.name}` would be given twice"
        elif clause.name in ONCE:
            seen.add(key)
    kinds: dict[str | None, set[str]] = {}
    for clause in (clause for clause in directive.clauses if clause.name in (*SHARING, "map")):
        for name in map(base_name, clause.args):
            kinds.setdefault(name, set()).add(clause.name)
    for name, listed in kinds.items():
        is_exclusive = {"map", "private"} <= listed or {"map", "firstprivate"} <= listed
        if is_exclusive or (len(listed - {"map"}) > 1 and listed != {"firstprivate", "lastprivate"}):
            yield f"`{name}` would be in {' and '.join(f'`{kind}`' for kind in sorted(listed))}"


def difference(
    typer: Typer, old: Sequence[DirectiveText], new: Sequence[DirectiveText], inner: OmpConstruct
) -> str | None:
    """`inner` is the construct that holds the statements."""
    if problem := next((problem for written in new for problem in _invalid(written.directive)), None):
        return problem
    changed = set(_facts(typer, old, inner)) ^ set(_facts(typer, new, inner))
    return f"it would change the meaning of `{min(str(fact[0]) for fact in changed)}`" if changed else None
