"""The clauses that give a loop's iterations copies of variables.

OpenACC's compilers give each iteration its own copy of the scalars that it sets, and OpenMP's do not. So each
scalar that a parallel loop writes is sorted by what the loop does with it:

    only accumulates                               reduction
    sets it before reading it                      private, or lastprivate if it is read afterwards
    may read an earlier value, which no one needs  firstprivate
    only sets it, as a flag                        shared
"""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from compiler_core.flow.access.tree import Place
from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.nests.definitions import definitions, later_reads
from compiler_core.porting.nests.parallel import flow_loops
from compiler_core.porting.openacc.drafts import Untranslatable
from compiler_core.porting.openacc.regions import Nodes, Region, is_scalar
from compiler_core.porting.writer import clause
from compiler_core.records import mutable
from compiler_core.sema.mentions import nodes_in
from compiler_core.sema.symbols import Variable
from compiler_core.syntax.openacc import AccDirective

Copy = Literal["private", "firstprivate", "lastprivate"]
_COPIES: tuple[Copy, ...] = ("private", "firstprivate", "lastprivate")


@mutable
class Sharing:
    copies: dict[Variable, Copy] = field(default_factory=dict)
    reductions: dict[str, str] = field(default_factory=dict)
    """The operator of each list item."""

    def variables(self, region: Region) -> list[Variable]:
        return [*self.copies, *region.named(self.reductions)]

    def add_new(self, region: Region, other: Sharing) -> None:
        """For the variables that it does not name yet."""
        named = set(self.variables(region))
        self.copies |= {variable: copy for variable, copy in other.copies.items() if variable not in named}
        reduced = (item for item in other.reductions if named.isdisjoint(region.named([item])))
        self.reductions |= {item: other.reductions[item] for item in reduced}

    def clauses(self, region: Region) -> list[str]:
        found = []
        for name in _COPIES:
            variables = (variable for variable, copy in self.copies.items() if copy == name)
            found += clause(f"{name}(", region.spelt(variables))
        for operator in dict.fromkeys(self.reductions.values()):
            items = (item for item, own in self.reductions.items() if own == operator)
            found += clause(f"reduction({operator}: ", items)
        return found


def copied_by(region: Region, directive: AccDirective, name: Copy = "private") -> dict[Variable, Copy]:
    """OpenMP copies whole variables only."""
    for item in directive.items(name):
        variables = region.named([item])
        has_no_size = any("pointer" in own.attributes or own.form == "assumed-size" for own in variables)
        if not variables:
            raise Untranslatable(
                region.build.note(directive.first, f"the declaration of `{item}` was not found")
            )
        if "%" in item or ("(" in item and has_no_size):
            raise Untranslatable(region.build.note(directive.first, f"OpenMP cannot make `{item}` private"))
    return dict.fromkeys(region.named(directive.items(name)), name)


def written_on(region: Region, directive: AccDirective) -> Sharing:
    """What a loop's directive says."""
    reductions = {item: given.modifier for given in directive.all("reduction") for item in given.items}
    return Sharing(copied_by(region, directive), reductions)


def _is_read_after(region: Region, loop: DoConstruct, variable: Variable, within: Nodes | None) -> bool:
    """Among these statements, or else anywhere in the procedure."""
    if within is not None:
        # A loop with a copy of its own does not read this one.
        others = (
            node for node in nodes_in(within) if isinstance(node, DoConstruct) and node.index in region.loops
        )
        copying = [
            loop,
            *(node for node in others if variable in copied_by(region, region.loops[node.index])),
        ]
        reads = (use.at for use in region.uses(within).get(variable, ()) if use.access.mode != "write")
        if all(any(node.index <= at <= node.last for node in copying) for at in reads):
            return False
    flow = flow_loops(region.db, region.unit)[loop.index]
    return bool(later_reads(region.db, region.unit, flow, {variable}))


def hoisted(region: Region, nodes: Nodes, shared: Nodes) -> dict[Variable, Copy]:
    """What is private to loops that are not among the `shared`. The construct around has to copy it."""
    taken, found = {node.index for node in nodes_in(shared)}, dict[Variable, Copy]()
    for node in nodes_in(nodes):
        if isinstance(node, DoConstruct) and node.index in region.loops and node.index not in taken:
            counters = region.counters([node])
            for variable in (
                own for own in copied_by(region, region.loops[node.index]) if own not in counters
            ):
                if _is_read_after(region, node, variable, nodes):
                    message = (
                        f"`{variable.name}` is private to this loop, and its outer value is read afterwards"
                    )
                    raise Untranslatable(region.build.note(region.first_line(node), message))
                found[variable] = "private"
    return found


def implied(region: Region, nest: list[DoConstruct], named: list[Variable], with_teams: bool) -> Sharing:
    """For what the nest writes and no clause names. Raises `Refusal` if the loop has to run in order."""
    node, found = nest[0], Sharing()
    decided = {*named, *region.atomics, *region.counters([node])}
    written = [variable for variable in region.written([node]) if variable not in decided]
    body = flow_loops(region.db, region.unit)[nest[-1].index].body
    flows, uses = definitions(region.db, region.unit, body, written), region.uses([node])
    exposed = {place.root for place in flows.exposed}
    for variable in written:
        first = uses[variable][0].access
        operator = region.reductions.get(variable) or region.accumulation([node], variable)
        if with_teams and variable in region.gang_private:
            continue
        if first.mode == "point" and not first.place.path:
            found.copies[variable] = "private"
        elif operator and variable in exposed:
            found.reductions[region.spelt([variable])[0]] = operator
        elif not (variable.rank or variable.is_indirect or region.is_resident(variable)):
            state: _State = (
                "exposed" if variable in exposed else "set" if Place(variable) in flows.complete else "local"
            )
            if copy := _copy(region, node, variable, state, with_teams):
                found.copies[variable] = copy
    lines = range(region.first_line(node), region.last_line(node))
    for variable in (own for own in region.set_in_other_builds(lines) if own not in (*decided, *written)):
        if not region.is_gang_private(variable):
            raise region.build.refusal(lines.start, f"another build sets `{variable.name}` in it")
        found.copies[variable] = "firstprivate"
    return found


_State = Literal["exposed", "set", "local"]
"""An iteration may read an earlier value; or it always sets the variable; or it sets it where it reads it."""


def _copy(
    region: Region, loop: DoConstruct, variable: Variable, state: _State, with_teams: bool
) -> Copy | None:
    is_private, is_listed = region.is_gang_private(variable), variable in region.in_data_clauses
    made = [use.access for use in region.uses([loop])[variable]]
    is_read = any(access.mode != "write" for access in made)
    if not is_scalar(variable):
        # OpenACC shares a string or a derived type, unless it is plainly a temporary.
        has_elements = any(access.place.rank or access.place.entity.is_indirect for access in made)
        is_temporary = (
            state != "exposed" and is_read and region.is_local(variable) and not (has_elements or is_listed)
        )
        return "private" if is_temporary and not _is_read_after(region, loop, variable, None) else None
    if not (is_private and with_teams):
        is_needed = _is_read_after(region, loop, variable, region.nodes if is_private else None)
        may_be_needed = is_needed or (not is_private and (is_listed or not region.is_local(variable)))
        if may_be_needed and state == "set":
            return "lastprivate"
        if may_be_needed and (not is_read or (state == "exposed" and is_listed)):
            return None
        if is_needed or (may_be_needed and state == "exposed"):
            message = f"the value that it leaves in `{variable.name}` may be needed"
            raise region.build.refusal(region.first_line(loop), message)
    return "firstprivate" if state == "exposed" else "private"
