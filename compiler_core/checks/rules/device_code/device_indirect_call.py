"""A call in device code whose procedure is chosen at run time: a binding of a `class` variable, a procedure
pointer or a dummy procedure.

The address that it finds is the host's, and many offload compilers cannot translate it.

```fortran
subroutine example(f, x)
  real, external :: f
  real :: x
  !$omp target map(x)
  x = f(x)  ! expect: device-indirect-call
  !$omp end target
end subroutine
```

Call the procedure by its name, declare the object with `type`, or make the call before the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_procedure
from compiler_core.flow.access.tree import Context, Invocation, Region
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.flow.parallel.reach import Reached, device_calls
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _is_in_bounds(call: Invocation, context: Context) -> bool:
    """Compilers evaluate the bounds of a kernel's own loops on the host."""
    kernels = (frame for frame in context if isinstance(frame, Region) and frame.is_kernel)
    return any(loop.head.loc.index == call.loc.index for kernel in kernels for loop in shared_loops(kernel))


@per_procedure
def _indirect_calls(db: Database, reached: Reached) -> Iterator[Finding]:
    for call, _, context in device_calls(db, reached):
        if call.is_indirect and not _is_in_bounds(call, context):
            message = (
                f"which procedure `{call.name}` stands for is decided at run time, which many "
                "compilers cannot "
                "do on a device; call it directly, or before the kernel"
            )
            yield Finding(call.loc, message)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _indirect_calls)
