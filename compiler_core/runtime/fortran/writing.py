"""`write` and `print`. A statement gathers its output, and the unit gets all of it at once."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.lower.io.formats import Edit
from compiler_core.runtime.fortran.memory import IoItem, load_integer, load_text, swap_bytes
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.fortran.real_fields import fitted, listed_complex, listed_real, real_field
from compiler_core.runtime.fortran.reals import load_real
from compiler_core.runtime.fortran.transfers import ControlList, DataTransfer, FormattedTransfer
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit

_BASES = {"b": "b", "o": "o", "z": "X"}
_LIST_WIDTHS = {1: 4, 2: 6, 4: 11, 8: 20, 16: 40}
_DELIMITERS = {"apostrophe": "'", "quote": '"'}


def _whole_number(sign: str, digits: str, edit: Edit) -> str:
    least = 1 if edit.digits is None or edit.name == "g" else edit.digits
    digits = digits.lstrip("0").zfill(least)
    return fitted(sign + digits if digits else " ", edit.width)


def _field(item: IoItem, edit: Edit, modes: Modes) -> str:
    if edit.name in _BASES:
        bits = int.from_bytes(item.memory[: item.kind], "little")
        return _whole_number("", format(bits, _BASES[edit.name]), edit)
    match item.category:
        case "integer":
            number = load_integer(item.memory)
            return _whole_number(modes.sign_of(number < 0), str(abs(number)), edit)
        case "real":
            return real_field(load_real(item.memory, item.kind), item.kind, edit, modes)
        case "logical":
            return fitted("T" if any(item.memory) else "F", edit.width)
    return fitted(load_text(item.memory)[: edit.width or None], edit.width)


def deliver(transfer: DataTransfer, records: Sequence[str]) -> None:
    if not isinstance(transfer.unit, ExternalUnit):
        transfer.unit.put_records(records)
        return
    with transfer.unit.lock:
        transfer.seek()
        transfer.unit.put_records(records, transfer.advancing)


def listed_value(item: IoItem, modes: Modes) -> str:
    match item.category:
        case "integer":
            return _field(item, Edit("i", _LIST_WIDTHS[item.kind]), modes)
        case "real":
            return listed_real(load_real(item.memory, item.kind), item.kind, modes)
        case "complex":
            parts = (load_real(part.memory, item.kind) for part in item.parts())
            return listed_complex(parts, item.kind, modes)
        case "character" if quote := _DELIMITERS.get(modes.delim):
            return quote + load_text(item.memory).replace(quote, 2 * quote) + quote
    return _field(item, Edit("g", 0), modes)


class FormattedWrite(FormattedTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._records = [bytearray()]

    def field(self, item: IoItem, edit: Edit) -> None:
        self.literal(_field(item, edit, self.modes))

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
