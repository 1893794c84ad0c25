"""Expressions, and the memory that they read and write.

A rule takes a typed expression from `sema`, and gives a value, an address, or `Elements` for an array.
From the bottom up:

    trees, aliasing, looping          questions about expressions; counted loops
    strings, scalars, constants       how values are held, loaded and stored
    declarations, designators         from a variable and its subscripts to an address
    polymorphic, assumed_rank         descriptors whose type or rank only the run knows
    arrays, hoisting, lifetime        temporaries; evaluating ahead; allocation, deep copies and finalisation
    results, componentwise            the results of functions; components with a defined assignment
    operations, pointers, assignment  operators; pointer targets; intrinsic assignment
    actuals, calls, constructors      arguments and calls; array and structure constructors
    indirect, procedure_values        dummy procedures and procedure pointers
"""
