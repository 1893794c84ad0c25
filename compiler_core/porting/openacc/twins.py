"""Finds the OpenMP directives that a compute construct's statements have already.

If they are in a target region, the construct needs no other. Directives for the host's threads, as a code
that runs on both has, cannot stay beside a kernel, and give way to it.
"""

from __future__ import annotations

from compiler_core.pft import nodes as pft
from compiler_core.porting.openacc.drafts import Build
from compiler_core.porting.places import placed
from compiler_core.sema.mentions import Statement, nodes_in
from compiler_core.syntax.directives import Directive
from compiler_core.xref.positions import last_line_of, line_of

_FOR_HOST_THREADS = frozenset({"parallel", "do", "simd", "loop", "workshare"})


def _statements(nodes: list[Statement]) -> set[int]:
    return {
        node.index
        for node in nodes_in(nodes)
        if not isinstance(node, pft.OmpConstruct)
        and not (isinstance(node, pft.Simple) and isinstance(node.stmt, Directive))
    }


def host_twins(build: Build, lines: range) -> list[int] | None:
    """The lines of those that have to go. None if the statements on these lines are offloaded already."""
    first = build.statement_after(lines.start)
    sites = placed(build.db, first.unit) if first else {}
    if not first or first.index not in sites:
        return []
    unit = first.unit
    own = set()
    for index in (index for index in sites if index >= first.index):
        if line_of(build.db, unit, index) >= lines.stop:
            break
        own.add(index)
    around = {node.index: node for index in own for node in (*sites[index].around, sites[index].node)}
    constructs = [node for node in around.values() if isinstance(node, pft.OmpConstruct)]
    if any(node.stmt.leaves[0] == "target" for node in constructs):
        return None
    found: list[int] = []
    teams = [node for node in constructs if "parallel" in node.stmt.leaves and _statements([node]) <= own]
    for node in (
        node for node in constructs if node.stmt.name != "atomic" and not node.stmt.name.startswith("target")
    ):
        line, is_inside = line_of(build.db, unit, node.index), _statements([node]) <= own
        if (
            not is_inside
            and _FOR_HOST_THREADS.issuperset(node.stmt.leaves)
            and "workshare" not in node.stmt.leaves
            and line < lines.start
        ):
            continue  # The host's threads each launch the kernel, as they did.
        has_team = node.stmt.name == "simd" or any(team.index <= node.index <= team.last for team in teams)
        if is_inside and has_team and _FOR_HOST_THREADS.issuperset(node.stmt.leaves):
            for index in (node.index, *[node.last] * bool(node.end)):
                rows = range(line_of(build.db, unit, index), last_line_of(build.db, unit, index) + 1)
                found += (row for row in rows if build.source.lines[row].lstrip()[1:5].lower() == "$omp")
                if rows.start not in found:
                    raise build.refusal(
                        rows.start, "this directive comes from a macro, and cannot give way to a kernel"
                    )
        elif is_inside or line in lines or "workshare" in node.stmt.leaves:
            raise build.refusal(
                line, f"this `{node.stmt.name}` for the host's threads is in the way of a kernel"
            )
    return found
