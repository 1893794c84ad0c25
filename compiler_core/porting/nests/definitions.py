"""Which values a stretch of code may read before it has set them, and which it surely sets.

One forward walk carries, for each variable, the boxes of elements that are set on every path so far. A read
outside them is *exposed*: its value comes from before. A loop sweeps its boxes over its counter, and boxes
that adjoin are joined:

    w(1) = 0                    w is set in 1:1
    do k = 2, n                 in 1:k - 1, by the earlier passes, so the read is not exposed
      w(k) = w(k - 1) + a(k)
    end do                      in 1:n

A variable that an iteration writes can be private if none of its reads there is exposed. The same walk over
the whole procedure, forgetting the variable at the loop, tells whether the loop's values are needed after it.
Doubt counts as a read, and never as a write.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from math import prod

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import (
    ONE,
    Box,
    Interval,
    symbol,
)
from compiler_core.flow.access.boxes import extreme
from compiler_core.flow.access.effects import accesses, call_accesses, effects_of
from compiler_core.flow.access.expressions import plain
from compiler_core.flow.access.labels import labels_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import (
    Access,
    Body,
    Choice,
    Invocation,
    Jump,
    Label,
    Loop,
    Names,
    Place,
    Step,
)
from compiler_core.openmp.leaves import base_name
from compiler_core.pft import nodes as pft
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.porting.nests.defined_boxes import (
    ALL,
    Defined,
    covers,
    met,
    names_in_box,
    swept,
    whole_box,
    with_box,
)
from compiler_core.porting.places import placed
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import is_recursive
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import statement_of
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.usage import variables_in, variables_of
from compiler_core.spec.intrinsics import INQUIRIES
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Component, Name


class Definitions(NamedTuple):
    exposed: dict[Place, Access]
    """The first such read of each."""
    complete: frozenset[Place]
    """What is wholly set, however the code is left."""


def definitions(
    db: Database,
    unit: UnitId,
    body: Body,
    wanted: Collection[Variable] | None = None,
    trusts_intent: bool = True,
) -> Definitions:
    """With `trusts_intent`, an `intent(out)` array counts as set, though callees often set only a part."""
    walk = _Walk(db, unit, body, wanted, trusts_intent)
    ends = [walk.body(body, {}, ()), *walk.leaving.values()]
    at_end = reduce(met, ends) or {}
    return Definitions(walk.exposed, frozenset(place for place, boxes in at_end.items() if boxes == ALL))


def later_reads(db: Database, unit: UnitId, loop: Loop, wanted: Collection[Variable]) -> dict[Place, Access]:
    """The procedure's reads that may get a value which the loop left in one of the variables."""
    body = unit_flow(db, unit).body
    walk = _Walk(db, unit, body, wanted, trusts_intent=True, forgetting=loop)
    walk.body(body, {}, ())
    return walk.exposed


def hidden_reads(db: Database, unit: UnitId, step: Step) -> Iterator[Access]:
    """Those that the flow tree leaves out: of a `block`'s bounds, and of the mask of a `do concurrent`."""
    site = placed(db, unit).get(step.index)
    found: Iterable[Variable] = ()
    match step.stmt:
        case stmt.BlockStart() if site:
            found = (
                used for used in variables_of(site.typer, site.node) if used.owner.construct != step.index
            )
        case stmt.Do(stmt.Concurrent() as control) | stmt.Forall(control) | stmt.ForallStatement(control) if (
            site
        ):
            counters = {bounds.variable.id for bounds in control.ranges}
            masks = variables_in(inner_typer(site.typer, site.node), control.mask)
            found = (used for used in masks if used.name not in counters)
    for variable in found:
        anywhere = (tree.Subscript(None, None, form="some"),) * variable.rank
        yield Access(Place(variable), "read", step.loc, anywhere)


def associate_names(body: Body) -> Names:
    """Those that it gives a meaning. No access shows that, but a subscript with one may differ each time."""
    statements = (step.stmt for step, _ in tree.steps(body))
    pairs = (pair for own in statements if isinstance(own, stmt.Associate) for pair in own.associations)
    return frozenset(pair.alias.id for pair in pairs)


def limit_names(loop: Loop) -> Names:
    """What its limits are computed from, but for arrays of which they only ask the bounds."""
    asked = (plain(call.args[0]) for name, call in loop.head.intrinsics if name in INQUIRIES and call.args)
    return (
        loop.names - {base_name(array) for array in asked if isinstance(array, Name | Component)}
        | loop.head.sources
    )


@query
def _of_procedure(db: Database, unit: UnitId) -> Definitions:
    signature = unit_signature(db, unit)
    dummies = {dummy for dummy in (signature.dummies if signature else ()) if isinstance(dummy, Variable)}
    return definitions(db, unit, unit_flow(db, unit).body, dummies, trusts_intent=False)


class _Walk:
    def __init__(
        self,
        db: Database,
        unit: UnitId,
        body: Body,
        wanted: Collection[Variable] | None,
        trusts_intent: bool,
        forgetting: Loop | None = None,
    ) -> None:
        self._db, self._unit, self._wanted = db, unit, wanted
        self._trusts_intent, self._forgetting = trusts_intent, forgetting
        self._changes: dict[Loop, Names] = {}
        self._extents: dict[Place, Box] = {}
        marks: set[Label | None] = set()
        self._looping: set[Label] = set()
        """The labels that a later statement jumps back to."""
        for node, _ in tree.walk(body):
            marks.add(node.label if isinstance(node, Step) else None)
            self._looping.update(label for label in self._targets(node) if label in marks)
        self._is_counting = forgetting is None or bool(self._looping)
        self.exposed: dict[Place, Access] = {}
        self.leaving: dict[Label | None, Defined | None] = {}
        """How things stood at the jumps that have not landed yet."""

    @staticmethod
    def _targets(node: tree.Node) -> tuple[Label, ...]:
        return (
            node.labels if isinstance(node, Jump) else labels_of(node.stmt) if isinstance(node, Step) else ()
        )

    def body(self, body: Body, state: Defined | None, loops: tuple[Loop, ...]) -> Defined | None:
        """It may change `state` in place."""
        for node in body:
            if isinstance(node, Step) and node.label is not None:
                arriving = self.leaving.pop(node.label, None)
                state = {} if node.label in self._looping else met(state, arriving)
            elif state is not None:
                state = self._node(node, state, loops)
        return state

    def _node(self, node: tree.Node, state: Defined, loops: tuple[Loop, ...]) -> Defined | None:
        match node:
            case Step():
                self._step(node, state, loops)
                self._leave(labels_of(node.stmt), state)
                return state
            case Jump(kind=kind, labels=labels):
                if kind == "goto" and not labels:  # A statement that is not understood.
                    self._read_all(map(Place, self._wanted or ()), node)
                    return {}
                self._leave(labels or [None] * (kind == "return" or (kind != "stop" and not loops)), state)
                return None
            case Choice():
                for arm in node.arms:
                    self._step(arm.test, state, loops)
                ends = [self.body(arm.body, dict(state), loops) for arm in node.arms]
                return reduce(met, ends if node.exhaustive else [*ends, state])
            case Loop():
                return self._loop(node, state, loops)
        self._step(node.head, state, loops)
        private = {item.place.root for clause, item in node.items if clause.name == "private"}
        listed = [
            item for clause, item in node.items if clause.name not in ("private", "shared", "lastprivate")
        ]
        for access in listed:
            self._read(access, state, loops)
        inner = state | dict.fromkeys(map(Place, private), ALL)
        self.body(node.body, inner, loops)  # A construct may write only copies.
        return {} if self._holds_forgetting(node.body) else state

    def _read_all(self, places: Iterable[Place], node: Jump) -> None:
        for place in places:
            self.exposed.setdefault(place, Access(place, "read", node.loc))

    def _leave(self, labels: Iterable[Label | None], state: Defined) -> None:
        for label in labels:
            self.leaving[label] = met(self.leaving.get(label), dict(state))

    def _holds_forgetting(self, body: Body) -> bool:
        wanted = self._forgetting
        return wanted is not None and any(node is wanted for node, _ in tree.walk(body))

    def _loop(self, loop: Loop, state: Defined, loops: tuple[Loop, ...]) -> Defined:
        if loop is self._forgetting:
            self._is_counting = True
            return {}
        self._step(loop.head, state, loops)
        if self._holds_forgetting(loop.body):
            self._is_counting = True
            self._step(loop.head, {}, loops) if not loop.counter else None
            self.body(loop.body, {}, (*loops, loop))
            return {}
        changed = self._changed_in(loop)
        self._forget(state, changed | {loop.counter or ""})
        before = dict(self.exposed)
        end = self.body(loop.body, dict(state), (*loops, loop))
        if (
            end is None
            or loop.skips is not None
            or not loop.counter
            or not changed.isdisjoint(limit_names(loop))
        ):
            return state
        gained = [
            (place, box) for place in end for box in end[place] if changed.isdisjoint(names_in_box(box))
        ]
        if any(place.rank and place in end for place in self.exposed.keys() - before.keys()) and loop.lower:
            earlier, counter = dict(state), symbol(loop.counter)
            passes = Interval(
                *(loop.lower, counter.plus(ONE, -(loop.stride or 0)))[:: 1 if loop.stride == 1 else -1]
            )
            for place, box in gained:
                self._add(earlier, place, swept(box, loop, passes))
            self.exposed = before
            self.body(loop.body, earlier, (*loops, loop))
        for place, box in gained:
            is_moving = loop.counter in names_in_box(box)
            self._add(
                state, place, swept(box, loop, loop.values) if is_moving else box if loop.trips else None
            )
        return state

    def _changed_in(self, loop: Loop) -> Names:
        if loop not in self._changes:
            made = (
                access for step, _ in tree.steps(loop.body) for access in accesses(self._db, self._unit, step)
            )
            self._changes[loop] = frozenset(
                access.place.root.name for access in made if access.mode != "read"
            ) | associate_names(loop.body)
        return self._changes[loop]

    @staticmethod
    def _forget(state: Defined, names: Collection[str]) -> None:
        """The boxes whose bounds have changed their meaning."""
        for place in [place for place in state if place.rank]:
            state[place] = tuple(box for box in state[place] if names_in_box(box).isdisjoint(names))

    def _is_wanted(self, place: Place) -> bool:
        return self._wanted is None or place.root in self._wanted

    def _step(self, step: Step, state: Defined, loops: tuple[Loop, ...]) -> None:
        for access in hidden_reads(self._db, self._unit, step):
            self._read(access, state, loops)
        if isinstance(step.stmt, stmt.Associate):
            self._forget(state, associate_names((step,)))
        for event in step.events:
            if isinstance(event, Invocation):
                self._call(event, state, loops)
            elif event.mode != "write":
                self._read(event, state, loops)
            else:
                self._add(state, event.place, self._written(step, event))
                self._note_change(event, state)

    def _note_change(self, access: Access, state: Defined) -> None:
        if access.mode != "read" and access.place.entity.type.category in ("integer", "derived"):
            self._forget(state, (access.place.root.name,))

    def _call(self, call: Invocation, state: Defined, loops: tuple[Loop, ...]) -> None:
        outputs = list(self._outputs(call))
        unread = {actual.loc for actual, _ in outputs}
        made = call_accesses(self._db, self._unit, call)
        for access in made:
            if access.mode != "write" and access.loc not in unread:
                self._read(access, state, loops)
        for actual, is_set in outputs:
            self._add(state, actual.place, self._exact(actual) if is_set else None)
        for access in made:
            self._note_change(access, state)

    def _outputs(self, call: Invocation) -> Iterator[tuple[Access, bool]]:
        """The arguments whose values the callee does not read, each with whether it sets them."""
        given = [(at, arg.access) for at, arg in enumerate(call.arguments) if arg and arg.access]
        given = [(at, actual) for at, actual in given if self._is_wanted(actual.place)]
        called = effects_of(self._db, self._unit, call) if given else None
        signature = called and unit_signature(self._db, called.unit)
        if not (called and signature) or is_recursive(self._db, called.unit):
            return
        inside = _of_procedure(self._db, called.unit)
        for at, actual in given:
            dummy = signature.dummies[at]
            if not isinstance(dummy, Variable) or dummy.is_indirect or "value" in dummy.attributes:
                continue
            is_trusted = self._trusts_intent and "intent(out)" in dummy.attributes and dummy.rank > 0
            if is_trusted or not any(place.root == dummy for place in inside.exposed):
                sizes = {constant_shape(variable) for variable in (dummy, actual.place.entity)}
                is_alike = (
                    actual.is_whole and None not in sizes and len({prod(size or ()) for size in sizes}) == 1
                )
                covers = not dummy.rank or dummy.form == "assumed-shape" or is_alike
                yield actual, is_trusted or (covers and Place(dummy) in inside.complete)

    def _written(self, step: Step, access: Access) -> Box | None:
        """None unless the statement surely sets all of a box."""
        site = placed(self._db, self._unit).get(step.index) if self._is_wanted(access.place) else None
        if site is None or not isinstance(step.stmt, stmt.Assignment | stmt.Do):
            return None
        target = step.stmt.target if isinstance(step.stmt, stmt.Assignment) else None
        is_part = isinstance(target, Component) and target.member in ("re", "im")
        is_masked = isinstance(stmt.action_of(statement_of(site.node)), stmt.WhereStatement) or any(
            isinstance(outer, pft.WhereConstruct) for outer in site.around
        )
        return None if is_part or is_masked else self._exact(access)

    def _exact(self, access: Access) -> Box | None:
        if len(access.subscripts) != access.place.rank:  # A substring.
            return None
        box = []
        for subscript, whole in zip(access.subscripts, self._extent(access.place), strict=True):
            is_known = subscript.form != "some" and subscript.lower and subscript.upper
            if subscript.form != "whole" and not is_known:
                return None
            box.append(whole if subscript.form == "whole" else Interval(*subscript[:2]))
        return tuple(box)

    def _extent(self, place: Place) -> Box:
        if place not in self._extents:
            self._extents[place] = whole_box(self._db, self._unit, place)
        return self._extents[place]

    def _add(self, state: Defined, place: Place, box: Box | None) -> None:
        if box is not None and self._is_wanted(place):
            state[place] = with_box(state.get(place, ()), box, self._extent(place))

    def _read(self, access: Access, state: Defined, loops: tuple[Loop, ...]) -> None:
        place = access.place
        if not self._is_wanted(place) or place in self.exposed:
            return
        holders = (Place(place.root, place.path[:count]) for count in range(len(place.path) + 1))
        is_set = any(state.get(holder) == ALL for holder in holders)
        if not is_set and state.get(place):
            around = self._around(access, loops)
            is_set = any(all(map(covers, known, around)) for known in state[place])
        is_kept = place.root.is_static and unit_kind(self._db, self._unit) != "program"
        if not is_set and (self._is_counting or is_kept):
            self.exposed[place] = access

    def _around(self, access: Access, loops: tuple[Loop, ...]) -> list[list[Interval]]:
        """For each dimension, ranges that hold what is read: the array's, its own, and those it sweeps."""
        found = [[whole] for whole in self._extent(access.place)]
        steady = [loop for loop in loops if self._changed_in(loop).isdisjoint(limit_names(loop))]
        for ranges, (low, high, _, _) in zip(found, access.subscripts, strict=False):
            ranges.append(Interval(low, high))
            for loop in reversed(steady):
                low, high = extreme(low, loop, False), extreme(high, loop, True)
                ranges.append(Interval(low, high))
        return found
