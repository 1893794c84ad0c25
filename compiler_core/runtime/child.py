"""The child's side of `process.py`: compiles the program, binds it to the runtime, and runs it."""

from __future__ import annotations

import ctypes
import json
import mmap
import os
import signal
import struct
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from importlib import import_module
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, NoReturn

from compiler_core.codegen import abi
from compiler_core.codegen.products import CrashRow, Library, MpiUse
from compiler_core.driver.backend import host_symbols
from compiler_core.driver.forks import CORES
from compiler_core.driver.objects import Compilers
from compiler_core.runtime import ranks
from compiler_core.runtime.crashes import CrashWatch
from compiler_core.runtime.devices.cpu import CpuDevice
from compiler_core.runtime.devices.interface import Device
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.launcher import launcher_order
from compiler_core.runtime.fortran import FortranServices
from compiler_core.runtime.loading import Loader
from compiler_core.runtime.offload.entries import position
from compiler_core.runtime.offload.interface import FailureAt, OffloadRuntime
from compiler_core.runtime.offload.observer import UNOBSERVED
from compiler_core.runtime.offload.routines import OmpLibRoutines
from compiler_core.runtime.offload.trace import Trace, say
from compiler_core.runtime.outcomes import RUNTIME_ERROR, Failure, Stop
from compiler_core.runtime.output_queue import OutputQueue, queue_order
from compiler_core.runtime.process import ACTIVITY_BYTES, CRASH_OFFSET, Channels, Job
from compiler_core.runtime.recording import Recorder
from compiler_core.spec.services import PREFIX, SERVICES, Parameter

if TYPE_CHECKING:
    from compiler_core.runtime.checker.checker import Checker
    from compiler_core.runtime.checker.native.library import Hooks

_MAIN_STACK_BYTES, _THREAD_STACK_BYTES = 2**30, 2**28  # Address space only, until it is used.
_C_TYPES = {"": None, "i": ctypes.c_int32, "q": ctypes.c_int64, "p": ctypes.c_int64, "d": ctypes.c_double}
_CAUGHT = "omp-lsp: note: a long call ran unoptimised; from the cache, the next run optimises it first"
_SETTINGS = {
    "OMP_NUM_THREADS": "max_threads",
    "OMP_THREAD_LIMIT": "thread_limit",
    "OMP_MAX_ACTIVE_LEVELS": "max_active_levels",
    "OMP_DEFAULT_DEVICE": "default_device",
}


class _ProgramRun:
    def __init__(self, job: Job, channels: Channels, rank: int | None, compilers: Compilers) -> None:
        """`rank` is None in the process that the parent started."""
        self._job, self._channels = job, channels
        self._activity = memoryview(mmap.mmap(channels.activity, 0))[(rank or 0) * ACTIVITY_BYTES :]
        self._is_rank = self._may_start = rank is not None
        self._loader: Loader | None = None
        self._compilers = compilers
        self._recorder = Recorder(job.recording, rank or 0) if job.recording else None
        self._checker: Checker | None = None
        self._fortran = FortranServices(job.command)
        self._trace = Trace(job.trace, job.trace_totals, self._recorder)
        self._drain: Callable[[], None] = lambda: None
        self._queue_code: Future[bytes]
        self._launcher_code: bytes | None = None
        self._ending = threading.Lock()
        self._callbacks: dict[str, Any] = {}

    def run(self) -> NoReturn:
        self._guarded(self._run, None)
        self._end(0)

    def _run(self) -> None:
        threading.stack_size(_THREAD_STACK_BYTES)
        program, loader = self._job.program, self._compile()
        self._announce("it was being loaded")
        if program.library:  # Loading it runs its constructors.
            self._await_start()
        linked = _load(program.library) if program.library else None
        guard = partial(self._guarded, at=None)
        hooks = self._checker.imports if self._checker else {}
        offload = OffloadRuntime(
            program,
            self._device(loader.load(loader.device, hooks, guard)),
            self._fortran,
            self._trace,
            self._announce,
            loader.before_launch,
            lambda: self._drain(),
            self._checker.mappings if self._checker else UNOBSERVED,
        )
        if self._checker:
            self._checker.attach(offload)
        self._bind_all(offload)
        imports = self._bind_mpi(program.mpi, linked) if program.mpi else {}
        if (
            linked and program.library
        ):  # By name, or the C library's function would win over a namesake of the user's.
            self._callbacks.update({name: linked[name] for name in program.library.symbols})
            self._callbacks.update({symbol: linked[name] for symbol, name in program.library.variables})
        imports |= hooks | {
            name: ctypes.cast(callback, ctypes.c_void_p).value or 0
            for name, callback in self._callbacks.items()
        }
        queue = OutputQueue(self._queue_code.result(), imports, self._fortran, self._placed, program.calls_c)
        self._drain = queue.drain
        if program.calls_c:
            self._bind("at_exit", ":p", self._at_exit)
            ctypes.CDLL(None)["__cxa_atexit"](self._callbacks["at_exit"], None, None)
        imports |= queue.services
        host = loader.load(loader.host, imports, guard)
        if isinstance(host, bytes):
            host = JitLibrary(host, {*host_symbols(program.host), "__omp_lsp_cpu_open"}, imports)
        offload.register(host)
        task = _initial_task()
        offload.host_memory.write(
            host.address_of(abi.INITIAL_TASK_SYMBOL), struct.pack(f"{len(task)}i", *task)
        )
        host.call("__omp_lsp_cpu_open")
        loader.address_of = {loader.host: host.address_of, loader.device: offload.device.address_of}
        if not self._checker:  # That knows the place already.
            self._crash_watch = CrashWatch(loader, self._compilers, queue.hold_crash, self._announce_crash)
        self._await_start()
        self._announce("")
        host.call(abi.MAIN_SYMBOL)
        queue.drain()

    def _compile(self) -> Loader:
        self._announce("it was being compiled")
        loader = Loader(self._job.program, self._compilers, self._job.pieces)
        self._queue_code = self._compilers.submit(queue_order())
        device = self._job.program.device
        launcher = self._compilers.submit(launcher_order(device.kernels)) if device.arch == "cpu" else None
        hooks = self._order_hooks()
        if self._job.program.mpi and (self._is_rank or not self._job.ranks):
            import_module("compiler_core.runtime.mpi.binding")  # Meanwhile, since it takes a while.
        loader.wait()
        self._queue_code.result()
        self._launcher_code = launcher.result() if launcher else None
        if self._job.ranks and not self._is_rank:
            self._await_start()
            self._compilers.close()
            ranks.launch(replace(self._job, objects=self._compilers.ready), self._channels)
        self._loader = loader
        loader.start()
        if hooks and self._recorder:
            from compiler_core.runtime.checker.checker import Checker

            self._checker = Checker(self._job.program, hooks, self._recorder, self._guarded)
        return loader

    def _await_start(self) -> None:
        if not self._may_start:
            self._channels.await_start()
            self._may_start = True

    def _order_hooks(self) -> Hooks | None:
        if not self._job.program.checks:
            return None
        from compiler_core.runtime.checker.native.library import Hooks

        return Hooks(self._compilers, self._job.program.shares_memory)

    def _device(self, binary: bytes | JitLibrary) -> Device:
        code = self._job.program.device
        if self._checker:
            return self._checker.device(binary)
        if code.arch == "cpu":
            return CpuDevice(code, binary, self._job.like_gpu, launcher=self._launcher_code).__enter__()
        from compiler_core.runtime.devices.cuda import CudaDevice

        assert isinstance(binary, bytes)
        return CudaDevice(binary, self._job.program.shares_memory, code.kernels)

    def _bind_all(self, offload: OffloadRuntime) -> None:
        routines, listed = OmpLibRoutines(offload), ":qi" + "p" * 6
        located: dict[str, tuple[str, Callable[..., object]]] = {
            "__tgt_target_kernel": ("i:qiipp", offload.kernel),
            "__tgt_target_data_begin_mapper": (listed, offload.begin),
            "__tgt_target_data_end_mapper": (listed, offload.end),
            "__tgt_target_data_update_mapper": (listed, offload.update),
            "__omp_lsp_privatize": (":pp", offload.privatize),
            "__omp_lsp_release": (":p", offload.release),
            "__omp_lsp_no_memory": (":q", _no_memory),
        }
        for name, signature in abi.RUNTIME_ROUTINES.items():
            located[name + abi.LOCATED] = signature, getattr(routines, name)
        for name, parameters in SERVICES.items():
            signature = "q:" + "".join(
                "q" if parameter is Parameter.NUMBER else "pq" for parameter in parameters
            )
            located[PREFIX + name + abi.LOCATED] = signature, partial(self._service, name)
        for name, (signature, function) in located.items():
            self._bind(name, signature.replace(":", ":p"), partial(self._located, function))
        for name, signature, function in (
            ("__tgt_push_mapper_component", ":pppqqp", offload.entry_reader.push),
            ("__omp_lsp_push_mapped_component", ":pppqqpp", offload.entry_reader.push),
            ("__tgt_mapper_num_components", "q:p", offload.entry_reader.count),
            ("__omp_lsp_no_thread", ":i", _no_thread),
            (abi.REFUSE_SYMBOL, ":p", self._refuse),
        ):
            self._bind(name, signature, partial(self._guarded, function, None))
        # It cannot fail, and a guard would add to what it measures.
        self._bind("omp_get_wtime" + abi.LOCATED, "d:p", routines.omp_get_wtime)

    def _bind_mpi(self, use: MpiUse, linked: ctypes.CDLL | None) -> dict[str, int]:
        """Gives the addresses of its variables."""
        from compiler_core.runtime.mpi.binding import Binding

        library = ctypes.CDLL(str(use.library), ctypes.RTLD_GLOBAL) if use.library else linked
        assert library is not None
        binding = Binding(library)
        binding.watch = self._checker.mpi_watcher(library, binding.meanings) if self._checker else None
        for name in use.routines:
            signature, function = binding.routine(name)
            self._bind(
                f"{name}_{abi.LOCATED}", signature.replace(":", ":p"), partial(self._located, function)
            )
        return {symbol: binding.variable(symbol.partition("E")[2]) for symbol in use.variables}

    def _bind(self, name: str, signature: str, function: Callable[..., object]) -> None:
        result, _, parameters = signature.partition(":")
        types: list[Any] = [_C_TYPES[letter] for letter in (result, *parameters)]
        self._callbacks[name] = ctypes.CFUNCTYPE(*types)(function)

    def _service(self, name: str, _: object, *words: int) -> int:
        return self._fortran.call(name, *words)

    def _located(self, function: Callable[..., object], ident: int, *words: int) -> object:
        at = position(ident)
        return self._guarded(function, at, at, *words)

    def _guarded(self, function: Callable[..., object], at: object, *arguments: object) -> object:
        """Whatever the program asks for comes after the output that it has queued."""
        self._drain()
        return self._placed(function, at, *arguments)

    def _placed(self, function: Callable[..., object], at: object, *arguments: object) -> object:
        """An exception cannot pass through compiled code, so each one ends the process here."""
        try:
            return function(*arguments)
        except Stop as stop:
            self._end(stop.status)
        except FailureAt as failure:
            self._end(RUNTIME_ERROR, str(failure))
        except Failure as failure:
            self._end(failure.status, f"{at or 'omp-lsp'}: error: {failure}")
        except Exception as error:
            self._end(RUNTIME_ERROR, f"{at or 'omp-lsp'}: internal error: {type(error).__name__}: {error}")

    def _at_exit(self, _: int) -> None:
        """C code that calls `exit` loses none of the program's output."""
        if not self._ending.locked():
            self._guarded(self._fortran.close, None)

    def _refuse(self, message: int) -> None:
        self._end(1, ctypes.string_at(message).decode(errors="replace"))

    def _announce(self, activity: str) -> None:
        text = activity.encode("utf-8", "replace")[: CRASH_OFFSET - 1] + b"\0"
        self._activity[: len(text)] = text

    def _announce_crash(self, rows: list[CrashRow]) -> None:
        text = json.dumps(rows).encode()
        self._activity[CRASH_OFFSET : CRASH_OFFSET + len(text)] = text

    def _end(self, status: int, message: str | None = None) -> NoReturn:
        self._ending.acquire()  # Of several threads that end the program, the first decides.
        try:
            self._await_start()
            if message:
                say(message)
            self._fortran.close()
            self._trace.close()
            if self._checker:
                self._checker.close(is_complete=not status)
            if self._loader and self._loader.close():
                say(_CAUGHT)
            ctypes.CDLL(None).fflush(None)
        except Failure as failure:
            say(f"omp-lsp: error: {failure}")
            status = status or RUNTIME_ERROR
        finally:
            # Libraries have handlers to run. MPICH's tells mpiexec that all is well, so a failure skips it.
            program = self._job.program
            if (program.mpi and not status) or (program.library and not program.mpi):
                ctypes.CDLL(None).exit(status % 256)
            os._exit(status % 256)


def _load(library: Library) -> ctypes.CDLL:
    with NamedTemporaryFile(suffix=".so") as file:
        file.write(library.image)
        file.flush()
        return ctypes.CDLL(file.name, ctypes.RTLD_GLOBAL)


def _no_memory(_: object, size: int) -> None:
    raise Failure(f"the host is out of memory: it has no room for {size:,} more bytes")


def _no_thread(status: int) -> None:
    raise Failure(f"a parallel region cannot start its threads: {os.strerror(status)}")


def _initial_task() -> abi.HostTask:
    given = {field: os.environ.get(name, "").partition(",")[0].strip() for name, field in _SETTINGS.items()}
    numbers = {field: min(int(text), 2**31 - 1) for field, text in given.items() if text.isdecimal()}
    return abi.HostTask(max_threads=CORES)._replace(**numbers)


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    channels = Channels(*map(int, sys.argv[1:5]))
    if streams := [*map(int, sys.argv[5:])]:
        job, rank = channels.read_job(), ranks.enter(channels, streams)
        compilers = Compilers(max(CORES // (job.ranks or 1), 1), job.objects)
    else:
        compilers, rank = Compilers(CORES, {}), None
        for order in (queue_order(), launcher_order()):  # The parent is still at work.
            compilers.submit(order)
        channels.await_parent()
        job = channels.read_job()
    threading.stack_size(_MAIN_STACK_BYTES)
    threading.Thread(target=_ProgramRun(job, channels, rank, compilers).run).start()
    os.read(channels.lifeline, 1)  # It returns when the parent has gone, however that came about.
    os._exit(1)


if __name__ == "__main__":
    main()
