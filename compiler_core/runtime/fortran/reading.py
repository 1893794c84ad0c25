"""`read`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import repeat

from compiler_core.lower.io.formats import Edit
from compiler_core.patterns import regex
from compiler_core.records import NamedTuple
from compiler_core.runtime.fortran.input_fields import (
    read_bits,
    read_integer,
    read_logical,
    read_real,
    unreadable,
)
from compiler_core.runtime.fortran.memory import IoItem, store_text, swap_bytes
from compiler_core.runtime.fortran.transfers import ControlList, DataTransfer, FormattedTransfer
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit
from compiler_core.runtime.outcomes import IoProblem
from compiler_core.spec.services import IOSTAT_EOR

_BLANKS = regex(r"[ \t]*")
_REPEAT = regex(r"0*([1-9][0-9]{0,8})\*")
_NO_DIGITS = regex(r"[-+]?(?=[.,]?(?:[edq][-+]?[0-9]+)?$)", re.IGNORECASE)


class FormattedRead(FormattedTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self.answers["size"] = 0
        self.seek()
        self.next_record()
        self.column = self.margin = self._record.column

    def next_record(self) -> None:
        self._record = self.unit.take_record()

    def literal(self, text: str) -> None:
        raise IoProblem("a format for input contains a string")

    def field(self, item: IoItem, edit: Edit) -> None:
        is_text = item.category == "character"
        if edit.width == 0:
            raise IoProblem("a format for input has a width of 0")
        width = edit.width or len(item.memory)
        text = self._record.text[self.column : self.column + width]
        if not is_text and self.modes.separator in text:
            # Other compilers let a comma end a field early too.
            text = text[: text.index(self.modes.separator)]
            width, is_short = len(text) + 1, False
        else:
            is_short = len(text) < width
        self.column += width
        self.answers["size"] = int(self.answers["size"]) + len(text)
        if is_short and self.modes.pad == "no":
            raise self._end_of_record()
        if is_text:
            store_text(item.memory, text[max(width - len(item.memory), 0) :])
        else:
            self._convert(item, text.lstrip(" \t"), edit)
        if is_short and not self.advancing:
            raise self._end_of_record()

    def _end_of_record(self) -> IoProblem:
        message = f"end of record on {self.unit}"
        return IoProblem(message) if self.advancing else IoProblem(message, IOSTAT_EOR)

    def _convert(self, item: IoItem, text: str, edit: Edit) -> None:
        number = text.replace(" ", "0" if self.modes.blank == "zero" else "") or "0"
        if item.category == "logical":
            read_logical(item, text)
        elif edit.name in ("b", "o", "z"):
            read_bits(item, number, edit.name)
        elif item.category == "integer":
            read_integer(item, number)
        else:
            if sign := _NO_DIGITS.match(number):  # Other compilers read `.`, `-` and `e5` as zero too.
                number = f"{sign[0]}0{number[sign.end() :]}"
            read_real(item, number, self.modes, edit.digits or 0)

    def finish(self) -> None:
        super().finish()
        if not self.advancing and isinstance(self.unit, ExternalUnit):
            self._record.column = self.column
            self.unit.partly_read = self._record


class _Value(NamedTuple):
    text: str
    is_quoted: bool = False


class ListRead(DataTransfer):
    comment = ""
    """What makes the rest of a record a comment."""

    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self.seek()
        self.next_record()
        self._category = ""
        self._word = re.compile(rf"[^ \t/{self.modes.separator}{self.comment}]*")
        self.values = self.scan()

    def next_record(self) -> None:
        record = self.unit.take_record()
        self.text, self.column = record.text, record.column

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.column)
        self.column = found.end() if found else self.column
        return found

    def next_character(self) -> str:
        """The first that is not blank, in this record or a later one."""
        while self.take(_BLANKS) and self.text[self.column : self.column + 1] in ("", self.comment):
            self.next_record()
        return self.text[self.column]

    def ends_values(self) -> bool:
        return self.next_character() == "/"

    def scan(self) -> Iterator[_Value | None]:
        """`None` leaves an item as it is. A record is read only when a value is wanted from it."""
        after_value = False
        while not self.ends_values():
            if self.text[self.column] == self.modes.separator:
                self.column += 1
                if not after_value:
                    yield None
                after_value = False
            else:
                times = self.take(_REPEAT)
                yield from repeat(self._value(), int(times[1]) if times else 1)
                after_value = True

    def _value(self) -> _Value | None:
        first = self.text[self.column : self.column + 1]
        if first in ("'", '"'):
            pieces = [self._enclosed(first)]
            while self.text.startswith(first, self.column):
                pieces.append(self._enclosed(first))
            return _Value(first.join(pieces), is_quoted=True)
        if first == "(" and self._category == "complex":
            return _Value(f"({self._enclosed(')')})")
        word = self.take(self._word)
        return _Value(word[0]) if word and word[0] else None

    def _enclosed(self, closer: str) -> str:
        """What lies between this column and `closer`, which may be in a later record."""
        pieces, start = [], self.column + 1
        while (end := self.text.find(closer, start)) < 0:
            pieces.append(self.text[start:])
            self.next_record()
            start = 0
        self.column = end + 1
        return "".join((*pieces, self.text[start:end]))

    def item(self, item: IoItem) -> bool:
        """Gives whether there may be more values."""
        self._category = item.category
        for value in self.values:
            if value:
                self._store(item, value)
            return True
        return False

    def _store(self, item: IoItem, value: _Value) -> None:
        if item.category == "character":
            store_text(item.memory, value.text)
            return
        texts = value.text[1:-1].split(self.modes.separator) if value.text[:1] == "(" else [value.text]
        if value.is_quoted or len(texts) != len(item.parts()) or (value.text[0] == "(") != (len(texts) == 2):
            raise unreadable(value.text, item)
        for part, text in zip(item.parts(), texts, strict=True):
            if part.category == "real":
                read_real(part, text.strip(" \t"), self.modes)
            else:
                (read_integer if part.category == "integer" else read_logical)(part, text)

    def finish(self) -> None:
        """The rest of the record is skipped."""


class UnformattedRead(DataTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        unit = self.unit
        assert not isinstance(unit, InternalUnit)
        self._swaps_bytes = unit.swaps_bytes
        self._source: ExternalUnit | BytesIO = (
            unit
            if isinstance(unit, ExternalUnit) and unit.access == "stream"
            else BytesIO(unit.take_unformatted_record())
        )

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        if isinstance(self._source, ExternalUnit):
            with self._source.lock:
                self.seek()
                memory[:] = self._source.take_bytes(len(memory))
            if self.position is not None:
                self.position += len(memory)
        elif self._source.readinto(memory) < len(memory):
            raise IoProblem(f"the record on {self.unit} is shorter than the items to read")
        if self._swaps_bytes:
            swap_bytes(category, memory, kind_or_count)

    def finish(self) -> None:
        if isinstance(self._source, ExternalUnit):
            with self._source.lock:
                self.seek()
