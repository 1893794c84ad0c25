"""Divides a compute construct into kernels. The first of these that keeps its meaning is taken:

1. Each parallel loop is a kernel, and so is each run of other statements, on one thread. A sequential loop or
   an `if` around parallel loops stays on the host if it needs no value from the device.
2. A `parallel` construct whose other statements only set private variables is one `target teams`, in which
   every team runs them, as every gang does.
3. Anything else is one `target` region: a single gang, whose threads share the parallel loops.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, permutations
from math import prod

from compiler_core.flow.access import tree
from compiler_core.pft import nodes as pft
from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.nests.definitions import later_reads
from compiler_core.porting.nests.parallel import flow_loops
from compiler_core.porting.openacc.drafts import names_in
from compiler_core.porting.openacc.loops import Loops, SharedLoop, is_one
from compiler_core.porting.openacc.regions import Nodes, Region, is_scalar
from compiler_core.porting.openacc.rewriting import Proofs
from compiler_core.records import NamedTuple
from compiler_core.results import Refusal
from compiler_core.sema.mentions import Statement, nodes_in
from compiler_core.syntax import statements as stmt

_WORTH_A_LAUNCH = 64
"""Iterations. For fewer, a loop on the host would cost more in launches than one team loses."""


class Launch(NamedTuple):
    nodes: Nodes
    loop: SharedLoop | None = None
    """If it is one parallel loop."""
    is_rewritten: bool = False
    """It is one statement that becomes parallel loops."""
    is_conditional: bool = False
    """It stands in a construct that stays on the host, so it may run any number of times."""

    @property
    def is_parallel(self) -> bool:
        return bool(self.loop) or self.is_rewritten


class Layout:
    def __init__(self, region: Region, loops: Loops, proofs: Proofs) -> None:
        self._region, self._loops, self._proofs, self._directive = region, loops, proofs, region.directive

    def launches(self) -> list[Launch]:
        """There are none if the construct has to stay in one piece."""
        launches = list(self._divided(self._region.nodes, is_conditional=False))
        if self._counts_gangs() or not any(launch.is_parallel for launch in launches):
            return []
        if launches[0].loop and not launches[0].is_conditional and self._directive.name.endswith("loop"):
            return launches
        is_sound = self._can_stand_apart(launches) and not self._carries_private_values(launches)
        return launches if is_sound else []

    def _divided(self, nodes: Nodes, is_conditional: bool) -> Iterator[Launch]:
        parts = ((node, self._launches_of(node, is_conditional)) for node in nodes)
        for is_serial, group in groupby(parts, key=lambda part: not part[1]):
            if is_serial:
                yield Launch([node for node, _ in group], is_conditional=is_conditional)
            else:
                yield from (launch for _, launches in group for launch in launches)

    def _launches_of(self, node: Statement, is_conditional: bool) -> list[Launch]:
        if not isinstance(self._proofs.get(self._region.first_line(node), ""), str):
            return [Launch([node], is_rewritten=True, is_conditional=is_conditional)]
        if isinstance(node, DoConstruct) and (loop := self._loops.shared(node, with_teams=True)):
            return [Launch([node], loop, is_conditional=is_conditional)]
        if not self._can_stay_on_host(node):
            return []
        parts = node.branches if isinstance(node, pft.IfConstruct) else (node,)
        launches = [launch for part in parts for launch in self._divided(pft.nested_in(part), True)]
        least = _WORTH_A_LAUNCH if isinstance(node, DoConstruct) else 1
        return launches if any(self._size(launch) >= least for launch in launches) else []

    def _size(self, launch: Launch) -> int:
        if not launch.loop:
            return _WORTH_A_LAUNCH * launch.is_rewritten
        loops = flow_loops(self._region.db, self._region.unit)
        return prod(loops[node.index].trips or _WORTH_A_LAUNCH for node in launch.loop.nest)

    def _can_stay_on_host(self, node: Statement) -> bool:
        region = self._region
        is_counted = isinstance(node, DoConstruct) and isinstance(node.stmt.control, stmt.Bounds)
        is_bare = isinstance(node, pft.BlockConstruct) and not node.declarations
        if not (is_counted or is_bare or isinstance(node, pft.IfConstruct)):
            return False
        heads = {part.index for part in (node.branches if isinstance(node, pft.IfConstruct) else (node,))}
        steps = (step for step, _ in tree.steps(region.flow([node])) if step.index in heads)
        changed = region.written(region.nodes)
        for event in (event for step in steps for event in step.events):
            root = event.place.root if isinstance(event, tree.Access) else None
            if not root or not is_scalar(root) or root in changed or region.may_be_present(root):
                return False
        if not isinstance(node, DoConstruct):
            return True
        counters = region.counters([node]) - region.counters(node.body)
        loop = flow_loops(region.db, region.unit)[node.index]
        is_needed = later_reads(region.db, region.unit, loop, counters)
        return not (is_needed or self._loops.directive(node).all("private"))

    def _can_stand_apart(self, launches: list[Launch]) -> bool:
        """Each needs lines of its own in every build, and no jump may enter or leave it."""
        region, build = self._region, self._region.build
        repeated = self._directive.all("if", "self", "async", "wait", "num_gangs", "vector_length")
        changed = {
            variable.name for variable in (*region.written(region.nodes), *region.counters(region.nodes))
        }
        if not changed.isdisjoint(names_in(" ".join(given.text or "" for given in repeated))):
            return False
        inside: set[int] = set()
        for launch in launches:
            try:
                lines = region.lines_of(launch.nodes)
            except Refusal:
                return False
            inside.update(lines)
            directive = self._loops.directive(launch.loop.node).lines if launch.loop else ()
            ends = (lines[0], lines[-1], region.construct.last, *directive)
            if any(build.guards.get(line) != build.guards[self._directive.first] for line in ends):
                return False
            if launch.nodes[0].label is not None or _may_leave(region.flow(launch.nodes)):
                return False
        return all(build.is_active(line) or line in inside for line in region.construct.lines)

    def _carries_private_values(self, launches: list[Launch]) -> bool:
        region = self._region
        for launch in launches:
            kept = [variable for variable in region.written(launch.nodes) if region.is_gang_private(variable)]
            if launch.loop:  # What else it leaves in them depends on which gang ran which iteration.
                reduced = region.named(launch.loop.sharing.reductions)
                kept = [variable for variable in kept if variable in (*region.gang_private, *reduced)]
            others = (other for other in launches if other is not launch or launch.is_conditional)
            if kept and any(region.exposed(region.flow(other.nodes), kept) for other in others):
                return True
        return False

    def _redundant(self) -> list[pft.Simple]:
        """The statements that every gang runs."""
        shared = self._loops.outermost(self._region.nodes, with_teams=True)
        inside = {node.index for loop in shared for node in nodes_in([loop.node])}
        simple = (node for node in nodes_in(self._region.nodes) if isinstance(node, pft.Simple))
        return [node for node in simple if node.index not in inside]

    def _counts_gangs(self) -> bool:
        """Whether the result depends on a number of gangs that the directive gives."""
        region, directive = self._region, self._directive
        if region.kind != "parallel" or not directive.all("num_gangs") or is_one(directive, "num_gangs"):
            return False
        counting = {*region.atomics, *region.named(directive.items("reduction"))}
        return any(not counting.isdisjoint(region.written([node])) for node in self._redundant())

    def suits_teams(self) -> bool:
        region = self._region
        shared = self._loops.outermost(region.nodes, with_teams=True) if region.kind == "parallel" else []
        can_distribute = all(map(self._can_distribute, shared))
        if self._counts_gangs() and not can_distribute:
            message = (
                "the result depends on the number of gangs, and these loops cannot be shared among teams"
            )
            raise region.build.refusal(self._directive.first, message)
        # flang 22 crashes on a statement before `distribute`.
        if self._counts_gangs() or not (shared and can_distribute) or region.build.is_for("flang-22"):
            return self._counts_gangs()
        if not {loop.node.index for loop in shared} <= {node.index for node in region.nodes}:
            return False
        redundant = self._redundant()
        for node in redundant:
            is_plain = isinstance(stmt.action_of(node.stmt), stmt.Assignment)
            if not (is_plain and all(map(region.is_gang_private, region.written([node])))):
                return False
        # Teams cannot wait for each other.
        pairs = [(loop.node, other.node) for loop, other in permutations(shared, 2)]
        others: list[tuple[Statement, Statement]] = [
            (loop.node, node) for loop in shared for node in redundant
        ]
        return not any(
            variable in region.uses([other]) and not region.is_gang_private(variable)
            for loop, other in (*pairs, *others)
            for variable in region.written([loop])
        )

    def _can_distribute(self, loop: SharedLoop) -> bool:
        """`distribute` cannot copy a value into or out of what is private to a team."""
        region, directive = self._region, self._loops.directive(loop.node)
        shares_own = not loop.inner and not set(region.gang_private).isdisjoint(region.written([loop.node]))
        return (
            bool(directive.all("gang") or not directive.all("worker", "vector"))
            and all(variable in region.reductions for variable in region.named(loop.sharing.reductions))
            and all(copy == "private" for copy in loop.sharing.copies.values())
            and not shares_own
        )


def _may_leave(body: tree.Body) -> bool:
    nodes = list(tree.walk(body))
    labels = {node.label for node, _ in nodes if isinstance(node, tree.Step)}
    for node, context in nodes:
        if isinstance(node, tree.Jump) and node.kind != "stop":
            is_in_loop = node.kind in ("exit", "cycle") and any(
                isinstance(part, tree.Loop) for part in context
            )
            if not (labels.issuperset(node.labels) if node.labels else is_in_loop):
                return True
    return False
