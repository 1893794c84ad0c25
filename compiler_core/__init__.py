"""The incremental compiler behind omp-lsp.

Only the names in `__all__` are public. Every submodule is internal and may change in any release.
"""

__version__ = "0.2.0"

__all__ = ["__version__"]
