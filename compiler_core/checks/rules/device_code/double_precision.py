"""A constant or scalar in double precision that widens the arithmetic of a single-precision kernel.

The operations around it are done in double precision, and the result is rounded back. That takes twice the
registers, and most GPUs outside data centres have a thirty-second of the speed for it, or less.

```fortran
subroutine example(x, y, n)
  integer :: n, i
  real :: x(n), y(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    y(i) = 0.1d0*x(i) + y(i)  ! expect: double-precision
  end do
end subroutine
```

Give the constant the kind of the data, as in `0.1_wp`, or convert the scalar before the kernel. Where the
precision is wanted, say so with `dble` or `real(x, kind)`. Code that uses an array in double precision, or
sets a variable in it, is not reported. Nor is a statement with a constant beyond the range of single.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel
from compiler_core.flow.access.procedure import accesses_of, passed_by
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.reach import Reached
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.sema import typed
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Constant, Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import DOUBLE, REAL
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment, action_of
from compiler_core.syntax.tree import walk

_MOST_NOTES = 5
_SMALLEST_SINGLE, _LARGEST_SINGLE = 1.2e-38, 3.4e38
_WITHOUT_ARITHMETIC = ("abs", "merge", "sign")


def _is_exact_in_single(operand: typed.Expr) -> bool:
    if isinstance(operand, typed.Unary) and operand.operator == "()":
        return _is_exact_in_single(operand.operand)
    if isinstance(operand, typed.Unary) and operand.operator == "convert":
        return operand.operand.type == REAL
    if (value := _real_value(operand)) is None or _is_beyond_single(operand):
        return False
    return bool(struct.unpack("f", struct.pack("f", value))[0] == value)


def _real_value(operand: typed.Expr) -> float | None:
    value = operand.value if isinstance(operand, typed.Const) and not operand.rank else None
    return value if isinstance(value, float) else None


def _is_beyond_single(operand: typed.Expr) -> bool:
    value = _real_value(operand)
    return bool(value and not _SMALLEST_SINGLE <= abs(value) <= _LARGEST_SINGLE)


def _computes_in_double(value: typed.Expr) -> bool:
    """One operation on single values, as in `2d0*x`, does not count: compilers can narrow it."""
    while isinstance(value, typed.Unary) and value.type == DOUBLE:
        value = value.operand
    if value.type != DOUBLE or not isinstance(value, typed.Binary | typed.IntrinsicCall):
        return False
    if any(isinstance(part, typed.Call) and part.type == DOUBLE for part in typed.walk(value)):
        return False
    if isinstance(value, typed.IntrinsicCall) and value.name in _WITHOUT_ARITHMETIC:
        return any(map(_computes_in_double, typed.operands(value)))
    return not all(map(_is_exact_in_single, typed.operands(value)))


def _asks_for_a_kind(part: object) -> bool:
    if not (isinstance(part, syntax.Apply) and isinstance(part.base, syntax.Name)):
        return False
    return part.base.id in ("dble", "dprod", "dfloat") or (part.base.id == "real" and len(part.args) > 1)


def _cause_in(node: Statement, typer: Typer) -> Iterator[tuple[int, tuple[int, int]]]:
    action = action_of(statement_of(node))
    if not isinstance(action, Assignment):
        return
    # Typing a whole statement costs more than finding that nothing in it is double.
    parts = list(walk(action.value))
    leaves = (part for part in parts if isinstance(part, syntax.Constant | syntax.Name))
    doubles = [leaf for leaf in leaves if _is_double(typer, leaf)]
    if not doubles or typer.expr(action.target).type != REAL or any(map(_asks_for_a_kind, parts)):
        return
    value = typer.expr(action.value)
    if not _computes_in_double(value) or any(map(_is_beyond_single, typed.walk(value))):
        return
    # The `dt` of `real(dt)` widens nothing.
    narrowed = [part for part in parts if isinstance(part, syntax.Apply) and typer.expr(part).type != DOUBLE]
    causes = (leaf for leaf in doubles if not any(part.start <= leaf.start < part.end for part in narrowed))
    if cause := next(causes, None):
        yield node.index, (cause.start, cause.end)


def _is_double(typer: Typer, leaf: syntax.Constant | syntax.Name) -> bool:
    if isinstance(leaf, syntax.Name):
        return (
            isinstance(typer.scope.lookup(leaf.id), Constant | Variable) and typer.expr(leaf).type == DOUBLE
        )
    return leaf.category == "real" and typer.expr(leaf).type == DOUBLE


@query
def _causes(db: Database, unit: UnitId) -> dict[int, tuple[int, int]]:
    """By the index of each assignment that is widened, on the host too: where its first double value is."""
    return dict(gathered(unit_typer(db, unit), unit_tree(db, unit).body, _cause_in))


@per_kernel
def _widened(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    sets_single = False
    for visit in visits:
        for access in (*accesses_of(visit.step), *passed_by(visit.step)):
            type_ = access.place.entity.type
            if type_.part == DOUBLE and (access.place.rank or access.mode == "write"):
                return
            sets_single |= type_ == REAL and access.mode == "write"
    causes = _causes(db, reached.unit) if sets_single else {}
    indices = dict.fromkeys(visit.step.index for visit in visits if visit.step.index in causes)
    if indices:
        first, *others = (Loc(reached.unit, index, *causes[index]) for index in indices)
        message = (
            f"`{spelling(db, first)}` is in double precision, so this statement computes in double and "
            "rounds the result to single; give it the kind of the data"
        )
        yield Finding(first, message, tuple((other, "and here") for other in others[:_MOST_NOTES]))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _widened)
