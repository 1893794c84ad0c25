"""Chooses `private` or `lastprivate` for shared scalars, from the liveness of each around the construct.

The fix is safe to apply unseen only if it keeps the serial meaning: no value flows into the construct, and
any value that flows out is the last iteration's. `proofs` sees to it that the liveness has missed nothing.
"""

from __future__ import annotations

from compiler_core.flow.access.tree import Names, Region
from compiler_core.flow.mapping.program import unit_mistakes
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.flow.parallel.liveness import Liveness, identity, liveness
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.rewrite.remedies import Privatisation, Remedy, add_clause


@query
def _badly_mapped(db: Database, unit: UnitId) -> Names:
    return frozenset(mistake.site.path.root.name for mistake in unit_mistakes(db, unit) if mistake.site.path)


def privatised(db: Database, wanted: Privatisation) -> Remedy:
    constructs = liveness(db, wanted.loc.unit)
    live = constructs[wanted.loc.index]
    kernels = (
        frame for frame in (*live.context, live.region) if isinstance(frame, Region) and frame.is_kernel
    )
    wanted_on_host = {key for kernel in kernels for key in constructs[kernel.index].flowing_out}
    listed: dict[str, list[str]] = {}
    is_safe = True
    for variable in wanted.variables:
        key = identity(variable)
        is_last = live.needs_last_value(variable)
        listed.setdefault("lastprivate" if is_last else "private", []).append(f"`{variable.name}`")
        is_lost = key in live.flowing_out and (key in wanted_on_host or not (is_last and _keeps_last(live)))
        is_safe &= not (is_lost or key in live.flowing_in)
        is_safe &= variable.name not in _badly_mapped(db, wanted.loc.unit)
    clauses = (f"{clause}({', '.join(names)})" for clause, names in listed.items())
    return add_clause(wanted.loc, " ".join(clauses), is_safe)


def _keeps_last(live: Liveness) -> bool:
    """Without an iteration, `lastprivate` leaves no value. Other teams or threads may not wait for it."""
    region = live.region
    around = {name for frame in live.context if isinstance(frame, Region) for name in frame.names}
    is_joined = "parallel" in region.names and around.isdisjoint(("teams", "parallel"))
    return is_joined and all(loop.trips for loop in shared_loops(region))
