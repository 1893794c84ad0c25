"""Says in a variable's hover which of its copies is current at the statement, or where it was lost track
of."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.calls import offloads_nearby
from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping.coverage import coverage
from compiler_core.flow.mapping.events import Touch, Transfer, flattened
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.states.state import Copies, Gap
from compiler_core.ide.kernels.observations import Observations, contexts_of
from compiler_core.ide.kernels.transfers import line_in_words
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import locate
from compiler_core.query import Database
from compiler_core.sema.symbols import Symbol
from compiler_core.syntax.expressions import Apply, Component, Expr, Name
from compiler_core.xref.occurrences import Occurrence

_NOT_MAPPED = "it is only on the host"


def current_copy(db: Database, use: Occurrence) -> Iterator[str]:
    loc, (root, *path) = use.loc, (*_names(use.base), use.name)
    if not offloads_nearby(db, loc.unit.path):
        return
    variable = use.site.scope.resolve(root)
    kernels = (construct for construct in device_constructs(db, loc.unit) if construct.is_kernel)
    kernel = next(
        (construct for construct in kernels if construct.index <= loc.index <= construct.last), None
    )
    first, last = (kernel.index, kernel.last) if kernel else (loc.index, loc.index)
    here = (
        event
        for event in flattened(procedure_events(db, loc.unit))
        if isinstance(event, Touch | Transfer)
        and first <= event.loc.index <= last
        and (kernel is None or (isinstance(event, Touch) and event.side == "device"))
        and _is_place(event.access.place, variable, path)
    )
    event = next(here, None)
    if event is None:
        return
    steps = Observations(db, contexts_of(db, loc.unit)).steps(event)
    alone, if_mapped = (_states(db, [step.before[at] for step in steps]) for at in (0, -1))
    is_moved = fp.flags_for(fp.inventory(db, loc.unit).footprint.uses, (event.path,)) & fp.MAP
    if alone and (alone != _NOT_MAPPED or is_moved):
        yield f"{'When the kernel starts' if kernel else 'Before this statement'}, {alone}."
        if if_mapped != alone:
            yield f"If it was mapped elsewhere, {if_mapped}."
    if loss := coverage(db, loc.unit.path).doubtful.get(event.path):
        span = locate(db, loss.loc)
        where = f"line {span.line + 1}" + f" of {span.path.name}" * (span.path != loc.unit.path)
        yield f"It is not fully checked: at {where}, `{loss.name}` {loss.reason}."


def _names(designator: Expr | None) -> list[str]:
    match designator:
        case Name(name):
            return [name]
        case Component(base, member):
            return [*_names(base), member]
        case Apply(base):
            return _names(base)
    return []


def _is_place(place: Place, variable: Symbol, path: list[str]) -> bool:
    return place.root == variable and [part.name for part in place.path] == path


def _states(db: Database, paths: list[Copies]) -> str:
    """`paths` has the state on each path that reaches the statement."""
    return "; on other passes or paths, ".join(
        list(dict.fromkeys(_state(db, copies) for copies in paths))[:2]
    )


def _state(db: Database, copies: Copies) -> str:
    def cause(gap: Gap) -> str:
        if gap.kind == "unset":
            part = "part of " * gap.is_remainder
            return f"{line_in_words(db, gap.cause)} left {part}the device's copy without a value"
        return f"{line_in_words(db, gap.cause)} changed it"

    if not copies.presence:
        lost = [gap for gap in copies.host if gap.kind != "unset"]
        return f"the host's copy is stale ({cause(lost[-1])} on the device only)" if lost else _NOT_MAPPED
    if copies.host and copies.device:
        return "each copy has values that the other lacks"
    if stale := copies.host or copies.device:
        return f"only the {'device' if copies.host else 'host'}'s copy is current ({cause(stale[-1])})"
    return "both copies are current, as far as can be told"
