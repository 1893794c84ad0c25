"""Follows the arrays of a region down its calls, and finds what keeps one from staying on the device.

Arrays that one dummy stands for, in different calls, form a *family*. An update in that procedure serves them
all, so they are kept or left together, and each is taken to be written where one is.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field

from compiler_core.flow.access import tree
from compiler_core.flow.access.procedure import passed_by, unit_flow
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage.paths import Path, scope_key
from compiler_core.pft.nodes import UnitId
from compiler_core.porting.nests.storage import reallocated_by
from compiler_core.porting.places import placed, refusal
from compiler_core.porting.uses import flags_on, unit_uses
from compiler_core.query import Database
from compiler_core.records import mutable
from compiler_core.results import Span
from compiler_core.sema.mentions import statement_of

Stretch = tuple[int, int]
"""The indices of the first and the last statement."""
WHOLE_UNIT: Stretch = (0, 1 << 62)


@mutable
class Family:
    members: list[Path]
    """As the region's own procedure names them."""
    names: dict[UnitId, set[Path]] = field(default_factory=dict)
    """In each procedure that can reach one."""

    def join(self, other: Family) -> None:
        self.members += other.members
        for unit, paths in other.names.items():
            self.names.setdefault(unit, set()).update(paths)


class Reach:
    """The statements of a region, and the procedures that they call."""

    def __init__(self, db: Database, unit: UnitId, stretch: Stretch, extent: Span) -> None:
        self._db, self.unit, self.stretch, self.extent = db, unit, stretch, extent

    def stretch_of(self, unit: UnitId) -> Stretch:
        return self.stretch if unit == self.unit else WHOLE_UNIT

    def _events(self, unit: UnitId) -> Iterator[ev.Event]:
        first, last = self.stretch_of(unit)
        events = ev.flattened(procedure_events(self._db, unit))
        return (event for event in events if first <= event.loc.index <= last)

    def families(self, paths: list[Path], together: list[Path]) -> list[Family]:
        """Those that are listed as `together` may be one array, or are parts of one structure."""
        found: list[Family] = []
        for path in paths:
            family = self.family(path)
            for other in list(found):
                is_tied = any(own.root == path.root or {own, path} <= {*together} for own in other.members)
                shared = (
                    (unit, names & other.names.get(unit, set())) for unit, names in family.names.items()
                )
                if is_tied or any(
                    both and flags_on(unit_uses(self._db, unit), both) for unit, both in shared
                ):
                    found.remove(other)
                    other.join(family)
                    family = other
            found.append(family)
        return found

    def family(self, path: Path) -> Family:
        family, pending = Family([path], {self.unit: {path}}), [(self.unit, path)]
        for unit, outer in pending:
            for call in (event for event in self._events(unit) if isinstance(event, ev.Call)):
                known = family.names.get(call.callee, set())
                added = set(_inward(call, outer)) - known
                if added:
                    family.names[call.callee] = known | added
                    pending += ((call.callee, inner) for inner in added)
        return family

    def require_followed(self, family: Family) -> None:
        for unit, paths in family.names.items():
            if not flags_on(unit_uses(self._db, unit), paths):
                continue
            links = fp.inventory(self._db, unit).footprint.links
            for event in self._events(unit):
                if why := self._fault(event, paths, links):
                    raise refusal(self._db, event.loc, why)

    def _fault(self, event: ev.Event, paths: set[Path], links: frozenset[fp.Link]) -> str:
        def is_ours(path: Path | None) -> bool:
            return path is not None and any(map(path.overlaps, paths))

        match event:
            case ev.Lifetime(path) if is_ours(path):
                return "it is allocated or freed here"
            case ev.Touch(path, writes=True) if is_ours(path) and self._may_reallocate(event):
                return "this may allocate it anew; if it never does, add `(:)`"
            case ev.Point(path, target=target) if is_ours(path) or is_ours(target):
                return "a pointer is set here"
            case ev.Touch(path) if not is_ours(path) and any(
                map(is_ours, fp.aliases_closure((path,), links))
            ):
                return "a pointer may lead to it here"
            case ev.Escape(path, reason=reason, extent=extent) if extent != "call" and (
                is_ours(path) or not path.root.scope
            ):
                return f"it {reason or 'is used through its device address'}"
            case ev.Task():
                own = [inner for inner in event.body if is_ours(inner.path)]
                return _task_fault(event, own) if own else ""
            case ev.Call(bindings=bindings):
                is_split = any(is_ours(bound.outer) and self._has_gaps(bound) for bound in bindings)
                return "a section with gaps is passed here, perhaps as a copy" if is_split else ""
        return ""

    def _may_reallocate(self, write: ev.Touch) -> bool:
        site = placed(self._db, write.loc.unit).get(write.loc.index)
        return bool(site and reallocated_by(site.typer, statement_of(site.node)) == write.access.place.entity)

    def _has_gaps(self, bound: ev.Binding) -> bool:
        steps = tree.steps_at(unit_flow(self._db, bound.loc.unit).body, bound.loc.index)
        for actual in (actual for step in steps for actual in passed_by(step) if actual.loc == bound.loc):
            forms = [subscript.form for subscript in actual.subscripts]
            while forms and forms[0] == "whole":
                del forms[0]
            is_strided = actual.place.rank > actual.place.entity.rank or forms[:1] == ["some"]
            if (is_strided and {*forms} != {"index"}) or {*forms[1:]} - {"index"}:
                return True
        return False


def _inward(call: ev.Call, path: Path) -> Iterator[Path]:
    if path.root.is_visible_in(scope_key(call.callee)):
        yield path
    for bound in call.bindings:
        if bound.outer.overlaps(path):
            yield bound.inner.then(path.below(bound.outer) or ())


def _task_fault(task: ev.Task, own: list[ev.Touch | ev.Transfer | ev.Escape]) -> str:
    directive = task.construct.directive
    transfers = [event for event in own if isinstance(event, ev.Transfer)]
    if named := next(
        (clause.name for clause in directive.clauses if clause.name in ("nowait", "device")), ""
    ):
        return f"this directive has a `{named}` clause"
    if directive.name == "target update":
        return "" if all(event.view.is_whole for event in transfers) else "this updates a part of it"
    if not task.is_launch:
        return f"this `{directive.name}` maps it already"
    if directive.clause("if"):
        return "this kernel may run on the host"
    if any(isinstance(event, ev.Escape) for event in own):
        return "what this kernel does with it cannot be followed"
    if any(event.mapping.modifiers or event.mapping.has_mapper for event in transfers):
        return "this kernel maps it with a modifier or a mapper"
    written = {
        event.path for event in own if isinstance(event, ev.Touch) and event.writes and event.side == "device"
    }
    returned = [event.path for event in transfers if event.map_type in ("from", "tofrom")]
    is_dropped = any(not any(map(path.overlaps, returned)) for path in written)
    return "this kernel changes it and does not copy it back" if is_dropped else ""
