"""Starts the analysis: which objects a procedure is asked about, and in which state.

A main program knows that nothing is mapped yet, and so does any procedure about its local variables. Of its
arguments and of global data a procedure knows nothing, so those start in several worlds: absent, and held by
a caller. What is wrong in all of them is wrong for every caller. The rest shows when the callers are
analysed in their turn.
"""

from __future__ import annotations

from compiler_core.flow.access.calls import are_other_programs, leads_to_device, offloads_nearby
from compiler_core.flow.mapping.events import Call, Transfer, flattened
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.states.boundary import Context
from compiler_core.flow.mapping.states.environment import WHOLE_ARRAY
from compiler_core.flow.mapping.states.state import ABSENT, PRESENT, Copies, Mistake, Presence, State
from compiler_core.flow.mapping.states.summaries import summary
from compiler_core.flow.storage.paths import Path, Root, scope_key
from compiler_core.flow.storage.views import WHOLE
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database, query
from compiler_core.sema.call_graph import callers
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable

_UNIFIED = frozenset({"unified_shared_memory", "self_maps"})
_WITHOUT_COPIES = ("lost-scalar-write", "missing-wait")
_ENTERED_ONCE = Copies(Presence(1))


@query
def has_unified_memory(db: Database, unit: UnitId) -> bool:
    return not _UNIFIED.isdisjoint(unit_scope(db, unit).requirements)


def _is_worth_following(path: Path, flags: int) -> bool:
    is_read = flags & (fp.HOST_READ | fp.ESCAPE) or path.root.role in ("output", "result")
    return bool(flags & (fp.MAP | fp.DEVICE_READ | fp.DEVICE_WRITE) or (flags & fp.PRIVATE_WRITE and is_read))


def is_owned(db: Database, unit: UnitId, path: Path) -> bool:
    """Whether no caller can have mapped it."""
    is_local = path.root.scope == scope_key(unit) and path.root.role in ("local", "result")
    return is_local or unit_kind(db, unit) == "program"


def _worlds(db: Database, unit: UnitId, path: Path, flags: int) -> tuple[Copies, ...]:
    if path.root.is_resident and not any(part.indirection for part in path.parts):
        return (PRESENT,)
    if is_owned(db, unit, path):
        return (ABSENT,)
    return (ABSENT, _ENTERED_ONCE, PRESENT) if flags & (fp.EXIT | fp.DELETE) else (ABSENT, PRESENT)


@query
def root_contexts(db: Database, unit: UnitId) -> tuple[Context, ...]:
    if not leads_to_device(db, unit):
        return ()
    uses, links, _, _ = fp.inventory(db, unit).footprint
    used = ((Path(root, parts), flags) for root, found in uses.items() for parts, flags in found.items())
    wanted = (path for path, flags in used if _is_worth_following(path, flags) and path.root.scope)
    contexts = []
    for family in dict.fromkeys(fp.aliases_closure((path,), links) for path in wanted):
        # A pointer that starts without a target gets one from another member, or from `allocate`.
        existing = [path for path in sorted(family) if not (path.is_pointed_to and is_owned(db, unit, path))]
        flags = fp.flags_for(uses, family)
        for path in existing or [min(family)] * bool(flags & (fp.REBIND | fp.ESCAPE)):
            state = State(((path, WHOLE),), _worlds(db, unit, path, flags))
            contexts.append(Context(unit, family, state, is_root=True))
    return tuple(contexts)


def _blamed(mistake: Mistake) -> Mistake:
    """A kernel's map in a general routine is right to copy nothing. It is the host that lacks an update."""
    gap = mistake.gap
    if mistake.kind != "ineffective-map" or not (
        gap and gap.skipped and isinstance(gap.skipped.event, Transfer)
    ):
        return mistake
    skipped = gap.skipped.event
    on_host = gap.cause if skipped.is_inward else mistake.site
    units = {on_host.loc.unit, *(frame.loc.unit for frame in on_host.calls)}
    if skipped.loc.unit in units or (
        skipped.is_unstructured and skipped.loc.unit.path == on_host.loc.unit.path
    ):
        return mistake
    return mistake._replace(kind="stale-device-read" if skipped.is_inward else "stale-host-read")


def _is_given_a_temporary(db: Database, unit: UnitId, root: Root) -> bool:
    """No caller follows the value of an expression, and none can have mapped it."""
    dummy = unit_scope(db, unit).lookup(root.name)
    if root.role != "dummy" or not isinstance(dummy, Variable) or "optional" in dummy.attributes:
        return False
    return any(
        type(call) is Call
        and call.callee == unit
        and all(bound.inner.root != root for bound in call.bindings)
        for caller in callers(db, unit)
        for call in flattened(procedure_events(db, caller))
    )


@query
def unit_mistakes(db: Database, unit: UnitId) -> tuple[Mistake, ...]:
    """Those that show from this procedure downwards, whoever calls it."""
    found = []
    for context in root_contexts(db, unit):
        is_guessed = len(context.state.worlds) > 1
        for mistake in summary(db, context).mistakes:
            if mistake.kind not in _WITHOUT_COPIES and any(
                has_unified_memory(db, where) for where in (unit, mistake.site.loc.unit)
            ):
                continue
            # Callers may rule out a branch, or map more. Their own analysis finds what is left.
            is_of_a_section = (
                mistake.is_only_if_absent
                and mistake.detail != WHOLE_ARRAY
                and not any(_is_given_a_temporary(db, unit, path.root) for path in context.paths)
            )
            if not (
                is_guessed
                and (mistake.is_conditional or mistake.rests_on_facts or is_of_a_section)
                and callers(db, unit)
            ):
                found.append(_blamed(mistake))
    return tuple(found)


def units_above(db: Database, units: tuple[UnitId, ...]) -> list[UnitId]:
    """Those that lead to the device, of the units and of all from which calls lead to one of them."""
    if not (units and offloads_nearby(db, units[0].path)):
        return []
    found, seen = list(units), set(units)
    for unit in found:
        unseen = [
            caller
            for caller in callers(db, unit)
            if caller not in seen and not are_other_programs(db, caller, units[0])
        ]
        found += unseen
        seen.update(unseen)
    return [unit for unit in found if leads_to_device(db, unit)]
