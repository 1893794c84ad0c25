"""The loops that a directive claims, as OpenMP 5.2, section 4.4.1 allows them: with code in between."""

from __future__ import annotations

from compiler_core.checks.structure import DirectiveSite, is_transform
from compiler_core.openmp.loops import constant_argument
from compiler_core.pft.nodes import BlockConstruct, Body, DoConstruct, OmpConstruct, Simple
from compiler_core.records import NamedTuple
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.statements import Concurrent


class Nest(NamedTuple):
    site: DirectiveSite
    construct: OmpConstruct
    clause: Clause | None
    """What asks for more than one loop."""
    wanted: int
    loops: list[DoConstruct]
    rivals: list[DoConstruct]
    """Several loops where there should be one."""


def _loops_in(body: Body) -> list[DoConstruct | OmpConstruct]:
    found: list[DoConstruct | OmpConstruct] = []
    for node in [child for child in body if type(child) is not Simple]:
        if isinstance(node, BlockConstruct):
            found += _loops_in(node.body)
        elif isinstance(node, DoConstruct) or (isinstance(node, OmpConstruct) and is_transform(node)):
            found.append(node)
    return found


def _depth(site: DirectiveSite, clause: Clause) -> int:
    if clause.name == "sizes":
        return len(clause.args)
    return (constant_argument(site.typer, clause.args[0]) if clause.args else None) or 1


def nest_of(site: DirectiveSite) -> Nest | None:
    node = site.node
    if not isinstance(node, OmpConstruct) or association(node.stmt.leaves) != "loop":
        return None
    asking = [clause for clause in node.stmt.clauses if clause.name in ("collapse", "ordered", "sizes")]
    wanted, clause = max(
        ((_depth(site, c), c) for c in asking), key=lambda depth: depth[0], default=(1, None)
    )
    loops: list[DoConstruct] = []
    found = _loops_in(node.body)
    while len(loops) < wanted and len(found) == 1 and isinstance(found[0], DoConstruct):
        loops.append(found[0])
        found = _loops_in(found[0].body)
    is_open = any(isinstance(child, OmpConstruct) for child in found)
    if is_open or any(isinstance(loop.stmt.control, Concurrent) for loop in loops):
        wanted = len(loops)  # Such a loop stands for any number.
    return Nest(
        site, node, clause, wanted, loops, [child for child in found if isinstance(child, DoConstruct)]
    )
