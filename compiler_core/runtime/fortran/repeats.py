"""Carries out the records of the output queue, and those of a loop all together.

A loop's turns leave records that differ only in their items. The first turn is carried out as any other,
which finds its errors. It also gives a *template* of fixed text and fields:

    write (10, '(i4, " =", f6.2)') i, x      [field i4, " =", field f6.2, "\\n"]

Each field is then converted for all the other turns at once, and the unit gets their text in one piece.
"""

from __future__ import annotations

import re
import struct
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat

from compiler_core.lower.io.formats import Edit
from compiler_core.records import NamedTuple
from compiler_core.runtime.fortran.converters import Converter, converter
from compiler_core.runtime.fortran.memory import IoItem, items_in, load_text
from compiler_core.runtime.fortran.statements import IoStatements
from compiler_core.runtime.fortran.transfers import ControlList, FormattedTransfer
from compiler_core.runtime.fortran.units import ExternalUnit
from compiler_core.runtime.outcomes import Failure, IoProblem
from compiler_core.spec.services import CATEGORIES

QUEUED = (
    *("end_io", "specify_text", "begin_list_write", "begin_formatted_write", "begin_unformatted_write"),
    *(f"write_{category}" for category in CATEGORIES),
)
"""The services, by their numbers in a record."""

_END, _SPECIFY, _LIST, _FORMATTED, _UNFORMATTED, _FIRST_ITEM = range(6)
_HEADER = struct.Struct("<qqihh")
_FEWEST_TURNS, _MOST_RECORDS_A_TURN = 4, 64
_MOST_BYTES_A_TURN, _TURNS_A_BLOCK = 4096, 256


class _Record(NamedTuple):
    place: int
    number: int
    """The unit, the items' kind, or the length of a specifier's keyword."""
    size: int
    service: int
    handle: int
    start: int
    """Where its bytes are."""


class _Field(NamedTuple):
    start: int
    converter: Converter


class _NoTemplate(Exception):
    pass


class _FormatTemplate(FormattedTransfer):
    """Its column counts only the blanks that wait for the next text."""

    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self.pieces: list[str | _Field] = []
        self.start = 0

    def _control(self, edit: Edit) -> None:
        if edit.name in ("t", "tl"):
            raise _NoTemplate
        super()._control(edit)

    def field(self, item: IoItem, edit: Edit) -> None:
        self.literal("")
        size = len(item.memory)
        self.pieces.append(_Field(self.start, converter(item.category, item.kind, size, edit, self.modes)))
        self.start += size

    def literal(self, text: str) -> None:
        self.pieces.append(" " * self.column + text)
        self.column = 0

    def next_record(self) -> None:
        self.pieces.append("\n")


class Queued:
    def __init__(self, statements: IoStatements, guarded: Callable[..., object]) -> None:
        """`guarded` takes a record's place, then a function and its arguments."""
        self._statements, self._guarded = statements, guarded
        self.begun = 0
        """How many statements were carried out one by one."""

    def carry_out(self, data: bytes) -> None:
        at = next_try = 0
        while at < len(data):
            record = _record_at(data, at)
            if _LIST <= record.service <= _UNFORMATTED and at >= next_try:
                turn, turns = _loop_at(data, record)
                for first in turn:
                    self._guarded(first.place, self._one, data, first)
                if turn:
                    length = turn[-1].start - at
                    is_done = self._guarded(record.place, self._all, data, turn, length, turns - 1)
                    at, next_try = at + length * (turns if is_done else 1), at + length * turns
                    continue
            self._guarded(record.place, self._one, data, record)
            at = record.start + record.size

    def _one(self, data: bytes, record: _Record) -> None:
        _, number, size, service, handle, start = record
        statements, memory = self._statements, memoryview(data)[start : start + size]
        if service >= _FIRST_ITEM:
            statements.items(CATEGORIES[service - _FIRST_ITEM], handle, memory, number)
        elif service == _END:
            statements.end(handle, 0)
        elif service == _SPECIFY:
            statements.specify_text(handle, memory[:number], memory[number:])
        else:
            self.begun += 1
            statements.begin(QUEUED[service].removeprefix("begin_"), number, memory, handle)

    def _all(self, data: bytes, turn: Sequence[_Record], length: int, turns: int) -> bool:
        """The turns after the first. False if they must be carried out one by one."""
        unit = self._statements.connections.external(turn[0].number)
        if unit is None or unit.swaps_bytes:
            return False
        try:
            if unit.form == "unformatted":
                output, is_advancing = (
                    bytes(_gathered(data, [*_unformatted(turn, unit, length)], length, turns)),
                    True,
                )
            else:
                pieces, is_advancing = _template(data, turn, unit)
                columns = zip(*_columns(data, pieces, length, turns), strict=True)
                output = "".join(chain.from_iterable(columns)).encode("latin-1")
        except (_NoTemplate, IoProblem):
            return False
        try:
            with unit.lock:
                unit.put_bytes(output)
                unit.partly_written = not is_advancing
        except OSError as error:
            raise Failure(error.strerror or f"{unit} does not allow this") from None
        return True


def _record_at(data: bytes, at: int) -> _Record:
    return _Record._make((*_HEADER.unpack_from(data, at), at + _HEADER.size))


def _loop_at(data: bytes, begin: _Record) -> tuple[Sequence[_Record], int]:
    """The records of one turn of a loop that starts here, and how many turns there are."""
    first = begin.start - _HEADER.size
    length = data.find(data[first : begin.start], begin.start, first + _MOST_BYTES_A_TURN) - first
    if length <= 0 or not data.startswith(data[first : begin.start], first + (_FEWEST_TURNS - 1) * length):
        return (), 0
    turn, at = list[_Record](), first
    while at < first + length and len(turn) < _MOST_RECORDS_A_TURN:
        turn.append(record := _record_at(data, at))
        at = record.start + record.size
        if record.handle != begin.handle or (
            _LIST <= record.service <= _UNFORMATTED and record.number != begin.number
        ):
            return (), 0
    if at != first + length or turn[-1].service != _END:
        return (), 0
    shape = tuple(
        (data[start - _HEADER.size : start + size * (service < _FIRST_ITEM)], size * (service >= _FIRST_ITEM))
        for _, _, size, service, _, start in turn
    )
    found = _pattern(shape).match(data, _after_like_blocks(data, turn, first, length))
    assert found
    return turn, (found.end() - first) // length


def _after_like_blocks(data: bytes, turn: Sequence[_Record], at: int, length: int) -> int:
    """Passes over turns a block at a time, by blanking their items. A pattern takes ten times as long."""
    items = (record for record in turn if record.service >= _FIRST_ITEM)
    free = [byte - at for record in items for byte in range(record.start, record.start + record.size)]
    blank, size, header = bytes(_TURNS_A_BLOCK), length * _TURNS_A_BLOCK, data[at : at + _HEADER.size]
    model = bytearray(data[at : at + length])
    for byte in free:
        model[byte] = 0
    while at + size <= len(data) and data.startswith(header, at + size - length):
        block = bytearray(data[at : at + size])
        for byte in free:
            block[byte::length] = blank
        if block != model * _TURNS_A_BLOCK:
            break
        at += size
    return at


@lru_cache(maxsize=256)
def _pattern(shape: tuple[tuple[bytes, int], ...]) -> re.Pattern[bytes]:
    turn = b"".join(re.escape(fixed) + b".{%d}" % free for fixed, free in shape)
    return re.compile(b"(?:%s)*+" % turn, re.DOTALL)


def _template(data: bytes, turn: Sequence[_Record], unit: ExternalUnit) -> tuple[list[str | _Field], bool]:
    """With whether its last record ends."""
    pieces, is_advancing, records = list[str | _Field](), True, iter(turn)
    for begin in records:
        specifiers, items = dict[str, str | int](), list[tuple[int, IoItem]]()
        for _, number, size, service, _, start in records:
            memory = memoryview(data)[start : start + size]
            if service == _END:
                break
            if service == _SPECIFY:
                specifiers[load_text(memory[:number])] = load_text(memory[number:]).rstrip(" ").lower()
                continue
            for item in items_in(CATEGORIES[service - _FIRST_ITEM], memory, number):
                items.append((start, item))
                start += len(item.memory)
        control = ControlList(
            unit, specifiers, data[begin.start : begin.start + begin.size].decode("latin-1"), {}
        )
        if begin.service == _FORMATTED:
            template = _FormatTemplate(control)
            for template.start, item in items:
                template.item(item)
            template.finish()
            is_advancing = template.advancing
            template.next_record() if is_advancing else template.literal("")
            pieces += template.pieces
        else:
            pieces += _listed(items, control)
            is_advancing = True
    return pieces, is_advancing


def _listed(items: Iterable[tuple[int, IoItem]], control: ControlList) -> Iterator[str | _Field]:
    modes, is_after_string = control.unit.modes.changed(control.specifiers), False
    for start, item in items:
        is_string = item.category == "character" and modes.delim == "none"
        yield " " * (not (is_string and is_after_string))
        yield _Field(start, converter(item.category, item.kind, len(item.memory), None, modes))
        is_after_string = is_string
    yield "\n"


def _unformatted(turn: Sequence[_Record], unit: ExternalUnit, length: int) -> Iterator[int | bytes]:
    """Each byte of the next turn's output, or where it is."""
    own = list[int]()
    for record in turn:
        if record.service >= _FIRST_ITEM:
            own += range(record.start + length, record.start + length + record.size)
        elif record.service == _END:
            marker = b"" if unit.access == "stream" else struct.pack("<i", len(own))
            ends = [bytes([byte]) for byte in marker]
            yield from chain[int | bytes](ends, own, ends)
            own = []


def _columns(data: bytes, pieces: Iterable[str | _Field], length: int, turns: int) -> Iterator[Iterable[str]]:
    text = ""
    for piece in pieces:
        if isinstance(piece, str):
            text += piece
            continue
        if text:
            yield repeat(text, turns)
        text, code = "", piece.converter.code
        size, first = struct.calcsize(code), piece.start + length
        values: Sequence[object]
        if code.endswith("s"):
            values = [data[at : at + size] for at in range(first, first + turns * length, length)]
        else:
            values = array(code, _gathered(data, range(first, first + size), length, turns))
        yield piece.converter.all_of(values)
    yield repeat(text, turns)


def _gathered(data: bytes, sources: Sequence[int | bytes], length: int, turns: int) -> bytearray:
    """For each turn the same bytes: fixed ones, or those that lie so far after these places."""
    found = bytearray(len(sources) * turns)
    for at, source in enumerate(sources):
        column = (
            source * turns if isinstance(source, bytes) else data[source : source + turns * length : length]
        )
        found[at :: len(sources)] = column
    return found
