"""Decides which loops of a compute construct are shared out, and how many are collapsed.

A loop is parallel if its directive promises that, or if it is left to the compiler and `nests` proves it.
Running a loop in order is always right, so that is the answer to any doubt. OpenACC has three levels and we
use two: the outermost parallel loop goes to the teams, and the next to their threads.
"""

from __future__ import annotations

from typing import Literal

from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.nests.parallel import Promise, parallel_nest
from compiler_core.porting.openacc.regions import Nodes, Region
from compiler_core.porting.openacc.sharing import Sharing, hoisted, implied, written_on
from compiler_core.records import mutable
from compiler_core.results import Refusal
from compiler_core.sema.mentions import Statement, mentions, nodes_in
from compiler_core.sema.typed import integer_value
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.openacc import AccDirective, designator_key

Mode = Literal["seq", "auto", "independent"]
_NO_DIRECTIVE = AccDirective("")


@mutable
class SharedLoop:
    nest: list[DoConstruct]
    """The loops to collapse."""
    sharing: Sharing
    inner: list[SharedLoop]
    """If there are any, it goes to the teams, and they go to each team's threads."""

    @property
    def node(self) -> DoConstruct:
        return self.nest[0]

    def clauses(self, region: Region) -> list[str]:
        return [f"collapse({len(self.nest)})"] * (len(self.nest) > 1) + self.sharing.clauses(region)


def is_one(directive: AccDirective, name: str) -> bool:
    return directive.items(name) == ["1"]


def _does_nothing(node: Statement) -> bool:
    return isinstance(node, pft.Simple) and node.stmt == stmt.Action("continue")


class Loops:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._decided: dict[tuple[int, bool], SharedLoop | None] = {}
        self.obstacles: dict[int, str] = {}
        """Why each loop that might have been parallel is not, by its index."""

    def directive(self, node: DoConstruct) -> AccDirective:
        return self._region.loops.get(node.index, _NO_DIRECTIVE)

    def mode(self, node: DoConstruct) -> Mode:
        kind, construct, directive = self._region.kind, self._region.directive, self.directive(node)
        levels = {given.name for given in directive.all("gang", "worker", "vector")}
        has_one_lane = is_one(construct, "vector_length") and construct.items("num_workers") in ([], ["1"])
        is_alone = is_one(construct, "num_gangs") and (levels == {"gang"} or has_one_lane)
        if kind == "serial" or directive.all("seq") or is_alone or not (kind or "gang" in levels):
            return "seq"
        if directive.all("independent"):
            return "independent"
        if kind == "kernels" or directive.all("auto"):
            return "auto"
        return "independent" if directive.name or isinstance(node.stmt.control, stmt.Concurrent) else "seq"

    def outermost(self, nodes: Nodes, with_teams: bool, is_asked: bool = False) -> list[SharedLoop]:
        """The shared loops among the statements. With `is_asked`, only a loop with a directive counts."""
        found = []
        for node in nodes:
            is_candidate = not is_asked or node.index in self._region.loops
            if isinstance(node, DoConstruct) and is_candidate and (loop := self.shared(node, with_teams)):
                found.append(loop)
            elif not (isinstance(node, DoConstruct) and isinstance(node.stmt.control, stmt.Concurrent)):
                found += self.outermost(pft.nested_in(node), with_teams, is_asked)
        return found

    def shared(self, node: DoConstruct, with_teams: bool) -> SharedLoop | None:
        """`with_teams` says that the loop may be shared among teams too."""
        key = (node.index, with_teams)
        if key not in self._decided:
            self._decided[key] = None
            try:
                self._decided[key] = None if self.mode(node) == "seq" else self._shared(node, with_teams)
            except Refusal as obstacle:
                span, message = obstacle.notes[0].span, obstacle.notes[0].message
                is_here = (span.path, span.line) == (self._region.build.path, self._region.first_line(node))
                self.obstacles[node.index] = message + f" ({span.path.name}:{span.line + 1})" * (not is_here)
        return self._decided[key]

    def _shared(self, node: DoConstruct, with_teams: bool) -> SharedLoop:
        region, sharing = self._region, Sharing()
        if not isinstance(node.stmt.control, stmt.Bounds):
            raise region.build.refusal(region.first_line(node), "OpenMP shares out only a plain counted loop")
        choose = self._promised if self.mode(node) == "independent" else self._proved
        nest, proved = choose(self._perfect_nest(node))
        inner = self.outermost(nest[-1].body, with_teams=False, is_asked=True) if with_teams else []
        for loop in nest:
            sharing.add_new(region, written_on(region, self.directive(loop)))
        sharing.add_new(region, proved)
        sharing.add_new(region, Sharing(hoisted(region, nest[-1].body, [loop.node for loop in inner])))
        sharing.add_new(region, implied(region, nest, sharing.variables(region), with_teams))
        if with_teams and "lastprivate" in sharing.copies.values() and region.build.is_for("flang-22"):
            raise region.build.refusal(region.first_line(node), "flang 22 has no `lastprivate` for teams")
        return SharedLoop(nest, sharing, inner)

    def _perfect_nest(self, node: DoConstruct) -> list[DoConstruct]:
        """Beyond what `collapse` asks for, a loop must be rectangular and alone in every build."""
        region, nest = self._region, [node]
        changing = {variable.name for variable in (*region.written([node]), *region.counters([node]))}
        while nest[-1].body and all(map(_does_nothing, nest[-1].body[1:])):
            outer, inner = nest[-1], nest[-1].body[0]
            if not (
                isinstance(inner, DoConstruct) and isinstance(control := inner.stmt.control, stmt.Bounds)
            ):
                break
            limits = {
                name.id for limit in (control.low, control.high, control.step) for name, _ in mentions(limit)
            }
            above = range(region.first_line(outer), region.first_line(inner))
            below = range(region.last_line(inner), region.last_line(outer))
            is_alone = all(map(region.build.is_active, (*above, *below)))
            if len(nest) >= self._asked_depth(node) and not (is_alone and changing.isdisjoint(limits)):
                break
            nest.append(inner)
        return nest

    def _asked_depth(self, node: DoConstruct) -> int:
        directive, build = self.directive(node), self._region.build
        counts = (integer_value(build.typed(directive.first, item)) for item in directive.items("collapse"))
        return max(len(directive.items("tile")), *filter(None, counts), 1)

    def _promised(self, nest: list[DoConstruct]) -> tuple[list[DoConstruct], Sharing]:
        """A directive on a loop directly inside adds its loops, unless it reduces for each outer pass."""
        depth = self._asked_depth(nest[0])
        private = set(map(designator_key, self.directive(nest[0]).items("private")))
        while depth < len(nest) and self.mode(nest[depth]) == "independent":
            inner = self.directive(nest[depth])
            if any("(" in item or designator_key(item) in private for item in inner.items("reduction")):
                break
            # The lanes of one gang may share an array that is private to it.
            if any(variable.rank for variable in self._region.named(private)):
                break
            depth += self._asked_depth(nest[depth])
        return nest[:depth], Sharing()

    def _proved(self, nest: list[DoConstruct]) -> tuple[list[DoConstruct], Sharing]:
        region, node = self._region, nest[0]
        if updated := region.atomics.intersection(region.written([node])):
            name = min(variable.name for variable in updated)
            message = f"`{name}` is updated atomically; add `independent` if any order will do"
            raise region.build.refusal(region.first_line(node), message)
        inside = (region.loops[inner.index] for inner in nodes_in([node]) if inner.index in region.loops)
        private = frozenset(
            designator_key(item) for directive in inside for item in directive.items("private")
        )
        reduced = frozenset(map(designator_key, self.directive(node).items("reduction")))
        proof = parallel_nest(region.db, Loc(region.unit, node.index), Promise(0, private, reduced))
        counters, sharing = region.counters([node]), Sharing()
        sharing.copies |= dict.fromkeys(region.named(proof.private), "private")
        last = (variable for variable in region.named(proof.lastprivate) if variable not in counters)
        sharing.copies |= dict.fromkeys(last, "lastprivate")
        sharing.reductions = {name: operator for operator, name in proof.reductions}
        # What is private to the outer loop may carry a value along an inner one.
        most = self._asked_depth(node) if self.directive(node).all("private") else len(nest)
        in_order = (at for at, loop in enumerate(nest) if self.mode(loop) == "seq")
        return nest[: min(most, proof.depth, *in_order)], sharing
