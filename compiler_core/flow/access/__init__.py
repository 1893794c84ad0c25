"""What a statement reads and writes, and which elements.

`procedure.py` turns a procedure's pre-FIR tree into a flow tree (`tree.py`). It reads statements with
`statements.py`, `expressions.py` and `directives.py`, which know subscripts as `affine.py` does.
`effects.py` adds what calls do. The other files are questions that analyses ask of a tree: which elements a
loop sweeps (`boxes.py`), what a value depends on (`slices.py`), and what conditions imply (`guards.py` for
the counters of a kernel, `conditions.py` for the branches of the host).
"""
