"""A target region with a long loop and no construct that shares out its work.

`target` alone starts one thread, which is many times slower than the host.

```fortran
subroutine example(a, n)
  integer :: n, i
  real :: a(n)
  !$omp target  ! expect: serial-kernel
  do i = 1, n
    a(i) = a(i) + 1
  end do
  !$omp end target
end subroutine
```

Use `target teams distribute parallel do` or `target teams loop`.
Only the second can share out a `do concurrent`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding, chain
from compiler_core.checks.rules.parallelism.unshared_loops import is_concurrent, long_loops
from compiler_core.flow.access.tree import Loop
from compiler_core.flow.parallel.kernels import DeviceCode, in_device_code
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_SHARING = ("teams", "parallel", "simd", "metadirective", "begin metadirective", "taskloop", "distribute")


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    if (kernel := code.kernel) is None:
        return
    if code.leaves.isdisjoint(_SHARING) and not code.is_opaque:
        is_nested = any(region is not kernel and region.names[0] == "target" for region, _ in code.regions)
        if not is_nested and (
            way := next(long_loops(db, unit, kernel.condensed, {}, or_concurrent=True), None)
        ):
            is_alone = len(kernel.body) == 1 and way[0].index == kernel.body[0].index and not way[1:]
            advice = "write" if is_alone else "make each long loop a kernel of its own, with"
            first = kernel.body[0]
            only_loop = is_alone and isinstance(first, Loop) and is_concurrent(first)
            other = "" if only_loop else "`target teams distribute parallel do` or "
            message = (
                "one thread of the device runs this whole region, loops included; "
                f"{advice} {other}`target teams loop`"
            )
            yield Finding(kernel.loc, message, chain(way, "nothing shares out this loop"))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
