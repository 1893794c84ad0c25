"""Compiles what a run loads, on all cores, and keeps it in the cache.

An `Order` is LLVM IR with a way to compile it. Its key has that text, the processor and LLVM's version, so
whatever changes the code changes the key. `Compilers` looks an order up, or gives it to an idle worker.

Workers are processes, because llvmlite lets only one thread into LLVM. They are forks, so they start at once.
"""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from queue import SimpleQueue
from typing import BinaryIO, Literal

import llvmlite
import llvmlite.binding as llvm

from compiler_core.codegen.products import DeviceCode, HostCode
from compiler_core.driver import backend, toolchain
from compiler_core.driver.forks import Fork
from compiler_core.project import store
from compiler_core.records import NamedTuple

Form = Literal["whole", "base", "quick", "optimised", "alone"]

_MOST_KEPT_READY = 4


class Order(NamedTuple):
    form: Form
    code: HostCode | DeviceCode | str
    """A whole side, or the text of a piece or of a module that stands `alone`."""
    is_host: bool = False

    @property
    def key(self) -> str:
        code, parts = self.code, [self.form, str(self.is_host), machine_identity()]
        if isinstance(code, HostCode):
            parts += code.llvm, *sorted(backend.host_symbols(code))
        elif isinstance(code, DeviceCode):
            parts += code.llvm, code.arch, *code.variables, *(kernel.name for kernel in code.kernels)
            parts += [_libdevice()] if code.arch != "cpu" else []
        return store.key("object", *parts, code if isinstance(code, str) else "")

    def compiled(self) -> bytes:
        if not isinstance(self.code, str):
            return backend.compile_to_run(self.code)
        if self.form == "alone":
            return backend.compile_alone(self.code)
        if self.form == "optimised":
            return backend.compile_optimised(self.code, self.is_host)
        return backend.compile_quickly(self.code, has_large_data=self.form == "base")


@cache
def machine_identity() -> str:
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return str((llvmlite.__version__, llvm.llvm_version_info, *processor))


def _libdevice() -> str:
    path = toolchain.find_libdevice()
    return store.key("libdevice", path.read_bytes()) if path else ""


def _serve(orders: BinaryIO, answers: BinaryIO) -> None:
    while True:
        key, order = pickle.load(orders)
        try:
            pickle.dump(store.cached(key, order.compiled), answers)
        except Exception as error:
            pickle.dump(error, answers)
        answers.flush()


class Compilers:
    def __init__(self, count: int, ready: Mapping[str, bytes]) -> None:
        """`ready` has objects by their keys."""
        self.count, self.ready = count, dict(ready)
        self._workers: list[Fork] = []
        self._idle: SimpleQueue[Fork] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)
        self._compiling: dict[str, Future[bytes]] = {}

    def stop_forking(self, is_needed_later: bool) -> None:
        """A fork of a running program would hold on to its memory, and may upset its MPI."""
        while is_needed_later and len(self._workers) < min(self.count, _MOST_KEPT_READY):
            self._add_worker()
        self.count = len(self._workers)

    def _add_worker(self) -> None:
        self._workers.append(worker := Fork(_serve))
        self._idle.put(worker)

    def finished(self, key: str) -> Future[bytes] | None:
        """The object, if there is no need to compile it."""
        if (found := self.ready.get(key) or store.load(key)) is None:
            return None
        done: Future[bytes] = Future()
        done.set_result(self.ready.setdefault(key, found))
        return done

    def submit(self, order: Order) -> Future[bytes]:
        if found := self._compiling.get(key := order.key) or self.finished(key):
            return found
        if not self.count:  # All came from the cache, and now the program has crashed.
            return self._threads.submit(order.compiled)
        self._compiling[key] = self._threads.submit(self._ask, key, order)
        if len(self._workers) < self.count and sum(
            not work.done() for work in self._compiling.values()
        ) > len(self._workers):
            self._add_worker()
        return self._compiling[key]

    def _ask(self, key: str, order: Order) -> bytes:
        worker = self._idle.get()
        try:
            pickle.dump((key, order), worker.orders)
            worker.orders.flush()
            answer: bytes | Exception = pickle.load(worker.answers)
        except (EOFError, OSError, ValueError):  # The last, once it has been closed.
            raise toolchain.BuildError("LLVM crashed while it compiled the program") from None
        finally:
            self._idle.put(worker)
        if isinstance(answer, Exception):
            raise answer
        self.ready[key] = answer
        return answer

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        while self._workers:
            self._workers.pop().close()
