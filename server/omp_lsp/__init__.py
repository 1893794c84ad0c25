"""The omp-lsp command and language server."""
