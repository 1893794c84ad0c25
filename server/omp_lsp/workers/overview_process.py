"""The child process behind `overview`."""

import os
import sys

from omp_lsp.common.interpreter import tune_collector
from omp_lsp.workers.child import serve_parent
from omp_lsp.workers.overview import Overview

_NICENESS = 5  # It gives way to the server, and still ends on a busy machine.

if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(_NICENESS)
    tune_collector()
    overview = Overview()
    serve_parent(lambda request, _: overview.answer(request))
