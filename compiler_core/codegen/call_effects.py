"""What a kernel or a parallel region may do, counting all that it calls.

Each function of the IR is summarised once, by the names of its operations and of its callees. A question such
as "may this call open a parallel region?" then looks through the summaries that the call can reach. It works
on the IR, not on `sema`'s call graph, because lowering adds calls and functions of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from compiler_core.codegen import locks
from compiler_core.ir import Module, Op
from compiler_core.ir.types import Address, Box, Function
from compiler_core.spec.services import PREFIX

AMONG_THREADS = frozenset({"omp.parallel", "omp.wsloop", "omp.sections"})
"""The constructs in which each thread makes private copies."""

_WAITS = frozenset({"omp.barrier", "omp.single", "omp.sections", "omp.workshare", "omp.wsloop"})
_USES_LOCK = "a call of a lock routine"
_ORDERS = frozenset({"omp.critical", "omp.flush", "omp.ordered.region", _USES_LOCK})
ATOMICS = frozenset({"omp.atomic.read", "omp.atomic.write", "omp.atomic.update"})
_KEEPS_ADDRESS = "a store or return of an address"


class CallEffects:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._direct: dict[str, tuple[set[str], set[str]]] = {}
        self._reached: dict[str, set[str]] = {}

    def _functions(self, start: str) -> list[str]:
        found = {start: None}
        pending = [start]
        while pending:
            new = [callee for callee in self._summary(pending.pop())[1] if callee not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return list(found)

    def _reaches(self, call: Op) -> set[str]:
        """The names of the operations that a call may run."""
        start = call.attributes["callee"]
        if start not in self._reached:
            self._reached[start] = {
                name for function in self._functions(start) for name in self._summary(function)[0]
            }
        return self._reached[start]

    def reached_ops(self, op: Op) -> Iterator[Op]:
        """Those of the functions that a call may run, if any of them opens a parallel region."""
        if op.name == "fir.call" and self.forks(op):
            for function in self._functions(op.attributes["callee"]):
                yield from self._module.symbols[function].walk()

    def _summary(self, function: str) -> tuple[set[str], set[str]]:
        if function not in self._direct:
            ops = list(self._module.symbols[function].walk())
            callees = {op.attributes["callee"] for op in ops if op.name == "fir.call"}
            if any(op.name == "func.call_indirect" for op in ops):
                # Lowering wraps each in a function. It may run whatever has its address taken.
                taken = (op for op in self._module.walk() if op.name == "fir.address_of")
                callees.update(
                    op.attributes["symbol"] for op in taken if isinstance(op.result.type, Function)
                )
            names = {_KEEPS_ADDRESS if _keeps_address(op) else op.name for op in ops}
            self._direct[function] = {_USES_LOCK} if function in locks.ON_HOST else names, callees
        return self._direct[function]

    def forks(self, op: Op) -> bool:
        return op.name == "omp.parallel" or (op.name == "fir.call" and "omp.parallel" in self._reaches(op))

    def may_keep_addresses(self, call: Op) -> bool:
        return _KEEPS_ADDRESS in self._reaches(call)

    def calls_host(self, target: Op) -> bool:
        """Whether a kernel may use the mailbox."""
        operations, functions = self._inside(target)
        return "omp.target" in operations or any(name.startswith(PREFIX) for name in functions)

    def may_see_host_writes(self, target: Op) -> bool:
        """Whether a kernel can wait for the host, or another kernel, to change its memory."""
        return bool(self._inside(target)[0] & {"omp.target", "omp.flush", "omp.atomic.read", _USES_LOCK})

    def functions_of(self, target: Op) -> list[str]:
        """All that a kernel may call."""
        return sorted(self._inside(target)[1])

    def may_recurse(self, target: Op) -> bool:
        calls = {function: self._summary(function)[1] for function in self._inside(target)[1]}
        try:
            TopologicalSorter(calls).prepare()
        except CycleError:
            return True
        return any("func.call_indirect" in self._summary(function)[0] for function in calls)

    def _inside(self, target: Op) -> tuple[set[str], set[str]]:
        """The names of the operations and of the functions that a kernel may run."""
        ops = [op for top in target.body.ops() for op in top.walk()]
        callees = {op.attributes["callee"] for op in ops if op.name == "fir.call"}
        functions = {name for callee in callees for name in self._functions(callee)}
        return {op.name for op in ops}.union(*(self._summary(name)[0] for name in functions)), functions

    def waits_inside(self, parallel: Op) -> bool:
        """Whether the region's threads wait for each other before its end."""
        closing = closing_loop(parallel)
        return any(
            bool(self._reaches(op) & _WAITS)
            if op.name == "fir.call"
            else op.name in _WAITS and (op is not closing or "ordered" in op.attributes)
            for op in parallel.walk()
        ) or any(changes_copied_original(op, self._module) for op in parallel.walk())

    def orders_memory(self, parallel: Op) -> bool:
        """Whether one of the region's threads can rely on seeing what another has stored."""
        return self.waits_inside(parallel) or any(
            bool(self._reaches(op) & (_ORDERS | ATOMICS))
            if op.name == "fir.call"
            else op.name in _ORDERS or op.attributes.get("memory_order", "relaxed") != "relaxed"
            for op in parallel.walk()
        )


def _keeps_address(op: Op) -> bool:
    kept = op.operands.get({"fir.store": "value", "func.return": "values"}.get(op.name, ""), ())
    return any(isinstance(value.type, Address | Box) for value in kept)


def changes_copied_original(op: Op, module: Module) -> bool:
    """Whether a construct's body uses the original of a firstprivate variable, as `lastprivate` does.
    All threads must then have their copies before any goes on."""
    copied = {binding.outer for binding in op.bound("private") if module.symbols[str(binding.recipe)].regions}
    if not copied or op.name not in AMONG_THREADS:
        return False
    return any(value in copied for top in op.body.ops() for inner in top.walk() for value in inner.uses())


def closing_loop(parallel: Op) -> Op | None:
    """The worksharing loop that a parallel region ends with. The region's end serves as its barrier."""
    last = last_in(parallel)
    if last and last.name == "omp.distribute":
        last = last.body.entry.ops[0]
    return last if last and last.name == "omp.wsloop" else None


def last_in(op: Op) -> Op | None:
    ops = op.body.blocks[-1].ops
    exits = [inner for inner in op.body.ops() if inner.name == "omp.terminator"]
    return ops[-2] if len(ops) > 1 and exits == ops[-1:] else None
