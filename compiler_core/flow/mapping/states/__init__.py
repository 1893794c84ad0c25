"""Follows one object through a slice, to a fixed point.

`solver.py` runs the object's state (`state.py`) through the slice's graph. `environment.py` has OpenMP's
rules, `aliases.py` those of pointers, `tasks.py` those of `nowait`, and `doubts.py` those of branches.
`lifetimes.py` and `uploads.py` find the mistakes that show at a return and in a loop.

At a call, `boundary.py` puts the state into the callee's names, and `summaries.py` remembers the answer. So a
procedure is solved once for each state that it is called with, however deep or often it is called.
"""
