"""The locks of `omp_lib`. Each routine takes the lock's address."""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.codegen.writer import Operand, Writer, i32, i64

Routine = Callable[[Writer, Operand], Operand | None]


def _clear(out: Writer, lock: Operand) -> None:
    out.store(i64(0), lock)


def _runtime(name: str, returns: str = "void") -> Routine:
    return lambda out, lock: out.call(returns, f"__omp_lsp_{name}", lock)


def _nest(waits: int) -> Routine:
    return lambda out, lock: out.call("i32", "__omp_lsp_nest_lock", lock, i32(waits))


_LIFE = "omp_init_{}", "omp_init_{}_with_hint", "omp_destroy_{}"
SIMPLE: dict[str, Routine] = {
    **{name.format("lock"): _clear for name in _LIFE},
    "omp_set_lock": _runtime("lock"),
    "omp_unset_lock": _runtime("unlock"),
    "omp_test_lock": _runtime("try_lock", "i1"),
}
ON_HOST: dict[str, Routine] = {
    **SIMPLE,
    **{name.format("nest_lock"): _clear for name in _LIFE},
    "omp_set_nest_lock": _nest(1),
    "omp_test_nest_lock": _nest(0),
    "omp_unset_nest_lock": _runtime("nest_unlock"),
}
