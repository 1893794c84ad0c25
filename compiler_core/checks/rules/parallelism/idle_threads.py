"""A kernel that leaves most of the device unused.

`distribute` alone uses one thread of each team, and `parallel do` alone uses one team. A short loop cannot
fill a device either, however long the loops inside it are.

```fortran
subroutine example(a, n)
  integer :: n, i
  real :: a(n)
  !$omp target teams distribute  ! expect: idle-threads
  do i = 1, n
    a(i) = a(i) + 1
  end do
end subroutine
```

Use `teams distribute parallel do` or `teams loop`, with `collapse` if the outer loop is short.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.parallelism.unshared_loops import WORTH_SHARING, can_be_shared, total_trips
from compiler_core.flow.access.tree import Loop, Region
from compiler_core.flow.parallel.kernels import DeviceCode, has_limit_of_one, in_device_code, shared_loops
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_FEW = 64
_WITHIN_ONE_TEAM = ("critical", "ordered", "scan")
"""What these keep in order would race among several teams."""


def _with_teams(region: Region, code: DeviceCode) -> str:
    """`teams` may stand only directly in `target`, and alone there."""
    wanted = "teams loop" if region.directive.leaves[-1] == "loop" else "teams distribute parallel do"
    if region is code.kernel:
        return f"write `target {wanted}`"
    return f"make the loop a kernel of its own, with `target {wanted}` in place of the directives around it"


def _why(db: Database, unit: UnitId, region: Region, code: DeviceCode) -> str | None:
    loops = shared_loops(region)
    if not loops or (total_trips(loops[0]) or WORTH_SHARING) < WORTH_SHARING:
        return None
    if "distribute" in region.names and code.leaves.isdisjoint(("parallel", "simd")):
        return "`distribute` alone uses one thread of each team; add `parallel do`, or use `loop`"
    if "do" in region.names and "teams" not in code.leaves and "parallel" in code.leaves:
        if not code.leaves.isdisjoint(_WITHIN_ONE_TEAM):
            return None
        advice = _with_teams(region, code)
        return f"without `teams`, this loop runs on one team, a small part of the device; {advice}"
    if "distribute" in region.names and any(
        has_limit_of_one(inner, "num_teams", "thread_limit", "num_threads") for inner, _ in code.regions
    ):
        return "a limit of 1 on the teams or threads leaves most of the device unused; remove it"
    count, body = prod(loop.trips or _FEW for loop in loops), loops[-1].body
    if (
        {"distribute", "do"} <= set(region.names)
        and count < _FEW
        and len(body) == 1
        and isinstance(body[0], Loop)
        and can_be_shared(db, unit, code, body[0])
    ):
        return (
            f"only {count} iterations are shared out, so most threads have none; "
            "`collapse` the inner loop too"
        )
    return None


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    if (kernel := code.kernel) is None:
        return
    if code.is_opaque or sum("target" in inner.names for inner, _ in code.regions) > 1:
        return
    reasons = ((inner, _why(db, unit, inner, code)) for inner, _ in code.regions)
    region, why = next((reason for reason in reasons if reason[1]), (kernel, None))
    if why and "metadirective" not in code.leaves:
        yield Finding(region.loc, why, () if region is kernel else ((kernel.loc, "the kernel"),))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
