"""What the three writers of events share: where in the procedure they are, and how an access becomes one."""

from __future__ import annotations

from compiler_core.flow.access import tree
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.conditions import Condition, Value, rebound
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import passed_by, unit_flow
from compiler_core.flow.access.tree import Access, Context, Names, Place
from compiler_core.flow.mapping.events import Construct, Escape, Guard, Side, Touch
from compiler_core.flow.storage.naming import Namer
from compiler_core.flow.storage.paths import Path, Root
from compiler_core.flow.storage.views import WHOLE, View
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple


class Position(NamedTuple):
    """All that the events of a statement take from outside it."""

    unit: UnitId
    varying: Names
    changing: Names
    loops: Context = ()
    """The outermost host loop around it, and what lies within that."""
    device_addresses: frozenset[Place] = frozenset()
    """What `use_device_addr` or `use_device_ptr` lists around it."""
    is_in_data_region: bool = False

    def inside(self, frame: tree.Arm | tree.Loop) -> Position:
        """A condition around a whole loop does not make it skip any elements, so it is not noted."""
        return self._replace(loops=(*self.loops, frame)) if self.loops or type(frame) is tree.Loop else self

    def is_device_address(self, place: Place) -> bool:
        return any(listed.holds(place) for listed in self.device_addresses)


def without_offsets(access: Access) -> Access:
    loc = Loc(access.loc.unit, access.loc.index)
    return Access(access.place, access.mode, loc, access.subscripts, access.inside, "", access.guarded)


def with_offsets(db: Database, access: Access) -> Access:
    """The access in the flow tree that a `Touch` was made from, or the nearest to it."""
    unit, index = access.loc.unit, access.loc.index
    flow = unit_flow(db, unit)
    made = [item for region, _ in flow.regions if region.index == index for _, item in region.items]
    for step in tree.steps_at(flow.body, index):
        made += (*accesses(db, unit, step), *passed_by(step))
    alike = [found for found in made if (found.place, found.inside) == (access.place, access.inside)]
    return max(
        alike,
        key=lambda found: (found.mode == access.mode, found.subscripts == access.subscripts),
        default=access,
    )


class Recorder:
    def __init__(self, db: Database, at: Position) -> None:
        self.db, self.at, self.namer = db, at, Namer(db, at.unit, at.varying, at.changing)
        self.path = self.namer.path

    def guard(self, guard: Condition[Place] | bool | None) -> Guard:
        return guard if guard is None or isinstance(guard, bool) else rebound(guard, self.path)

    def view(self, access: Access) -> View:
        return self.namer.view(access, swept_box(access, self.at.loops)[0])

    def touch(
        self,
        access: Access,
        side: Side = "host",
        kernel: Construct | None = None,
        inside: Context = (),
        constant: Value | None = None,
    ) -> Touch:
        """`inside` is what lies around the access within the kernel."""
        box, is_exact, is_tight = (
            swept_box(access, self.at.loops + inside) if access.subscripts else ((), True, True)
        )
        view = self.namer.view(access, box)
        is_all = not access.subscripts or (is_exact and all(ends.extent != 1 for ends in box))
        return Touch(
            self.path(access.place),
            view,
            without_offsets(access),
            side,
            access.mode != "read",
            is_exact and view.is_aligned,
            is_tight and view.is_aligned,
            kernel,
            constant if is_all else None,
        )

    def escape(self, access: Access, reason: str, for_good: bool = False) -> Escape:
        path, view, name = self.path(access.place), self.view(access), str(access.place)
        if self.at.is_device_address(access.place):
            return Escape(
                path, view, access.loc, name, "is used through its device address", "device address"
            )
        return Escape(path, view, access.loc, name, reason, "for good" if for_good else "call")


def escape_of_all(root: Root, loc: Loc, reason: str, for_good: bool = False) -> Escape:
    return Escape(Path(root), WHOLE, loc, "", reason, "for good" if for_good else "call")
