"""Splits a file's statements into program units, and gives the ranges of statements that each one has.

Only the few statements that can open or close a unit are parsed. They become markers, which are walked with a
stack of the open units. Statements that no header introduces form a main program without a name.

Most of the code is for files that are being typed. Where a header, `contains`, `interface` or `end` is
missing or half written, the later markers show which it is. The aim is that a mistake stays in its own
procedure, so that the others keep their identity and their cached results.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import field
from itertools import chain, compress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.nodes import UnitId
from compiler_core.query import memo
from compiler_core.records import NamedTuple, mutable
from compiler_core.source.model import Statement
from compiler_core.syntax.declarations import (
    Contains,
    Declaration,
    Generic,
    Header,
    InterfaceStart,
    ModuleProcedure,
    UnitKind,
)
from compiler_core.syntax.expressions import TypeSpec
from compiler_core.syntax.parser import parse, parse_without_headers
from compiler_core.syntax.statements import BadStatement, End, is_include

UNIT_KINDS: dict[str, UnitKind] = {
    "program": "program",
    "module": "module",
    "submodule": "submodule",
    "subroutine": "subroutine",
    "function": "function",
    "procedure": "procedure",
    "block data": "block data",
}
_PROCEDURES = ("subroutine", "function", "procedure")
_MODULES = ("module", "submodule")
_MAY_DELIMIT = regex(
    r"end(?!do|if)|contains|interface|abstract|program|module|submodule|blockdata|[^!]*?(?:subroutine|function)"
)


class Extent(NamedTuple):
    kind: UnitKind
    ranges: tuple[tuple[int, int], ...]
    """The unit's own statements, as half-open ranges of the file's. Contained procedures lie between them."""
    children: tuple[UnitId, ...]

    def of(self, statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
        runs = [statements[start:stop] for start, stop in self.ranges]
        return runs[0] if len(runs) == 1 else tuple(chain.from_iterable(runs))

    def in_file(self, position: int) -> int:
        """Where a statement is among the file's, from its position among the unit's."""
        for start, stop in self.ranges:
            if position < stop - start:
                return start + position
            position -= stop - start
        raise IndexError(position)


class _Marker(NamedTuple):
    role: str
    """`header`, `end`, `contains`, `interface`, `end interface` or `end type`."""
    kind: str = ""
    name: str = ""


@memo
def _marker(statement: Statement) -> _Marker | None:
    if statement.kind == "omp" or not _MAY_DELIMIT.match("".join(statement.text[:1000].lower().split())):
        return None
    match parse(statement):
        case Header(kind, name) if kind != "entry":
            return _Marker("header", kind, name.id if name else "")
        case ModuleProcedure(names):
            return _Marker("header", "procedure", names[0].id)
        case BadStatement(role="opener", construct=kind, names=names) if kind in UNIT_KINDS:
            return _Marker("header", kind, names[0])
        case End(kind, closed) if not kind or kind in UNIT_KINDS:
            return _Marker("end", kind, closed or "")
        case End("interface" | "type" as kind):
            return _Marker(f"end {kind}")
        case InterfaceStart() | BadStatement(role="opener", construct="interface"):
            return _Marker("interface")
        case Contains():
            return _Marker("contains")
    return None


@mutable
class _OpenUnit:
    id: UnitId
    kind: UnitKind
    resume: int
    """Where its current run of own statements starts."""
    ranges: list[tuple[int, int]] = field(default_factory=list)
    children: list[UnitId] = field(default_factory=list)
    has_contains: bool = False
    interfaces: list[str] = field(default_factory=list)
    """The open `interface` blocks and each `body` in them, outermost first."""


class _Splitter:
    """Every statement goes to exactly one unit, however broken the file. Units report their own problems."""

    def __init__(self, path: Path, statements: tuple[Statement, ...]) -> None:
        self.path, self.statements = path, statements
        found = list(map(_marker, statements))
        self.indices = list(compress(range(len(found)), found))
        self.markers = list(filter(None, found))
        self.units: dict[UnitId, Extent] = {}
        self.seen: Counter[tuple[UnitId | None, str]] = Counter()
        self.stack: list[_OpenUnit] = []
        self.gap = 0
        """The first statement after the previous marker."""

    def split(self) -> dict[UnitId, Extent]:
        for position, (index, marker) in enumerate(zip(self.indices, self.markers, strict=True)):
            self._adopt_gap(index, marker)
            if not (self.stack and self.stack[-1].interfaces and self._in_interface(position, index, marker)):
                self._delimit(position, index, marker)
            self.gap = index + 1
        if not self.stack and self.gap < len(self.statements):
            self._open("program", "", self.gap)
        while self.stack:
            self._close(len(self.statements))
        return self.units

    def _open(self, kind: UnitKind, name: str, index: int) -> None:
        host = self.stack[-1] if self.stack else None
        key = host.id if host else None, name
        names, ordinals = (host.id.names, host.id.ordinals) if host else ((), ())
        unit = UnitId(self.path, (*names, name), (*ordinals, self.seen[key]))
        self.seen[key] += 1
        if host:
            host.children.append(unit)
            if host.resume < index:
                host.ranges.append((host.resume, index))
        self.units[unit] = Extent(kind, (), ())
        self.stack.append(_OpenUnit(unit, kind, index))

    def _close(self, stop: int) -> None:
        unit = self.stack.pop()
        self.units[unit.id] = Extent(unit.kind, (*unit.ranges, (unit.resume, stop)), tuple(unit.children))
        if self.stack:
            self.stack[-1].resume = stop

    def _gap_opens_badly(self, index: int) -> bool:
        """Whether the statements since the previous marker start with what may be a half-typed header."""
        first = parse(self.statements[self.gap]) if self.gap < index else None
        return isinstance(first, BadStatement) and first.role != "closer" and not _is_start_of("end", first)

    def _adopt_gap(self, index: int, marker: _Marker) -> None:
        """Open a unit for statements that no header introduces."""
        if not self.stack:
            if self.gap < index or marker.role != "header":
                self._open("program", "", self.gap)
            return
        top = self.stack[-1]
        if not top.has_contains or top.interfaces or self.gap == index or len(self.stack) > 2:
            return
        ends_procedure = marker.role == "end" and (
            (marker.kind in _PROCEDURES and (marker.kind != top.kind or marker.name not in ("", top.id.name)))
            or (marker.kind in ("", top.kind) and self._gap_opens_badly(index) and self.gap + 1 < index)
        )
        if ends_procedure or marker.role in ("contains", "interface"):
            self._open(UNIT_KINDS[marker.kind] if marker.kind in _PROCEDURES else "subroutine", "", self.gap)

    def _in_interface(self, position: int, index: int, marker: _Marker) -> bool:
        """Follow nested interface blocks. False if the marker shows that they were left unclosed."""
        nest = self.stack[-1].interfaces
        in_body = nest[-1] == "body"
        match marker:
            case ("interface", _, _):
                nest.append("interface")
            case ("end interface", _, _):
                del nest[-2 if in_body else -1 :]
            case ("header", "subroutine" | "function", _):
                nest += [] if in_body else ["body"]
            case ("header", kind, _) if kind == "procedure" or self._role(position + 1) == "end interface":
                pass  # `module procedure`, perhaps half typed.
            case ("end", "" | "subroutine" | "function", _) if not in_body and self._gap_opens_badly(index):
                pass
            case ("end", "" | "subroutine" | "function", _) if in_body or not marker.kind:
                nest.pop()
            case ("end", "subroutine" | "function", _) if len(nest) > 1:
                del nest[-2:]
            case ("end type", _, _):
                pass
            case _:
                if not (marker.role == "contains" and self._is_type_bound(index)):
                    nest.clear()
                    return False
        return True

    def _role(self, position: int) -> str:
        return self.markers[position].role if position < len(self.markers) else ""

    def _is_type_bound(self, contains: int) -> bool:
        match parse(self.statements[contains + 1]) if contains + 1 < len(self.statements) else None:
            case Generic() | Declaration(type=None | TypeSpec("procedure")) | End("type"):
                return True
        return False

    def _delimit(self, position: int, index: int, marker: _Marker) -> None:
        if marker.role == "header":
            self._header(position, index, marker)
            return
        top = self.stack[-1]
        if marker.role == "contains":
            top.has_contains |= not self._is_type_bound(index)
        elif marker.role == "end type":
            top.has_contains = bool(top.children)  # That `contains` was the type's after all.
        elif marker.role == "interface":
            top.interfaces.append("interface")
        elif marker.role == "end" and not self._is_half_typed_end(position, index):
            self._end(index, marker)

    def _end(self, index: int, marker: _Marker) -> None:
        of_kind = [unit for unit in reversed(self.stack) if marker.kind in ("", unit.kind)]
        candidates = [unit for unit in of_kind if unit.id.name == marker.name != ""] or of_kind
        if not candidates and marker.kind in _PROCEDURES and self.stack[-1].kind in _MODULES:
            return
        while candidates and self.stack[-1] is not candidates[0]:
            self._close(index)
        self._close(index + 1)

    def _is_half_typed_end(self, position: int, index: int) -> bool:
        """Whether a bare `end` is on its way to `end do`, as the unit's real end is still to come."""
        if self.markers[position].kind or self._role(position + 1) in ("", "header"):
            return False
        if len(self.stack) > 1 and self.indices[position + 1] > index + 1:
            return not is_include(parse(self.statements[index + 1]))
        kind = self.stack[-1].kind
        if kind in _MODULES:
            return self._module_ends_after(position + 1)
        if kind == "program":
            return bool(self.stack[-1].id.name)  # What follows could only be a second main program.
        return self.markers[position + 1][:2] == ("end", kind) and all(
            unit.kind != kind for unit in self.stack[:-1]
        )

    def _header(self, position: int, index: int, marker: _Marker) -> None:
        kind, name = UNIT_KINDS[marker.kind], marker.name
        statement = self.statements[index]
        top = self.stack[-1] if self.stack else None
        if statement.fixed and not (top and top.has_contains):
            plain = parse_without_headers(statement)
            if top is None and isinstance(plain, Header) and plain.name:
                kind, name = UNIT_KINDS[plain.kind], plain.name.id
            elif top and not isinstance(plain, BadStatement | Header):
                return
        if kind not in _PROCEDURES:
            while self.stack:
                self._close(index)
        elif top and not top.has_contains:
            # What follows the procedures tells whether `interface`, `contains` or an `end` is missing here.
            following = self._after_procedures(position)
            if following.role == "end interface":
                top.interfaces += ["interface"] if kind == "procedure" else ["interface", "body"]
                return
            if (
                (top.kind in _MODULES and (following.role == "end" or self._module_ends_after(position)))
                or following[:2] == ("end", top.kind)
                or self._follows_bad_contains(index)
            ):
                top.has_contains = True
            else:
                self._close(index)
        may_be_module = self.stack and (self.stack[0].kind in _MODULES or not self.stack[0].id.name)
        while len(self.stack) > (2 if may_be_module else 1):
            self._close(index)  # An internal procedure cannot contain others.
        self._open(kind, name, index)

    def _module_ends_after(self, position: int) -> bool:
        later = (self.markers[ahead] for ahead in range(position, len(self.markers)))
        return next((marker.role for marker in later if marker.kind in _MODULES), "") == "end"

    def _follows_bad_contains(self, index: int) -> bool:
        previous = parse(self.statements[index - 1])
        return isinstance(previous, BadStatement) and _is_start_of("contains", previous)

    def _after_procedures(self, start: int) -> _Marker:
        """The first marker after a run of whole procedures that contain no others."""
        nest: list[str] = []
        for position in range(start, len(self.markers)):
            marker = self.markers[position]
            if nest and marker.role == ("end" if nest[-1] == "header" else "end interface"):
                nest.pop()
            elif marker.role == ("interface" if nest[-1:] == ["header"] else "header"):
                nest += [] if marker.kind == "procedure" else [marker.role]
            elif marker.role != "end type":
                return _Marker("") if nest else marker
        return _Marker("")


def _is_start_of(keyword: str, bad: BadStatement) -> bool:
    return len(bad.names) == 1 and keyword.startswith(bad.names[0])


def split_into_units(path: Path, statements: tuple[Statement, ...]) -> dict[UnitId, Extent]:
    """In the order in which they start."""
    return _Splitter(path, statements).split()


def delimits(statement: Statement) -> bool:
    return _marker(statement) is not None
