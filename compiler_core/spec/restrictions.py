"""Which clauses a directive takes, and how often, beyond what each clause's row says."""

from __future__ import annotations

from typing import cast

from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.names import ClauseName, DirectiveName

_ONCE = """
bind collapse default defaultmap device dist_schedule filter final grainsize if nowait num_tasks num_teams
num_threads order ordered priority proc_bind safelen schedule simdlen thread_limit
"""
ONCE = frozenset(cast(list[ClauseName], _ONCE.split()))
QUALIFIED: tuple[ClauseName, ...] = ("if", "defaultmap", "default")
"""These may be repeated with different modifiers."""
EXCLUSIVE: tuple[tuple[ClauseName, ClauseName], ...] = (
    ("grainsize", "num_tasks"),
    ("copyprivate", "nowait"),
    ("full", "partial"),
    ("order", "ordered"),
    ("nogroup", "reduction"),
)
ON_END: tuple[ClauseName, ...] = ("nowait", "copyprivate")
MAP_TYPES: dict[DirectiveName, tuple[str, ...]] = {
    "target": ("to", "from", "tofrom", "alloc"),
    "target data": ("to", "from", "tofrom", "alloc"),
    "target enter data": ("to", "alloc", "tofrom"),
    "target exit data": ("from", "release", "delete", "tofrom"),
}
ALL_MAP_TYPES = frozenset(name for types in MAP_TYPES.values() for name in types)


def takes(leaves: tuple[DirectiveName, ...], clause: ClauseName) -> bool:
    if clause == "nowait" and leaves[0] in ("parallel", "teams", "distribute"):
        return False
    return not CLAUSES[clause].leaves.isdisjoint(leaves) and not (
        clause == "ordered" and "distribute" in leaves
    )
