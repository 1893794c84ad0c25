"""Intrinsic functions and subroutines. `sema` has already typed each call of a function.

`functions.py` finds a function's rule by its name, in the table of one of these files:

    elemental, real_functions,
    ieee                           numbers and bits; a rule takes the arguments' values
    transformational, rearranging  whole arrays; a rule takes the call, and gives `Elements`
    characters, association, kinds,
    inquiries, host_functions      the rest; a rule takes the call, and gives a value

`choices.py` stands in between where only the run knows `dim`, or whether an argument is present.

Subroutines are in `subroutines.py` or, if they need a service of the host, in `host_subroutines.py` and
`ieee_modes.py`.
A rule that needs loops or many steps is written in Fortran, in `lower/library.f90`.
"""
