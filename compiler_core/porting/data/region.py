"""Writes a `target data` region around a statement, for the arrays that its kernels map.

An array is copied in unless it has no value yet, or the region's first use of it is a kernel that overwrites
it. It is copied out if a kernel writes it and something may read it afterwards. Only a procedure's local
arrays, and all that a main program sees, are known so well. `intent(out)` is not trusted, since programs rely
on the elements that a call leaves alone.
"""

from __future__ import annotations

import pathlib
from collections.abc import Iterator

from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.concurrent import offloads_concurrent
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.program import is_owned
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage.paths import Path
from compiler_core.flow.storage.paths import spelt as spelt_path
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import locate
from compiler_core.pft.nodes import UnitId, last_index
from compiler_core.porting.data import hidden
from compiler_core.porting.data.families import WHOLE_UNIT, Family, Reach
from compiler_core.porting.data.updates import Point, jumps_out, updates
from compiler_core.porting.holders import Level, is_held, levels_from
from compiler_core.porting.nests.aliases import is_pointed_to, passed_as_one
from compiler_core.porting.nests.storage import has_fixed_size
from compiler_core.porting.outcome import Port
from compiler_core.porting.places import (
    Placed,
    placed,
    refusal,
    spelt,
    statement_on,
    switched_off,
    whole_lines,
)
from compiler_core.porting.trials import added_findings, explained
from compiler_core.porting.uses import (
    ON_DEVICE,
    READS,
    WRITES,
    Use,
    flags_on,
    place_of,
    reached_from,
    unit_uses,
    uses_between,
)
from compiler_core.porting.writer import clause, writer_for
from compiler_core.query import Database
from compiler_core.results import Edit, Note, Refusal, Span
from compiler_core.rewrite.implicit_clauses import cannot_be_private
from compiler_core.sema.mentions import statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.source.reader import source_file
from compiler_core.syntax import statements as stmt
from compiler_core.xref.positions import extent_of

_MAP_TYPES = {(True, False): "to", (True, True): "tofrom", (False, True): "from", (False, False): "alloc"}


def launching_statement(db: Database, path: pathlib.Path, line: int) -> Placed | None:
    """The loop or call that starts on a line, if kernels in it map anything."""
    found = statement_on(db, path, line)
    if found is None or isinstance(found.node, pft.OmpConstruct | pft.Branch):
        return None
    if any(
        isinstance(outer, pft.OmpConstruct) and outer.stmt.name != "target data" for outer in found.around
    ):
        return None
    if not (leads_to_device(db, found.loc.unit) or offloads_concurrent(db, path)):
        return None
    uses = uses_between(db, found.loc.unit, found.node.index, last_index(found.node))
    return found if any(use.flags & (fp.DEVICE_READ | fp.DEVICE_WRITE) for use in uses) else None


def keep_data(db: Database, path: pathlib.Path, line: int) -> Port:
    statement = launching_statement(db, path, line)
    if statement is None:
        message = "no loop or call that launches kernels starts on this line"
        return Port(undone=(Note(Span(path, line, 0, line + 1, 0), message),))
    place = locate(db, statement.loc)
    try:
        port = _Region(db, statement).port()
    except Refusal as obstacle:
        return Port(undone=tuple(Note(own.span, f"no data is kept: {own.message}") for own in obstacle.notes))
    for found in added_findings(db, port) if port.edits else ():
        return Port(undone=(Note(place, f"no data is kept, because {explained(found)}"),))
    return port


class _Region:
    def __init__(self, db: Database, statement: Placed) -> None:
        self._db, self._statement, self._unit = db, statement, statement.loc.unit
        self._first, self._last = statement.node.index, last_index(statement.node)
        self._uses = uses_between(db, self._unit, self._first, self._last)
        extent = extent_of(db, self._unit, self._first, self._last)
        self._reach = Reach(db, self._unit, (self._first, self._last), extent)
        mapped = dict.fromkeys(use.path for use in self._uses if use.flags & fp.MAP)
        self._places = {path: place_of(db, statement.typer, path) for path in mapped}

    def port(self) -> Port:
        lines = self._lines()
        wanted = [path for path, place in self._places.items() if self._is_worth_keeping(path, place)]
        listed: dict[str, list[str]] = {map_type: [] for map_type in _MAP_TYPES.values()}
        points: dict[Point, dict[str, None]] = {}
        undone: list[Note] = []
        remarks: list[Note] = []
        aliasing = [path for path in wanted if (place := self._places[path]) and _may_have_alias(place)]
        for family in self._reach.families(wanted, aliasing * any(path.is_pointed_to for path in aliasing)):
            names = ", ".join(f"`{self._name(path)}`" for path in family.members)
            starts = (Level(self._unit, self._first, path) for path in family.members)
            if any(is_held(self._db, levels_from(self._db, start)) for start in starts):
                remarks.append(Note(self._here, f"a data directive outside this may hold {names} already"))
                continue
            try:
                for path in family.members:
                    self._require_mappable(path, family)
                self._reach.require_followed(family)
                hidden.require_none(self._db, self._reach, family)
                is_written = bool(flags_on(self._uses, family.members) & fp.DEVICE_WRITE)
                own = updates(self._db, family, self._statement, is_written)
            except Refusal as obstacle:
                undone += (
                    Note(why.span, f"{names} cannot stay on the device: {why.message}")
                    for why in obstacle.notes
                )
                continue
            for point, updated in own.items():
                points.setdefault(point, {}).update(updated)
            for path in family.members:
                listed[self._map_type(path)].append(self._name(path))
        maps = [own for map_type, names in listed.items() for own in clause(f"map({map_type}: ", names)]
        if not maps:
            nothing = (
                [] if undone or remarks else [Note(self._here, "the kernels here map no array from outside")]
            )
            return Port((), (*undone, *nothing), tuple(remarks))
        writer = writer_for(self._db, self._unit.path)
        opening = writer.before(lines[0], " ".join(("target data", *maps)))
        closing = writer.after(lines[-1], "end target data", like=lines[0])
        return Port((opening, *self._update_edits(points), closing), tuple(undone), tuple(remarks))

    @property
    def _here(self) -> Span:
        return locate(self._db, self._statement.loc)

    def _lines(self) -> range:
        node, loops = self._statement.node, self._statement.around
        for jump in jumps_out(node):
            raise refusal(
                self._db, placed(self._db, self._unit)[jump.index].loc, "this would jump out of the region"
            )
        if node.label is not None or any(
            getattr(outer, "last", 0) == self._last and isinstance(outer, pft.DoConstruct) for outer in loops
        ):
            raise refusal(self._db, self._statement.loc, "this has a label, or ends the loop around it")
        return whole_lines(self._db, self._unit, self._first, self._last)

    def _update_edits(self, points: dict[Point, dict[str, None]]) -> Iterator[Edit]:
        for (unit, first, last, direction, condition), names in points.items():
            writer, lines = writer_for(self._db, unit.path), whole_lines(self._db, unit, first, last)
            text = " ".join(
                (
                    "target update",
                    *clause(f"{direction}(", names),
                    *clause("if(", [condition] * bool(condition)),
                )
            )
            yield (
                writer.before(lines[0], text)
                if direction == "from"
                else writer.after(lines[-1], text, like=lines[0])
            )

    def _is_worth_keeping(self, path: Path, place: Place | None) -> bool:
        """A scalar travels with each launch, unless another part of its structure is kept."""
        if path.root.block > self._first and path.root.role == "local":
            return False
        if path.root.is_resident and not flags_on(self._uses, (path,)) & (fp.COPY_IN | fp.COPY_OUT):
            return False
        return place is None or bool(place.rank or place.path or place.root.type.record)

    def _name(self, path: Path) -> str:
        place = self._places[path]
        return (place and spelt(self._db, self._statement.typer.scope, place)) or spelt_path(
            path.root.name, path.parts
        )

    def _require_mappable(self, path: Path, family: Family) -> None:
        place, why = self._places[path], ""
        others = (use.path for use in self._uses if not any(map(use.path.overlaps, family.members)))
        if place is None:
            why = "this procedure cannot name it; add it to a `use` statement"
        elif "declare target" in place.root.attributes:
            why = "it is `declare target`, so a region does not decide when it is copied"
        elif place.root.form in ("assumed-size", "assumed-rank"):
            why = "its size is not known here"
        elif place.rank > place.entity.rank or not has_fixed_size(self._statement.typer, place.entity.type):
            why = "it needs a deep copy"
        elif "equivalence" in place.root.attributes or cannot_be_private(
            self._db, self._unit.path, place.root, self._name(path).lower()
        ):
            why = "it is in an `equivalence`, a namelist or a statement function"
        elif _may_have_alias(place) and (
            other := next(filter(lambda own: self._may_alias(path, own), others), None)
        ):
            why = f"`{spelt_path(other.root.name, other.parts)}` may stand for it too"
        elif twin := next(self._passed_with(place), None):
            why = f"a call passes one array for it and for `{twin}`"
        if why:
            raise refusal(self._db, self._statement.loc, why)

    def _passed_with(self, place: Place) -> Iterator[Place]:
        used = dict.fromkeys(use.path for use in self._uses if use.path.root.role != "local")
        outer = [path for path in used if path.root.role != "static" or "dummy" in place.root.attributes]
        others = filter(None, (place_of(self._db, self._statement.typer, path) for path in outer))
        return (other for other in others if passed_as_one(self._db, self._unit, place, other) is not None)

    def _may_alias(self, path: Path, other: Path) -> bool:
        mine, theirs = self._places[path], place_of(self._db, self._statement.typer, other)
        if mine is None or theirs is None:
            return other.is_pointed_to
        is_alike = mine.entity.type == theirs.entity.type
        return is_alike and _may_have_alias(theirs) and (path.is_pointed_to or other.is_pointed_to)

    def _map_type(self, path: Path) -> str:
        place, flags = self._places[path], flags_on(self._uses, (path,))
        assert place
        is_known = (
            is_owned(self._db, self._unit, path)
            and not _may_have_alias(place)
            and not self._is_in_other_builds(place)
        )
        before, after = self._surroundings()
        is_returned = bool(flags & fp.DEVICE_WRITE) and not (
            is_known and not flags_on(after, (path,)) & (READS | ON_DEVICE)
        )
        has_no_value = (
            is_known
            and not flags_on(before, (path,)) & (WRITES | fp.DEVICE_WRITE)
            and self._starts_unset(path, place)
        )
        return _MAP_TYPES[not (has_no_value or self._is_overwritten_first(path, is_returned)), is_returned]

    def _surroundings(self) -> tuple[tuple[Use, ...], tuple[Use, ...]]:
        """What may run before the region, and what after it."""
        everything = unit_uses(self._db, self._unit)
        if any(
            isinstance(event, ev.Landing) and isinstance(event.label, int)
            for event in ev.flattened(procedure_events(self._db, self._unit))
        ):
            return everything, everything
        loop = next((outer for outer in self._statement.around if isinstance(outer, pft.DoConstruct)), None)
        end, start = (loop.last, loop.index) if loop else (self._first - 1, self._last + 1)
        return uses_between(self._db, self._unit, 0, end), uses_between(
            self._db, self._unit, start, WHOLE_UNIT[1]
        )

    def _is_in_other_builds(self, place: Place) -> bool:
        for path in {self._unit.path, place.root.owner.unit.path}:
            whole = Span(path, 0, 0, len(source_file(self._db, path).lines), 0)
            if any(place.root.name in words for _, lines in switched_off(self._db, whole) for words in lines):
                return True
        return False

    def _starts_unset(self, path: Path, place: Place) -> bool:
        """Neither a declaration, `source=` nor `move_alloc` gives it a value."""
        if path.root.has_initial_value or path.root.is_linkable or place.root.type.record:
            return False
        if len(fp.aliases_closure((path,), fp.inventory(self._db, self._unit).footprint.links)) > 1:
            return False
        for unit in reached_from(self._db, (self._unit,)) if place.root.is_indirect else ():
            for use in (use for use in unit_uses(self._db, unit) if isinstance(use.event, ev.Lifetime)):
                may_be_it = use.path == path or use.path.root.role in ("dummy", "output")
                action = stmt.action_of(statement_of(placed(self._db, unit)[use.at].node))
                keywords = (
                    [getattr(given, "name", "") for given in action.args]
                    if isinstance(action, stmt.Allocate)
                    else []
                )
                if may_be_it and "source" in keywords:
                    return False
        return True

    def _is_overwritten_first(self, path: Path, is_returned: bool) -> bool:
        events = ev.flattened(procedure_events(self._db, self._unit))
        own = [event for event in events if event.loc.index == self._first]
        if isinstance(self._statement.node, pft.DoConstruct):
            # A loop that never runs would copy out what was never copied in.
            loops = (
                event for event in own if isinstance(event, ev.Loop) and (event.trips or not is_returned)
            )
            return any(_is_overwritten(self._db, self._unit, loop.body, path, set()) for loop in loops)
        is_call = isinstance(statement_of(self._statement.node), stmt.Call)
        return is_call and _is_overwritten(self._db, self._unit, tuple(own), path, set())


def _may_have_alias(place: Place) -> bool:
    return is_pointed_to(place) or "target" in place.root.attributes


def _is_overwritten(db: Database, unit: UnitId, events: ev.Events, path: Path, seen: set[UnitId]) -> bool:
    """Whether the first use is, on every path, a kernel that maps all of it `from`."""
    for event in events:
        inside = list(ev.flattened((event,)))
        if any(isinstance(inner, ev.Jump | ev.Landing) for inner in inside):
            return False
        indices = [inner.loc.index for inner in inside]
        uses = [use for use in uses_between(db, unit, min(indices), max(indices)) if use.bears_on(path)]
        if not any(use.event in inside for use in uses):
            continue
        if isinstance(event, ev.Task) and event.is_launch:
            transfers = [use.event for use in uses if isinstance(use.event, ev.Transfer)]
            is_read = any(use.flags & READS for use in uses)
            return not is_read and all(
                own.map_type == "from" and own.view.is_whole and own.path == path for own in transfers
            )
        if not isinstance(event, ev.Call) or event.callee in seen:
            return False
        bound = [own for own in event.bindings if own.outer.overlaps(path)]
        if not bound:
            return _is_overwritten(
                db, event.callee, procedure_events(db, event.callee), path, {*seen, event.callee}
            )
        place = place_of(db, unit_typer(db, event.callee), bound[0].inner)
        takes_all = place is not None and place.root.form in ("assumed-shape", "deferred")
        if bound[1:] or bound[0].outer != path or not bound[0].view.is_whole or not takes_all:
            return False
        return _is_overwritten(
            db, event.callee, procedure_events(db, event.callee), bound[0].inner, {*seen, event.callee}
        )
    return False
