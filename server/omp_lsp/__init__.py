"""The `omp-lsp` command and the language server. Both get their answers from `compiler_core`.

Each part imports only those below it:

    cli/          the commands, one a file
    serve.py      `omp-lsp --stdio`: registers the features and serves
    features/     the LSP requests, one feature a file
    protocol/     the connection, and what the features share
    scheduling/   the open documents, and the one thread that owns the analysis
    workers/      child processes, for work that can abort or that needs more cores
    common/       what the command line and the server both use

A hover, for example, arrives through `protocol` on the event loop. `features/hover.py` queues its work with
`scheduling`, whose thread asks the analysis. The event loop stays free to read the next edit meanwhile.
"""
