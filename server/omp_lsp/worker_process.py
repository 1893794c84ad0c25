"""The child's side of `worker.py`."""

from collections.abc import Callable

from compiler_core.codegen.backend import BuildError, compile_device
from compiler_core.codegen.products import Compiled, DeviceCode
from omp_lsp.child import Failure, serve_parent


def _compile(code: DeviceCode, progress: Callable[[str], None]) -> Compiled | Failure:
    try:
        return compile_device(code, progress)
    except BuildError as error:
        return Failure(str(error))


if __name__ == "__main__":
    serve_parent(_compile)
