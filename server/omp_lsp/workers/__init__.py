"""Child processes: they take a pickled request and give a pickled answer, or say why they died.

LLVM can abort, which must not end the server, so code is generated in a child. `child` is the exchange,
`worker` the parent's side of code generation and `worker_process` the child's. `overview` checks the whole
workspace, and `set_up` searches for macros; both would keep the analysis thread from keystrokes.
"""
