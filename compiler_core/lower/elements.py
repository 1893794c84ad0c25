"""An array value as its extents and a rule for one element.

`b + 2 * c` has no memory of its own. Its `at(position)` emits the loads and the arithmetic for one element,
inside whichever loops the consumer has opened. So `a = b + 2 * c` is one loop nest with no temporary, which
matters on a device, where there is little room for one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from compiler_core.ir import Value
from compiler_core.records import immutable

Position = Sequence[Value]
"""An element's place in an array value, counted from 0 in each dimension."""


@immutable
class Elements:
    """`at` emits the code for one value, or one address."""

    extents: tuple[Value, ...]
    at: Callable[[Position], Value]
