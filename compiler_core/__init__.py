"""The incremental compiler behind omp-lsp.

Only the names in `__all__` are public. Every submodule is internal and may change in any release.
"""

from __future__ import annotations

TYPE_CHECKING = False  # Every command imports this file, and `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike
    from typing import Any

__version__ = "0.3.0"

__all__ = ["__version__", "load_kernel"]


def load_kernel(folder: str | PathLike[str], name: str) -> Callable[..., dict[str, Any]]:
    """A kernel that `omp-lsp build -o FOLDER` built, as a function that takes its variables by keyword.

    `name` is its symbol, or `PROCEDURE` or `PROCEDURE#2` for the first or second kernel of a procedure.
    The function changes arrays in place, and returns the mapped scalars by name.
    """
    from compiler_core.runtime.calling.kernel import LoadedKernel

    return LoadedKernel(folder, name)
