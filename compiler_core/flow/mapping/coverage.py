"""Which contexts a procedure is really called in, and which of a file's mapped arrays were followed."""

from __future__ import annotations

import pathlib
from collections import Counter
from collections.abc import Container, Iterable

from compiler_core.flow.mapping.events import Transfer, flattened
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.program import is_owned, root_contexts, units_above
from compiler_core.flow.mapping.slices.slicing import procedure_slice
from compiler_core.flow.mapping.states.boundary import Context
from compiler_core.flow.mapping.states.state import Loss
from compiler_core.flow.mapping.states.summaries import contexts_entered, summary, trace
from compiler_core.flow.storage.paths import Path
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, Query, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import callers, is_recursive

_MOST_RECURSIVE = 16
"""Contexts of one object in a recursive procedure. Each call may give a new one, as by a reference count."""


@query
def _contexts_called(db: Database, context: Context) -> tuple[Context, ...]:
    """Unlike the whole trace, they are small enough to save, and most edits leave them equal."""
    return tuple(dict.fromkeys(callee for _, callee in trace(db, context).callees))


def _below(
    db: Database,
    roots: Iterable[Context],
    units: Container[UnitId],
    callees: Query[Context, tuple[Context, ...]] = _contexts_called,
) -> list[Context]:
    """The roots, and the contexts that their calls give to these units."""
    found = list(roots)
    seen, states = set(found), Counter[tuple[UnitId, frozenset[Path]]]()
    for context in found:
        for callee in callees(db, context):
            if callee.unit in units and callee not in seen:
                seen.add(callee)
                states[callee.unit, callee.paths] += 1
                if states[callee.unit, callee.paths] <= _MOST_RECURSIVE or not is_recursive(db, callee.unit):
                    found.append(callee)
    return found


def own_contexts(db: Database, unit: UnitId) -> list[Context]:
    """Those of the objects that the procedure makes itself."""
    return [root for root in root_contexts(db, unit) if is_owned(db, unit, root.state.aliases[0][0])]


@query
def calling_contexts(db: Database, unit: UnitId) -> tuple[Context, ...]:
    """From the main programs down, and from the procedures that nothing calls."""
    above = units_above(db, (unit,))
    roots = (
        root
        for top in above
        for root in (own_contexts(db, top) if callers(db, top) else root_contexts(db, top))
    )
    return tuple(context for context in _below(db, roots, {unit, *above}) if context.unit == unit)


class FileCoverage(NamedTuple):
    arrays: frozenset[Path]
    """Those that the file's directives map."""
    doubtful: dict[Path, Loss]
    """For each path in the file that was lost on some way through the program, one place where it was."""
    lost: frozenset[Path]
    """Those that were lost on every way."""
    losses: tuple[Loss, ...]
    """All that happen in the file, or to its data."""


@query
def mapped_arrays(db: Database, unit: UnitId) -> frozenset[Path]:
    events = flattened(procedure_events(db, unit)) if device_constructs(db, unit) else ()
    return frozenset(event.path for event in events if type(event) is Transfer and event.access.place.rank)


@query
def coverage(db: Database, path: pathlib.Path) -> FileCoverage:
    units = tuple(file_units(db, path))
    arrays = frozenset(array for unit in units for array in mapped_arrays(db, unit))
    above = units_above(db, units)
    lost: set[Path] = set()
    wanted, doubtful, losses = {*units, *above}, dict[Path, Loss](), dict[Loss, None]()
    for root in (root for unit in above for root in root_contexts(db, unit)):
        if found := summary(db, root).losses:
            below = _below(db, (root,), wanted, contexts_entered)
            inside = (context for context in below if context.unit.path == path)
            family = {
                member for context in inside for member in procedure_slice(db, context.slice_key).family
            }
            doubtful.update(dict.fromkeys(family, found[0]))
            lost.update(family if all(state.has_escaped for state in summary(db, root).exits) else ())
            is_mapped_here = not family.isdisjoint(arrays)
            losses.update(
                dict.fromkeys(loss for loss in found if is_mapped_here or loss.loc.unit.path == path)
            )
    return FileCoverage(arrays, doubtful, frozenset(lost), tuple(losses))
