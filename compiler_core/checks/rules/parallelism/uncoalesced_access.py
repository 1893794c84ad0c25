"""A kernel in which neighbouring threads mostly touch elements that lie far apart.

Fortran stores the first subscript contiguously. A device is fastest when that subscript is the counter of
the innermost loop that is shared among threads.

```fortran
subroutine example(a, n)
  integer :: n, i, j
  real :: a(n, n)
  !$omp target teams distribute parallel do collapse(2)
  do i = 1, n
    do j = 1, n
      a(i, j) = 0  ! expect: uncoalesced-access
    end do
  end do
end subroutine
```

Exchange the loops, or share out the inner loop too. If its passes need each other, exchange the array's
dimensions instead.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.parallelism.unshared_loops import can_be_shared, seems_independent
from compiler_core.flow.access.tree import Loop
from compiler_core.flow.parallel.kernels import DeviceCode, Site, in_device_code, shared_loops
from compiler_core.flow.parallel.privacy import private_from
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_SHORT = 8
"""A loop this short is over the fields of one cell, and threads would gain nothing from it."""


def _better_loop(site: Site, fastest: Loop) -> Loop | None:
    """The loop whose counter is the first subscript, if the fastest loop's is a later one."""
    first, *rest = site.access.subscripts[-site.access.place.entity.rank :]
    if fastest.counter in first.names or not any(fastest.counter in subscript.names for subscript in rest):
        return None
    loops = (
        frame for frame in site.context if isinstance(frame, Loop) and (frame.trips or _SHORT + 1) > _SHORT
    )
    return next(
        (loop for loop in loops if loop.counter and first.lower and first.lower.factor(loop.counter)), None
    )


def _advice(db: Database, unit: UnitId, code: DeviceCode, shared: list[Loop], better: Loop) -> str:
    if better in shared or can_be_shared(db, unit, code, better):
        return f"make the loop over `{better.counter}` the innermost shared one"
    layout = f"lay the array out with `{shared[-1].counter}` as its first subscript"
    if seems_independent(db, unit, better):
        return f"{layout}, or share out the loop over `{better.counter}` if no pass of it needs another"
    return f"the passes over `{better.counter}` may need each other, so {layout}"


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    if code.kernel is None:
        return
    for region, _ in code.regions:
        loops = shared_loops(region) if "do" in region.names else []
        if not loops:
            continue
        fastest = loops[-1]
        sites = [
            site
            for site in code.sites
            if site.access.place.entity.rank > 1 and not site.access.inside and fastest in site.context
        ]
        if not any(_better_loop(site, fastest) for site in sites):
            continue
        sites = [site for site in sites if not private_from(site.access.place.root, site.context)]
        strided = [(site, loop) for site in sites if (loop := _better_loop(site, fastest))]
        if len(strided) * 2 > len(sites):
            (site, better), others = strided[0], strided[1:4]
            advice = _advice(db, unit, code, loops, better)
            message = (
                f"neighbouring threads differ in `{fastest.counter}`, so they touch elements of "
                f"`{spelling(db, site.access.loc)}` that lie far apart; {advice}"
            )
            notes = [(fastest.head.loc, "neighbouring threads take neighbouring iterations of this loop")]
            yield Finding(
                site.access.loc, message, (*notes, *((other.access.loc, "and here") for other, _ in others))
            )
            break


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
