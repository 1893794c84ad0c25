"""Clocks, the command line, the environment, and the ways to stop."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from compiler_core.runtime.fortran.memory import (
    ABSENT,
    from_system,
    items_in,
    load_text,
    store_integer,
    store_text,
)
from compiler_core.runtime.fortran.statements import Services
from compiler_core.runtime.outcomes import Failure, Stop

_NANOSECONDS = 10**9
_TRUNCATED, _MISSING = -1, 1
_NOT_A_COMMAND = 126, 127
"""What a shell exits with if it cannot run or cannot find the command."""
_INVALID_COMMAND = 3


def _stop(message: str, status: int, quiet: int) -> None:
    if not quiet:
        with suppress(OSError):
            os.write(2, f"{message}\n".encode("latin-1"))
    raise Stop(status % 256)


def _stop_with_code(keyword: str, code: int, quiet: int) -> None:
    _stop(f"{keyword} {code}", code, quiet)


def _stop_with_text(keyword: str, status: int, text: memoryview, quiet: int) -> None:
    _stop(f"{keyword} {load_text(text)}".rstrip(" "), status, quiet or (text is ABSENT and not status))


def _date_and_time(date: memoryview, clock: memoryview, zone: memoryview, values: memoryview) -> None:
    now = datetime.now().astimezone()
    milliseconds, offset = now.microsecond // 1000, (now.utcoffset() or timedelta()) // timedelta(minutes=1)
    store_text(date, f"{now:%Y%m%d}")
    store_text(clock, f"{now:%H%M%S}.{milliseconds:03}")
    store_text(zone, f"{now:%z}")
    numbers = now.year, now.month, now.day, offset, now.hour, now.minute, now.second, milliseconds
    kind = len(values) // len(numbers) or 1  # Lowering passes just as many elements as there are numbers.
    for item, number in zip(items_in("integer", values, kind), numbers, strict=False):
        store_integer(item.memory, number)


def _hand_over(text: str | None, value: memoryview, length: memoryview, status: memoryview) -> None:
    store_text(value, text or "")
    store_integer(length, len(text or ""))
    is_cut = value is not ABSENT and len(text or "") > len(value)
    store_integer(status, _MISSING if text is None else _TRUNCATED if is_cut else 0)


def _is_false(logical: memoryview) -> bool:
    return logical is not ABSENT and not any(logical)


def _environment_variable(
    name: memoryview, value: memoryview, length: memoryview, status: memoryview, trims: memoryview
) -> None:
    found = os.environb.get(bytes(name) if _is_false(trims) else bytes(name).rstrip(b" "))
    _hand_over(None if found is None else found.decode("latin-1"), value, length, status)


def _shell(flush: Callable[[], None], command: memoryview) -> subprocess.Popen[bytes]:
    flush()  # The command may read what the program has written.
    return subprocess.Popen(bytes(command).partition(b"\0")[0], shell=True)


def execute_command_line(
    flush: Callable[[], None],
    command: memoryview,
    waits: memoryview,
    exitstat: memoryview,
    cmdstat: memoryview,
    message: memoryview,
) -> None:
    shell = _shell(flush, command)
    store_integer(cmdstat, 0)
    if _is_false(waits):
        return
    store_integer(exitstat, abs(shell.wait()))
    if shell.returncode in _NOT_A_COMMAND:
        if cmdstat is ABSENT:
            raise Failure("the command of `execute_command_line` could not be run")
        store_integer(cmdstat, _INVALID_COMMAND)
        store_text(message, "Invalid command line")


def system(flush: Callable[[], None], command: memoryview, status: memoryview) -> int:
    """Gives the status as C's `system` does."""
    code = _shell(flush, command).wait()
    store_integer(status, as_in_c := code << 8 if code >= 0 else -code)
    return as_in_c


def _fail(message: memoryview) -> None:
    raise Failure(load_text(message))


def system_services(command: Sequence[str]) -> Services:
    words = dict(enumerate(map(from_system, command)))
    started, cpu_started = time.monotonic_ns(), time.process_time_ns()

    def system_clock(rate: int, largest: int) -> int:
        return (time.monotonic_ns() - started) * rate // _NANOSECONDS % (largest + 1)

    return {
        "stop": partial(_stop_with_code, "STOP"),
        "error_stop": partial(_stop_with_code, "ERROR STOP"),
        "stop_text": partial(_stop_with_text, "STOP", 0),
        "error_stop_text": partial(_stop_with_text, "ERROR STOP", 1),
        "abort": partial(_stop, "ABORT", 128 + signal.SIGABRT, False),
        "fail": _fail,
        "getpid": os.getpid,
        "time": lambda: time.time_ns() // _NANOSECONDS,
        "sleep": lambda seconds: time.sleep(max(seconds, 0)),
        "system_clock": system_clock,
        "cpu_nanoseconds": lambda: time.process_time_ns() - cpu_started,
        "date_and_time": _date_and_time,
        "command_argument_count": lambda: len(words) - 1,
        "get_command": partial(_hand_over, " ".join(words.values())),
        "get_command_argument": lambda number, *results: _hand_over(words.get(number), *results),
        "get_environment_variable": _environment_variable,
    }
