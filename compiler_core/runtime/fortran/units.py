"""What a unit number stands for: a file, or the characters of a variable."""

from __future__ import annotations

import os
import stat
import struct
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from threading import RLock
from typing import BinaryIO

from compiler_core.records import mutable
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.outcomes import IoProblem
from compiler_core.spec.services import IOSTAT_END

_MARKERS = {False: struct.Struct("<i"), True: struct.Struct(">i")}
"""An unformatted record has its length before and after it, in the file's order of bytes."""
_MARKER_BYTES = 4
_MAX_UNFORMATTED_RECORD = 2**31 - 9
_BLOCK = 4096


@mutable
class InputRecord:
    """A line that is being read."""

    text: str
    column: int = 0
    size: int = 0
    """In the file, with its line end."""


@mutable
class InternalUnit:
    length: int
    count: int
    text: str = ""
    """What there is to read, or what has been written."""
    used: int = 0
    modes: Modes = field(default_factory=Modes)

    def __str__(self) -> str:
        return "an internal file"

    def take_record(self) -> InputRecord:
        if self.used == self.count:
            raise IoProblem(f"end of file on {self}", IOSTAT_END)
        self.used += 1
        return InputRecord(self.text[(self.used - 1) * self.length : self.used * self.length])

    def put_records(self, records: Sequence[str]) -> None:
        self.text = "".join(record[: self.length].ljust(self.length) for record in records[: self.count])
        if len(records) > self.count or max(map(len, records)) > self.length:
            room = f"{self.count} records of " * (self.count != 1)
            raise IoProblem(f"the output does not fit {self} of {room}{self.length} characters")


@mutable
class ExternalUnit:
    """Whoever uses the file holds the lock, so that the records of two threads never mix."""

    number: int
    file: BinaryIO
    path: Path | None = None
    name: str | None = None
    action: str = "readwrite"
    access: str = "sequential"
    form: str = "formatted"
    recl: int | None = None
    next_record: int = 1
    """Under direct access."""
    asynchronous: str = "no"
    """It is only reported: every transfer is complete when its statement ends."""
    encoding: str = "default"
    swaps_bytes: bool = False
    modes: Modes = field(default_factory=Modes)
    is_standard: bool = False
    """Shared with other processes, so it is neither positioned nor cut."""
    partly_read: InputRecord | None = None
    partly_written: bool = False
    writing: bool = False
    past_end: bool = False
    takes_first_form: bool = False
    """It was opened by `endfile`, which does not say whether it is formatted."""
    lock: RLock = field(default_factory=RLock)

    def __str__(self) -> str:
        return f"unit {self.number}" + (f" ({self.name})" if self.name else "")

    @property
    def is_regular(self) -> bool:
        return not self.is_standard and stat.S_ISREG(os.fstat(self.file.fileno()).st_mode)

    def _end_of_file(self) -> IoProblem:
        self.past_end = self.access == "sequential"
        return IoProblem(f"end of file on {self}", IOSTAT_END)

    def finish_record(self) -> None:
        if self.partly_written and self.access == "sequential" and not self.is_standard:
            self.file.write(b"\n")
        self.partly_written = self.writing = False

    def take_record(self) -> InputRecord:
        with self.lock:
            self.finish_record()
            record, self.partly_read = self.partly_read, None
            if record:
                return record
            if not (line := self.file.readline()):
                raise self._end_of_file()
            return InputRecord(line.removesuffix(b"\n").removesuffix(b"\r").decode("latin-1"), size=len(line))

    def take_bytes(self, size: int) -> bytes:
        with self.lock:
            self.writing = False
            if len(data := self.file.read(size)) < size:
                raise self._end_of_file()
            return data

    def take_unformatted_record(self) -> bytes:
        with self.lock:
            marker = self.take_bytes(_MARKER_BYTES)
            (length,) = _MARKERS[self.swaps_bytes].unpack(marker)
            data = self.file.read(max(length, 0))
            if len(data) != length or self.file.read(_MARKER_BYTES) != marker:
                raise IoProblem(f"{self} does not hold an unformatted record here")
            return data

    def position(self) -> int:
        record = self.partly_read
        return self.file.tell() - (record.size - min(record.column, len(record.text)) if record else 0)

    def move_to(self, position: int) -> None:
        if self.is_standard:
            raise IoProblem(f"{self} cannot be positioned")
        self.finish_record()
        self.partly_read, self.past_end = None, False
        self.file.seek(position)

    def put_bytes(self, data: bytes) -> None:
        if not self.writing and self.is_regular:
            self.move_to(self.position())
            if self.access == "sequential" or self.form == "formatted":
                self.file.truncate()  # What is written becomes the last record.
        self.writing = True
        self.file.write(data)
        if self.is_standard:
            self.file.flush()

    def put_records(self, records: Sequence[str], advancing: bool) -> None:
        self.put_bytes(("\n".join(records) + "\n" * advancing).encode("latin-1"))
        self.partly_written = not advancing

    def put_unformatted_record(self, data: bytes) -> None:
        if len(data) > _MAX_UNFORMATTED_RECORD:
            raise IoProblem("an unformatted record of 2 GiB or more is not supported; use stream access")
        marker = _MARKERS[self.swaps_bytes].pack(len(data))
        self.put_bytes(marker + data + marker)

    def backspace(self) -> None:
        self.finish_record()
        end = self.file.tell()
        if self.past_end or not end:
            self.move_to(end)
        elif self.form == "formatted":
            self.move_to(self._start_of_line(end - 1))
        else:
            self.move_to(max(end - _MARKER_BYTES, 0))
            (length,) = _MARKERS[self.swaps_bytes].unpack(self.take_bytes(_MARKER_BYTES))
            self.move_to(end - length - 2 * _MARKER_BYTES)

    def _start_of_line(self, end: int) -> int:
        while end:
            start = self.file.seek(max(end - _BLOCK, 0))
            if (found := self.file.read(end - start).rfind(b"\n")) >= 0:
                return start + found + 1
            end = start
        return 0

    def finish(self) -> None:
        with self.lock:
            self.finish_record()
            self.file.flush()

    def close(self) -> None:
        with self.lock:
            self.finish_record()
            self.file.close()
