"""Finds the copies to the device that a loop repeats for nothing.

A copy counts if every path that reaches its directive makes it. One that is not inside a loop of its own
procedure goes into the summary, for the loops of the callers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.flow.access.affine import Box
from compiler_core.flow.mapping.events import Transfer
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.graph import Nesting
from compiler_core.flow.mapping.states.state import Mistake, Site
from compiler_core.records import NamedTuple

_MOST_UPLOADS = 8
"""In one summary."""
FILLED, REMAPPED = "filled", "remapped"
"""Details of a mistake: the array was just set to a constant, or the loop also maps it on each pass."""


class Upload(NamedTuple):
    site: Site
    box: Box
    is_of_a_fill: bool
    """The host has just set all of the array to a constant."""
    mapped_at: int
    """The index of the statement that mapped it, or -1 if that was before this procedure."""


class Uploads:
    def __init__(self) -> None:
        self._made: dict[int, tuple[Nesting, dict[object, Upload]]] = {}

    def note(self, instruction: object, nesting: Nesting, uploads: Iterable[Upload]) -> None:
        """Those of one path through an instruction."""
        new: dict[object, Upload] = {upload.site.loc: upload for upload in uploads}
        if known := self._made.get(id(instruction)):
            new = {
                key: upload._replace(is_of_a_fill=upload.is_of_a_fill and new[key].is_of_a_fill)
                for key, upload in known[1].items()
                if key in new
            }
        self._made[id(instruction)] = nesting, new

    def _usual(self) -> Iterator[tuple[Nesting, Upload]]:
        made = self._made.values()
        return (
            (nesting, upload)
            for nesting, uploads in made
            if not nesting.is_occasional
            for upload in uploads.values()
        )

    def outside_loops(self) -> tuple[Upload, ...]:
        found = {upload.site.loc: upload for nesting, upload in self._usual() if not nesting.loops}
        return tuple(found.values())[:_MOST_UPLOADS]

    def needless(self) -> Iterator[Mistake]:
        for nesting, upload in self._usual():
            transfer, scope = upload.site.event, nesting.loops[-1] if nesting.loops else None
            if scope is None or scope.loop.trips in (0, 1) or not isinstance(transfer, Transfer):
                continue
            # A copy to the device undoes its writes, and one that also comes back serves the host's reads.
            reasons = fp.HOST_WRITE | fp.ESCAPE | fp.REBIND | fp.COPY_OUT * (transfer.action == "update")
            reasons |= fp.DEVICE_WRITE if transfer.map_type == "to" else fp.HOST_READ
            if upload.is_of_a_fill or not scope.flags & reasons:
                detail = (
                    FILLED if upload.is_of_a_fill else REMAPPED * (upload.mapped_at > scope.loop.loc.index)
                )
                yield Mistake(
                    "transfer-in-loop", upload.site, where=scope.loop.loc, detail=detail, boxes=(upload.box,)
                )
