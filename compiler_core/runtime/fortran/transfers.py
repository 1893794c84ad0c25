"""What `read` and `write` share: the unit, its position, and the walk through a format."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from compiler_core.lower.io.formats import DATA_EDITS, REAL_EDITS, REVERSION, Edit, edits
from compiler_core.records import immutable
from compiler_core.runtime.fortran.connections import Answers
from compiler_core.runtime.fortran.direct_access import DirectRecords
from compiler_core.runtime.fortran.memory import IoItem, items_in
from compiler_core.runtime.fortran.modes import MODE_EDITS, Specifiers
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit
from compiler_core.runtime.outcomes import IoProblem

SUITABLE = {
    "integer": {"i", "b", "o", "z", "g"},
    "real": {*REAL_EDITS, "b", "o", "z", "g"},
    "logical": {"l", "g"},
    "character": {"a", "g"},
}


@immutable
class ControlList:
    unit: ExternalUnit | InternalUnit | DirectRecords
    specifiers: Specifiers
    format: str
    """Or the name of the namelist."""
    answers: Answers


class DataTransfer:
    def __init__(self, control: ControlList) -> None:
        self.unit, self.answers = control.unit, control.answers
        self.modes = self.unit.modes.changed(control.specifiers)
        self.advancing = control.specifiers.get("advance") != "no"
        self.position = int(control.specifiers["pos"]) - 1 if "pos" in control.specifiers else None
        is_stream = isinstance(self.unit, ExternalUnit) and self.unit.access == "stream"
        if self.position is not None and (self.position < 0 or not is_stream):
            raise IoProblem(f"{self.unit} has no position {self.position + 1}: only a stream has, from 1")

    def seek(self) -> None:
        if self.position is not None and isinstance(self.unit, ExternalUnit):
            self.unit.move_to(self.position)

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        for item in items_in(category, memory, kind_or_count):
            self.item(item)

    def item(self, item: IoItem) -> object:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError


class FormattedTransfer(DataTransfer):
    """Columns count from 0. Tabs cannot reach what earlier statements left before `margin`."""

    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._edits: Iterator[Edit] = edits(control.format)
        self.column = self.margin = 0

    def item(self, item: IoItem) -> None:
        for part in item.parts():
            self._checked_field(part, self._next_data_edit(), item.category)

    def _checked_field(self, part: IoItem, edit: Edit, category: str) -> None:
        if edit.name == "a":  # Old programs keep text in numbers.
            part = part._replace(category="character")
        if edit.name not in SUITABLE[part.category]:
            raise IoProblem(f"the format has `{edit.name}` for an item of type {category}")
        self.field(part, edit)

    def _next_data_edit(self, taken: Edit | None = None) -> Edit:
        for edit in chain([taken], self._edits) if taken else self._edits:
            if edit.name in DATA_EDITS:
                return edit
            self._control(edit)
        raise IoProblem("the format has no descriptor for an item")

    def finish(self) -> None:
        for edit in self._edits:
            if edit.name in DATA_EDITS or edit.name == ":" or edit is REVERSION:
                return
            self._control(edit)

    def _control(self, edit: Edit) -> None:
        number = edit.width or 0
        match edit.name:
            case "'":
                self.literal(edit.text)
            case "/" | REVERSION.name:
                self.next_record()
                self.column = self.margin = 0
            case "x" | "tr":
                self.column += number
            case "tl":
                self.column = max(self.column - number, self.margin)
            case "t":
                self.column = self.margin + number - 1
            case "p":
                self.modes = self.modes.changed({"scale": number})
            case "$":
                self.advancing = False
            case name if name in MODE_EDITS:
                self.modes = self.modes.changed(MODE_EDITS[name])

    def field(self, item: IoItem, edit: Edit) -> None:
        raise NotImplementedError

    def literal(self, text: str) -> None:
        raise NotImplementedError

    def next_record(self) -> None:
        raise NotImplementedError
