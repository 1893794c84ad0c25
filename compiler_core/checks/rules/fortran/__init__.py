"""Rules about plain Fortran: syntax, undeclared names, undefined macros and our own limits.

They run on every procedure, also in files without OpenMP, so they must not build a flow tree.
"""
