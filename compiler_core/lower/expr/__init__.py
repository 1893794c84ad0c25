"""Expressions, and the memory that they read and write.

A rule takes a typed expression from `sema`, and gives a value, an address, or `Elements` for an array.
From the bottom up:

    trees, aliasing, looping          questions about expressions; counted loops
    strings, scalars, constants       how values are held, loaded and stored
    declarations, designators         from a variable and its subscripts to an address
    arrays, hoisting, lifetime        temporaries; evaluating ahead; allocation and deep copies
    operations, pointers, assignment  operators; pointer targets; intrinsic assignment
    actuals, calls, constructors      arguments and calls; array and structure constructors
"""
