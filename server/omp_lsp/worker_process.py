"""The child's side of `worker.py`."""

import os
import pickle
import sys
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO, NoReturn

from compiler_core.codegen.backend import BuildError, compile_device
from compiler_core.codegen.products import DeviceCode
from omp_lsp.faults import explain
from omp_lsp.interpreter import claim_stdout, start_deep_thread
from omp_lsp.worker import Failure, Reply


def main() -> NoReturn:
    requests: SimpleQueue[DeviceCode] = SimpleQueue()
    channel = claim_stdout()
    start_deep_thread(lambda: _serve(requests, channel)).add_done_callback(lambda _: os._exit(1))
    # This thread only reads, so it sees the parent go even in the middle of a compilation.
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def _serve(requests: SimpleQueue[DeviceCode], channel: BinaryIO) -> NoReturn:
    def send(reply: Reply) -> None:
        pickle.dump(reply, channel)
        channel.flush()

    while True:
        try:
            send(compile_device(requests.get(), send))
        except BuildError as error:
            send(Failure(str(error)))
        except Exception as error:
            send(Failure(explain(error)))


if __name__ == "__main__":
    main()
