"""I/O statements, each of which is several calls that share a handle.

After a problem the rest of a statement does nothing, and its end reports the problem.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import field
from functools import partial
from itertools import count

from compiler_core.lower.io import layouts
from compiler_core.lower.io.formats import BadFormat
from compiler_core.records import mutable
from compiler_core.runtime.fortran.connections import Answers, Connections
from compiler_core.runtime.fortran.memory import load_text, store_integer, store_text, to_system
from compiler_core.runtime.fortran.namelists import NamelistRead, NamelistTransfer, NamelistWrite
from compiler_core.runtime.fortran.reading import FormattedRead, ListRead, UnformattedRead
from compiler_core.runtime.fortran.transfers import ControlList, DataTransfer
from compiler_core.runtime.fortran.units import InternalUnit
from compiler_core.runtime.fortran.writing import FormattedWrite, ListWrite, UnformattedWrite
from compiler_core.runtime.outcomes import Failure, IoProblem
from compiler_core.spec.services import CATEGORIES, CHOICES, FILE_STATEMENTS

Services = dict[str, Callable[..., int | None]]

_TRANSFERS: dict[str, type[DataTransfer]] = {
    "list_read": ListRead,
    "list_write": ListWrite,
    "namelist_read": NamelistRead,
    "namelist_write": NamelistWrite,
    "formatted_read": FormattedRead,
    "formatted_write": FormattedWrite,
    "unformatted_read": UnformattedRead,
    "unformatted_write": UnformattedWrite,
}


@mutable
class _Statement:
    connections: Connections
    name: str
    unit: int
    format: str
    internal: InternalUnit | None
    specifiers: dict[str, str | int] = field(default_factory=dict)
    answers: Answers = field(default_factory=lambda: {"iostat": 0, "id": 0})
    transfer: DataTransfer | None = None
    problem: IoProblem | None = None
    is_finished: bool = False

    def fail(self, problem: IoProblem) -> None:
        self.problem = problem
        self.answers |= {"iostat": problem.iostat, "iomsg": str(problem)}

    @contextmanager
    def _catching(self) -> Iterator[None]:
        try:
            yield
        except IoProblem as problem:
            self.fail(problem)
        except BadFormat as error:
            self.fail(IoProblem(str(error)))
        except OSError as error:
            message = error.strerror or f"unit {self.unit} does not allow this"
            self.fail(IoProblem(message, error.errno) if error.errno else IoProblem(message))

    def _started(self) -> DataTransfer:
        """Not before the first item, as the specifiers come after the statement's beginning."""
        if self.transfer is None:
            style, _, action = self.name.partition("_")
            form = "unformatted" if style == "unformatted" else "formatted"
            unit = self.internal or self.connections.for_transfer(self.unit, action, form, self.specifiers)
            self.transfer = _TRANSFERS[self.name](
                ControlList(unit, self.specifiers, self.format, self.answers)
            )
        return self.transfer

    def items(self, category: str, memory: memoryview, kind_or_count: int) -> None:
        if not self.problem:
            with self._catching():
                self._started().items(category, memory, kind_or_count)

    def namelist(self) -> NamelistTransfer | None:
        if not self.problem:
            with self._catching():
                self._started()
        return self.transfer if isinstance(self.transfer, NamelistTransfer) else None

    def finish(self) -> None:
        if self.problem or self.is_finished:
            return
        self.is_finished = True
        with self._catching():
            if self.name in _TRANSFERS:
                self._started().finish()
            else:
                self.answers |= getattr(self.connections, self.name)(self.unit, self.specifiers)


class IoStatements:
    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self._handles = count(1)
        self._active: dict[int, _Statement] = {}

    def services(self) -> Services:
        return {
            "internal_input": self._internal_input,
            "internal_output": lambda length, records: self.connections.add_internal(
                InternalUnit(length, records)
            ),
            **{f"begin_{name}": partial(self.begin, name) for name in (*FILE_STATEMENTS, *_TRANSFERS)},
            "specify_text": self.specify_text,
            "specify_number": self._specify_number,
            **{
                f"{way}_{category}": partial(self.items, category)
                for way in ("read", "write")
                for category in CATEGORIES
            },
            "namelist_bounds": self._namelist_bounds,
            "namelist_variable": self._namelist_variable,
            "copy_namelist_variable": self._copy_namelist_variable,
            "report": self._report,
            "copy_internal": self._copy_internal,
            "end_io": self.end,
        }

    def _internal_input(self, text: memoryview, length: int, records: int) -> int:
        return self.connections.add_internal(InternalUnit(length, records, load_text(text)))

    def begin(self, name: str, unit: int, format_: memoryview | None = None, handle: int = 0) -> int:
        """The output queue brings handles of its own, which are negative."""
        handle, internal = handle or next(self._handles), self.connections.take_internal(unit)
        text = load_text(format_) if format_ else ""
        self._active[handle] = _Statement(self.connections, name, unit, text, internal)
        return handle

    def specify_text(self, handle: int, keyword: memoryview, text: memoryview) -> None:
        statement, key, value = self._active[handle], load_text(keyword), load_text(text).rstrip(" ")
        if key in CHOICES and (value := value.lower()) not in CHOICES[key]:
            statement.fail(IoProblem(f"{key}='{value}' is not supported"))
        statement.specifiers[key] = value

    def _specify_number(self, handle: int, keyword: memoryview, number: int) -> None:
        self._active[handle].specifiers[load_text(keyword)] = number

    def items(self, category: str, handle: int, memory: memoryview, kind_or_count: int) -> None:
        self._active[handle].items(category, memory, kind_or_count)

    def _namelist_bounds(self, handle: int, lower: int, extent: int) -> None:
        if namelist := self._active[handle].namelist():
            namelist.bounds.append((lower, extent))

    def _namelist_variable(
        self, handle: int, layout: memoryview, data: memoryview, element_bytes: int
    ) -> None:
        if namelist := self._active[handle].namelist():
            namelist.add(layouts.parsed(load_text(layout)), data, element_bytes)

    def _copy_namelist_variable(self, handle: int, number: int, variable: memoryview) -> None:
        statement = self._active[handle]
        statement.finish()
        if namelist := statement.namelist():
            variable[:] = namelist.variables[number].memory

    def _report(self, handle: int, keyword: memoryview, variable: memoryview) -> None:
        statement = self._active[handle]
        statement.finish()
        match statement.answers.get(load_text(keyword)):
            case str(text):
                store_text(variable, text)
            case int(number):
                store_integer(variable, number)

    def _copy_internal(self, handle: int, variable: memoryview) -> None:
        statement = self._active[handle]
        statement.finish()
        assert statement.internal
        store_text(variable[: len(statement.internal.text)], statement.internal.text)

    def end(self, handle: int, handled: int) -> int:
        statement = self._active.pop(handle)
        statement.finish()
        if statement.problem and not statement.problem.condition & handled:
            raise Failure(to_system(str(statement.problem)))
        return statement.problem.condition if statement.problem else 0
