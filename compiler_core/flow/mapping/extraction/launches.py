"""What a kernel does to the data outside it, as if one thread ran its statements in the order written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.flow.access import tree
from compiler_core.flow.access.conditions import Value
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.slices import is_conditional
from compiler_core.flow.access.tree import Access, Context, Place, Region
from compiler_core.flow.mapping.events import Side
from compiler_core.flow.parallel.privacy import Copy, private_from
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Variable

_MOST_ACCESSES = 12
"""For one place. Further reads are left out, and further writes may be anywhere."""
_COPIED_OUT = ("reduction", "lastprivate", "linear")


class KernelAccess(NamedTuple):
    access: Access
    around: Context
    side: Side
    constant: Value | None
    """That it writes."""


def kernel_accesses(db: Database, caller: UnitId, kernel: Region) -> Iterator[KernelAccess]:
    """The value that a firstprivate copy starts with is read on the host."""
    places = dict(kernel.associated)
    by_default = {
        places.get(treatment.variable, Place(treatment.variable))
        for treatment in kernel.treatments
        if treatment.kind == "firstprivate" and treatment.rule
    }
    ignored = {
        treatment.variable for treatment in kernel.treatments if treatment.kind.endswith(("_ptr", "_addr"))
    }
    made = [
        (access, around) for access, around in _made(db, caller, kernel) if access.place.root not in ignored
    ]
    constants = {visit.step.index: visit.step.constant for visit in tree.visits((kernel,))}
    changes: dict[Place, set[object]] = {}
    for access in (access for access, _ in made if access.mode != "read"):
        changes.setdefault(access.place, set()).add(_update(access))
    written: set[Place] = set()
    seen: dict[Place, set[object]] = {}
    copies: dict[tuple[Variable, int], Copy | None] = {}
    for access, around in made:
        place, is_read = access.place, access.mode == "read"
        key = place.root, id(around)
        copy = copies[key] if key in copies else copies.setdefault(key, private_from(place.root, around))
        is_first = place not in written
        if not is_read:
            written.add(place)
        elif (
            is_first
            and changes.get(place, set()) - {_update(access)}
            and (access.guarded or is_conditional(around))
        ):
            continue  # An earlier pass of a loop may have written it.
        side: Side = "device"
        is_by_default = place in by_default or Place(place.root) in by_default
        if copy or is_by_default:
            if not (is_first if is_read else not copy) or (copy and not copy.is_first):
                continue
            is_from_host = not copy or copy.leaf == "target" or is_by_default
            side = "private" if not is_read else "host" if is_from_host else "device"
        if side == "private" and place in places.values():
            # Compilers differ on whether a scalar associate name is mapped.
            access = replace(access, mode="escape")
        known = seen.setdefault(place, set())
        if len(known) >= _MOST_ACCESSES:
            if is_read:
                continue
            access = replace(access, subscripts=(), guarded=True)
        kind = access.mode, access.subscripts, id(around) if access.subscripts else None
        if kind not in known:
            known.add(kind)
            access = replace(access, mode="escape") if access.mode in ("allocate", "free") else access
            yield KernelAccess(access, around, side, None if is_read else constants.get(access.loc.index))


def _update(access: Access) -> object:
    """Equal for the read and the write in `a(i) = a(i) + 1`."""
    return (access.loc.index, access.subscripts) if access.operator else access.mode


def _made(db: Database, caller: UnitId, kernel: Region) -> Iterator[tuple[Access, Context]]:
    mapped = [
        treatment.variable for treatment in kernel.treatments if treatment.kind in ("map", "declare target")
    ]
    heads = {region.head: region for region, _ in tree.regions((kernel,))}
    for visit in tree.visits((kernel,)):
        around, region = visit.context, heads.get(visit.step)
        for clause, access in region.items if region else ():
            if clause.name in _COPIED_OUT and (around or access.place.root in mapped):
                if clause.name != "lastprivate":
                    yield replace(access, guarded=bool(access.subscripts)), around
                yield replace(access, mode="write"), around
        if region is not kernel:
            yield from [(access, around) for access in accesses(db, caller, visit)]
