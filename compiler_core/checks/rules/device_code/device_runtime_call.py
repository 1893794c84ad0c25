"""An intrinsic in device code that compilers carry out in their Fortran runtime library.

The library may be missing on the device. Where it exists, it is slow and often allocates. The rule also
reports `c_f_pointer`, which belongs on the host, before the kernel.

```fortran
subroutine example(w, r)
  real :: w(2), r
  !$omp target map(r)
  r = norm2(w)  ! expect: device-runtime-call
  !$omp end target
end subroutine
```

Write the loop or the formula out, or compute the value before the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel
from compiler_core.flow.access.procedure import accesses_of
from compiler_core.flow.access.tree import Invocation, Visit
from compiler_core.flow.parallel.reach import Reached
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.calls import intrinsic_subroutine
from compiler_core.sema.program import unit_typer
from compiler_core.spec.intrinsics import IN_THE_RUNTIME, SUBROUTINES
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.statements import Call

_INLINE_SUBROUTINES = ("mvbits", "move_alloc")
_POINTER_MAKERS = ("c_f_pointer", "c_f_procpointer", "c_f_strpointer")
_MESSAGE = (
    "`{}` calls the Fortran runtime library, which is slow or missing on a device; "
    "write it out, or do it on the host"
)


@per_kernel
def _runtime_calls(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    for step, _, _ in visits:
        for name, call in step.intrinsics:
            # With constant arguments, the compiler works it out.
            if name in IN_THE_RUNTIME and any(
                call.start < access.loc.start < call.end for access in accesses_of(step)
            ):
                yield Finding(
                    Loc(reached.unit, step.loc.index, call.base.start, call.base.end), _MESSAGE.format(name)
                )
                break
        if isinstance(step.stmt, Call) and isinstance(called := step.stmt.procedure, Name):
            is_own = any(isinstance(event, Invocation) and event.name == called.id for event in step.events)
            name = "" if is_own else intrinsic_subroutine(unit_typer(db, reached.unit), called.id)
            if name in _POINTER_MAKERS:
                message = (
                    f"`{name}` builds a descriptor, which many compilers do in their runtime library or "
                    "cannot do on a device; call it on the host, and give the kernel the result with "
                    "`has_device_addr`"
                )
                yield Finding(step.loc, message)
            elif name in SUBROUTINES and name not in _INLINE_SUBROUTINES:
                yield Finding(step.loc, _MESSAGE.format(name))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _runtime_calls)
