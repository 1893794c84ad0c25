"""A construct in a region that may not hold it, or a jump out of a construct (OpenMP 5.2, section 17.1).

Compilers reject the file. If a call hides the nesting from them, the program may hang or skip work.

```fortran
subroutine example(a)
  integer :: a(10), i
  !$omp target
  !$omp distribute parallel do  ! expect: invalid-nesting
  do i = 1, 10
    a(i) = i
  end do
  !$omp end target
end subroutine
```

Add the construct that is missing between the two, here `teams`, or move the inner one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.checks.findings import Finding, through
from compiler_core.checks.structure import (
    DirectiveSite,
    at_directives,
    directives,
    escapes,
    is_transform,
    name_loc,
)
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.reach import device_calls, own_device_code
from compiler_core.openmp.leaves import words
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import DoConstruct, OmpConstruct, UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database, query
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Directive

_WORKSHARING = ("do", "sections", "section", "single", "workshare")
_TASKS = ("task", "taskloop")
_NOT_FOR_THE_TEAM = (*_WORKSHARING, *_TASKS, "critical", "ordered", "masked", "master")
_NOT_CLOSELY_IN = {
    **dict.fromkeys(("do", "sections", "single", "workshare", "scope", "barrier"), _NOT_FOR_THE_TEAM),
    **dict.fromkeys(("masked", "master"), (*_WORKSHARING, *_TASKS)),
    "ordered": (*_TASKS, "critical", "ordered"),
}
_ONLY_HOLDS = {
    "teams": ("distribute", "parallel", "loop", "atomic", "workdistribute"),
    "simd": ("simd", "loop", "atomic", "ordered", "scan"),
    "loop": ("simd", "loop", "atomic", "parallel"),
}
_NO_REGION = (
    "assume",
    "nothing",
    "error",
    "metadirective",
    "begin metadirective",
    "allocate",
    "allocators",
    "dispatch",
)
_CANCELLED = {
    "parallel": ("parallel",),
    "do": ("do",),
    "sections": ("sections", "section"),
    "taskgroup": _TASKS,
}


def _problem(inner: Directive, around: Sequence[Directive]) -> tuple[str, int] | None:
    """Why `inner` may not be there, and which directive around it is in the way."""
    name = inner.leaves[0]
    leaves = [
        (leaf, at) for at, outer in enumerate(around) for leaf in outer.leaves if leaf not in _NO_REGION
    ]
    if not leaves or name in _NO_REGION or name.startswith("target"):
        return None
    while len(leaves) > 1 and leaves[-1][0] == "target data":
        leaves.pop()
    parent, at = leaves[-1]
    bound = inner.clause("bind")
    if name == "distribute" or (bound and words(bound.args) == ["teams"] and name == "loop"):
        return None if parent == "teams" else (f"must be directly inside `teams`, and not `{parent}`", at)
    if name == "teams":
        return None if parent in ("target", "target data") else (f"may not be inside `{parent}`", at)
    if parent in _ONLY_HOLDS and name not in _ONLY_HOLDS[parent]:
        advice = "; use `distribute parallel do` or `loop`" if (parent, name) == ("teams", "do") else ""
        return f"may not be directly inside `{parent}`{advice}", at
    if name == "critical":
        same = (
            n
            for n, outer in enumerate(around)
            if outer.name == name and words(outer.args) == words(inner.args)
        )
        return next((("waits for ever inside a `critical` of the same name", n) for n in same), None)
    if name.startswith("cancel"):
        wanted = next((clause.name for clause in inner.clauses if clause.name in _CANCELLED), None)
        return (
            (f"must be directly inside `{wanted}`", at)
            if wanted and parent not in _CANCELLED[wanted]
            else None
        )
    if (
        name == "ordered"
        and not inner.clause("simd")
        and parent in ("do", "parallel")
        and not around[at].clause("ordered")
    ):
        return "must be inside a `do` construct that has an `ordered` clause", at
    for leaf, at in reversed(leaves) if not inner.clause("simd") else ():
        if leaf in ("parallel", "target") or (name == "ordered" and leaf in ("do", "simd")):
            break
        if leaf in _NOT_CLOSELY_IN.get(name, ()):
            return f"may not be inside `{leaf}` without a `parallel` between them", at
    return None


def _ordering_problems(loop: DirectiveSite, body: OmpConstruct) -> Iterator[Finding]:
    first = body.body[0] if body.body else None
    own = first.body if isinstance(first, DoConstruct) else ()
    blocks = [
        node for node in own if isinstance(node, OmpConstruct) and node.stmt.name == "ordered" and node.body
    ]
    for block in blocks[1:]:
        yield Finding(name_loc(loop.unit, block), "an iteration may run only one `ordered` region; join them")
    inner = (
        statement for statement in map(statement_of, nodes_in(body.body)) if isinstance(statement, Directive)
    )
    kinds = {
        w for d in inner if d.name == "ordered" for c in d.clauses for w in words((*c.modifiers, *c.args))
    }
    if "sink" in kinds and "source" not in kinds:
        yield Finding(loop.at(), "iterations of this loop wait at a `sink` for ever, as none has a `source`")


def _lexical(db: Database, site: DirectiveSite) -> Iterator[Finding]:
    around = [node for node in site.around if not is_transform(node)]
    directive, node = site.directive, site.node
    if not is_transform(node) and (found := _problem(directive, [outer.stmt for outer in around])):
        outer = around[found[1]]
        note = name_loc(site.unit, outer), f"the `{outer.stmt.name}` around it"
        yield Finding(site.at(), f"`{directive.leaves[0]}` {found[0]}", (note,))
    elif directive.leaves[0] == "distribute" and not around and unit_kind(db, site.unit) == "program":
        yield Finding(site.at(), "`distribute` must be directly inside `teams`")
    if isinstance(node, OmpConstruct) and directive.clause("ordered"):
        yield from _ordering_problems(site, node)
    if (
        isinstance(node, OmpConstruct)
        and association(directive.leaves) == "block"
        and directive.name != "assume"
    ):
        for index, keyword in escapes(site.typer, node.body):
            message = f"`{keyword}` may not leave a `{directive.name}` construct; let it run to its end"
            yield Finding(Loc(site.unit, index), message, ((site.at(), "the construct"),))


@query
def _orphaned(db: Database, unit: UnitId) -> tuple[tuple[Directive, Loc], ...]:
    found = (site for site in directives(db, unit) if not (site.around or is_transform(site.node)))
    return tuple((site.directive, site.at()) for site in found)


def _through_calls(db: Database, unit: UnitId) -> Iterator[Finding]:
    own = own_device_code(db, unit)
    for call, callee, context in device_calls(db, own) if own else ():
        regions = [frame for frame in context if isinstance(frame, Region)]
        for directive, loc in _orphaned(db, callee) if callee and regions else ():
            found = _problem(directive, [region.directive for region in regions])
            if directive.leaves[0] == "teams":
                found = "must be written directly inside its `target`", 0
            if found:
                outer = regions[found[1]]
                note = outer.loc, f"the `{outer.directive.name}` around the call"
                yield through([call.loc, loc], f"`{directive.leaves[0]}` {found[0]}", (note,))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    yield from at_directives(db, unit, _lexical)
    yield from _through_calls(db, unit)
