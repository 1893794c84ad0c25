"""Reads from an ELF object where its code is, and the line of each instruction.

The line table is DWARF's (version 4, section 6.2): a program whose steps advance an address and a line.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO

from compiler_core.records import NamedTuple

_SECTION, _SYMBOL, _RELOCATION = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ"), struct.Struct("<QQq")
_COPY, _ADVANCE_ADDRESS, _ADVANCE_LINE, _ADD_CONSTANT, _ADVANCE_FIXED = 1, 2, 3, 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2


class _Section(NamedTuple):
    name: int
    offset: int
    size: int
    link: int


class ObjectFile:
    def __init__(self, binary: bytes) -> None:
        self._binary = binary
        (start,), (count, names) = struct.unpack_from("<Q", binary, 40), struct.unpack_from("<HH", binary, 60)
        headers = _SECTION.iter_unpack(binary[start : start + count * _SECTION.size])
        self._sections = [_Section(header[0], *header[4:7]) for header in headers]
        self._named = {self._string(self._sections[names], s.name): s for s in self._sections}

    def _data(self, section: _Section) -> bytes:
        return self._binary[section.offset : section.offset + section.size]

    def _string(self, table: _Section, offset: int) -> str:
        start = table.offset + offset
        return self._binary[start : self._binary.index(0, start)].decode("utf-8", "surrogateescape")

    def code_around(self, symbol: str) -> tuple[int, bytes]:
        """A function's offset in its section, and the section."""
        table = self._named[".symtab"]
        for name, _, _, section, value, _ in _SYMBOL.iter_unpack(self._data(table)):
            if self._string(self._sections[table.link], name) == symbol:
                return value, self._data(self._sections[section])
        raise KeyError(symbol)

    def line_at(self, offset: int) -> int:
        """0 if it has none. An instruction that LLVM merged from several lines counts for the one before."""
        found = 0
        for address, line in self._rows():
            if address > offset:
                break
            found = 0 if line is None else line or found
        return found

    def _rows(self) -> Iterator[tuple[int, int | None]]:
        """A row without a line ends a function."""
        program = BytesIO(self._data(self._named[".debug_line"]))
        relocations = _RELOCATION.iter_unpack(self._data(self._named[".rela.debug_line"]))
        addends = {offset: addend for offset, _, addend in relocations}
        length, _, header, unit, _, _, line_base, line_range, first_special = struct.unpack(
            "<IHIBBBbBB", program.read(16)
        )
        operands = program.read(first_special - 1)
        program.seek(10 + header)
        address, line = 0, 1
        while program.tell() < length + 4:
            step = program.read(1)[0]
            if step >= first_special:
                address += (step - first_special) // line_range * unit
                line += line_base + (step - first_special) % line_range
                yield address, line
            elif step == 0:
                size, kind = _number(program), program.read(1)[0]
                if kind == _END_SEQUENCE:
                    yield address, None
                    line = 1
                address = addends[program.tell()] if kind == _SET_ADDRESS else address
                program.read(size - 1)
            elif step == _COPY:
                yield address, line
            elif step == _ADVANCE_ADDRESS:
                address += _number(program) * unit
            elif step == _ADVANCE_LINE:
                line += _number(program, is_signed=True)
            elif step == _ADD_CONSTANT:
                address += (255 - first_special) // line_range * unit
            elif step == _ADVANCE_FIXED:
                address += int.from_bytes(program.read(2), "little")
            else:
                for _ in range(operands[step - 1]):
                    _number(program)


def _number(program: BytesIO, is_signed: bool = False) -> int:
    """In LEB128."""
    value, bits, byte = 0, 0, 0x80
    while byte & 0x80:
        byte = program.read(1)[0]
        value, bits = value | (byte & 0x7F) << bits, bits + 7
    return value - (1 << bits) if is_signed and byte & 0x40 else value
