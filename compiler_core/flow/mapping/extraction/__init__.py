"""Turns a procedure's flow tree into events.

`procedures.py` walks the tree. `statements.py`, `invocations.py` and `constructs.py` write the events of
statements, calls and OpenMP, through `recording.py`. `launches.py` sums up a kernel, and
`concurrent.py` makes one of a `do concurrent`.
"""
