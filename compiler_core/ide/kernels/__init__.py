"""What the editor says about a kernel: its launch, how it treats each variable, and which data moves.

These modules decide nothing. They read the plans of `openmp` and the analyses of `flow`, and put them in
words and figures for hovers, lenses and the picture of data movement.
"""
