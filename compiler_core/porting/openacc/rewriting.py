"""Array assignments and `do concurrent`, which need plain loops before a directive can share them out.

`offload` proves them parallel and writes the loops. Only the kernel's data and order come from here. It tries
the loops in the file's text, which renumbers the statement. So statements are known here by their lines, and
no `Region` outlasts a call of `proofs` or of `rewritten`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.offload import assignments, concurrent, kernels
from compiler_core.porting.offload.kernels import Kernel
from compiler_core.porting.openacc.drafts import Build
from compiler_core.porting.openacc.loops import Loops
from compiler_core.porting.openacc.regions import Region
from compiler_core.porting.outcome import Port
from compiler_core.porting.places import placed, statement_on
from compiler_core.results import Refusal
from compiler_core.sema.mentions import Statement, nodes_in

Proofs = dict[int, Kernel | str]
"""By its first line, each statement's kernel, or why it has none."""


def rewritten(build: Build, line: int, data: Sequence[str]) -> tuple[Port, Kernel]:
    statement = statement_on(build.db, build.path, line)
    assert statement
    offloaded = kernels.offloaded if isinstance(statement.node, DoConstruct) else assignments.offloaded
    return offloaded(build.db, statement, data)


def _candidates(region: Region) -> Iterator[Statement]:
    loops = Loops(region)
    shared = [loop.node for loop in loops.outermost(region.nodes, with_teams=True)]
    taken = {node.index for node in nodes_in(shared)}
    for node in (node for node in nodes_in(region.nodes) if node.index not in taken):
        if isinstance(node, DoConstruct):
            is_meant = bool(concurrent.header_of(node)) and loops.mode(node) != "seq"
        else:
            site = placed(region.db, region.unit)[node.index]
            is_meant = region.kind == "kernels" and assignments.is_array_assignment(site)
        if is_meant:
            taken.update(inner.index for inner in nodes_in([node]))
            yield node


def _obstacle(region: Region, node: Statement) -> str:
    lines = range(region.first_line(node), region.last_line(node))
    own = region.named(region.loops[node.index].items("private")) if node.index in region.loops else []
    if region.build.keep:
        return "it would have to be written as plain loops, and `--keep` only adds lines"
    if any(inner.first in lines for inner in region.construct.inner):
        return "it holds other directives; write it as plain loops"
    used = region.uses([node])
    arrays = (variable for variable in (*own, *region.gang_private) if variable.rank and variable in used)
    return next((f"`{array.name}` is private; write it as plain loops" for array in arrays), "")


def proofs(region: Region) -> Proofs:
    found: Proofs = {region.first_line(node): _obstacle(region, node) for node in _candidates(region)}
    for line in [line for line, obstacle in found.items() if not obstacle]:
        try:
            found[line] = rewritten(region.build, line, ())[1]
        except Refusal as obstacle:
            found[line] = obstacle.notes[0].message
    return found
