"""Turns a `parallel do`, or a `parallel` region that holds nothing but `do` constructs, into kernels.

The loop is proved parallel like any other, since a race that four threads hide shows on a device. The clauses
that say which variables are private carry over. Those that tune the host's threads go.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from compiler_core.flow.access import tree
from compiler_core.flow.access.expressions import names_in
from compiler_core.openmp.leaves import base_name, words
from compiler_core.openmp.loops import loop_nest
from compiler_core.pft.location import Loc, origins
from compiler_core.pft.nodes import DoConstruct, OmpConstruct, UnitId
from compiler_core.porting.nests.conflicts import Conflicts
from compiler_core.porting.nests.definitions import definitions
from compiler_core.porting.nests.liveness import is_needed_after
from compiler_core.porting.nests.parallel import Promise, flow_loops
from compiler_core.porting.offload.concurrent import PlainLoops
from compiler_core.porting.offload.kernels import CONSTRUCT, Kernel, above_loop, first_parallel, kernel_for
from compiler_core.porting.offload.maps import Resident
from compiler_core.porting.outcome import Port, merged
from compiler_core.porting.places import (
    Placed,
    as_written,
    comments_on,
    name_of,
    named_in,
    placed,
    refusal,
    whole_lines,
)
from compiler_core.porting.writer import clause, writer_for
from compiler_core.query import Database
from compiler_core.results import Edit
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.expressions import Expr

_COPYING = ("private", "firstprivate", "lastprivate")
_FOR_THE_HOST = (
    "aligned", "collapse", "default", "if", "nontemporal", "nowait", "num_threads", "order", "proc_bind",
    "schedule", "shared", "simdlen",
)  # fmt: skip
_LOOPS = (("do",), ("do", "simd"), ("loop",))


def offloaded(db: Database, region: Placed, resident: Resident) -> tuple[Port, list[Kernel]]:
    node, unit = region.node, region.loc.unit
    assert isinstance(node, OmpConstruct)
    if node.metadirective:
        raise refusal(db, region.loc, "this is one variant of a `metadirective`")
    if node.stmt.leaves[1:] in _LOOPS:
        port, kernel = _loop(db, unit, node, (), resident)
        return port, [kernel]
    loops = [inner for inner in node.body if isinstance(inner, OmpConstruct) and inner.stmt.leaves in _LOOPS]
    if node.stmt.leaves != ("parallel",) or not loops or len(loops) < len(node.body):
        beside = next((inner for inner in node.body if inner not in loops), node)
        raise refusal(
            db, Loc(unit, beside.index), "every thread runs this, and only `do` constructs become kernels"
        )
    if loops[1:] and node.stmt.clause("firstprivate"):
        raise refusal(db, region.loc, "`firstprivate` may carry a value from one of its loops to the next")
    whole_lines(db, unit, node.index, node.last)
    ports, kernels = zip(*(_loop(db, unit, inner, (node,), resident) for inner in loops), strict=True)
    gone = Port((_replaced(db, unit, node.index, None), _replaced(db, unit, node.last, None)))
    return merged((gone, *ports)), list(kernels)


def _loop(
    db: Database, unit: UnitId, node: OmpConstruct, around: Sequence[OmpConstruct], resident: Resident
) -> tuple[Port, Kernel]:
    if len(node.body) != 1 or not isinstance(node.body[0], DoConstruct):
        raise refusal(db, Loc(unit, node.index), "no plain `do` loop follows this directive")
    whole_lines(db, unit, node.index, node.last)
    loop = placed(db, unit)[node.body[0].index]
    used = {name for inner in nodes_in(node.body) for name in names_in(statement_of(inner))}
    listed: dict[str, set[str]] = {}
    kept: list[str] = []
    for construct in (node, *around):
        taken = set().union(*listed.values())
        for own in _carried_over(db, unit, construct):
            items = [item for item in own.args if isinstance(item, Expr) and base_name(item) in used - taken]
            listed.setdefault(own.name, set()).update(base_name(item) or "" for item in items)
            opening = as_written(db, Loc(unit, construct.index, own.start, own.args[0].start))
            texts = (as_written(db, Loc(unit, construct.index, item.start, item.end)) for item in items)
            kept += clause(f"`{opening}`" + " " * opening.endswith(":"), texts)
    for kind, names in _by_default(db, loop, (node, *around)):
        listed.setdefault(kind, set()).update(names)
        kept += clause(f"{kind}(", names)
    private = frozenset(name for kind in _COPYING for name in listed.get(kind, ()))
    name = CONSTRUCT + " simd" * ("simd" in node.stmt.leaves)
    collapsed = loop_nest(loop.typer, node).loops
    nest = [placed(db, unit)[own.node.index] for own in collapsed] or [loop]

    def attempt(skipped: int) -> Kernel:
        reduced, last = (frozenset(listed.get(kind, ())) for kind in ("reduction", "lastprivate"))
        promise = Promise(0, private, reduced, len(nest) - skipped, last)
        return kernel_for(db, nest[skipped], promise, kept, name, resident=resident)

    # A loop that stays on the host sets its counter, which was private.
    whole, outer = flow_loops(db, unit)[loop.node.index], (own.variable for own in collapsed[:-1])
    free = takewhile(lambda counter: not is_needed_after(db, whole, counter), outer)
    skipped, kernel, remarks = first_parallel([counter.name for counter in free], attempt)
    _require_no_carried_copy(db, loop, kernel, private - listed.get("firstprivate", set()), private)
    writer = writer_for(db, unit.path)
    for header, _ in PlainLoops(db, writer, kernel.nest).headers:
        raise refusal(
            db, header.loc, "this `do concurrent` would have to be collapsed with the loop around it"
        )
    edits = [_replaced(db, unit, node.index, None if skipped else kernel.directive)]
    if skipped:
        inner = nest[skipped].node.index
        edits.append(above_loop(writer, whole_lines(db, unit, inner, inner)[0], kernel.directive))
    edits += [_replaced(db, unit, node.last, None if skipped else f"end {name}")] if node.end else []
    return Port((*edits, *kernel.edits), (), remarks), kernel


def _carried_over(db: Database, unit: UnitId, construct: OmpConstruct) -> Iterator[Clause]:
    for own in construct.stmt.clauses:
        loc = Loc(unit, construct.index, own.start, own.end)
        if own.name in (*_COPYING, "reduction"):
            if origins(db, loc) or any((base_name(item) or "/").startswith("/") for item in own.args):
                raise refusal(db, loc, "this clause has a macro or a common block; list its variables")
            yield own
        elif own.name not in _FOR_THE_HOST:
            raise refusal(db, loc, f"`{own.name}` has no counterpart in a kernel")


def _by_default(
    db: Database, loop: Placed, constructs: Sequence[OmpConstruct]
) -> Iterator[tuple[str, list[str]]]:
    """The clause that stands for `default(private)` or `default(firstprivate)`, with what the loop sets."""
    clauses = [own for construct in constructs for own in construct.stmt.clauses]
    kinds = {word for own in clauses if own.name == "default" for word in words(own.args)}
    for kind in (kind for kind in _COPYING if kind in kinds):
        sharing = (own for own in clauses if own.name in (*_COPYING, "reduction", "shared"))
        listed = {base_name(item) or "/" for own in sharing for item in own.args}
        if any(name.startswith("/") for name in listed):
            raise refusal(db, loop.loc, f"`default({kind})` stands beside a common block; list its variables")
        whole = flow_loops(db, loop.loc.unit)[loop.node.index]
        counters = {own.counter for own, _ in tree.walk((whole,)) if isinstance(own, tree.Loop)}
        written = (site.access for site in Conflicts(db, whole).sites if site.access.mode != "read")
        roots = (access.place.root for access in written if named_in(db, access) == access.place.root)
        names = {name_of(loop.typer.scope, root) for root in roots} - listed - counters
        yield kind, sorted(filter(None, names))


def _require_no_carried_copy(
    db: Database, loop: Placed, kernel: Kernel, unset: frozenset[str], private: frozenset[str]
) -> None:
    """A thread's copy lasts from one iteration to its next, and a device deals them out otherwise."""
    scope = loop.typer.scope
    exposed = definitions(db, loop.loc.unit, kernel.nest.loops[-1].body).exposed
    for place, read in exposed.items():
        names = {name for name in private if scope.resolve(name) == place.root}
        is_counter = any(own.counter == place.root.name for own in kernel.nest.loops)
        is_written = place.root.name in kernel.nest.changed
        # A copy without a first value, which the loop sets, is taken to be set in time.
        if names and not is_counter and is_written != bool(names & unset):
            raise refusal(
                db, read.loc, f"`{place}` may have its value from an earlier iteration of its thread"
            )


def _replaced(db: Database, unit: UnitId, index: int, directive: str | None) -> Edit:
    """The comments on the old directive's lines come first."""
    writer, lines = writer_for(db, unit.path), whole_lines(db, unit, index, index)
    margin = "" if writer.is_fixed else writer.indent(lines[0])
    rows = [margin + comment for comment in comments_on(db, unit, lines)]
    rows += [writer.directive(directive, lines[0])] if directive else []
    return writer.replacing(lines[0], lines[-1], rows)
