"""`write` and `print`. A statement gathers its output, and the unit gets all of it at once."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from compiler_core.lower.io.formats import DATA_EDITS, REVERSION, Edit
from compiler_core.runtime.fortran.converters import converter
from compiler_core.runtime.fortran.fields import field_text, listed_value
from compiler_core.runtime.fortran.memory import IoItem, swap_bytes
from compiler_core.runtime.fortran.transfers import SUITABLE, ControlList, DataTransfer, FormattedTransfer
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit

_CODES = {("integer", 4): "i", ("integer", 8): "q", ("real", 4): "f", ("real", 8): "d"}


def deliver(transfer: DataTransfer, records: Sequence[str]) -> None:
    if not isinstance(transfer.unit, ExternalUnit):
        transfer.unit.put_records(records)
        return
    with transfer.unit.lock:
        transfer.seek()
        transfer.unit.put_records(records, transfer.advancing)


class FormattedWrite(FormattedTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._records = [bytearray()]

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        """Numbers that go one after another need neither an item each, nor a look at the column."""
        code = _CODES.get((category, kind_or_count))
        if not (code and memory):
            super().items(category, memory, kind_or_count)
            return
        records, edits, known, convert = self._records, self._edits, None, None
        for at, (value,) in enumerate(struct.iter_unpack(code, memory)):
            edit = next(edits, None)
            if edit is REVERSION:
                records.append(bytearray())
                self.column = self.margin = 0
                edit = next(edits, None)
            if edit is not known or not edit:
                if not (edit and edit.name in DATA_EDITS):
                    edit = self._next_data_edit(edit)
                known, found = edit, converter(category, kind_or_count, kind_or_count, edit, self.modes)
                convert = found.convert if found.code == code and edit.name in SUITABLE[category] else None
            if not convert:
                item = memory[at * kind_or_count : (at + 1) * kind_or_count]
                self._checked_field(IoItem(category, kind_or_count, item), edit, category)
            elif self.column == len(record := records[-1]):
                record += convert(value).encode()
                self.column = len(record)
            else:
                self.literal(convert(value))

    def field(self, item: IoItem, edit: Edit) -> None:
        self.literal(field_text(item, edit, self.modes))

    def literal(self, text: str) -> None:
        record = self._records[-1]
        record += b" " * (self.column - len(record))
        record[self.column : self.column + len(text)] = text.encode("latin-1")
        self.column += len(text)

    def next_record(self) -> None:
        self._records.append(bytearray())

    def finish(self) -> None:
        super().finish()
        if not self.advancing:
            self.literal("")  # The next statement goes on from the column that was skipped to.
        deliver(self, [record.decode("latin-1") for record in self._records])


class ListWrite(DataTransfer):
    """One record, laid out as gfortran does."""

    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._pieces: list[str] = []
        self._after_string = False

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        if not (memory and (category, kind_or_count) in _CODES):
            super().items(category, memory, kind_or_count)
            return
        code, convert, _ = converter(category, kind_or_count, kind_or_count, None, self.modes)
        self._pieces += " ", " ".join([convert(value) for (value,) in struct.iter_unpack(code, memory)])
        self._after_string = False

    def item(self, item: IoItem) -> None:
        is_string = item.category == "character" and self.modes.delim == "none"
        self._pieces.append(" " * (not (is_string and self._after_string)) + listed_value(item, self.modes))
        self._after_string = is_string

    def finish(self) -> None:
        deliver(self, ["".join(self._pieces)])


class UnformattedWrite(DataTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        assert not isinstance(self.unit, InternalUnit)
        self._file, self._pieces = self.unit, list[bytearray]()

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        self._pieces.append(piece := bytearray(memory))
        if self._file.swaps_bytes:
            swap_bytes(category, memoryview(piece), kind_or_count)

    def finish(self) -> None:
        unit, data = self._file, b"".join(self._pieces)
        if not isinstance(unit, ExternalUnit):
            unit.put_unformatted_record(data)
            return
        with unit.lock:
            self.seek()
            (unit.put_bytes if unit.access == "stream" else unit.put_unformatted_record)(data)
