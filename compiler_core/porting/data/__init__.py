"""Keeps data on the device across a loop or a call. `region.keep_data` is the entry point.

    families   the names that the kept arrays have in each procedure, and which cannot be followed
    hidden     the uses that no event shows
    updates    where host code needs a `target update`
    region     the `target data` construct and its map types

An array that cannot be followed stays out of the region. Its kernels then map it as before, which is slow and
right.
"""
