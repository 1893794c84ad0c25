"""How a call of the runtime ends the program, rather than returning."""

from __future__ import annotations

from compiler_core.spec.services import IOSTAT_END, IOSTAT_EOR, Condition

RUNTIME_ERROR = 2

_IOSTAT_ERROR = 5000
_CONDITIONS = {IOSTAT_END: Condition.END, IOSTAT_EOR: Condition.EOR}


class Stop(Exception):
    """The program has asked to end, and anything that it had to say is printed."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class Failure(Exception):
    """An error that the program does not handle."""

    def __init__(self, message: str, status: int = RUNTIME_ERROR) -> None:
        super().__init__(message)
        self.status = status


class IoProblem(Exception):
    """What `iostat=` and `iomsg=` report."""

    def __init__(self, message: str, iostat: int = _IOSTAT_ERROR) -> None:
        super().__init__(message)
        self.iostat = iostat
        self.condition = _CONDITIONS.get(iostat, Condition.ERR)
