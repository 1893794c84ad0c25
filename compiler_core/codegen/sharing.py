"""Escape analysis: which local variables of a kernel or function are shared between threads.

On a GPU one thread cannot reach another's stack, so a variable that is declared outside a parallel region and
used inside it must be in team memory. One walk over the operations tracks which variables each address may
point to, and notes what deeper parallel regions do to each: use it, store to it, reduce into it, or let its
address escape. `execution` reads the same notes, to see whether a copy for each thread would do instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.codegen.call_effects import AMONG_THREADS, ATOMICS
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.ir import Module, Op, Value
from compiler_core.ir.types import Address, Box
from compiler_core.ir.verifier import reachable_blocks
from compiler_core.records import unique

_MAY_STORE = frozenset({"fir.store", "fir.call", "omp.atomic.read", "omp.map.info"})
_PASS_ON = frozenset({"fir.store", "fir.result", "fir.insert_value", "fir.convert", "fir.do_loop"})


def needed_values(op: Op, module: Module) -> Iterator[Value]:
    """An operation's operands, without the originals of private variables that start undefined."""
    for group in op.operands.values():
        yield from group
    for key, bindings in op.bindings.items():
        for binding in bindings:
            if key != "private" or module.symbols[str(binding.recipe)].regions:
                yield binding.outer


@unique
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

    def __init__(self, root: Op, unit: TranslationUnit, copies: Iterable[Value] = ()) -> None:
        """`copies` are the addresses of the arguments that a kernel gets by value."""
        self._root, self._module, self._calls, self._aliasing = root, unit.module, unit.calls, unit.aliasing
        self._variables: list[_Variable] = []
        self._points_to: dict[Value, frozenset[_Variable]] = {}
        self._forks = any(map(unit.calls.forks, root.walk()))
        self.shared_atomic_read: Op | None = None
        """An atomic read of a variable that belongs to the whole kernel."""
        for copy in copies:
            self._declare(copy, root, 0)
        self._visit_regions(root, root, 0)

    def is_local(self, address: Value) -> bool:
        return bool(self._points_to.get(address))

    def needs_team_memory(self, address: Value) -> bool:
        return any(
            variable.used or (variable.escapes and self._forks)
            for variable in self._points_to.get(address, ())
        )

    def can_repeat(self, ordered: bool) -> bool:
        """Whether each thread can have a copy of the variables, if the kernel ends with its parallel region.
        `ordered` says that the region's threads can rely on seeing each other's stores."""
        for variable in self._variables:
            changed = variable.stored or (variable.escapes and variable.depth == 0)
            if (
                variable.atomic
                or (changed and variable.is_reduction)
                or (ordered and (changed or variable.reduced))
            ):
                return False
        return True

    def shares_only_values(self) -> bool:
        """Whether parallel regions change the team's variables by reductions alone."""
        return not any(
            variable.stored or variable.atomic or variable.escapes or variable.joined
            for variable in self._variables
            if not variable.depth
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
            sources = (self._points_to.get(operand, ()) for operand in op.uses())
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
            copies = [
                self._points_to[binding.inner] for binding in (*op.bound("private"), *op.bound("reduction"))
            ]
            for section in (inner for inner in op.body.ops() if inner.name == "omp.section"):
                self._points_to.update(zip(section.arguments, copies, strict=True))
        for region in op.regions:
            for block in reachable_blocks(region):
                for inner in block.ops:
                    self._visit(inner, owner, depth)

    def _record_uses(self, op: Op, depth: int) -> None:
        address = op.operands.get("address", (None,))[0]
        reduced = [binding.outer for binding in op.bound("reduction")]
        joined = [binding.outer for key in ("in_reduction", "task_reduction") for binding in op.bound(key)]
        joined += reduced * (op.name not in AMONG_THREADS)
        retyped = op.name == "fir.convert" and isinstance(op.result.type, Address | Box)
        kept_by_callee = op.name == "fir.call" and self._calls.may_keep_addresses(op)
        passes_on = kept_by_callee or (op.name in _PASS_ON and not retyped)
        for value in needed_values(op, self._module):
            for variable in self._points_to.get(value, ()):
                variable.escapes |= passes_on and value is not address
                atomic = op.name in ATOMICS and value is address
                if atomic and op.name == "omp.atomic.read" and variable.owner is self._root:
                    self.shared_atomic_read = self.shared_atomic_read or op
                if depth > variable.depth:
                    variable.used = True
                    variable.atomic |= atomic
                    variable.reduced |= value in reduced
                    variable.joined |= value in joined or (value in reduced and depth > variable.depth + 1)
                    variable.stored |= op.name in _MAY_STORE and not self._aliasing.only_reads(op, value)
