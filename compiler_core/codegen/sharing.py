"""Which local variables several threads can tell apart from a copy of their own.

On a GPU one thread cannot reach another's stack, so such variables go to team memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compiler_core.ir import Module, Op, Value
from compiler_core.ir.types import Address, Box
from compiler_core.ir.verifier import reachable_blocks
from compiler_core.spec.services import PREFIX

AMONG_THREADS = frozenset({"omp.parallel", "omp.wsloop", "omp.sections"})
"""The constructs in which each thread makes private copies."""

_WAITS = frozenset({"omp.barrier", "omp.single", "omp.sections", "omp.workshare", "omp.wsloop"})
_ORDERS = frozenset({"omp.critical", "omp.flush", "omp.ordered.region"})
_ATOMICS = frozenset({"omp.atomic.read", "omp.atomic.write", "omp.atomic.update"})
_KEEPS_ADDRESS = "a store or return of an address"
_PASS_ON = frozenset({"fir.store", "fir.result", "fir.insert_value", "fir.convert", "fir.do_loop"})


class CallGraph:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._direct: dict[str, tuple[set[str], set[str]]] = {}
        self._reached: dict[str, set[str]] = {}

    def _functions(self, start: str) -> list[str]:
        found = {start: None}
        pending = [start]
        while pending:
            new = [each for each in self._summary(pending.pop())[1] if each not in found]
            found.update(dict.fromkeys(new))
            pending += new
        return list(found)

    def reaches(self, call: Op) -> set[str]:
        """The names of the operations that a call may run."""
        start = call.attributes["callee"]
        if start not in self._reached:
            self._reached[start] = {
                name for each in self._functions(start) for name in self._summary(each)[0]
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
            self._direct[function] = (
                {_KEEPS_ADDRESS if _keeps_address(op) else op.name for op in ops},
                callees,
            )
        return self._direct[function]

    def forks(self, op: Op) -> bool:
        return op.name == "omp.parallel" or (op.name == "fir.call" and "omp.parallel" in self.reaches(op))

    def asks_host(self, target: Op) -> bool:
        """Whether a kernel may use the mailbox."""
        operations, functions = self._inside(target)
        return "omp.target" in operations or any(name.startswith(PREFIX) for name in functions)

    def hears_host(self, target: Op) -> bool:
        """Whether a kernel can wait for the host, or another kernel, to change its memory."""
        return bool(self._inside(target)[0] & {"omp.target", "omp.flush", "omp.atomic.read"})

    def _inside(self, target: Op) -> tuple[set[str], set[str]]:
        """The names of the operations and of the functions that a kernel may run."""
        ops = [op for top in target.body.ops() for op in top.walk()]
        callees = {op.attributes["callee"] for op in ops if op.name == "fir.call"}
        functions = {name for each in callees for name in self._functions(each)}
        return {op.name for op in ops}.union(*(self._summary(name)[0] for name in functions)), functions

    def waits_inside(self, parallel: Op) -> bool:
        """Whether the region's threads wait for each other before its end."""
        closing = closing_loop(parallel)
        return any(
            bool(self.reaches(op) & _WAITS)
            if op.name == "fir.call"
            else op.name in _WAITS and (op is not closing or "ordered" in op.attributes)
            for op in parallel.walk()
        ) or any(changes_copied_original(op, self._module) for op in parallel.walk())

    def orders_memory(self, parallel: Op) -> bool:
        """Whether one of the region's threads can rely on seeing what another has stored."""
        return self.waits_inside(parallel) or any(
            bool(self.reaches(op) & (_ORDERS | _ATOMICS))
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
    copied = {each.outer for each in op.bound("private") if module.symbols[str(each.recipe)].regions}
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
    exits = [each for each in op.body.ops() if each.name == "omp.terminator"]
    return ops[-2] if len(ops) > 1 and exits == ops[-1:] else None


def needed_values(op: Op, module: Module) -> Iterator[Value]:
    """An operation's operands, without the originals of private variables that start undefined."""
    for group in op.operands.values():
        yield from group
    for key, bindings in op.bindings.items():
        for binding in bindings:
            if key != "private" or module.symbols[str(binding.recipe)].regions:
                yield binding.outer


@dataclass(eq=False, slots=True)
class _Variable:
    owner: Op
    """The function, target, teams or parallel operation that it belongs to."""
    depth: int
    is_reduction: bool
    escapes: bool = False
    # What happens to it in parallel regions that share it.
    used: bool = False
    stored: bool = False
    reduced: bool = False
    joined: bool = False
    """It is reduced into by other than a parallel region's threads together."""
    atomic: bool = False


class Sharing:
    """The local variables of one kernel or function."""

    def __init__(self, root: Op, module: Module, calls: CallGraph, copies: Iterable[Value] = ()) -> None:
        """`copies` are the addresses of the arguments that a kernel gets by value."""
        self._root, self._module, self._calls = root, module, calls
        self._variables: list[_Variable] = []
        self._points_to: dict[Value, frozenset[_Variable]] = {}
        self._forks = any(map(calls.forks, root.walk()))
        self.shared_atomic_read: Op | None = None
        """An atomic read of a variable that belongs to the whole kernel."""
        for copy in copies:
            self._declare(copy, root, 0)
        self._visit_regions(root, root, 0)

    def is_local(self, address: Value) -> bool:
        return bool(self._points_to.get(address))

    def needs_team_memory(self, address: Value) -> bool:
        return any(each.used or (each.escapes and self._forks) for each in self._points_to.get(address, ()))

    def can_repeat(self, ordered: bool) -> bool:
        """Whether each thread can have a copy of the variables, if the kernel ends with its parallel region.
        `ordered` says that the region's threads can rely on seeing each other's stores."""
        for each in self._variables:
            changed = each.stored or (each.escapes and each.depth == 0)
            if each.atomic or (changed and each.is_reduction) or (ordered and (changed or each.reduced)):
                return False
        return True

    def shares_only_values(self) -> bool:
        """Whether parallel regions change the team's variables by reductions alone."""
        return not any(
            each.stored or each.atomic or each.escapes or each.joined
            for each in self._variables
            if not each.depth
        )

    def _declare(self, address: Value, owner: Op, depth: int, is_reduction: bool = False) -> None:
        self._variables.append(_Variable(owner, depth, is_reduction))
        self._points_to[address] = frozenset(self._variables[-1:])

    def _visit(self, op: Op, owner: Op, depth: int) -> None:
        if any(map(self._points_to.get, op.uses())):
            self._record_uses(op, depth + self._calls.forks(op))
        if op.name == "omp.target":
            return  # Its region is a function of its own.
        if op.name == "fir.alloca":
            self._declare(op.result, owner, depth)
        elif (
            op.name not in ("fir.load", "fir.call")
            and op.results
            and isinstance(op.result.type, Address | Box)
        ):
            sources = (self._points_to.get(each, ()) for each in op.uses())
            self._points_to[op.result] = frozenset[_Variable]().union(*sources)
        if op.regions:
            self._visit_regions(op, op if op.name in ("omp.teams", "omp.parallel") else owner, depth)

    def _visit_regions(self, op: Op, owner: Op, depth: int) -> None:
        depth += op.name == "omp.parallel"
        for key in ("private", "reduction"):
            for binding in op.bound(key):
                self._declare(binding.inner, owner, depth, key == "reduction")
        for binding in (*op.bound("in_reduction"), *op.bound("task_reduction")):
            self._points_to[binding.inner] = self._points_to.get(binding.outer, frozenset())
        if op.name == "omp.sections":
            copies = [self._points_to[each.inner] for each in (*op.bound("private"), *op.bound("reduction"))]
            for section in (each for each in op.body.ops() if each.name == "omp.section"):
                self._points_to.update(zip(section.arguments, copies, strict=True))
        for region in op.regions:
            for block in reachable_blocks(region):
                for inner in block.ops:
                    self._visit(inner, owner, depth)

    def _record_uses(self, op: Op, depth: int) -> None:
        address = op.operands.get("address", (None,))[0]
        reduced = [binding.outer for binding in op.bound("reduction")]
        joined = [each.outer for key in ("in_reduction", "task_reduction") for each in op.bound(key)]
        joined += reduced * (op.name not in AMONG_THREADS)
        retyped = op.name == "fir.convert" and isinstance(op.result.type, Address | Box)
        kept_by_callee = op.name == "fir.call" and _KEEPS_ADDRESS in self._calls.reaches(op)
        passes_on = kept_by_callee or (op.name in _PASS_ON and not retyped)
        for value in needed_values(op, self._module):
            for variable in self._points_to.get(value, ()):
                variable.escapes |= passes_on and value is not address
                atomic = op.name in _ATOMICS and value is address
                if atomic and op.name == "omp.atomic.read" and variable.owner is self._root:
                    self.shared_atomic_read = self.shared_atomic_read or op
                if depth > variable.depth:
                    variable.used = True
                    variable.atomic |= atomic
                    variable.reduced |= value in reduced
                    variable.joined |= value in joined or (value in reduced and depth > variable.depth + 1)
                    variable.stored |= op.name in ("fir.store", "fir.call", "omp.atomic.read", "omp.map.info")
