"""Which paths denote the object, and how pointer assignments and allocations change that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.flow.access.affine import Affine, Interval, substituted
from compiler_core.flow.mapping.events import Escape, Lifetime, Point, Touch, Transfer
from compiler_core.flow.mapping.states.environment import Reach
from compiler_core.flow.mapping.states.state import ABSENT, PRESENT, Aliases, Site, State
from compiler_core.flow.storage.paths import Path, covering, crosses, spelt
from compiler_core.flow.storage.views import PERHAPS, WHOLE, View


def ordered(aliases: Iterable[tuple[Path, View]]) -> Aliases:
    """A path that denotes two parts of the object may denote any of it."""
    views: dict[Path, View] = {}
    for path, view in aliases:
        views[path] = view if views.setdefault(path, view) == view else View((), False, False, is_piece=True)
    return tuple([(path, views[path]) for path in sorted(views)])


def reach_of(
    aliases: Aliases, event: Touch | Transfer | Lifetime | Escape, sizes: dict[str, Affine]
) -> Reach | None:
    """None if the event does not get at the object. `sizes` has the dummies whose values are known."""
    named = event.path
    for path, outer in aliases:
        if path.root != named.root:
            if isinstance(event, Escape) and named.root in covering(path.root):
                return Reach(Site(event, spelt(path.root.name, path.parts), path), WHOLE, ())
            continue
        name = event.name if isinstance(event, Escape) else str(event.access.place)
        suffix, within = path.below(named), named.below(path)
        if suffix == ():
            view = _evaluated(event.view, sizes) if sizes else event.view
            return Reach(Site(event, name, path), outer.then(view), (), is_aligned=outer.is_aligned)
        if suffix and (isinstance(event, Escape) or not crosses(suffix, "pointer")):
            return Reach(
                Site(event, spelt(name, suffix), path), outer.then(event.view.of_components()), suffix
            )
        if within and not crosses(within, "pointer"):
            return Reach(Site(event, name, path), outer, (), is_part=True)
    return None


def _evaluated(view: View, sizes: dict[str, Affine]) -> View:
    box = (Interval(*(substituted(end, sizes.get) or end for end in ends)) for ends in view.box)
    return view._replace(box=tuple(box))


def after_pointing(aliases: Aliases, point: Point) -> Aliases:
    def is_rebound(path: Path) -> bool:
        suffix = path.below(point.path)
        return suffix is not None and (not point.only_pointers or crosses(suffix, "pointer"))

    found = [(path, view) for path, view in aliases if point.is_weak or not is_rebound(path)]
    for path, outer in aliases if point.target else ():
        suffix = path.below(point.target or path)
        if suffix is not None and is_rebound(pointer := point.path.then(suffix)):
            view = outer.then(point.view.of_components() if suffix else point.view)
            if point.is_weak:
                view = view._replace(tag=PERHAPS + spelt("", pointer.parts), is_piece=True)
            found.append((pointer, view._replace(is_too_large=False)))
    return ordered(found)


def after_allocation(state: State, event: Lifetime, family: frozenset[Path]) -> Iterator[State]:
    """The path now denotes a new object. The old one is followed too, if it has other names."""
    others = tuple([(path, view) for path, view in state.aliases if path.below(event.path) is None])
    born = [path for path in sorted(family) if path.below(event.path) is not None]
    if others or not born:
        yield state if event.view.is_piece else state._replace(aliases=others)
    # Other elements of the same array of structures may be mapped already.
    is_among_mapped = event.view.is_piece and any(copies.presence for copies in state.worlds)
    worlds = (ABSENT, PRESENT) if event.change == "foreign" or is_among_mapped else (ABSENT,)
    for path in born:
        yield state._replace(
            aliases=((path, WHOLE),), worlds=worlds, doubt=None, is_new=True, has_escaped=False
        )
