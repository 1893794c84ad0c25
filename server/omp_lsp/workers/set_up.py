"""The child process that writes a first `omp-lsp.toml`, which may mean reading a whole workspace."""

from collections.abc import Sequence
from pathlib import Path

from omp_lsp.common.faults import explain_file_error
from omp_lsp.common.first_configuration import Written, write_first_configuration
from omp_lsp.common.interpreter import tune_collector
from omp_lsp.workers.child import ChildFailure, serve_parent


def _write(root: Path, defines: Sequence[str]) -> Written | ChildFailure:
    try:
        return write_first_configuration(root, (), defines)
    except OSError as error:
        return ChildFailure(explain_file_error(error))


if __name__ == "__main__":
    tune_collector()
    serve_parent(lambda request, _: _write(*request))
