"""From the words of a call to the function that serves it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from compiler_core.runtime.fortran.connections import Connections
from compiler_core.runtime.fortran.ieee_state import ieee_state, set_aside, set_ieee_state
from compiler_core.runtime.fortran.memory import memory_at
from compiler_core.runtime.fortran.random_numbers import RandomNumbers
from compiler_core.runtime.fortran.statements import IoStatements, Services
from compiler_core.runtime.fortran.system import execute_command_line, system, system_services
from compiler_core.runtime.outcomes import Failure
from compiler_core.spec.services import SERVICES, Parameter


def _signed(word: int) -> int:
    return (word + 2**63) % 2**64 - 2**63


def _flush(files: Callable[[], None]) -> None:
    try:
        files()
    except OSError as error:
        raise Failure(f"cannot write a file: {error.strerror}") from error


class FortranServices:
    """The services for one run of a program, which any of its threads may call."""

    def __init__(self, command: Sequence[str]) -> None:
        """`command` is the program's name and its arguments."""
        self._connections = Connections()
        self.statements = IoStatements(self._connections)
        self._uses_ieee_state = False
        flush_all = partial(_flush, self._connections.flush_all)
        self._functions: Services = {
            **self.statements.services(),
            **system_services(command),
            **RandomNumbers().services(),
            "execute_command_line": partial(execute_command_line, flush_all),
            "system": partial(system, flush_all),
            "ieee_state": ieee_state,
            "set_ieee_state": set_ieee_state,
            "flush_all": flush_all,
            "flush_unit": lambda number: _flush(partial(self._connections.flush_if_open, number)),
        }

    def call(self, name: str, *words: int) -> int:
        """Addresses are in this process. Raises `Stop` or `Failure` if the program must end."""
        rest = iter(words)
        arguments = [
            _signed(next(rest))
            if parameter is Parameter.NUMBER
            else memory_at(next(rest), _signed(next(rest)))
            for parameter in SERVICES[name]
        ]
        if name.endswith("ieee_state"):
            self._uses_ieee_state = True
        elif self._uses_ieee_state:
            with set_aside():
                return int(self._functions[name](*arguments) or 0)
        return int(self._functions[name](*arguments) or 0)

    def apart(self) -> AbstractContextManager[object]:
        """For work that must neither see nor change the program's IEEE flags and modes."""
        return set_aside() if self._uses_ieee_state else nullcontext()

    def close(self) -> None:
        """Writes what the files still hold. Raises `Failure` if some of it is lost."""
        _flush(self._connections.finish_all)
