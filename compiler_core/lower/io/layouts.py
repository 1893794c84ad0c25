"""How a namelist's variable lies in memory. Lowering spells it as JSON, and a run reads that back.

`type(point) :: p`, whose only component is `real :: at(0:1)`, is

    ["p", "derived", 0, 8, 0, [], [["at", "real", 4, 4, 0, [[0, 2]], []]]]
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from compiler_core.records import NamedTuple


class Layout(NamedTuple):
    """Of a variable or a component. The bounds and length of a variable are known only to the run."""

    name: str
    category: str
    kind: int
    element_bytes: int
    offset: int = 0
    """Within the value that holds it."""
    bounds: Sequence[tuple[int, int]] = ()
    """The lower bound and the extent of each dimension."""
    components: Sequence[Layout] = ()


def spelt(layout: Layout) -> str:
    return json.dumps(layout, separators=(",", ":"))


def parsed(text: str) -> Layout:
    def layout(fields: list[Any]) -> Layout:
        return Layout(*fields)._replace(components=tuple(map(layout, fields[-1])))

    return layout(json.loads(text))
