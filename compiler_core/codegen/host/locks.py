"""The locks of `omp_lib`, on the host."""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.codegen.writer import Operand, Writer, i32, i64

Routine = Callable[[Writer, Operand, Operand], Operand | None]
"""Takes the lock's address, and an address that no other running thread has."""


def _clear(out: Writer, lock: Operand, _: Operand) -> None:
    out.store(i64(0), lock)


def _runtime(name: str, returns: str = "void") -> Routine:
    return lambda out, lock, _: out.call(returns, f"__omp_lsp_{name}", lock)


def _nest(waits: int) -> Routine:
    return lambda out, lock, owner: out.call("i32", "__omp_lsp_nest_lock", lock, owner, i32(waits))


ROUTINES: dict[str, Routine] = {
    **{
        f"omp_{name.format(kind)}": _clear
        for name in ("init_{}", "init_{}_with_hint", "destroy_{}")
        for kind in ("lock", "nest_lock")
    },
    "omp_set_lock": _runtime("lock"),
    "omp_unset_lock": _runtime("unlock"),
    "omp_test_lock": _runtime("try_lock", "i1"),
    "omp_set_nest_lock": _nest(1),
    "omp_test_nest_lock": _nest(0),
    "omp_unset_nest_lock": _runtime("nest_unlock"),
}
