"""`do concurrent` as a kernel, which is what the setting `offload_concurrent` makes of it.

Such a loop maps its arrays `tofrom`, so it uses the device's copy of one that is there already. Its scalars
go in and come out by value, which is as if the host used them.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.flow.access.tree import Access, Loop, Mapping, Place, Region, Step, Subscript
from compiler_core.flow.mapping.events import Action, Construct, Escape, Task, Touch, Transfer
from compiler_core.flow.mapping.extraction.launches import kernel_accesses
from compiler_core.flow.mapping.extraction.recording import Recorder
from compiler_core.flow.storage.views import WHOLE
from compiler_core.pft.location import Loc
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive

_IMPLIED = Directive(("target",), False, (), (), 0, len("do"))


@query
def offloads_concurrent(db: Database, path: Path) -> bool:
    return file_settings(db, path).offload_concurrent


def concurrent_launch(recorder: Recorder, loop: Loop) -> Task | None:
    """None for a loop that runs on the host."""
    head, unit = loop.head.stmt, recorder.at.unit
    header = head.control if isinstance(head, stmt.Do) else None
    if not (isinstance(header, stmt.Concurrent) and offloads_concurrent(recorder.db, unit.path)):
        return None
    local = {name.id for part in header.locality if part.kind.startswith("local") for name in part.names}
    kernel = Region(Step(loop.head.loc, None, ()), _IMPLIED, None, (loop,), (loop,), (), (), ())
    construct = Construct(kernel.loc, _IMPLIED)
    inside: list[Touch | Escape] = []
    arrays: dict[Place, None] = {}
    for access, around, _, constant in kernel_accesses(recorder.db, unit, kernel):
        place, owner = access.place, access.place.root.owner
        if place.root.name in local or (owner.unit == unit and (owner.construct or -1) >= loop.index):
            continue
        if access.mode not in ("read", "write"):
            inside.append(recorder.escape(access, "is used in this loop in a way that cannot be followed"))
        elif place.rank:
            arrays[place] = None
            inside.append(recorder.touch(access, "device", construct, around, constant))
        else:
            inside.append(recorder.touch(access, inside=around))

    def transfers(action: Action) -> Iterator[Transfer]:
        for place in arrays:
            whole = Access(
                place, "read", Loc(unit, loop.index), (Subscript(None, None, form="whole"),) * place.rank
            )
            mapping = Mapping(whole, "tofrom", (), None)
            yield Transfer(recorder.path(place), WHOLE, mapping, action, "tofrom", construct, "")

    return Task(construct, (*transfers("enter"), *inside, *transfers("exit")), False, (), is_launch=True)
