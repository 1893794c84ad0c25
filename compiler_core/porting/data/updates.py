"""Places the `target update` directives that one family of arrays needs inside a region.

The device's copy is kept current wherever control flow splits or joins, and at every call that uses the
device. So each run of statements can be planned by itself, from the top:

- Before host code reads an array that some kernel of the region writes, or sets only a part of it, comes an
  `update from`, unless the host's copy is known to be current.
- After the last of several host statements that write it comes one `update to`. For a nonblocking receive,
  that is the wait.

A loop or a call that does not use the array on the device counts as one statement, so its updates stand
outside it. A branch is entered, so that output on every tenth step copies on every tenth step.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from compiler_core.flow.access import tree
from compiler_core.flow.access.labels import labels_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage.paths import Path
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId, last_index
from compiler_core.pft.units import unit_tree
from compiler_core.porting.data.families import Family
from compiler_core.porting.offload.concurrent import header_of
from compiler_core.porting.places import Placed, as_written, is_pure, placed, refusal, spelt, whole_lines
from compiler_core.porting.uses import (
    ON_DEVICE,
    READS,
    WRITES,
    Use,
    messages_between,
    place_of,
    uses_between,
)
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive


class Point(NamedTuple):
    """Where a directive goes."""

    unit: UnitId
    first: int
    last: int
    direction: Literal["from", "to"]
    """`from` stands before these statements, and `to` after them."""
    condition: str = ""


class _Write(NamedTuple):
    """One of the host, which the device has not got yet."""

    after: Placed
    is_in_flight: bool


def updates(db: Database, family: Family, region: Placed, is_written: bool) -> dict[Point, dict[str, None]]:
    """The names to update at each point. `is_written` says whether a kernel writes the family."""
    found: dict[Point, dict[str, None]] = {}
    pending, own = [region.loc.unit], region.loc.unit
    for unit in pending:
        plan = _Plan(db, unit, family.names.get(unit, set()), is_written, found)
        plan.block((region.node,) if unit == own else unit_tree(db, unit).body, set())
        if own in plan.entered:
            raise refusal(db, Loc(own, 0), f"`{own.name}` is recursive")
        pending += (callee for callee in plan.entered if callee not in pending)
    return found


class _Plan:
    def __init__(
        self,
        db: Database,
        unit: UnitId,
        paths: set[Path],
        is_written: bool,
        found: dict[Point, dict[str, None]],
    ) -> None:
        self._db, self._unit, self._paths, self._is_written, self._found = db, unit, paths, is_written, found
        self._unsent: dict[Path, _Write] = {}
        self.entered: dict[UnitId, None] = {}
        nodes = [node for node, _ in tree.walk(unit_flow(db, unit).body)]
        self._targets = {node.label for node in nodes if isinstance(node, tree.Step)} - {None}

    def _uses(self, first: int, last: int) -> list[Use]:
        return [
            use
            for use in uses_between(self._db, self._unit, first, last)
            if any(map(use.bears_on, self._paths))
        ]

    def _having(self, uses: Iterable[Use], flags: int) -> list[Path]:
        return sorted(
            {path for use in uses if use.flags & flags for path in self._paths if use.bears_on(path)}
        )

    def block(self, body: Sequence[pft.Executable | pft.Branch], current: set[Path]) -> None:
        """`current` has the names whose host copy is known to be current."""
        for node in body:
            here, uses = placed(self._db, self._unit)[node.index], self._uses(node.index, last_index(node))
            if node.label in self._targets:
                self._send()
                current.clear()
            self._statement(here, uses, current)
        self._send()

    def _statement(self, here: Placed, uses: list[Use], current: set[Path]) -> None:
        node = here.node
        is_unnamed = any(not self._name(here, path) for path in self._having(uses, READS | WRITES))
        is_mixed = bool(self._having(uses, ON_DEVICE)) or is_unnamed
        leaves = bool(jumps_out(node))
        if leaves:
            self._send()
        if isinstance(node, pft.Simple) or _is_kernel(node) or header_of(node):
            if is_mixed:
                self._on_device(here, uses, current)
            elif leaves and self._having(uses, WRITES):
                raise refusal(self._db, here.loc, "this statement writes it, and may jump past an update")
            else:
                self._on_host(here, uses, current)
        elif is_mixed or (leaves and uses) or self._is_worth_entering(here, uses):
            self._enter(here, uses, current)
        else:
            self._on_host(here, uses, current)

    def _is_worth_entering(self, here: Placed, uses: list[Use]) -> bool:
        if not uses or not isinstance(here.node, pft.IfConstruct | pft.SelectConstruct):
            return False
        return messages_between(self._db, self._unit, here.node.index, here.node.last) != (True, False)

    def _enter(self, here: Placed, uses: list[Use], current: set[Path]) -> None:
        node = here.node
        is_data = isinstance(node, pft.OmpConstruct) and node.stmt.name == "target data"
        is_closed = isinstance(node, pft.OmpConstruct | pft.WhereConstruct | pft.BrokenConstruct)
        if is_closed and not is_data:
            raise refusal(self._db, here.loc, "no update can stand inside this construct")
        inner = pft.nested_in(node)
        branches = [branch for branch in inner if isinstance(branch, pft.Branch)]
        tested = [use for use in uses if use.at in {node.index, *(branch.index for branch in branches)}]
        is_changed = bool(self._having(uses, fp.DEVICE_WRITE))
        is_retested = isinstance(node, pft.DoConstruct) and isinstance(node.stmt.control, stmt.While)
        if self._having(tested, ON_DEVICE | WRITES) or (tested and is_retested and is_changed):
            raise refusal(
                self._db, here.loc, "the test or the limits here use it; keep their value in a scalar"
            )
        self._fetch(here, self._having(tested, READS), current)
        self._send()
        if is_changed and not branches:
            current.clear()
        for body in [branch.body for branch in branches] if branches else [inner]:
            self.block(body, set(current))
        if is_changed:
            current.clear()

    def _on_device(self, here: Placed, uses: list[Use], current: set[Path]) -> None:
        """A kernel, an update, or a statement whose callees see to their own updates."""
        own = [use for use in uses if not isinstance(use.event, ev.Call)]
        if self._having(own, WRITES):
            raise refusal(self._db, here.loc, "this statement uses it on the host and on the device")
        directive = statement_of(here.node)
        if (
            self._having(own, fp.COPY_IN | fp.COPY_OUT)
            and isinstance(directive, Directive)
            and directive.clause("if")
        ):
            if self._having(own, fp.COPY_IN):
                raise refusal(self._db, here.loc, "this update has a condition")
            own = []
        self._fetch(here, self._having(own, READS | fp.COPY_IN), current)
        for path in self._having(own, fp.COPY_IN):
            self._unsent.pop(path, None)
        self._send()
        current.update(self._having(own, fp.COPY_OUT))
        if self._having(uses, fp.DEVICE_WRITE):
            current.clear()
        self.entered |= {use.event.callee: None for use in uses if isinstance(use.event, ev.Call)}

    def _on_host(self, here: Placed, uses: list[Use], current: set[Path]) -> None:
        node, written = here.node, self._having(uses, WRITES)
        if len(uses) == 1 and _sets_all(here, uses[0]) and uses[0].path in self._paths:
            if self._unsent.keys() - set(written):
                self._send()
            current.update(written)
        needed = self._having(uses, READS | WRITES)
        condition = "" if written or not needed else self._condition(here)
        self._fetch(here, needed, set(current) if condition else current, condition)
        if written or self._unsent:
            starts, waits = messages_between(self._db, self._unit, node.index, last_index(node))
            if waits:
                self._unsent = dict.fromkeys(self._unsent, _Write(here, False))
            for path in written:
                was_in_flight = path in self._unsent and self._unsent[path].is_in_flight
                self._unsent[path] = _Write(here, was_in_flight or (starts and not waits))

    def _condition(self, here: Placed) -> str:
        """That of an `if` statement, if an update can test it too."""
        statement = statement_of(here.node)
        if not isinstance(statement, stmt.IfStatement):
            return ""
        test = next(tree.steps_at(unit_flow(self._db, self._unit).body, here.node.index))
        is_plain = all(isinstance(event, tree.Access) and not event.place.rank for event in test.events)
        loc = Loc(self._unit, here.node.index, statement.condition.start, statement.condition.end)
        return as_written(self._db, loc) if is_plain else ""

    def _fetch(self, here: Placed, paths: list[Path], current: set[Path], condition: str = "") -> None:
        stale = [path for path in paths if path not in current] if self._is_written else []
        if stale:
            self._send()  # Another name may stand for the same array.
            if here.node.label in self._targets:
                raise refusal(self._db, here.loc, "a jump to this label would pass over an update")
            self._add(here, stale, "from", condition)
            current.update(stale)

    def _send(self) -> None:
        for path, (after, is_in_flight) in self._unsent.items():
            if is_in_flight:
                raise refusal(
                    self._db, after.loc, "this receives into it, and the wait is not in the same block"
                )
            loops = (outer for outer in after.around if isinstance(outer, pft.DoConstruct))
            if any(loop.last == last_index(after.node) for loop in loops):
                raise refusal(self._db, after.loc, "no update can follow this within its loop; use `end do`")
            self._add(after, [path], "to")
        self._unsent = {}

    def _name(self, here: Placed, path: Path) -> str | None:
        place = place_of(self._db, here.typer, path)
        return spelt(self._db, here.typer.scope, place) if place else None

    def _add(
        self, here: Placed, paths: list[Path], direction: Literal["from", "to"], condition: str = ""
    ) -> None:
        if is_pure(self._db, self._unit):
            raise refusal(self._db, here.loc, f"`{self._unit.name}` is pure, so it cannot hold an update")
        point = Point(self._unit, here.node.index, last_index(here.node), direction, condition)
        whole_lines(self._db, self._unit, point.first, point.last)
        for path in paths:
            place, name = place_of(self._db, here.typer, path), self._name(here, path)
            if not (place and name) or place.root.form == "assumed-size" or place.rank > place.entity.rank:
                raise refusal(
                    self._db, here.loc, "it needs an update here, where its name or size is not known"
                )
            self._found.setdefault(point, {})[name] = None


def _is_kernel(node: pft.Executable | pft.Branch) -> bool:
    return isinstance(node, pft.OmpConstruct) and node.stmt.leaves[0] == "target"


def _sets_all(here: Placed, use: Use) -> bool:
    """Unlike an assignment to a substring, or to the real parts."""
    if not (isinstance(use.event, ev.Touch) and isinstance(statement_of(here.node), stmt.Assignment)):
        return False
    access = use.event.access
    return use.event.writes and access.is_whole and access.place.entity.type.category != "complex"


def jumps_out(node: pft.Executable | pft.Branch) -> list[pft.Executable | pft.Branch]:
    """The statements that may leave a node other than at its end, but for those that stop the program."""
    inside = list(nodes_in((node,)))
    labels: set[object] = {
        label for inner in inside for label in (inner.label, getattr(inner, "end_label", None))
    }
    names = (
        getattr(statement_of(inner), "name", None) for inner in inside if not isinstance(inner, pft.Simple)
    )
    labels.update(f"{keyword} {name}" for name in names for keyword in ("exit", "cycle"))
    loops = [inner for inner in inside if isinstance(inner, pft.DoConstruct)]
    found = []
    for inner in inside:
        action = stmt.action_of(statement_of(inner))
        is_bare = isinstance(action, stmt.Jump) and not action.name
        if (
            not labels.issuperset(labels_of(action))
            or (isinstance(action, stmt.Action) and action.keyword == "return")
            or (is_bare and not any(loop.index < inner.index <= loop.last for loop in loops))
        ):
            found.append(inner)
    return found
