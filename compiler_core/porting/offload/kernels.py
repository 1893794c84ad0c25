"""Writes the construct for a nest that has been proved parallel.

It is always `target teams distribute parallel do`. Every compiler has had that since OpenMP 4.5, and it runs
in SPMD mode.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from compiler_core.patterns import regex
from compiler_core.pft import nodes as pft
from compiler_core.porting.nests.parallel import ParallelNest, Promise, parallel_nest
from compiler_core.porting.offload import concurrent
from compiler_core.porting.offload.declaring import declarations
from compiler_core.porting.offload.maps import Resident, is_resident, map_clauses
from compiler_core.porting.outcome import Port
from compiler_core.porting.places import Placed, refusal, whole_lines
from compiler_core.porting.writer import Writer, clause, writer_for
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Edit, Note, Refusal
from compiler_core.sema.symbols import Variable
from compiler_core.source.reader import source_file
from compiler_core.xref.positions import line_of

CONSTRUCT = "target teams distribute parallel do"
_VOUCHING = "loop-carried-dependence"
"""A comment that ignores this code on a `do` statement says that its iterations are independent."""
_HINT = regex(r"\s*(?:!|(?<!\s)[c*])[a-z]+\$", re.IGNORECASE)
"""Such as `!dir$ ivdep`. A directive goes above those."""


class Kernel(NamedTuple):
    nest: ParallelNest
    directive: str
    edits: tuple[Edit, ...]
    """All that it needs but its directive."""


def kernel_for(
    db: Database,
    loop: Placed,
    promise: Promise,
    kept: Sequence[str],
    name: str = CONSTRUCT,
    skipped: int = 0,
    data: Sequence[str] | None = None,
    resident: Resident = frozenset(),
) -> Kernel:
    """`kept` has the clauses that stand for what is promised.

    A caller that sees to the data and the callees itself gives the clauses for that as `data`.
    """
    unit, node = loop.loc.unit, loop.node
    source, first = source_file(db, unit.path), line_of(db, unit, node.index)
    if source.ignored(first, _VOUCHING):
        promise = promise._replace(independent=max(promise.independent, promise.shared_out, 1))
    nest = parallel_nest(db, loop.loc, promise, skipped)
    concurrent.require_same_locality(db, loop, nest)
    is_copied_out = nest.lastprivate or any(own.lower().startswith("`lastprivate") for own in kept)
    if is_copied_out and "flang-22" in source.context.settings.compilers:
        raise refusal(db, loop.loc, "it needs `lastprivate` on `distribute`, which flang-22 lacks")
    returned = [*nest.lastprivate, *(name for _, name in nest.reductions)]
    copied = promise.private | promise.reduced | {name.lower() for name in (*nest.private, *returned)}
    own = nest.clauses()
    clauses = [*own[: nest.depth > 1], *kept, *own[nest.depth > 1 :]]
    if data is not None:
        return Kernel(nest, " ".join((name, *clauses, *data)), ())
    resident = resident.union(own for own in nest.reach.globals if "link" not in own.attributes)
    for variable in map(loop.typer.scope.resolve, sorted(copied)):
        if isinstance(variable, Variable) and is_resident(variable, resident):
            raise refusal(
                db, loop.loc, f"`{variable.name}` needs a private copy here, and `declare target` too"
            )
    clauses += map_clauses(db, nest, copied, resident)
    if source.context.settings.openmp_version < "5.0":  # Later versions imply it.
        clauses += clause("map(tofrom: ", (*returned, *sorted(promise.reduced)))
    return Kernel(nest, " ".join((name, *clauses)), tuple(declarations(db, nest.reach)))


def first_parallel(
    counters: Sequence[str], attempt: Callable[[int], Kernel]
) -> tuple[int, Kernel, tuple[Note, ...]]:
    """Of loops that the user has collapsed, it leaves as few outer ones on the host as it can.

    `counters` are those of the loops that may stay, and `attempt` takes their number. With the kernel come
    that number, and a remark that gives the reason.
    """
    try:
        return 0, attempt(0), ()
    except Refusal as obstacle:
        [cause] = obstacle.notes
        for skipped in range(1, len(counters) + 1):
            names = ", ".join(f"`{name}`" for name in counters[:skipped])
            remark = Note(cause.span, f"the loop over {names} stays on the host: {cause.message}")
            with suppress(Refusal):
                return skipped, attempt(skipped), (remark,)
        raise


def offloaded(
    db: Database, loop: Placed, data: Sequence[str] | None = None, resident: Resident = frozenset()
) -> tuple[Port, Kernel]:
    """A plain nest or a `do concurrent`."""
    unit, node, header = loop.loc.unit, loop.node, concurrent.header_of(loop.node)
    promise, kept = concurrent.promised(db, loop, header) if header else (Promise(), [])

    def attempt(skipped: int) -> Kernel:
        left = promise.independent - skipped
        own = promise._replace(independent=left, shared_out=left)
        return kernel_for(db, loop, own, kept, CONSTRUCT, skipped, data, resident)

    counters = [bounds.variable.id for bounds in header.ranges[:-1]] if header else []
    skipped, kernel, remarks = first_parallel(counters, attempt)
    if node.label is not None:
        raise refusal(
            db, loop.loc, "a jump to this label would enter the kernel; put the label on a `continue`"
        )
    writer, lines = writer_for(db, unit.path), whole_lines(db, unit, node.index, pft.last_index(node))
    plain = concurrent.PlainLoops(db, writer, kernel.nest, skipped)
    if plain.headers:
        declared = plain.declarations()
        rows = plain.rows(lines, writer.step if declared else "", kernel.directive)
        edit = writer.replacing(lines[0], lines[-1], in_block(writer, lines[0], declared, rows))
    else:
        edit = above_loop(writer, lines[0], kernel.directive)
    return Port((edit, *kernel.edits), (), remarks), kernel


def above_loop(writer: Writer, line: int, directive: str) -> Edit:
    top = line
    while top and _HINT.match(writer.lines[top - 1]):
        top -= 1
    return Edit(writer.before(top).span, writer.directive(directive, line) + "\n")


def in_block(writer: Writer, line: int, declared: Sequence[str], rows: list[str]) -> list[str]:
    """If there is anything to declare."""
    inside = [writer.statement(text, line, writer.indent(line) + writer.step) for text in declared]
    return (
        [writer.statement("block", line), *inside, *rows, writer.statement("end block", line)]
        if declared
        else rows
    )
