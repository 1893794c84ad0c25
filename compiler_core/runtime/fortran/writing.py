"""`write` and `print`. A statement gathers its output, and the unit gets all of it at once."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from itertools import repeat

from compiler_core.lower.io.formats import Edit, plain_row
from compiler_core.runtime.fortran.converters import Converter, converter
from compiler_core.runtime.fortran.fields import listed_value
from compiler_core.runtime.fortran.memory import IoItem, swap_bytes
from compiler_core.runtime.fortran.transfers import SUITABLE, ControlList, DataTransfer, FormattedTransfer
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit

_IN_BULK = {("integer", 4), ("integer", 8), ("real", 4), ("real", 8)}
_FEWEST_IN_ROWS = 32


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
        self._records, self._format = [bytearray()], control.format

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        """A long run of numbers goes one by one only until the format reverts, and then in whole rows."""
        size, at = kind_or_count, 0
        while (category, size) in _IN_BULK and len(memory) - at >= _FEWEST_IN_ROWS * size:
            records, edit = len(self._records), self._next_data_edit()
            if len(self._records) > records and (row := self._row(category, size)):
                at += self._add_rows(row, memory[at:-size], size)
            self._checked_field(IoItem(category, size, memory[at : at + size]), edit, category)
            at += size
        super().items(category, memory[at:], kind_or_count)

    def _row(self, category: str, size: int) -> list[str | Converter]:
        """What the format writes after each reversion. It is empty if that is not always the same record."""
        row, blanks = list[str | Converter](), ""
        for edit in plain_row(self._format):
            if edit.name in ("x", "tr"):
                blanks += " " * (edit.width or 0)
                continue
            if edit.name == "p" and edit.width == self.modes.scale:
                continue
            if edit.name != "'" and edit.name not in SUITABLE[category]:
                return []
            row += (
                blanks,
                edit.text if edit.name == "'" else converter(category, size, size, edit, self.modes),
            )
            blanks = ""
        return row

    def _add_rows(self, row: list[str | Converter], memory: memoryview, size: int) -> int:
        """They go before the record that has just begun. It gives how many bytes they took."""
        fields = [piece for piece in row if isinstance(piece, Converter)]
        count = len(memory) // (size * len(fields))
        taken, columns = memory[: count * size * len(fields)], list[Iterable[str]]()
        for at, field in enumerate(fields):
            layout = f"<{at * size}x{field.code}{(len(fields) - at - 1) * size}x"
            columns.append(field.all_of([value for (value,) in struct.iter_unpack(layout, taken)]))
        columns.reverse()
        pieces = [repeat(piece, count) if isinstance(piece, str) else columns.pop() for piece in row if piece]
        self._records[-1:-1] = [bytearray("".join(texts), "latin-1") for texts in zip(*pieces, strict=True)]
        return len(taken)

    def field(self, item: IoItem, edit: Edit) -> None:
        code, convert, _ = converter(item.category, item.kind, len(item.memory), edit, self.modes)
        self.literal(convert(*struct.unpack(code, item.memory)))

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
        if not (memory and (category, kind_or_count) in _IN_BULK):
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
