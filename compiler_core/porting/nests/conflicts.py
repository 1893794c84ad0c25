"""Compares a nest's accesses in pairs, and words the first that may touch one element in two iterations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Interval, affine, substituted
from compiler_core.flow.access.tree import Access, Loop, Names, Place
from compiler_core.flow.parallel.kernels import Site, sites_of
from compiler_core.pft.location import spelling
from compiler_core.porting.nests.aliases import is_pointed_to, may_share_by_declaration, passed_as_one
from compiler_core.porting.nests.definitions import associate_names, hidden_reads
from compiler_core.porting.nests.independence import Footprint, are_independent, footprint
from compiler_core.porting.places import refusal
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal
from compiler_core.xref.positions import line_of

_MOST_PAIRS = 200_000


class _Kind(NamedTuple):
    """Accesses of one kind need one test."""

    place: Place
    touched: Footprint
    writes: bool
    names: Names


class Conflicts:
    def __init__(self, db: Database, loop: Loop) -> None:
        self._db, self._loop, self._unit = db, loop, loop.head.loc.unit
        self._changes: dict[Loop, Names] = {}
        self._pairs = 0
        self.sites: list[Site] = []
        for step, context in tree.steps((loop,)):
            self.sites += sites_of(db, self._unit, tree.Visit(step, step.events, context))
            self.sites += (Site(access, step, context) for access in hidden_reads(db, self._unit, step))

    def changed_in(self, loop: Loop) -> Names:
        """With the counters of the loops inside it."""
        if loop not in self._changes:
            made = (site.access for site in self.sites if loop in site.context)
            written = {access.place.root.name for access in made if access.mode != "read"}
            self._changes[loop] = frozenset(written | _inner_counters(loop)) | associate_names(loop.body)
        return self._changes[loop]

    def first(self, sites: list[Site], nest: Sequence[Loop], vouched: int = 0) -> Refusal | None:
        """The `vouched` outer loops are taken on trust, where the subscripts vary with them at all."""
        for depth, loop in enumerate(nest):
            for write, other in self._colliding(sites, loop) if loop.trips not in (0, 1) else ():
                if depth >= vouched or not self._varies(write, loop, nest):
                    return refusal(self._db, write.access.loc, self._worded(write, other, loop))
        return None

    def _varies(self, write: Site, loop: Loop, nest: Sequence[Loop]) -> bool:
        moving = self.changed_in(self._loop) - _inner_counters(self._loop) | {loop.counter}
        inner = (frame for frame in write.context[len(nest) :] if isinstance(frame, Loop))
        starts = (
            own.lower.names if own.lower else own.names for own in inner if own.counter in write.access.names
        )
        return not moving.isdisjoint(write.access.names.union(*starts))

    def _colliding(self, sites: list[Site], loop: Loop) -> Iterator[tuple[Site, Site]]:
        kinds: dict[_Kind, Site] = {}
        views = {site.access.inside and site.access.inside[1].root for site in sites}
        for site in (site for site in sites if loop in site.context):
            access, touched = site.access, footprint(self._db, site, loop, self.changed_in(loop))
            if len(views) > 1 and _may_be_reshaped(site):
                touched = touched._replace(box=(Interval(None, None),) * len(touched.box))
            kinds.setdefault(_Kind(access.place, touched, access.mode != "read", access.names), site)
        for mine in (kind for kind in kinds if kind.writes):
            self._pairs += len(kinds)
            if self._pairs > _MOST_PAIRS:
                raise refusal(
                    self._db, loop.head.loc, f"this loop has over {_MOST_PAIRS:,} pairs of accesses"
                )
            for theirs in kinds:
                is_apart = mine.place.root == theirs.place.root and not _nested(mine.place, theirs.place)
                if not is_apart and not are_independent(mine.touched, theirs.touched, loop):
                    yield kinds[mine], kinds[theirs]

    def _worded(self, write: Site, other: Site, loop: Loop) -> str:
        mine, theirs = self._shown(write.access), self._shown(other.access)
        if (write.access.place, write.access.subscripts) == (other.access.place, other.access.subscripts):
            return f"several iterations over `{loop.counter}` may write the same `{mine}`"
        line = line_of(self._db, self._unit, other.step.index) + 1
        where = "" if other.step.index == write.step.index else f" on line {line}"
        verb = "reads" if other.access.mode == "read" else "writes"
        return f"`{mine}` may write what another iteration over `{loop.counter}` {verb} as `{theirs}`{where}"

    def _shown(self, access: Access) -> str:
        is_written = not access.inside and access.loc.end is not None
        return " ".join(spelling(self._db, access.loc).split()) if is_written else str(access.place)

    def require_no_aliases(self, writes: list[Site], sites: list[Site], nest: Sequence[Loop]) -> None:
        """No other name in `sites` may reach what `writes` write, but in the same iteration."""
        by_place: dict[Place, list[Site]] = {}
        for site in sites:
            by_place.setdefault(site.access.place, []).append(site)
        for place, loc in {site.access.place: site.access.loc for site in reversed(writes)}.items():
            if is_pointed_to(place) and place.rank > place.entity.rank:
                raise refusal(self._db, loc, f"several of the pointers `{place}` may have one target")
            for other in (other for other in by_place if not _nested(place, other)):
                agree = passed_as_one(self._db, self._unit, place, other)
                if agree is False or may_share_by_declaration(place, other):
                    raise refusal(self._db, loc, f"`{place}` and `{other}` may share storage")
                if agree and (conflict := self.first(by_place[place] + by_place[other], nest)):
                    [found] = conflict.notes
                    raise Refusal(
                        Note(found.span, f"{found.message}, since a call passes one array for both")
                    )


def _may_be_reshaped(site: Site) -> bool:
    """Whether a callee may give a whole array other extents, so that its subscripts mean other elements."""
    dummy = site.access.inside[1].root if site.access.inside else None
    if dummy is None or "dummy" not in dummy.attributes or dummy.form not in ("explicit", "assumed-size"):
        return False
    for call in (event for event in site.step.events if isinstance(event, tree.Invocation)):
        names = [own.name for own in call.signature.dummies] if call.signature else []
        given = [own for own in call.arguments if own]
        values = {name: own.value for name, own in zip(names, call.arguments, strict=False) if own}
        for actual in (own.access for own in given if own.access and own.access.loc == site.access.loc):
            pairs = zip(dummy.dims[:-1], actual.subscripts, strict=False) if actual.is_whole else ()
            for bounds, own in pairs:
                upper = substituted(affine(bounds.upper, {}), values.get)
                if upper is None or upper != own.upper:
                    return True
    return False


def _nested(first: Place, second: Place) -> bool:
    return first.holds(second) or second.holds(first)


def _inner_counters(loop: Loop) -> set[str]:
    return {node.counter for node, _ in tree.walk(loop.body) if isinstance(node, Loop) and node.counter}
