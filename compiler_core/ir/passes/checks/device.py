"""Tells the checker which team, thread and iteration a kernel's code is in, and what excludes what.

Each team and each thread of a parallel region keeps that in a few words on its own stack. Every hook is
given their address.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.ir import Module, Op, Value
from compiler_core.ir import types as t
from compiler_core.ir.operations import Trait, has_trait
from compiler_core.ir.passes.checks.locals_ import LocalsRewriter
from compiler_core.ir.passes.checks.sites import ATOMIC, LOCKED, THREAD_WORDS, Level, Site, Sites, Use

_QUESTIONS = {"omp_get_team_num": Level.TEAMS, "omp_get_thread_num": Level.THREADS}
_LOCKS = {"omp_set_lock": 1, "omp_unset_lock": -1}
_ENDS_IN_BARRIER = ("omp.wsloop", "omp.single", "omp.sections", "omp.workshare", "omp.barrier")
_EXCLUSIVE = ("omp.critical", "omp.ordered.region")
_ABOUT_THREADS = ("omp_get_thread_", "omp_get_num_threads", "omp_get_max_threads", "omp_in_parallel")


class DeviceRewriter(LocalsRewriter):
    def __init__(self, module: Module, sites: Sites) -> None:
        super().__init__(module, sites)
        self._threads: list[Value] = []
        """The state of the running thread is the last."""
        self._level: Level | None = None
        """Of the loop at hand."""

    def thread(self) -> list[Value]:
        return self._threads[-1:]

    def function(self, op: Op) -> Op:
        if not any(inner.name == "omp.target" and "ancestor" not in inner.attributes for inner in op.walk()):
            return self.copied(op)
        for inner in op.body.ops():  # The rest only stands for the host's code.
            if inner.name == "omp.target":
                self.kernel, self.b.loc = inner, inner.loc
                self.copied(inner)
                self.kernel = None
        return op

    def enter(self, op: Op) -> None:
        b = self.b
        if op.name == "func.func":
            self._threads = [self.hook("thread")]
        elif op.name == "omp.target":
            self._threads = [self.hook("begin_team", self._room())]
            self.receive(op)
        elif op.name == "omp.parallel":
            several = op.operand("if_expr") if "if_expr" in op.operands else b.number(1, t.I1)
            if "num_threads" in op.operands:
                several = b.binary("arith.andi", several, b.compare("/=", op.operand("num_threads"), 1))
            number = b.call("omp_get_thread_num", [], t.I32).result
            self._threads.append(self.hook("begin_thread", self._room(), *self.thread(), number, several))
        elif op.name in ("omp.loop_nest", "omp.section") and self._level:
            self.hook(f"next_for_{self._level.name.lower()}", *self.thread())
        elif op.name in _EXCLUSIVE:
            self.hook("lock", *self.thread(), 1)
        self.declare_bound(op)

    def leave(self, op: Op, exit_: Op) -> None:
        if op.name == "omp.target":
            self.give_back(op)
            self.hook("end_team", *self.thread())
        elif op.name == "omp.parallel":
            self.hook("end_thread", *self._threads[-2:])
        elif op.name in _EXCLUSIVE:
            self.hook("lock", *self.thread(), -1)

    def _room(self) -> Value:
        return self.b.alloca(t.Array((THREAD_WORDS,), t.I64), "checked.thread")

    def operation(self, op: Op) -> None:
        if op.name == "omp.flush" or op.attributes.get("memory_order", "relaxed") != "relaxed":
            self.hook("synchronise", *self.thread(), self.here())
        super().operation(op)

    def external(self, op: Op, name: str) -> None:
        if name in _QUESTIONS:
            self.hook("ask", *self.thread(), _QUESTIONS[name])
        elif name in _LOCKS:
            self.hook("lock", *self.thread(), _LOCKS[name])
        elif name == "omp_test_lock":
            self.hook("synchronise", *self.thread(), self.here())
        super().external(op, name)

    def construct(self, op: Op) -> None:
        if op.name == "omp.target":  # Reverse offload, whose body is the host's.
            self.b.append(op)
            return
        if self.is_wrapped:
            self.keep(op)
            return
        leaves = [*_leaves(op)]
        self._reduce(leaves)
        if has_trait(op.name, Trait.WRAPPER) or op.name == "omp.sections":
            self._loop(op, {leaf.name for leaf in leaves})
        elif op.name == "omp.parallel":
            self.hook("fork", *self.thread())
            self.keep(op)
            self._threads.pop()
            self.hook("join", *self.thread())
        else:
            self.keep(op)
        for address in op.operands.get("copyprivate", ()):
            self.access(address, Use.WRITE)
        if op.name in _ENDS_IN_BARRIER and "nowait" not in op.attributes:
            self._after_barrier()

    def _loop(self, op: Op, leaves: set[str]) -> None:
        outer, b = (self._level, self.is_first), self.b
        among_threads = leaves & {"omp.wsloop", "omp.sections"}
        self._level = Level.THREADS if among_threads else Level.TEAMS if "omp.distribute" in leaves else None
        self.is_first = b.alloca(t.I1, "checked.is_first")
        b.store(b.number(1, t.I1), self.is_first)
        if self._level:
            self.hook("reset_loop", *self.thread(), self._level)
        self.keep(op)
        self.end_loop()
        if self._level:
            self.hook("reset_loop", *self.thread(), self._level)
        self._level, self.is_first = outer

    def _after_barrier(self) -> None:
        """The threads agree on the time, which takes two more."""
        self.hook("arrive", *self.thread())
        self.b.op("omp.barrier")
        self.hook("depart", *self.thread())
        self.b.op("omp.barrier")
        self.seen = set()

    def _reduce(self, leaves: list[Op]) -> None:
        """Combining a reduction reads and writes its original. Only `teams` does so safely for all teams."""
        bindings = [binding for leaf in leaves for binding in leaf.bound("reduction")]
        copies = {binding.inner for binding in bindings}
        for original in (binding.outer for binding in bindings if binding.outer not in copies):
            name = self.origins.name(original)
            stores = (op for op in leaves[0].walk() if op.name == "fir.store")
            update = next((op for op in stores if op.operand("address").hint == name), leaves[0])
            site = self.site(Site(update.loc, "reduce", name), original)
            site += ATOMIC if leaves[0].name == "omp.teams" else LOCKED
            for use in (Use.READ, Use.WRITE):
                self.hook("device_range", *self.thread(), original, site, 0, 0, self.bytes_of(original), use)


def _leaves(op: Op) -> Iterator[Op]:
    yield op
    if has_trait(op.name, Trait.WRAPPER):
        yield from _leaves(op.body.entry.ops[0])


def needs_threads(module: Module, target: Op) -> bool:
    """Whether a team of one thread, which runs all iterations in turn, could hide a race or be noticed."""
    pending, reached = [target], set[str]()
    while pending:
        for op in pending.pop().walk():
            callee = op.attributes.get("callee", "")
            if callee.startswith(_ABOUT_THREADS) or (op.name == "omp.parallel" and not _is_one_loop(op)):
                return True
            if callee and callee not in reached:
                reached.add(callee)
                pending.append(module.symbols[callee])
    return False


def _is_one_loop(parallel: Op) -> bool:
    loops = [op for op in parallel.body.ops() if op.name in ("omp.wsloop", "omp.distribute")]
    others = (inner for op in parallel.body.ops() if op not in loops for inner in op.walk())
    return len(loops) == 1 and not any(
        op.name in ("fir.store", "fir.call") or (op.name.startswith("omp.") and op.name != "omp.terminator")
        for op in others
    )
