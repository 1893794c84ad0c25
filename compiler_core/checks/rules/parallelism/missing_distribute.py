"""A loop inside `teams` that no `distribute` or `loop` divides among the teams.

Every team runs all of its iterations, so the work is repeated, and an update is applied once for each team.

```fortran
subroutine example(a, n)
  integer :: n, i
  real :: a(n)
  !$omp target teams
  !$omp parallel do  ! expect: missing-distribute
  do i = 1, n
    a(i) = a(i) + 1
  end do
  !$omp end target teams
end subroutine
```

Write `distribute parallel do`, or remove `teams` if the iterations need each other.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from compiler_core.checks.findings import Finding, through
from compiler_core.checks.rules.parallelism.unshared_loops import can_be_shared, long_loops, seems_independent
from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import trail
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.parallel.kernels import DeviceCode, device_code, has_limit_of_one, in_device_code
from compiler_core.flow.parallel.privacy import sharing_levels
from compiler_core.flow.parallel.races import races_of_kind
from compiler_core.flow.parallel.reach import Reached, device_calls
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Change, Remedy

_MESSAGE = "every team runs all the iterations of this loop, so its work is done many times over; "


def _holds_only(frame: tree.Loop | tree.Region, around: tree.Context) -> bool:
    """Teams cannot wait for each other, so what comes before or after a distributed loop would race."""
    return all(
        isinstance(outer, tree.Region) and len(outer.body) == 1 and outer.body[0] is inner
        for outer, inner in pairwise((*around, frame))
    )


def _how_to_share(frame: tree.Loop | tree.Region, around: tree.Context) -> str:
    """`distribute` may stand only directly in `teams`."""
    if tree.is_within(around, "parallel") or (
        isinstance(frame, tree.Region) and "parallel" not in frame.names
    ):
        return "give it `distribute parallel do`, and take it out of the `parallel` around it"
    return (
        "put `distribute parallel do` before it"
        if isinstance(frame, tree.Loop)
        else "use `distribute parallel do`"
    )


def _advice(
    db: Database, unit: UnitId, code: DeviceCode, frame: tree.Loop | tree.Region, around: tree.Context
) -> str:
    sharing = (
        _how_to_share(frame, around)
        if _holds_only(frame, around)
        else "make it a kernel of its own, with `target teams distribute parallel do`"
    )
    if isinstance(frame, tree.Region) or can_be_shared(db, unit, code, frame):
        return sharing
    serial = (
        "remove `teams`"
        if code.leaves.isdisjoint(("parallel", "distribute", "workdistribute"))
        else "give it a plain `target` region of its own"
    )
    if seems_independent(db, unit, frame):
        return f"{serial} or, if its iterations share nothing that they set, {sharing}"
    return f"its iterations may need each other, so {serial}"


def _remedy(db: Database, region: tree.Region, parent: object) -> Remedy | None:
    if region.directive.leaves[:2] != ("parallel", "do") or not isinstance(parent, tree.Region):
        return None
    assert region.plan
    node = region.plan.node
    places = [region.loc]
    if node.end:
        closer = Loc(region.loc.unit, node.last)
        places.append(replace(closer, start=spelling(db, closer).lower().index("p")))  # After `end`.
    changes = tuple(
        Change("replace", Loc(place.unit, place.index, place.start, place.start), "distribute ")
        for place in places
    )
    is_plain = len(parent.body) == 1 and all(
        clause.name not in ("reduction", "ordered", "linear") for clause in node.stmt.clauses
    )
    return Remedy("Add distribute", changes, is_plain) if parent.names[-1] == "teams" else None


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for race in races_of_kind(db, unit, "repeated"):
        context = race.write.context[race.among.depth :]
        at = next(at for at, frame in enumerate(context) if isinstance(frame, tree.Loop))
        sharing = next(
            (n for n, frame in enumerate(context) if isinstance(frame, tree.Region) and "do" in frame.names),
            None,
        )
        frame = context[at if sharing is None else sharing]
        assert not isinstance(frame, tree.Arm)
        notes = [(race.among.region.loc, "the teams start here")]
        notes += [(trail(db, race.write.access)[0], f"each of them writes `{race.write.access.place}`")]
        code = next(code for code in device_code(db, unit) if code.kernel in (None, race.write.context[0]))
        message = _MESSAGE + _advice(db, unit, code, frame, context[: context.index(frame)])
        if isinstance(frame, tree.Loop):
            yield through([frame.head.loc], message, tuple(notes))
        else:
            remedy = _remedy(db, frame, context[sharing - 1]) if sharing else None
            yield through([frame.loc], message, tuple(notes), remedy)
    yield from in_device_code(db, unit, _beyond_races)


def _beyond_races(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    """A reduction that counts each iteration once for each team, and loops in the procedures called."""
    if code.kernel is None:
        return
    teams = next((region for region, _ in code.regions if "teams" in region.names), None)
    is_undivided = (
        code.leaves.isdisjoint(("distribute", "workdistribute", "metadirective", "begin metadirective"))
        and not code.is_opaque
    )
    if (
        not teams
        or not is_undivided
        or has_limit_of_one(teams, "num_teams")
        or "omp_get_team_num" in code.routines
    ):
        return
    summed = {item.place for clause, item in teams.items if clause.name == "reduction"}
    for region, around in code.regions:
        if "do" in region.names and any(item.place in summed for _, item in region.items):
            yield through(
                [region.loc],
                _MESSAGE + _advice(db, unit, code, region, around),
                ((teams.loc, "the teams start here"),),
            )
    shared = (site for site in code.sites if site.access.mode == "write" and any(sharing_levels(site)))
    writers = {site.access.inside[0] for site in shared if site.access.inside}
    for call, callee, at_call in device_calls(db, Reached(unit, False)):
        if callee is None or callee not in writers or teams not in at_call:
            continue
        flow = unit_flow(db, callee)
        ways = [
            ([region.loc], _how_to_share(region, (*at_call, *around)))
            for region, around in flow.regions
            if "do" in region.names
        ]
        advice = "if its iterations are independent, give it `distribute parallel do`"
        advice += ", outside any `parallel`" * ("parallel" in code.leaves)
        loops = ((way, advice) for way in long_loops(db, callee, flow.condensed, {}))
        for way, advice in ways or islice(loops, 1):
            notes = ((teams.loc, "the teams start here"),)
            yield through([call.loc, *way], _MESSAGE + advice, notes)
