"""The least map clauses for a nest.

What it only reads is `to`. What it sets wholly, before any read, is `from`. The rest is `tofrom`, since
`from` would overwrite the elements that it leaves alone. Plain scalars need no clause: a kernel takes their
values.

Arrays are mapped whole, so that a `target data` region can later hold them. One of assumed size has no whole,
and gets the section that the nest sweeps. Of a structure with allocatable or pointer components, only the
components that the nest uses are mapped.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Interval, is_at_most
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.calls import offloads_nearby
from compiler_core.flow.access.expressions import plain
from compiler_core.flow.access.procedure import passed_by
from compiler_core.flow.access.slices import is_conditional
from compiler_core.flow.access.tree import Loop, Place
from compiler_core.flow.mapping.extraction.concurrent import offloads_concurrent
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.parallel.kernels import Site
from compiler_core.pft.location import Loc
from compiler_core.porting.holders import Level, is_overwritten_by_host, levels_from
from compiler_core.porting.nests.aliases import is_pointed_to, passed_as_one
from compiler_core.porting.nests.definitions import definitions
from compiler_core.porting.nests.parallel import ParallelNest
from compiler_core.porting.nests.storage import has_fixed_size, place_named
from compiler_core.porting.offload.concurrent import header_of
from compiler_core.porting.places import named_in, placed, refusal, spelt
from compiler_core.porting.uses import path_of
from compiler_core.porting.writer import clause
from compiler_core.query import Database
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.spec.intrinsics import INQUIRIES

_ORDER = ("to", "tofrom", "from", "alloc")
Resident = frozenset[Variable]
"""The module variables that this port makes `declare target`."""


def is_resident(variable: Variable, resident: Resident) -> bool:
    return "declare target" in variable.attributes or variable in resident


def map_clauses(db: Database, nest: ParallelNest, copied: frozenset[str], resident: Resident) -> list[str]:
    """`copied` has the names, in lower case, that other clauses make private."""
    loop = nest.loops[0]
    unit = loop.head.loc.unit
    typer = placed(db, unit)[loop.index].typer
    uses: dict[Place, list[Site]] = {}
    for site in nest.shared:
        if not _is_associated_outside(db, site, loop):
            uses.setdefault(_item(db, typer, site.access.place, site.access.loc), []).append(site)
    for site in nest.shared:  # A map of the array itself also decides about what its other name writes.
        for place in (place for place in uses if place.holds(site.access.place)):
            uses[place] += [site] * _is_associated_outside(db, site, loop)
    named = {place.root for place in uses}
    for variable, use in nest.reach.globals.items():
        if variable not in named:
            uses[_item(db, typer, use.place, use.loc)] = [Site(use, loop.head, ())]
    for place, loc in _mentioned(db, loop):
        if place.root.form != "assumed-size" and (place.root.owner.construct or -1) < loop.index:
            uses.setdefault(_item(db, typer, place, loc), [])
    flow = definitions(db, unit, (loop,), {place.root for place in uses}, trusts_intent=False)
    types = {}
    for place, sites in uses.items():
        is_read = any(place.holds(read) for read in flow.exposed)
        if any(site.access.mode != "read" for site in sites):
            types[place] = "from" if place in flow.complete and not is_read else "tofrom"
        elif _needs_a_map(place) or place.root in resident:
            types[place] = "to" if sites else "alloc"
    _even_out_aliases(db, loop, types)
    _require_no_overwriting(db, loop, [place for place in types if types[place] in ("from", "tofrom")])

    listed: dict[str, list[str]] = {}
    for place, map_type in sorted(types.items(), key=lambda item: _ORDER.index(item[1])):
        name = spelt(db, typer.scope, place)
        if name is None:
            if uses[place]:
                message = f"`{place}` must be mapped, but this procedure cannot name it; add it to a `use`"
                raise refusal(db, uses[place][0].access.loc, message)
        elif name.partition("%")[0].lower() not in copied:
            section = _section(db, nest, uses[place]) if place.root.form == "assumed-size" else ""
            is_always = is_resident(place.root, resident) and map_type != "alloc"
            listed.setdefault("always, " * is_always + map_type, []).append(name + section)
    return [written for map_type, names in listed.items() for written in clause(f"map({map_type}: ", names)]


def _is_associated_outside(db: Database, site: Site, loop: Loop) -> bool:
    """Compilers differ on an associate name in a clause, and agree on mapping it by default."""
    named = named_in(db, site.access)
    is_alias = isinstance(named, Variable) and "construct" in named.attributes
    return isinstance(named, Variable) and is_alias and (named.owner.construct or 0) < loop.index


def _needs_a_map(place: Place) -> bool:
    root = place.root
    is_scalar = not (root.rank or root.is_indirect or root.type.category == "derived")
    return not is_scalar or bool(root.attributes & {"target", "declare target", "link"})


def _mentioned(db: Database, loop: Loop) -> Iterator[tuple[Place, Loc]]:
    """What is passed or asked about, perhaps without being read."""
    statements = placed(db, loop.head.loc.unit)
    for step, _ in tree.steps((loop,)):
        asked = (plain(call.args[0]) for name, call in step.intrinsics if name in INQUIRIES and call.args)
        found = [place_named(statements[step.index].typer.expr(argument)) for argument in asked]
        found += (access.place for access in passed_by(step))
        yield from (
            (place, step.loc) for place in found if place and "construct" not in place.root.attributes
        )


def _item(db: Database, typer: Typer, place: Place, loc: Loc) -> Place:
    """The outermost part of a place that a plain copy carries whole."""
    for count in range(len(place.path) + 1):
        part = Place(place.root, place.path[:count])
        if has_fixed_size(typer, part.entity.type):
            return part
        if part.entity.rank or (count and part.entity.is_indirect):
            break
    raise refusal(db, loc, f"`{place}` needs a deep copy; reach its arrays through `associate` or arguments")


def _even_out_aliases(db: Database, loop: Loop, types: dict[Place, str]) -> None:
    """If a call passes one array for two dummies, either map may be the one that copies.

    Items that overlap in part cannot both be mapped, even if they are only read.
    """
    unit = loop.head.loc.unit
    has_pointers = sum(map(is_pointed_to, types)) > 1
    links = fp.inventory(db, unit).footprint.links if has_pointers else frozenset()
    for first, second in combinations(types, 2):
        agree = passed_as_one(db, unit, first, second)
        is_linked = links and path_of(db, second) in fp.aliases_closure((path_of(db, first),), links)
        if agree is False or is_linked:
            message = f"`{first}` and `{second}` may overlap in part, so they cannot both be mapped"
            raise refusal(db, loop.head.loc, message)
        if agree and types[first] != types[second]:
            types[first] = types[second] = "tofrom"


def _require_no_overwriting(db: Database, loop: Loop, written: list[Place]) -> None:
    """If an array is on the device already, the kernel's results stay there, unlike those of the loop."""
    unit, node = loop.head.loc.unit, placed(db, loop.head.loc.unit)[loop.index].node
    if not offloads_nearby(db, unit.path) or (header_of(node) and offloads_concurrent(db, unit.path)):
        return
    for place in (place for place in written if "declare target" not in place.root.attributes):
        if is_overwritten_by_host(db, levels_from(db, Level(unit, loop.index, path_of(db, place)))):
            message = f"`{place}` may be on the device already, where an update would overwrite the results"
            raise refusal(db, loop.head.loc, message)


def _section(db: Database, nest: ParallelNest, sites: list[Site]) -> str:
    """A test may keep a subscript within the array, so only a bare counter counts under one."""
    first = sites[0].access
    rank, ranges = first.place.root.rank, []
    for site in sites:
        access = site.access
        last, ends = access.subscripts[rank - 1], swept_box(access, site.context)[0][rank - 1]
        is_bare = last.lower is not None and str(last.lower) in last.names
        is_steady = all(end and nest.changed.isdisjoint(end.names) for end in ends)
        is_sure = is_bare or not (access.guarded or is_conditional(site.context))
        ranges.append(ends if is_steady and is_sure else Interval(None, None))
    lower = next((a.lower for a in ranges if all(is_at_most(a.lower, b.lower) for b in ranges)), None)
    upper = next((a.upper for a in ranges if all(is_at_most(b.upper, a.upper) for b in ranges)), None)
    if lower is None or upper is None:
        message = f"`{first.place}` has an assumed size, and the part to map is not known; declare its size"
        raise refusal(db, first.loc, message)
    return f"({':, ' * (rank - 1)}{lower}:{upper})"
