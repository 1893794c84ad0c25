"""One feature of the language server a file. Each has a `register(server)`."""
