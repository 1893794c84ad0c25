"""The elements that an access can touch, as an interval in each dimension.

Each loop counter in a subscript is replaced by its least and greatest value, from the innermost loop
outwards. In `do i = 2, n`, the access `a(i - 1, j)` sweeps the box `(1:n - 1, j)`.
"""

from __future__ import annotations

from compiler_core.flow.access.affine import Affine, Box, Interval, affine
from compiler_core.flow.access.slices import is_conditional
from compiler_core.flow.access.tree import Access, Context, Loop, Place


def swept_box(access: Access, context: Context) -> tuple[Box, bool, bool]:
    """The box that an access can touch in the loops around it, and whether it touches all, and the ends."""
    loops = [frame for frame in reversed(context) if isinstance(frame, Loop) and frame.counter]
    exact = not access.guarded and not is_conditional(context)
    box, used, is_dense = [], set(), True
    for lower, upper, _, form in access.subscripts:
        exact &= form != "some"
        names = _names(lower, upper)
        for loop in loops:
            if loop.counter in names:
                exact &= loop.counter not in used and (loop.stride in (1, -1) or bool(loop.trips))
                is_dense &= loop.stride in (1, -1) and (not lower or abs(lower.factor(loop.counter)) == 1)
                used.add(loop.counter)
                lower, upper = extreme(lower, loop, False), extreme(upper, loop, True)
                names = _names(lower, upper)
        box.append(Interval(lower, upper))
    return tuple(box), exact and is_dense, exact


def _names(*ends: Affine | None) -> set[str]:
    return {name for end in ends if end for atom, _ in end.terms for name in atom.names}


def extreme(value: Affine | None, loop: Loop, greatest: bool) -> Affine | None:
    if value is None or loop.counter not in value.names:
        return value
    assert loop.counter
    end = loop.values[(value.factor(loop.counter) > 0) == greatest]
    found = value.replacing(loop.counter, end) if end else None
    return None if found is None or loop.counter in found.names else found


def declared_box(place: Place) -> Box:
    dims = (bounds for part in (place.root, *place.path) for bounds in part.dims)
    return tuple(Interval(affine(bounds.lower, {}), affine(bounds.upper, {})) for bounds in dims)
