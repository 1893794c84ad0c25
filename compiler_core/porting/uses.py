"""What each statement of a procedure does to each object, with all that it calls, as `footprints`' flags."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.procedure import accesses_of, unit_flow
from compiler_core.flow.access.tree import Invocation, Place
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.flow.storage.naming import parts_of, root_of
from compiler_core.flow.storage.paths import Path, covering
from compiler_core.pft.nodes import UnitId
from compiler_core.porting.nests.definitions import hidden_reads
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import callees, callers
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer

READS = fp.HOST_READ | fp.ESCAPE
WRITES = fp.HOST_WRITE | fp.ESCAPE
ON_DEVICE = fp.MAP | fp.DEVICE_READ | fp.DEVICE_WRITE
_WAITS = ("mpi_wait", "mpi_test", "mpi_win_fence", "mpi_win_flush", "mpi_win_unlock")


class Use(NamedTuple):
    at: int
    """The index of the statement."""
    path: Path
    flags: int
    event: ev.Event | None
    """A `Call` for what a callee does."""

    def bears_on(self, path: Path) -> bool:
        return self.path.overlaps(path) or self.path.root in covering(path.root)


def path_of(db: Database, place: Place) -> Path:
    return Path(root_of(db, place.root)).then(parts_of(place.path))


def place_of(db: Database, typer: Typer, path: Path) -> Place | None:
    """None if the scope has no name for it."""
    scope = typer.scope
    symbols = (
        scope.resolve(name) for name in (path.root.name, *sorted(scope.visible_names())) if name[0].isalpha()
    )
    root = next((own for own in symbols if isinstance(own, Variable) and root_of(db, own) == path.root), None)
    place = Place(root) if root else None
    for part in path.parts:
        record = typer.record_of(place.entity.type) if place else None
        component = record.component(part.name) if record else None
        place = Place(place.root, (*place.path, component)) if place and component else None
    return place


@query
def unit_uses(db: Database, unit: UnitId) -> tuple[Use, ...]:
    """In the order of the statements."""
    found, calls = [], fp.inventory(db, unit).calls
    for event in ev.flattened(procedure_events(db, unit)):
        if isinstance(event, ev.Touch | ev.Transfer | ev.Lifetime | ev.Point | ev.Escape):
            found.append(Use(event.loc.index, event.path, fp.flags_of(event), event))
        elif isinstance(event, ev.Call):
            for root, components in calls.get((event.loc, event.callee), {}).items():
                found += (
                    Use(event.loc.index, Path(root, parts), flags, event)
                    for parts, flags in components.items()
                )
    for node, context in tree.walk(unit_flow(db, unit).body):
        if isinstance(node, tree.Step) and not tree.is_on_device(context):
            reads = list(hidden_reads(db, unit, node))
        elif isinstance(node, tree.Region) and node.is_kernel:
            # The host may compute the number of iterations too.
            loops = (loop for region, _ in tree.regions((node,)) for loop in shared_loops(region))
            reads = [access for loop in loops for access in accesses_of(loop.head) if access.mode == "read"]
        else:
            continue
        found += (Use(node.index, path_of(db, access.place), fp.HOST_READ, None) for access in reads)
    return tuple(sorted(found, key=lambda use: use.at))


def uses_between(db: Database, unit: UnitId, first: int, last: int) -> tuple[Use, ...]:
    uses = unit_uses(db, unit)
    return uses[bisect_left(uses, first, key=_at) : bisect_right(uses, last, key=_at)]


def _at(use: Use) -> int:
    return use.at


def flags_on(uses: Iterable[Use], paths: Iterable[Path]) -> int:
    flags, wanted = 0, list(paths)
    for use in uses:
        flags |= use.flags if any(map(use.bears_on, wanted)) else 0
    return flags


def reached_from(db: Database, units: Iterable[UnitId]) -> list[UnitId]:
    """They, and all that they call."""
    found = dict.fromkeys(units)
    pending = list(found)
    for unit in pending:
        added = [callee for callee in callees(db, unit) if callee not in found]
        found |= dict.fromkeys(added)
        pending += added
    return pending


def callees_between(db: Database, unit: UnitId, first: int, last: int) -> Iterator[UnitId]:
    events = ev.flattened(procedure_events(db, unit))
    return (call.callee for call in events if isinstance(call, ev.Call) and first <= call.loc.index <= last)


class Messages(NamedTuple):
    starts: bool
    """It starts a nonblocking receive."""
    waits: bool


def messages_between(db: Database, unit: UnitId, first: int, last: int) -> Messages:
    own = [found for at, found in _messages(db, unit) if first <= at <= last]
    below = reached_from(db, callees_between(db, unit, first, last))
    own += (found for callee in below for _, found in _messages(db, callee))
    return Messages(any(found.starts for found in own), any(found.waits for found in own))


@query
def _messages(db: Database, unit: UnitId) -> tuple[tuple[int, Messages], ...]:
    found = []
    for step, _ in tree.steps(unit_flow(db, unit).body):
        for call in (event for event in step.events if isinstance(event, Invocation)):
            if signature := mpi_signature(call.name):
                buffers = (dummy.attributes for dummy in signature.dummies if isinstance(dummy, Variable))
                starts = any("asynchronous" in own and "intent(in)" not in own for own in buffers)
                found.append((step.index, Messages(starts, call.name.startswith(_WAITS))))
    return tuple(found)


def with_callers(db: Database, units: Iterable[UnitId]) -> set[UnitId]:
    """They, and all that lead to them."""
    found = set(units)
    pending = list(found)
    for unit in pending:
        added = set(callers(db, unit)) - found
        found |= added
        pending += added
    return found
