"""`omp-lsp --stdio`: puts the features together and serves until the editor leaves."""

import logging
from argparse import Namespace

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from omp_lsp.features import (
    build,
    calls,
    completion,
    configuration,
    diagnostics,
    hints,
    hover,
    lenses,
    navigation,
    show_ir,
    symbols,
    synchronisation,
)
from omp_lsp.features import run as run_program
from omp_lsp.interpreter import claim_stdout
from omp_lsp.server import Server
from omp_lsp.worker import Worker

FEATURES = (
    synchronisation,
    configuration,
    diagnostics,
    hover,
    lenses,
    show_ir,
    build,
    run_program,
    navigation,
    symbols,
    completion,
    hints,
    calls,
)


def run(_: Namespace) -> int:
    _log_to_stderr()
    status = 1  # The protocol's, for an exit with no shutdown before it.
    with Worker() as worker:
        server = Server(worker)
        for feature in FEATURES:
            feature.register(server)

        @server.feature(types.SHUTDOWN)
        def shutdown(_: None) -> None:
            nonlocal status
            status = 0

        server.start_io(stdout=claim_stdout())
    return status


def _log_to_stderr() -> None:
    def is_news(record: logging.LogRecord) -> bool:
        """pygls also logs, with a traceback, each error that we answer with on purpose."""
        return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))

    handler = logging.StreamHandler()
    handler.addFilter(is_news)
    logging.basicConfig(level=logging.ERROR, format="%(name)s: %(message)s", handlers=[handler])
    logging.getLogger("omp_lsp").setLevel(logging.INFO)
