"""What a port gives."""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.records import immutable
from compiler_core.results import Edit, Note


@immutable
class Port:
    edits: tuple[Edit, ...] = ()
    """They may lie in several files, and do not overlap. Insertions at one point keep their order."""
    undone: tuple[Note, ...] = ()
    """What was left as it is, and why. Like the edits, they speak of the text before the port."""
    remarks: tuple[Note, ...] = ()
    """What the user should know about the parts that were done."""


def merged(ports: Iterable[Port]) -> Port:
    """An edit that several ports need, such as a `declare target`, is made once."""
    edits: list[Edit] = []
    made: set[Edit] = set()
    undone: dict[Note, None] = {}
    remarks: dict[Note, None] = {}
    for port in ports:
        edits += (edit for edit in port.edits if edit not in made)
        made.update(port.edits)
        undone |= dict.fromkeys(port.undone)
        remarks |= dict.fromkeys(port.remarks)
    return Port(tuple(edits), tuple(undone), tuple(remarks))
