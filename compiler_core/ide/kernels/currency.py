"""Which copy of a variable is current at a statement."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping.copies import Copies, Gap
from compiler_core.flow.mapping.events import Touch
from compiler_core.ide.kernels.playback import Pass, playback, statement_of
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc
from compiler_core.query import Database
from compiler_core.sema.symbols import Symbol
from compiler_core.syntax.expressions import Apply, Component, Expr, Name
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.positions import line_of

_NOT_MAPPED = "it is only on the host"


def current_copy(db: Database, use: Occurrence) -> Iterator[str]:
    """Nothing is said of what the simulation has lost track of."""
    loc, (root, *path) = use.loc, (*_names(use.base), use.name)
    variable = use.site.scope.resolve(root)
    kernels = (each for each in device_constructs(db, loc.unit) if each.is_kernel)
    kernel = next((each for each in kernels if each.index <= loc.index <= each.last), None)
    here = playback(db, loc.unit).get(kernel.index if kernel else loc.index, ())
    same = (each for each in here if _is_place(each.event.place, variable, path))
    if kernel:
        same = (each for each in same if isinstance(each.event, Touch) and each.event.side == "device")
    if played := next(same, None):
        alone, if_mapped = _states(db, played.passes), _states(db, played.if_mapped)
        if alone and (alone != _NOT_MAPPED or played.event.place in _moved(db, loc)):
            yield f"{'When the kernel starts' if kernel else 'Before this statement'}, {alone}."
            if if_mapped and if_mapped != alone:
                yield f"If a caller has mapped it, {if_mapped}."


def _moved(db: Database, loc: Loc) -> set[Place]:
    """A scalar that kernels take by value has no copy to speak of."""
    events = (each.event for played in playback(db, loc.unit).values() for each in played)
    return {each.place for each in events if not isinstance(each, Touch) or each.side == "device"}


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
    return place.root == variable and [each.name for each in place.path] == path


def _states(db: Database, passes: list[Pass]) -> str | None:
    first, last = _state(db, passes[0].before), _state(db, passes[-1].before)
    if not (first and last):
        return None
    return first if first == last else f"{first}; on later passes of the loop, {last}"


def _state(db: Database, copies: Copies) -> str | None:
    def cause(gap: Gap) -> str:
        where = statement_of(gap.cause)
        line = f"line {line_of(db, where.unit, where.index) + 1}"
        if gap.kind == "unset":
            return f"{line} left {'part of ' * gap.is_remainder}the device's copy without a value"
        return f"{line} {'may have changed' if gap.guards else 'changed'} it"

    if not copies.is_known:
        return None
    if not copies.count_:
        lost = [gap for gap in copies.host if gap.kind != "unset"]
        return f"the host's copy is stale ({cause(lost[-1])} on the device only)" if lost else _NOT_MAPPED
    if copies.host and copies.device:
        return "each copy has values that the other lacks"
    if stale := copies.host or copies.device:
        return f"only the {'device' if copies.host else 'host'}'s copy is current ({cause(stale[-1])})"
    return "both copies are current, as far as can be told"
