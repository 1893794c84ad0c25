"""The child's side of `worker.py`."""

from collections.abc import Callable

from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.driver.backend import BuildError, compile_device
from omp_lsp.common.faults import explain_file_error
from omp_lsp.workers.child import ChildFailure, serve_parent


def _compile(code: DeviceCode, progress: Callable[[str], None]) -> Compiled | ChildFailure:
    try:
        return compile_device(code, progress)
    except BuildError as error:
        return ChildFailure(str(error))
    except OSError as error:  # Such as a full disk, which is no fault of ours.
        return ChildFailure(f"the code generator failed: {explain_file_error(error)}")


if __name__ == "__main__":
    serve_parent(_compile)
