"""The hooks, which are compiled when a checked run starts.

They are written with `words`, in which Python's operators write LLVM instructions, so that they share their
constants with the Python side. `layout` has the addresses and the structures that both sides use.
`host`, `quick` and `device` check accesses, `races` keeps the logical time of kernels, and `ranges` has the
loops that Python uses on whole arrays. `library` compiles them all.
"""
