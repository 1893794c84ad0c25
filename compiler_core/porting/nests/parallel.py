"""Decides whether a nest is parallel, how many of its loops can be collapsed, and which clauses it needs.

It tries the deepest perfect, rectangular nest first, and then ever fewer of its loops. Each variable that the
body writes must be one of these:

1. shared, because no two iterations touch one element;
2. a reduction, because the body does nothing with it but accumulate;
3. private, because each iteration sets it before it reads it. If a scalar's value is needed after the loop,
   and every iteration sets it, it is `lastprivate`.

So the parallel loop computes what the serial one does, but for the rounding of a reduction.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from math import prod

from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import trail
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Choice, Jump, Loop, Names, Place, Step
from compiler_core.flow.parallel.kernels import Site
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.porting.nests.conflicts import Conflicts
from compiler_core.porting.nests.contents import Reach, reach_of
from compiler_core.porting.nests.definitions import definitions, later_reads, limit_names
from compiler_core.porting.nests.liveness import is_needed_after, may_be_read_unseen
from compiler_core.porting.places import name_of, named_in, placed, refusal, spelt
from compiler_core.porting.writer import clause
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple, immutable, mutable
from compiler_core.results import Note, Refusal
from compiler_core.rewrite.implicit_clauses import cannot_be_private
from compiler_core.rewrite.proofs import kept_extreme
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.syntax import statements as stmt

_LARGEST_REDUCTION = 256
"""In elements. Every thread gets a copy."""
_NEVER_PRIVATE = frozenset({"pointer", "optional", "equivalence", "declare target", "link", "construct"})


class Promise(NamedTuple):
    """What the user's own directive or statement says. Names are in lower case."""

    independent: int = 0
    """So many outer loops are vouched for, as far as subscripts that vary with them go."""
    private: Names = frozenset()
    reduced: Names = frozenset()
    shared_out: int = 0
    """So many outer loops are parallel already, with those clauses."""
    last: Names = frozenset()
    """Those of `private` that are `lastprivate`."""


@immutable
class ParallelNest:
    loops: tuple[Loop, ...]
    """Those to collapse. A `do concurrent` has one for each counter."""
    private: tuple[str, ...]
    lastprivate: tuple[str, ...]
    reductions: tuple[tuple[str, str], ...]
    """Each operator with a name."""
    shared: tuple[Site, ...]
    """The accesses to all other variables."""
    changed: Names
    """All that the nest sets."""
    reach: Reach

    @property
    def depth(self) -> int:
        return len(self.loops)

    def clauses(self) -> list[str]:
        """Without those that were promised, and without maps."""
        found = [f"collapse({self.depth})"] * (self.depth > 1)
        found += clause("private(", self.private) + clause("lastprivate(", self.lastprivate)
        for operator in dict.fromkeys(operator for operator, _ in self.reductions):
            found += clause(
                f"reduction({operator}: ", (name for own, name in self.reductions if own == operator)
            )
        return found


@query
def flow_loops(db: Database, unit: UnitId) -> dict[int, Loop]:
    """By index. Of a `do concurrent` it is the loop over the first counter."""
    found: dict[int, Loop] = {}
    for node, _ in tree.walk(unit_flow(db, unit).body):
        if isinstance(node, Loop):
            found.setdefault(node.index, node)
    return found


def parallel_nest(db: Database, loc: Loc, promise: Promise | None = None, skipped: int = 0) -> ParallelNest:
    """For the `do` statement at `loc`. Raises `Refusal`, whose note is at what is in the way.

    The first `skipped` counters of a `do concurrent` stay outside the nest.
    """
    site, loop = placed(db, loc.unit).get(loc.index), flow_loops(db, loc.unit).get(loc.index)
    if not (site and isinstance(site.node, pft.DoConstruct) and loop and loop.counter):
        raise refusal(db, loc, "the number of iterations is not known when this loop starts")
    loop, promise = _loops_in((loop,))[skipped], promise or Promise()
    proof = _Proof(db, loop, promise, reach_of(db, site, (loop,)))
    nest = list(proof.perfect_nest())
    while len(nest) > max(promise.independent, 1):
        try:
            return proof.of(nest)
        except Refusal:
            nest.pop()
    return proof.of(nest)


@mutable
class _Copies:
    private: dict[Variable, Refusal | None] = field(default_factory=dict)
    """An array with the reason why it cannot be shared."""
    reductions: dict[Variable, str] = field(default_factory=dict)


class _Proof:
    def __init__(self, db: Database, loop: Loop, promise: Promise, reach: Reach) -> None:
        self._db, self._loop, self._promise, self._reach = db, loop, promise, reach
        self._unit = loop.head.loc.unit
        self._scope = placed(db, self._unit)[loop.index].typer.scope
        self._conflicts = Conflicts(db, loop)
        self._changed = self._conflicts.changed_in(loop) | {loop.counter or ""}

    def perfect_nest(self) -> Iterator[Loop]:
        """The outer loop, and those that are all that it holds and whose limits stand still."""
        loop = self._loop
        if why := self._fault_of_limits(loop, self._conflicts.changed_in(loop)):
            raise refusal(self._db, loop.head.loc, why)
        yield loop
        while inner := self._sole_inner(loop):
            if self._fault_of_limits(inner, self._changed):
                return
            yield (loop := inner)

    def _sole_inner(self, loop: Loop) -> Loop | None:
        work = [node for node in loop.body if not _does_nothing(node)]
        inner, node = work[0] if len(work) == 1 else None, placed(self._db, self._unit)[loop.index].node
        if not (isinstance(inner, Loop) and inner.counter and isinstance(node, pft.DoConstruct)):
            return None
        control, first = node.stmt.control, node.body[0] if node.body else None
        is_masked = isinstance(control, stmt.Concurrent) and control.mask is not None
        is_next = isinstance(first, pft.DoConstruct) and first.index == inner.index and first.label is None
        return inner if inner.index == loop.index or (is_next and not is_masked) else None

    @staticmethod
    def _fault_of_limits(loop: Loop, changed: Names) -> str:
        if moving := limit_names(loop) & changed:
            return f"the limits use `{min(moving)}`, which the loop changes"
        if any(isinstance(event, tree.Invocation) for event in loop.head.events):
            return "the limits call a function; keep its value in a variable"
        is_whole = all(counter.type.category == "integer" for counter in _counters([loop]))
        return "" if is_whole else "the counter is not an integer"

    def of(self, nest: Sequence[Loop]) -> ParallelNest:
        self._require_single_exit(nest[-1])
        counters, copies = _counters(nest), _Copies()
        by_root: dict[Variable, list[Site]] = {}
        promised: set[Variable] = set()
        for site in self._conflicts.sites:
            root = site.access.place.root
            if root in counters or self._is_promised(root):
                promised.add(root)
                self._require_unseen_by_callees(site.access)
            elif not self._is_declared_inside(root):
                by_root.setdefault(root, []).append(site)
        if len(nest) > max(self._promise.independent, self._promise.shared_out, 1):
            self._require_fresh(nest[-1], promised.difference(counters))
        for root, sites in by_root.items():
            if any(site.access.mode != "read" for site in sites):
                self._classify(root, sites, nest, copies)
        used = [site for sites in by_root.values() for site in sites]
        copied = {*copies.private, *copies.reductions}
        is_vouched = self._promise.independent >= len(nest)
        writes = [site for site in used if site.access.mode != "read"]
        unproved = [site for site in writes if not is_vouched or site.access.place.root in copied]
        self._conflicts.require_no_aliases(unproved, used, nest)
        last = self._last_values(nest, counters, copies)
        unlisted = {*last, *_counters(_loops_in(nest[-1].body))}
        return ParallelNest(
            tuple(nest),
            self._spelt(root for root in copies.private if root not in unlisted),
            self._spelt(last),
            tuple(zip(copies.reductions.values(), self._spelt(copies.reductions), strict=True)),
            tuple(site for site in used if site.access.place.root not in copied),
            self._changed,
            self._reach,
        )

    def _spelt(self, variables: Iterable[Variable]) -> tuple[str, ...]:
        return tuple(spelt(self._db, self._scope, Place(variable)) or variable.name for variable in variables)

    def _is_promised(self, variable: Variable) -> bool:
        names = self._promise.private | self._promise.reduced
        return bool(names) and name_of(self._scope, variable) in names

    def _is_declared_inside(self, variable: Variable) -> bool:
        owner = variable.owner
        is_inside = owner.unit == self._unit and (owner.construct or -1) >= self._loop.index
        return is_inside and not variable.is_static

    def _require_single_exit(self, loop: Loop) -> None:
        nodes = list(tree.walk(loop.body))
        labels = {node.label for node, _ in nodes if isinstance(node, Step)}
        for node, context in nodes:
            if isinstance(node, Jump):
                is_inner = any(isinstance(frame, Loop) for frame in context)
                stays = node.kind == "cycle" or (node.kind == "exit" and is_inner)
                if not (labels.issuperset(node.labels) if node.labels else stays):
                    raise refusal(
                        self._db, node.loc, "this leaves the loop, so later iterations depend on it"
                    )

    def _require_fresh(self, loop: Loop, promised: set[Variable]) -> None:
        """What is private to an outer iteration may carry a value from one inner iteration to the next."""
        private = {root for root in promised if name_of(self._scope, root) in self._promise.private}
        written = {root for root in private if root.name in self._changed}
        flow = definitions(self._db, self._unit, loop.body, written)
        for read in flow.exposed.values():
            raise self._carried(read)
        for root in written:
            if name_of(self._scope, root) in self._promise.last and Place(root) not in flow.complete:
                raise refusal(self._db, loop.head.loc, f"the last iteration may not set `{root.name}`")

    def _carried(self, read: Access) -> Refusal:
        return refusal(self._db, read.loc, f"`{read.place}` may have its value from an earlier iteration")

    def _classify(self, root: Variable, sites: list[Site], nest: Sequence[Loop], copies: _Copies) -> None:
        if all(tree.is_within(site.context, "atomic") for site in sites):
            return
        is_array = all(site.access.subscripts for site in sites if site.access.mode != "read")
        conflict = self._conflicts.first(sites, nest) if is_array else None
        if is_array and conflict is None:
            return
        try:
            self._require_copyable(root, sites)
            operator = self._reduction(root, sites, nest)
            if not operator:
                self._require_scratch(root, sites, nest[-1], conflict)
        except Refusal as obstacle:
            if conflict and (vouched := self._promise.independent):
                conflict = self._conflicts.first(sites, nest, vouched)
                if conflict is None:
                    return
            raise self._explained(conflict, obstacle, sites, nest) if conflict else obstacle from None
        if operator:
            copies.reductions[root] = operator
        else:
            copies.private[root] = conflict

    def _explained(
        self, conflict: Refusal, obstacle: Refusal, sites: list[Site], nest: Sequence[Loop]
    ) -> Refusal:
        """Of an array that looks like scratch, the user wants to know why it cannot be private."""
        counters = {loop.counter for loop in nest}
        if conflict.notes == obstacle.notes or any(
            not counters.isdisjoint(site.access.names) for site in sites
        ):
            return conflict
        [first], [second] = conflict.notes, obstacle.notes
        where = f"{second.span.path.name}:{second.span.line + 1}"
        return Refusal(
            Note(first.span, f"{first.message}; it is not private, because at {where} {second.message}")
        )

    def _require_scratch(
        self, root: Variable, sites: list[Site], loop: Loop, conflict: Refusal | None
    ) -> None:
        for read in definitions(self._db, self._unit, loop.body, {root}).exposed.values():
            raise self._carried(read)
        is_result = all(site.access.mode != "read" for site in sites)
        if conflict and (is_result or is_needed_after(self._db, self._loop, root)):
            raise conflict

    def _require_unseen_by_callees(self, access: Access) -> None:
        if access.inside and access.inside[1].root == access.place.root:
            message = (
                f"`{access.inside[0].name}` uses `{access.place}` itself, so all iterations would share it"
            )
            raise refusal(self._db, trail(self._db, access)[-1], message)

    def _require_copyable(self, root: Variable, sites: list[Site]) -> None:
        """Only the statements of the loop itself see a private copy, and only by its own name."""
        for access in (site.access for site in sites):
            self._require_unseen_by_callees(access)
            if access.loc.end is not None and named_in(self._db, access) != root:
                raise refusal(
                    self._db, access.loc, f"`{root.name}` has another name here, so it cannot be private"
                )
        name = name_of(self._scope, root)
        is_tied = root.attributes & _NEVER_PRIVATE or root.form == "assumed-size"
        if name is None or is_tied or cannot_be_private(self._db, self._unit.path, root, name):
            message = f"each iteration needs a copy of `{root.name}`, which cannot be private"
            raise refusal(self._db, sites[0].access.loc, message)

    def _reduction(self, root: Variable, sites: list[Site], nest: Sequence[Loop]) -> str:
        shape = constant_shape(root)
        if shape is None or prod(shape) > _LARGEST_REDUCTION or root.is_indirect or root.type.record:
            return ""
        extremes: dict[Loc, str] = {}
        for node, _ in tree.walk(nest[-1].body) if not root.rank else ():
            operator, made = kept_extreme(self._db, node, root) if isinstance(node, Choice) else ("", [])
            if all(map(self._assigns_own_type, (access for access in made if access.mode == "write"))):
                extremes |= dict.fromkeys((access.loc for access in made), operator)
        operators = {site.access.operator or extremes.get(site.access.loc) or _flag(site) for site in sites}
        return operators.pop() if len(operators) == 1 else ""

    def _assigns_own_type(self, write: Access) -> bool:
        node, typer, _ = placed(self._db, self._unit)[write.loc.index]
        action = stmt.action_of(node.stmt) if isinstance(node, pft.Simple) else None
        return isinstance(action, stmt.Assignment) and typer.expr(action.value).type == write.place.root.type

    def _last_values(self, nest: Sequence[Loop], counters: list[Variable], copies: _Copies) -> list[Variable]:
        """The counters and private scalars whose values the code after the loop may need."""
        wanted = [*counters, *(root for root, conflict in copies.private.items() if not conflict)]
        were_private = _counters(_loops_in((self._loop,))) if self._promise.shared_out else []
        wanted = [root for root in wanted if root not in were_private and not self._is_promised(root)]
        reads = {
            place.root: read for place, read in later_reads(self._db, self._unit, self._loop, wanted).items()
        }
        needed = [root for root in wanted if root in reads or may_be_read_unseen(self._db, self._loop, root)]
        complete = definitions(self._db, self._unit, nest[-1].body, needed).complete
        for root in needed:
            # Without an iteration, `lastprivate` does not give a counter the value that `do` does.
            is_counted = root not in reads or all(loop.trips for loop in nest)
            if not (is_counted if root in counters else Place(root) in complete and not root.rank):
                where = "here" if root in reads else "elsewhere; give the loop a variable of its own"
                message = f"the value that the loop leaves in `{root.name}` may be needed {where}"
                raise refusal(self._db, reads[root].loc if root in reads else self._loop.head.loc, message)
        return needed


def _does_nothing(node: tree.Node) -> bool:
    return isinstance(node, Step) and (node.label is not None or node.stmt == stmt.Action("continue"))


def _loops_in(body: tree.Body) -> list[Loop]:
    return [node for node, _ in tree.walk(body) if isinstance(node, Loop)]


def _counters(loops: Sequence[Loop]) -> list[Variable]:
    """Those of a `do concurrent` belong to the statement, and are not among them."""
    heads = (event for loop in loops for event in loop.head.events if isinstance(event, Access))
    return [access.place.root for access in heads if access.mode == "write"]


def _flag(site: Site) -> str:
    """`found = .true.` is a reduction by `.or.`."""
    is_flag = site.access.mode == "write" and not site.access.inside and not site.access.place.rank
    value = site.step.constant if is_flag else None
    return (".or." if value else ".and.") if isinstance(value, bool) else ""
