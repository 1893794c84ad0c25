"""`write` and `print`. A statement gathers its output, and the unit gets all of it at once."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.lower.io.formats import Edit
from compiler_core.runtime.fortran.memory import IoItem, load_integer, load_text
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


def _deliver(transfer: DataTransfer, records: Sequence[str]) -> None:
    if isinstance(transfer.unit, InternalUnit):
        transfer.unit.put_records(records)
        return
    with transfer.unit.lock:
        transfer.seek()
        transfer.unit.put_records(records, transfer.advancing)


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
        _deliver(self, [record.decode("latin-1") for record in self._records])


class ListWrite(DataTransfer):
    """One record, laid out as gfortran does."""

    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._pieces: list[str] = []
        self._after_string = False

    def item(self, item: IoItem) -> None:
        is_string = item.category == "character" and self.modes.delim == "none"
        self._pieces.append(" " * (not (is_string and self._after_string)) + self._text(item))
        self._after_string = is_string

    def _text(self, item: IoItem) -> str:
        match item.category:
            case "integer":
                return _field(item, Edit("i", _LIST_WIDTHS[item.kind]), self.modes)
            case "real":
                return listed_real(load_real(item.memory, item.kind), item.kind, self.modes)
            case "complex":
                parts = (load_real(part.memory, item.kind) for part in item.parts())
                return listed_complex(parts, item.kind, self.modes)
            case "character" if quote := _DELIMITERS.get(self.modes.delim):
                return quote + load_text(item.memory).replace(quote, 2 * quote) + quote
        return _field(item, Edit("g", 0), self.modes)

    def finish(self) -> None:
        _deliver(self, ["".join(self._pieces)])


class UnformattedWrite(DataTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self._pieces: list[bytes] = []

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        self._pieces.append(bytes(memory))

    def finish(self) -> None:
        unit = self.unit
        assert isinstance(unit, ExternalUnit)
        with unit.lock:
            self.seek()
            put = unit.put_bytes if unit.access == "stream" else unit.put_unformatted_record
            put(b"".join(self._pieces))
