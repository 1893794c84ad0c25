"""Direct access: a file is records of one length, with nothing between them."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.runtime.fortran.units import ExternalUnit, InputRecord
from compiler_core.runtime.outcomes import IoProblem


class DirectRecords:
    """Those of one statement, from `rec=` on. Each statement counts its own, so threads can share a unit."""

    def __init__(self, unit: ExternalUnit, first: int) -> None:
        if first < 1:
            raise IoProblem(f"{unit} has no record {first}: the first is 1")
        self._unit, self._number, self._length = unit, first, unit.recl or 0
        self.modes, self.swaps_bytes = unit.modes, unit.swaps_bytes

    def __str__(self) -> str:
        return str(self._unit)

    def _seek_next(self) -> None:
        self._unit.move_to((self._number - 1) * self._length)
        self._unit.next_record = self._number = self._number + 1

    def take_unformatted_record(self) -> bytes:
        with self._unit.lock:
            self._seek_next()
            data = self._unit.file.read(self._length)
        if not data:
            raise IoProblem(f"{self} has no record {self._number - 1}")
        return data

    def take_record(self) -> InputRecord:
        return InputRecord(self.take_unformatted_record().decode("latin-1"))

    def put_unformatted_record(self, data: bytes, padding: bytes = b"\0") -> None:
        if len(data) > self._length:
            raise IoProblem(f"the output does not fit a record of {self}, which has {self._length} bytes")
        with self._unit.lock:
            self._seek_next()
            self._unit.file.write(data.ljust(self._length, padding))

    def put_records(self, records: Sequence[str]) -> None:
        for record in records:
            self.put_unformatted_record(record.encode("latin-1"), b" ")
