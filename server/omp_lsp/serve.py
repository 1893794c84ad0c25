"""`omp-lsp --stdio`: puts the features together and serves until the editor leaves."""

import logging
import os
import sys
from argparse import Namespace

from pygls.exceptions import JsonRpcException

from omp_lsp.common.interpreter import claim_stdout, tune_collector
from omp_lsp.features import (
    actions,
    architectures,
    build,
    calls,
    completion,
    configuration,
    diagnostics,
    hints,
    hover,
    lenses,
    navigation,
    ports,
    project,
    show_ir,
    silencing,
    symbols,
    synchronisation,
    tokens,
    views,
    workspace_check,
)
from omp_lsp.features import run as run_program
from omp_lsp.protocol.progress import show_indexing
from omp_lsp.protocol.server import Server
from omp_lsp.workers.worker import Worker

FEATURES = (
    synchronisation,
    configuration,
    diagnostics,
    hover,
    lenses,
    actions,
    ports,
    show_ir,
    build,
    run_program,
    navigation,
    symbols,
    completion,
    hints,
    tokens,
    calls,
    views,
    architectures,
    project,
    silencing,
    workspace_check,
)


def run(_: Namespace) -> int:
    _log_to_stderr()
    tune_collector()
    os.chdir(os.sep)  # The folder that the editor started us in may be deleted long before we end.
    with Worker() as worker:
        server = Server(worker)
        for feature in FEATURES:
            feature.register(server)
        indexing = server.loop.create_task(show_indexing(server))
        # Unlike `asyncio.run`, this waits for no build or program when the editor has gone.
        server.loop.run_until_complete(server.protocol.serve(sys.stdin.buffer, claim_stdout()))
        indexing.cancel()
    return 0 if server.protocol.is_shut_down else 1


def _log_to_stderr() -> None:
    def is_news(record: logging.LogRecord) -> bool:
        """pygls also logs, with a traceback, each error that we answer with on purpose."""
        return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))

    handler = logging.StreamHandler()
    handler.addFilter(is_news)
    logging.basicConfig(level=logging.ERROR, format="%(name)s: %(message)s", handlers=[handler])
    for package in ("omp_lsp", "compiler_core"):
        logging.getLogger(package).setLevel(logging.INFO)
