"""Intrinsic functions and subroutines. `sema` has already typed each call of a function.

`functions.py` finds a function's rule by its name, in the table of one of these files:

    elemental, real_functions      numbers and bits; a rule takes the arguments' values
    transformational, rearranging  whole arrays; a rule takes the call, and gives `Elements`
    characters, association,
    inquiries, host_functions      the rest; a rule takes the call, and gives a value

Subroutines are in `subroutines.py` or, if they need a service of the host, in `host_subroutines.py`.
A rule that needs loops or many steps is written in Fortran, in `lower/library.f90`.
"""
