"""Namelist input and output, as in `&run steps = 7, grid(:, 2) = 3*0, points(1)%tag = 4 /`.

A statement first gathers a copy of each variable of the group. `_Part` is a scalar or an array in such a
copy, at any depth of components. Input finds the parts that a name selects, and reads a value for each of
their scalars as list-directed input does. Output is laid out as gfortran does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from math import prod

from compiler_core.lower.io.layouts import Layout
from compiler_core.patterns import regex
from compiler_core.records import NamedTuple
from compiler_core.runtime.fortran.fields import listed_value
from compiler_core.runtime.fortran.memory import IoItem
from compiler_core.runtime.fortran.reading import ListRead
from compiler_core.runtime.fortran.transfers import ControlList, DataTransfer
from compiler_core.runtime.fortran.units import InternalUnit
from compiler_core.runtime.fortran.writing import deliver
from compiler_core.runtime.outcomes import IoProblem

_STEP = r"[a-z][\w$]*(?:[ \t]*\([-+\d:, \t]*\)){0,2}"
_DESIGNATOR = regex(rf"{_STEP}(?:[ \t]*%[ \t]*{_STEP})*", re.ASCII | re.IGNORECASE)
_ASSIGNED = regex(rf"{_DESIGNATOR.pattern}[ \t]*=", _DESIGNATOR.flags)
_GROUP_OR_COMMENT = regex(r"!.*|[&$](\w+)", re.ASCII)
_NUMBERS_ON_A_LINE = 6


class _Part(NamedTuple):
    layout: Layout
    memory: memoryview

    def element(self, number: int) -> _Part:
        size = self.layout.element_bytes
        return _Part(self.layout._replace(bounds=()), self.memory[number * size : (number + 1) * size])

    def elements(self) -> Iterator[_Part]:
        return map(self.element, range(_size(self.layout)))

    def components(self) -> Iterator[_Part]:
        for inner in self.layout.components:
            yield _Part(inner, self.memory[inner.offset : inner.offset + _size(inner) * inner.element_bytes])

    def scalars(self) -> Iterator[IoItem]:
        for element in self.elements():
            if self.layout.category != "derived":
                yield IoItem(self.layout.category, self.layout.kind, element.memory)
            for component in element.components():
                yield from component.scalars()


def _size(layout: Layout) -> int:
    return prod(extent for _, extent in layout.bounds)


def _selected(subscript: str, lower: int, extent: int) -> range:
    """The offsets that a subscript or a triplet selects. Raises `ValueError` if it is wrong."""
    first, *rest = subscript.split(":")
    last, stride = (*rest, "")[:2] if rest else (first, "")
    step, end = int(stride or 1), int(last) - lower if last else extent - 1
    offsets = range(int(first) - lower if first else 0, end + (1 if step > 0 else -1), step)
    is_inside = offsets and offsets[0] in range(extent) and offsets[-1] in range(extent)
    if not subscript or len(rest) > 2 or not is_inside:
        raise ValueError(subscript)
    return offsets


def _section(array: _Part, subscripts: str, runs_on: bool) -> Iterator[_Part]:
    """Other compilers let the values for one element run on into the elements after it."""
    axes, stride = [], 1
    for subscript, (lower, extent) in zip(subscripts.split(","), array.layout.bounds, strict=True):
        axes.append([offset * stride for offset in _selected(subscript, lower, extent)])
        stride *= extent
    numbers = map(sum, product(*reversed(axes)))
    return map(array.element, range(next(numbers), stride) if runs_on and ":" not in subscripts else numbers)


def _substring(string: _Part, bounds: str) -> _Part:
    offsets = _selected(bounds, 1, len(string.memory))
    if string.layout.category != "character" or bounds.count(":") != 1:
        raise ValueError(bounds)
    return _Part(
        string.layout._replace(element_bytes=len(offsets)), string.memory[offsets.start : offsets.stop]
    )


def _named(candidates: Sequence[_Part], steps: Sequence[str]) -> Iterator[IoItem]:
    """The scalars that a designator selects, given its text between the `%` signs."""
    name, *lists = steps[0].replace(")", "").split("(")
    (part,) = (candidate for candidate in candidates if candidate.layout.name == name)
    is_section = lists and part.layout.bounds
    for element in _section(part, lists.pop(0), len(steps) == 1) if is_section else part.elements():
        if steps[1:] and not lists:
            yield from _named([*element.components()], steps[1:])
        elif steps[1:] or lists[1:]:
            raise ValueError(steps[0])
        else:
            yield from (_substring(element, lists[0]) if lists else element).scalars()


class NamelistTransfer(DataTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        self.group = control.format
        self.variables: list[_Part] = []
        self.bounds: list[tuple[int, int]] = []
        """Of the variable that comes next."""

    def add(self, layout: Layout, memory: memoryview, element_bytes: int) -> None:
        layout = layout._replace(bounds=self.bounds, element_bytes=element_bytes)
        self.variables.append(_Part(layout, memoryview(bytearray(memory))))
        self.bounds = []


class NamelistRead(NamelistTransfer, ListRead):
    comment = "!"

    def finish(self) -> None:
        self._find_group()
        while (character := self.next_character()) not in "/&$":
            if character in (",", self.modes.separator):
                self.column += 1
            else:
                self._assignment()
        if character != "/" and not self.text[self.column + 1 :].lower().startswith("end"):
            raise IoProblem(f"the namelist `{self.group}` on {self.unit} does not end with `/`")

    def _find_group(self) -> None:
        while True:
            for found in _GROUP_OR_COMMENT.finditer(self.text, self.column):
                if found[1] and found[1].lower() == self.group:
                    self.column = found.end()
                    return
            self.next_record()

    def ends_values(self) -> bool:
        return self.next_character() in "/&$" or bool(_ASSIGNED.match(self.text, self.column))

    def _assignment(self) -> None:
        rest = self.text[self.column :].split()[0]
        designator = self.take(_DESIGNATOR)
        if not designator or self.next_character() != "=":
            raise IoProblem(f"a name and `=` are expected at '{rest}' in the namelist `{self.group}`")
        self.column += 1
        self.values = self.scan()
        try:
            for item in _named(self.variables, re.sub(r"\s", "", designator[0].lower()).split("%")):
                if not self.item(item):
                    return
        except ValueError:
            raise IoProblem(f"`{designator[0]}` is not in the namelist `{self.group}`") from None
        if any(self.values):
            raise IoProblem(f"`{designator[0]}` has too many values in the namelist `{self.group}`")


class NamelistWrite(NamelistTransfer):
    def __init__(self, control: ControlList) -> None:
        super().__init__(control)
        if not self.modes.has_delim:
            self.modes = self.modes.changed({"delim": "quote"})  # Or it could not be read back.

    def finish(self) -> None:
        lines = (line for part in self.variables for line in self._lines(part.layout.name.upper(), part))
        records = [f"&{self.group.upper()}", *lines, " /"]
        is_one_record = isinstance(self.unit, InternalUnit) and self.unit.count == 1
        deliver(self, [" ".join(records)] if is_one_record else records)

    def _lines(self, name: str, part: _Part) -> Iterator[str]:
        if part.layout.category != "derived":
            yield from self._values(f" {name}=", part)
            return
        ranges = (range(lower, lower + extent) for lower, extent in reversed(part.layout.bounds))
        for position, element in zip(product(*ranges), part.elements(), strict=True):
            subscripts = f"({','.join(map(str, position[::-1]))})" if position else ""
            for component in element.components():
                yield from self._lines(f"{name}{subscripts}%{component.layout.name.upper()}", component)

    def _values(self, line: str, part: _Part) -> Iterator[str]:
        category = part.layout.category
        is_bare = category == "character" and self.modes.delim == "none"
        texts = (listed_value(item, self.modes) for item in part.scalars())
        numbers = 1  # The name counts as one.
        for text, run in groupby(texts):
            times = sum(1 for _ in run)
            if category == "complex":
                text = text.strip()
            elif category == "integer" or (category == "real" and times > 1):
                text = text.strip().ljust(len(text))
            line += f" {times}*" * (times > 1) + text + self.modes.separator * (not is_bare)
            numbers += 2 if category == "complex" else 1
            if numbers >= _NUMBERS_ON_A_LINE:
                yield line
                line, numbers = " ", 0
        yield line
