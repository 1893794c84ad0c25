"""The units of a program, and the statements that connect, position and describe them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from threading import RLock
from typing import BinaryIO, cast

from compiler_core.runtime.fortran.direct_access import DirectRecords
from compiler_core.runtime.fortran.memory import to_system
from compiler_core.runtime.fortran.modes import Specifiers
from compiler_core.runtime.fortran.units import ExternalUnit, InternalUnit
from compiler_core.runtime.outcomes import IoProblem
from compiler_core.spec.services import ERROR_UNIT, INPUT_UNIT, MODES, NO_UNIT, OUTPUT_UNIT

Answers = dict[str, str | int]
"""By keyword, the values that a statement has for its specifiers' variables."""

_STANDARD = {INPUT_UNIT: (0, "read"), OUTPUT_UNIT: (1, "write"), ERROR_UNIT: (2, "write")}
_STATUS_FLAGS = {
    "unknown": os.O_CREAT,
    "old": 0,
    "new": os.O_CREAT | os.O_EXCL,
    "replace": os.O_CREAT | os.O_TRUNC,
}
_ACTIONS = {"readwrite": (os.O_RDWR, "r+b"), "read": (os.O_RDONLY, "rb"), "write": (os.O_WRONLY, "wb")}
_FIXED_AT_OPEN = ("access", "action", "form")
_FIRST_NEW_UNIT = -10
_IOSTAT_WRONG_ACTION = 5007
"""As in gfortran."""
_UNLIMITED_RECORD = 2**31 - 1


def _path(name: str | int) -> Path:
    if "\0" in str(name):
        raise IoProblem("a file's name contains a null character")
    return Path(os.path.realpath(to_system(str(name))))


def _opened(name: str, status: str, action: str | None) -> tuple[BinaryIO, str]:
    """Without an `action`, it is the most that the file allows."""
    *preferred, last = [action] if action else _ACTIONS
    for attempt in preferred:
        try:
            return _opened(name, status, attempt)
        except OSError:
            continue
    (flags, mode), path = _ACTIONS[last], to_system(name)
    flags |= _STATUS_FLAGS[status]
    # One buffer for both directions needs a file that can be positioned, which a terminal or pipe is not.
    is_duplex = last == "readwrite" and (Path(path).is_char_device() or Path(path).is_fifo())
    try:
        file = open(  # noqa: SIM115 (it lasts until `close`)
            path, mode, 0 if is_duplex else -1, opener=lambda *_: os.open(path, flags, 0o666)
        )
    except OSError as error:
        raise OSError(error.errno, f"cannot open '{name}': {os.strerror(error.errno or 0)}") from error
    return cast(BinaryIO, file), last


class Connections:
    def __init__(self) -> None:
        self._lock = RLock()
        self._internal: dict[int, InternalUnit] = {}
        self._internal_numbers = count(-(2**32), -1)
        self._units: dict[int, ExternalUnit] = {}
        for number, (descriptor, action) in _STANDARD.items():
            file = cast(BinaryIO, os.fdopen(descriptor, _ACTIONS[action][1], closefd=False))
            self._units[number] = ExternalUnit(number, file, action=action, is_standard=True)

    def add_internal(self, unit: InternalUnit) -> int:
        number = next(self._internal_numbers)
        self._internal[number] = unit
        return number

    def take_internal(self, number: int) -> InternalUnit | None:
        return self._internal.pop(number, None)

    def for_transfer(
        self, number: int, action: str, form: str, given: Specifiers
    ) -> ExternalUnit | DirectRecords:
        with self._lock:
            if number >= 0 and number not in self._units:
                self.open(number, {"form": form, "status": "old" if action == "read" else "unknown"})
            unit = self._connected(number)
            if unit.takes_first_form:
                unit.form, unit.takes_first_form = form, False
        if action not in unit.action:
            raise IoProblem(
                f"{unit} is not open for {'reading' if action == 'read' else 'writing'}", _IOSTAT_WRONG_ACTION
            )
        if form != unit.form:
            raise IoProblem(f"{unit} is open for {unit.form} transfers")
        if ("rec" in given) != (unit.access == "direct"):
            mistake = "wrong" if "rec" in given else "needed"
            raise IoProblem(f"{unit} is open for {unit.access} access, so `rec=` is {mistake}")
        return DirectRecords(unit, int(given["rec"])) if "rec" in given else unit

    def external(self, number: int) -> ExternalUnit | None:
        return self._units.get(number)

    def _connected(self, number: int) -> ExternalUnit:
        if number not in self._units:
            raise IoProblem(f"unit {number} is not open")
        return self._units[number]

    def _holder(self, path: Path) -> ExternalUnit | None:
        return next((unit for unit in list(self._units.values()) if unit.path == path), None)

    def open(self, number: int, given: Specifiers) -> Answers:
        if given.get("access") == "append":  # An extension that is older than `position=`.
            given = {**given, "access": "sequential", "position": "append"}
        with self._lock:
            if number == NO_UNIT and "newunit" in given:
                number = next(
                    candidate for candidate in count(_FIRST_NEW_UNIT, -1) if candidate not in self._units
                )
            elif number < 0 and number not in self._units:
                raise IoProblem(f"the unit number {number} is negative")
            unit = self._units.get(number)
            is_other_file = given.get("status") == "scratch" or (
                unit and "file" in given and _path(given["file"]) != unit.path
            )
            if unit is None or is_other_file:
                self.close(number, {})
                unit = self._units[number] = self._connect(number, given)
            elif any(key in given and given[key] != getattr(unit, key) for key in _FIXED_AT_OPEN):
                raise IoProblem(f"{unit} is already open in another way")
            unit.modes = unit.modes.changed(given)
            if given.get("position") == "append" and unit.is_regular:
                unit.move_to(_size(unit))
            elif given.get("position") == "rewind" and unit.is_regular:
                unit.move_to(0)
            return {"newunit": number}

    def _connect(self, number: int, given: Specifiers) -> ExternalUnit:
        status, action = str(given.get("status", "unknown")), given.get("action")
        if int(given.get("recl", given.get("access") != "direct")) < 1:
            raise IoProblem("`open` needs a positive `recl=` here")
        if status == "scratch" and "file" not in given:
            unit = ExternalUnit(number, tempfile.TemporaryFile(), action=str(action or "readwrite"))  # noqa: SIM115
        elif status not in _STATUS_FLAGS or (number < 0 and "file" not in given):
            raise IoProblem(f"`open` cannot take status='{status}' here")
        else:
            name = str(given.get("file", f"fort.{number}"))
            holder = self._holder(path := _path(name))
            if holder and holder.is_regular and not (action == holder.action == "read"):
                raise IoProblem(f"'{name}' is already open as unit {holder.number}")
            file, action = _opened(name, status, str(action) if action else None)
            unit = ExternalUnit(number, file, path, name, action)
        unit.access = str(given.get("access", "sequential"))
        unit.form = str(given.get("form", "formatted" if unit.access == "sequential" else "unformatted"))
        unit.asynchronous = str(given.get("asynchronous", unit.asynchronous))
        unit.encoding = str(given.get("encoding", unit.encoding))
        unit.swaps_bytes = given.get("convert") in ("big_endian", "swap")
        unit.recl = int(given["recl"]) if "recl" in given else None
        return unit

    def close(self, number: int, given: Specifiers) -> Answers:
        if (status := given.get("status", "keep")) not in ("keep", "delete"):
            raise IoProblem(f"`close` cannot take status='{status}'")
        with self._lock:
            if unit := self._units.pop(number, None):
                unit.close()
                if unit.path and status == "delete":
                    unit.path.unlink()
        return {}

    def flush_all(self) -> None:
        for number in list(self._units):
            self.flush_if_open(number)

    def flush_if_open(self, number: int) -> None:
        """Unlike the statement, `call flush` takes any unit."""
        if number in self._units:
            self.flush(number, {})

    def finish_all(self) -> None:
        """Leaves the files open, as other threads may still be running."""
        with ExitStack() as each_in_spite_of_errors:
            for unit in list(self._units.values()):
                if unit.action != "read":
                    each_in_spite_of_errors.callback(unit.finish)

    def _locked(self, number: int, work: Callable[[ExternalUnit], object]) -> Answers:
        unit = self._connected(number)
        with unit.lock:
            work(unit)
        return {}

    def flush(self, number: int, _: Specifiers) -> Answers:
        return self._locked(number, lambda unit: unit.file.flush())

    def wait(self, _number: int, _: Specifiers) -> Answers:
        """No transfer is ever pending."""
        return {}

    def _positioned(self, number: int, move: Callable[[ExternalUnit], object]) -> Answers:
        if (unit := self._connected(number)).access == "direct":
            raise IoProblem(f"{unit} is open for direct access, so it cannot be positioned")
        return self._locked(number, move)

    def rewind(self, number: int, _: Specifiers) -> Answers:
        return self._positioned(number, lambda unit: unit.move_to(0)) if number in self._units else {}

    def backspace(self, number: int, _: Specifiers) -> Answers:
        return self._positioned(number, ExternalUnit.backspace)

    def endfile(self, number: int, _: Specifiers) -> Answers:
        with self._lock:
            if number >= 0 and number not in self._units:
                self.open(number, {})
                self._units[number].takes_first_form = True
        return self._positioned(number, _cut)

    def inquire(self, number: int, given: Specifiers) -> Answers:
        if "file" not in given:
            return {"exist": number >= 0 or number in self._units} | _description(self._units.get(number))
        path = _path(given["file"])
        exists = bool(given["file"]) and os.path.exists(path)  # noqa: PTH110 (it never raises)
        found: Answers = {"exist": exists, "size": path.stat().st_size if exists else -1}
        if exists:
            found |= _abilities(os.access(path, os.R_OK), os.access(path, os.W_OK))
        unit = self._holder(path)
        return found | _description(unit) if unit else _description(None) | found


def _size(unit: ExternalUnit) -> int:
    unit.file.flush()
    return os.fstat(unit.file.fileno()).st_size


def _cut(unit: ExternalUnit) -> None:
    unit.finish_record()
    unit.move_to(unit.position())
    unit.file.truncate()
    unit.past_end = unit.access == "sequential"


def _yes(condition: bool) -> str:
    return "YES" if condition else "NO"


def _abilities(read: bool, write: bool) -> Answers:
    return {"read": _yes(read), "write": _yes(write), "readwrite": _yes(read and write)}


_WAYS = ("sequential", "stream", "direct", "formatted", "unformatted")
_UNCONNECTED: Answers = {
    **dict.fromkeys(("opened", "named", "pending"), False),
    "nextrec": 0,
    **dict.fromkeys(("number", "recl", "size"), -1),
    **dict.fromkeys(("access", "action", "form", "position", "asynchronous", *MODES), "UNDEFINED"),
    **dict.fromkeys(("read", "write", "readwrite", "convert", "encoding", *_WAYS), "UNKNOWN"),
}


def _description(unit: ExternalUnit | None) -> Answers:
    if unit is None:
        return dict(_UNCONNECTED)
    found: Answers = {
        **_UNCONNECTED,
        **{key: getattr(unit, key).upper() for key in (*_FIXED_AT_OPEN, "asynchronous")},
        **{key: getattr(unit.modes, key).upper() for key in MODES if unit.form == "formatted"},
        **{way: _yes(way in (unit.access, unit.form)) for way in _WAYS},
        **_abilities("read" in unit.action, "write" in unit.action),
        **({"named": True, "name": unit.name} if unit.name else {}),
        "opened": True,
        "number": unit.number,
        "recl": -2 if unit.access == "stream" else unit.recl or _UNLIMITED_RECORD,
        "position": "ASIS",
        "convert": "BIG_ENDIAN" if unit.swaps_bytes else "LITTLE_ENDIAN",
        "encoding": {"utf-8": "UTF-8"}.get(unit.encoding, "UNKNOWN")
        if unit.form == "formatted"
        else "UNDEFINED",
    }
    if unit.is_regular:
        with unit.lock:
            at, size = unit.position(), _size(unit)
        found |= {"pos": at + 1, "size": size}
        found["position"] = "REWIND" if not at else "APPEND" if at == size else "ASIS"
    if unit.access == "direct":
        found |= {"nextrec": unit.next_record, "position": "UNDEFINED"}
    return found
