"""Fortran's own library: serves the calls that `spec/services.py` lists, for the host and for kernels.

`services` turns the words of a call into numbers and views of memory. An I/O statement is several calls,
which `statements` ties together: one starts it, one passes each item, and one ends it. `connections` and
`units` hold the files. `reading` and `writing` walk the format, with `transfers`, and convert values with
`input_fields`, `fields`, `real_fields` and `reals`. `namelists` and `direct_access` build on those.
`converters` and `repeats` write many values at once.
`system`, `random_numbers` and `ieee_state` have the other intrinsics.

Text is held as Latin-1, so that a character is a byte.
"""

from compiler_core.runtime.fortran.services import FortranServices

__all__ = ["FortranServices"]
