"""Offloads loops and array assignments. `selection.offload` is the entry point.

selection     which loops to try, and where a kernel may stand
parallel_do   what a `parallel do` promises, and which of its clauses carry over
concurrent    the same for `do concurrent`, and the plain loops that take its place
assignments   an array assignment as loops
kernels       the directive for a nest that `nests` has proved parallel
maps          its map clauses
declaring     `declare target` for what it calls
"""
