"""MPI's Fortran binding, over the C functions of a library with MPICH's ABI.

Compiled code calls `mpi_send_` with the address of each argument, and then the length of each string. The
routine's signature in `sema/mpi.py` says how each becomes an argument of `MPI_Send`:

    a scalar that is only read   its value; handles are the same integers in both languages
    a file                       through `MPI_File_f2c` and `MPI_File_c2f`
    a string                     without its blanks on the way in, and padded on the way out
    anything else                its address, or C's constant for `MPI_IN_PLACE` and its like

The few routines that differ in more than that are methods with the routine's own name.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from ctypes import byref, c_int32, c_int64, c_void_p
from functools import partial
from typing import Any, cast

from compiler_core.runtime.mpi.launcher import is_under_open_mpi
from compiler_core.runtime.outcomes import Failure
from compiler_core.sema.mpi import WITH_GAPS, mpi_symbols
from compiler_core.sema.symbols import Constant, Procedure, Symbol, Variable
from compiler_core.sema.typed import Const

_LONGEST_STRING = 8192
_C_CONSTANTS = {"mpi_bottom": 0, "mpi_in_place": -1, "mpi_errcodes_ignore": 0}
_C_CONSTANTS |= {"mpi_status_ignore": 1, "mpi_statuses_ignore": 1}
_C_VARIABLES = ("mpi_unweighted", "mpi_weights_empty")
_VARIABLE_BYTES = 32
_Errhandler = ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(c_int32))


def constant(name: str) -> int:
    symbol = mpi_symbols("mpi")[f"mpi_{name}"]
    assert isinstance(symbol, Constant) and isinstance(symbol.value, Const)
    return cast(int, symbol.value.value)


def _is_string(dummy: Symbol) -> bool:
    return isinstance(dummy, Variable) and dummy.type.category == "character"


class Binding:
    def __init__(self, library: ctypes.CDLL) -> None:
        if hasattr(library, "ompi_mpi_comm_world"):
            raise Failure("Open MPI is linked, and only libraries with MPICH's ABI can be used")
        if is_under_open_mpi():
            raise Failure("Open MPI's launcher cannot start this program; use `--ranks`, or MPICH's mpiexec")
        self._c = library
        library.MPI_File_f2c.restype = c_void_p
        self._variables: list[object] = []
        self.meanings: dict[int, int] = {}
        """What C has in place of the address of each variable."""
        self.watch: Callable[[str, Sequence[Symbol], Sequence[int]], None] | None = None
        """A checked run's. It gets each call's routine, dummies and addresses."""
        self._thread = threading.local()
        self._errhandler = _Errhandler(lambda _, code: setattr(self._thread, "fatal_code", code[0]))

    def variable(self, name: str) -> int:
        """Makes `MPI_IN_PLACE` or one of its like, and gives its address."""
        self._variables.append(room := ctypes.create_string_buffer(_VARIABLE_BYTES))
        meaning = c_int64.in_dll(self._c, name.upper()).value if name in _C_VARIABLES else _C_CONSTANTS[name]
        self.meanings[ctypes.addressof(room)] = meaning
        return ctypes.addressof(room)

    def routine(self, name: str) -> tuple[str, Callable[..., object]]:
        """Its result and parameters, in `struct`'s letters, and a function of the call's place and those."""
        procedure = mpi_symbols("mpi_f08")[name]  # Its types tell a file from an integer.
        assert isinstance(procedure, Procedure) and procedure.signature
        dummies, result = procedure.signature.dummies, procedure.signature.result
        parameters = "p" * len(dummies) + "q" * sum(map(_is_string, dummies))
        if result is None:
            return f":{parameters}", partial(self._subroutine, name, dummies[:-1])
        function = self._function(name)
        function.restype = ctypes.c_double if result.type.category == "real" else c_int64

        def call(_: object, *addresses: int) -> object:
            return function(*map(c_int64.from_address, addresses))

        return f"{'d' if result.type.category == 'real' else 'q'}:{parameters}", call

    def _function(self, name: str) -> Any:
        try:
            return getattr(self._c, "MPI_" + name.removeprefix("mpi_").capitalize())
        except AttributeError:
            raise Failure(f"the MPI library does not have `{name}`") from None

    def _subroutine(self, name: str, dummies: tuple[Symbol, ...], _: object, *words: int) -> None:
        ierror, lengths = words[len(dummies)], iter(words[len(dummies) + 1 :])
        self._thread.fatal_code = 0
        with ExitStack() as afterwards:
            if WITH_GAPS in words[: len(dummies)]:
                raise Failure(f"the buffer of `{name}` has gaps, and a copy of it would not outlast the call")
            if self.watch:
                self.watch(name, dummies, words)
            arguments = [
                self._argument(dummy, address, lengths, afterwards)
                for dummy, address in zip(dummies, words, strict=False)
            ]
            code = (getattr(self, name, None) or self._function(name))(*arguments)
        if self._thread.fatal_code:
            text = ctypes.create_string_buffer(_LONGEST_STRING)
            self._c.MPI_Error_string(self._thread.fatal_code, text, byref(c_int32()))
            # The last line of MPICH's stack of errors is the most particular.
            lines = text.value.decode(errors="replace").splitlines() or ["unknown error"]
            raise Failure(f"`{name}` failed: {lines[-1].partition(': ')[2] or lines[-1]}")
        if ierror:
            c_int32.from_address(ierror).value = code

    def _argument(self, dummy: Symbol, address: int, lengths: Iterator[int], afterwards: ExitStack) -> Any:
        if not isinstance(dummy, Variable):
            return c_void_p(address)
        is_read_only = "intent(in)" in dummy.attributes
        record = dummy.type.record.name if dummy.type.record else ""
        if _is_string(dummy):
            return _string(address, next(lengths), is_read_only, afterwards)
        if record == "mpi_file":
            return self._file(c_int32.from_address(address), dummy, afterwards)
        if is_read_only and dummy.type.is_known and not dummy.dims and record != "mpi_status":
            return (c_int64 if dummy.type.kind == 8 else c_int32).from_address(address)
        return c_void_p(self.meanings.get(address, address))

    def _file(self, handle: c_int32, dummy: Variable, afterwards: ExitStack) -> object:
        file = c_void_p(None if "intent(out)" in dummy.attributes else self._c.MPI_File_f2c(handle))
        if "intent(in)" in dummy.attributes:
            return file
        afterwards.callback(lambda: setattr(handle, "value", self._c.MPI_File_c2f(file)))
        return byref(file)

    # The routines that are not just their C functions. They take C's arguments, and give the error code.

    def mpi_init(self) -> int:
        return self._started(self._c.MPI_Init(None, None))

    def mpi_init_thread(self, required: c_int32, provided: c_void_p) -> int:
        return self._started(self._c.MPI_Init_thread(None, None, required, provided))

    def _started(self, code: int) -> int:
        """Errors stay fatal, but by a handler of ours, so that the message has the line of the call."""
        handler = c_int32()
        self._c.MPI_Comm_create_errhandler(self._errhandler, byref(handler))
        for name in ("comm_world", "comm_self"):
            self._c.MPI_Comm_set_errhandler(constant(name), handler)
        self._c.MPI_Errhandler_free(byref(handler))
        return code

    def mpi_abort(self, _: c_int32, code: c_int32) -> int:
        """A rank that fails ends them all. Unlike the library's abort, that loses none of its output."""
        raise Failure(f"`mpi_abort` was called with the code {code.value}", code.value % 256 or 1)

    def mpi_sizeof(self, element_bytes: c_void_p, size: c_void_p) -> int:
        _integer(size).value = _integer(element_bytes).value
        return 0

    def mpi_cancel(self, request: c_int32) -> int:
        return int(self._c.MPI_Cancel(byref(request)))

    def mpi_buffer_detach(self, address: c_void_p, size: c_void_p) -> int:
        return int(self._c.MPI_Buffer_detach(address if address else byref(c_void_p()), size))

    def mpi_waitany(self, count: c_int32, requests: c_void_p, index: c_void_p, *rest: c_void_p) -> int:
        return _counting_from_one(self._c.MPI_Waitany(count, requests, index, *rest), index, 1)

    def mpi_testany(self, count: c_int32, requests: c_void_p, index: c_void_p, *rest: c_void_p) -> int:
        return _counting_from_one(self._c.MPI_Testany(count, requests, index, *rest), index, 1)

    def mpi_waitsome(self, *arguments: c_void_p) -> int:
        return _counting_from_one(
            self._c.MPI_Waitsome(*arguments), arguments[3], _integer(arguments[2]).value
        )

    def mpi_testsome(self, *arguments: c_void_p) -> int:
        return _counting_from_one(
            self._c.MPI_Testsome(*arguments), arguments[3], _integer(arguments[2]).value
        )

    def mpi_info_get_string(self, info: c_int32, key: bytes, size: c_void_p, *rest: Any) -> int:
        """C counts the null that ends the value."""
        room = _integer(size).value
        with_null = c_int32(min(room + 1, _LONGEST_STRING) if room else 0)
        code = int(self._c.MPI_Info_get_string(info, key, byref(with_null), *rest))
        if _integer(rest[-1]).value:
            _integer(size).value = with_null.value - 1
        return code

    def mpi_comm_get_attr(self, *arguments: Any) -> int:
        return _attribute(self._c.MPI_Comm_get_attr, *arguments)

    def mpi_win_get_attr(self, *arguments: Any) -> int:
        return _attribute(self._c.MPI_Win_get_attr, *arguments)


def _integer(address: c_void_p) -> c_int32:
    return c_int32.from_address(address.value or 0)


def _counting_from_one(code: int, indices: c_void_p, count: int) -> int:
    found = (c_int32 * max(count, 0)).from_address(indices.value or 0)
    found[:] = [index + (index >= 0) for index in found]  # MPI_UNDEFINED is negative.
    return code


def _attribute(get: Any, handle: c_int32, key: c_int32, value: c_void_p, flag: c_void_p) -> int:
    """Only predefined keys exist. C's are one less, and most give the address of what Fortran wants."""
    found = c_int64()
    code = int(get(handle, key.value - 1, byref(found), flag))
    if code == 0 and _integer(flag).value:
        if key.value != constant("win_base"):
            found = c_int64(
                (c_int64 if key.value == constant("win_size") else c_int32).from_address(found.value).value
            )
        c_int64.from_address(value.value or 0).value = found.value
    return code


def _string(address: int, length: int, is_read_only: bool, afterwards: ExitStack) -> object:
    given = ctypes.string_at(address, length)
    if is_read_only:
        return given.strip(b" ")
    # It starts with the variable's text, which stays if the routine finds nothing to write.
    room = ctypes.create_string_buffer(given, max(length + 1, _LONGEST_STRING))
    afterwards.callback(lambda: ctypes.memmove(address, room.value.ljust(length), length))
    return room
