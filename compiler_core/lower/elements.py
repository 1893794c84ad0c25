"""Arrays that are computed one element at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from compiler_core.ir import Value

Position = Sequence[Value]
"""An element's place in an array value, counted from 0 in each dimension."""


@dataclass(frozen=True, slots=True)
class Elements:
    """`at` emits the code for one value, or one address."""

    extents: tuple[Value, ...]
    at: Callable[[Position], Value]
