"""The mistakes that show when a procedure returns, whoever its caller is."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.mapping.states.state import Mistake, State
from compiler_core.flow.storage.paths import scope_key
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database


def at_return(db: Database, unit: UnitId, state: State, loc: Loc) -> Iterator[Mistake]:
    if unit_kind(db, unit) == "program" or not state.worlds:
        return
    scope, first = scope_key(unit), state.worlds[0]
    own = [path for path, _ in state.aliases if path.root.scope == scope and not path.is_pointed_to]
    roles = {path.root.role for path in own}
    doubt = state.doubt if state.doubt and state.doubt.branch is None else None
    is_dying = any(path.root.role == "local" and not path.root.is_finalized for path in own)
    if is_dying and all(copies.presence and copies.presence.is_sure for copies in state.worlds):
        presence = first.presence
        if presence and presence.site and presence.is_unstructured and not presence.is_implied:
            yield Mistake("unbalanced-map", presence.site, where=loc, doubt=doubt)
    if state.doubt and not doubt:
        return
    for gap in first.host if roles & {"result", "output"} else ():
        if gap.kind == "private":
            yield Mistake("lost-scalar-write", gap.cause, gap, where=loc, doubt=doubt)
        elif "result" in roles and gap.dropped and gap.kind == "written":
            yield Mistake("lost-device-write", gap.cause, gap, where=loc, doubt=doubt)
