"""The state of translating one function, and the walk over its regions.

A `Frame` maps each value of the IR to the LLVM operand that holds it. `translate` looks up an operation's
handler, calls it, and records its results. A handler translates the regions of its operation by calling
`region`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field

from compiler_core.codegen.execution import Spmd
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.codegen.writer import NULL, Operand, Writer, i32, i64
from compiler_core.ir import Label, Op, Region, Unsupported, Value, sizes
from compiler_core.ir.types import Type
from compiler_core.ir.verifier import reachable_blocks
from compiler_core.records import NamedTuple, mutable

Translation = Operand | tuple[Operand, ...]
"""A shape or slice stays a tuple of its operands."""

Handler = Callable[["Frame", Op], Translation | list[Operand] | None]
"""Gives the operation's result, or a list if it has several."""

_REGION_EXITS = ("omp.terminator", "omp.yield", "fir.result")

_TEAM_MEMORY_BYTES = 24 * 1024
"""Half of what every GPU has. Reductions and the values passed to workers need room too."""


class Handlers(dict[str, Handler]):
    def of(self, *names: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.update(dict.fromkeys(names, handler))
            return handler

        return register


class ThreadContext(NamedTuple):
    """Where a thread stands in OpenMP's hierarchy. GPUs have no thread-local variables, so it is passed
    to each function; inlining then makes most of it constant."""

    team: Operand = i32(0)
    teams: Operand = i32(1)
    thread: Operand = i32(0)
    threads: Operand = i32(1)
    thread_limit: Operand = i32(1)
    level: Operand = i32(0)
    active_level: Operand = i32(0)
    forked: Operand = i32(0)
    """1 if the parallel region's threads are a generic kernel's workers."""


@mutable
class Workers:
    """The parallel regions that a generic kernel's workers can run, and the team memory taken so far."""

    kernel: str
    regions: list[str] = field(default_factory=list)
    calling: set[str] = field(default_factory=set)
    team_bytes: int = 0


class Frame:
    def __init__(
        self,
        unit: TranslationUnit,
        out: Writer,
        handlers: Mapping[str, Handler],
        sharing: Sharing,
        context: ThreadContext,
    ) -> None:
        self.unit, self.types, self.out = unit, unit.types, out
        self.handlers, self.sharing, self.context = handlers, sharing, context
        self.values: dict[Value, Translation] = {}
        self.narrow_counters: dict[Op, Operand] = {}
        """The results of conversions that loops step in 32 bits: LLVM forgets that a truncation is exact."""
        self.narrow_elements: Collection[Op] = ()
        """The array elements whose offsets are known, at this point, to fit in 32 bits."""
        self.workers: Workers | None = None
        """Set where only the main thread runs, so that a parallel region can wake the workers."""
        self.spmd: Spmd | None = None
        self.parallel: Op | None = None
        """The innermost parallel region in this function."""
        self.in_kernel = False
        self.sequential_loops = 0
        self.previous: Op | None = None
        self.returned: Operand | None = None
        """Where the function keeps its result."""
        self._labels: dict[Label, str] = {}
        self._heap_slots: list[Operand] = []
        self._exit = out.label("exit")

    @classmethod
    def outside_functions(cls, unit: TranslationUnit, handlers: Mapping[str, Handler], op: Op) -> Frame:
        """For what writes no instruction of its own, such as a global."""
        return cls(unit, Writer("", {}, 0), handlers, Sharing(op, unit), ThreadContext())

    def nested(self, out: Writer, sharing: Sharing, context: ThreadContext | None = None) -> Frame:
        return Frame(self.unit, out, self.handlers, sharing, context or ThreadContext())

    def __getitem__(self, value: Value) -> Operand:
        found = self.values.get(value)
        if not isinstance(found, Operand):
            raise Unsupported(None, f"{value.hint or 'a value'} is not available on the device")
        return found

    def operand(self, op: Op, group: str) -> Operand:
        return self[op.operand(group)]

    def wide(self, value: Value) -> Operand:
        return self.out.resize(self[value], "i64")

    def result_type(self, op: Op) -> str:
        return self.types.llvm(op.result.type)

    def label(self, label: Label) -> str:
        if label not in self._labels:
            self._labels[label] = self.out.label(label.hint or "block")
        return self._labels[label]

    def translate(self, op: Op) -> None:
        if op.name not in self.handlers:
            side = "the host" if self.unit.target.is_host else "a device"
            raise Unsupported(op.loc, f"{op.name} cannot run on {side}")
        outer = self.out.mark
        self.out.mark = self.unit.mark(op.loc) or outer
        try:  # `located` would cost as much as most handlers.
            translated = self.handlers[op.name](self, op)
        except Unsupported as refusal:
            raise Unsupported(refusal.loc or op.loc, refusal.message) from None
        self.out.mark = outer
        if translated is not None:
            results = translated if isinstance(translated, list) else [translated]
            self.values.update(zip(op.results, results, strict=True))
        self.previous = op

    def region(self, region: Region, *arguments: Operand) -> list[Operand]:
        """Translates a region at the current point, and gives the values that it yields."""
        self.values.update(zip(region.entry.arguments, arguments, strict=True))
        blocks = reachable_blocks(region)
        if len(blocks) == 1:
            return self._block(region.entry.ops)
        after = self.out.label("region.end")
        for block in blocks:
            self._labels.pop(block.label, None)
        for block in blocks:
            self.out.jump(self.label(block.label))
            self.out.place(self.label(block.label))
            if self._block(block.ops):
                raise Unsupported(block.ops[-1].loc, "a region with branches cannot yield a value")
            if block.ops[-1].name in _REGION_EXITS:
                self.out.leave(f"br label %{after}")
        self.out.jump(after)
        self.out.place(after)
        return []

    def _block(self, ops: Sequence[Op]) -> list[Operand]:
        self.previous = None
        for op in ops:
            if op.name in _REGION_EXITS:
                self.previous = None
                return [self[value] for value in op.uses()]
            self.translate(op)
        return []

    def iteration(self, loop: Op, *arguments: Operand) -> list[Operand]:
        """Translates a loop's body, which gives back the stack that it takes."""
        if not any(op.name == "fir.alloca" and op.operands for op in loop.walk()):
            return self.region(loop.body, *arguments)
        with self.out.stack_scope():
            return self.region(loop.body, *arguments)

    def variable(self, address: Value, type_: Type, count: Operand | None = None) -> Operand:
        """Memory for the local variable at `address`, which is `count` values of the type, or one."""
        spelled, size = self.types.llvm(type_), self.types.size(type_)
        hint, alignment = address.hint or "local", max(sizes.layout_of(type_).alignment, 4)
        if self.workers is None or not self.sharing.needs_team_memory(address):
            if count:
                return self.out.alloca(f"{spelled}, {count}, align {alignment}", hint)
            if size > self.unit.target.largest_on_stack:
                return self._on_heap(i64(size))
            return self.out.slot(f"{spelled}, align {alignment}", hint)
        if count:
            return self._on_heap(self.out.binary("mul", count, size))
        if self.unit.target.is_gpu and self.workers.team_bytes + size > _TEAM_MEMORY_BYTES:
            return self._on_heap(i64(size))
        self.workers.team_bytes += size
        return self.unit.team_variable(hint, size)(self.out)

    def _on_heap(self, size: Operand) -> Operand:
        """Memory that lasts until this point is reached again, or the function returns."""
        with self.out.in_prologue():
            slot = self.out.spill(NULL)
        self._heap_slots.append(slot)
        self.out.call("void", "free", self.out.load("ptr", slot))
        memory = self.out.call("ptr", "__omp_lsp_allocate", size)
        self.out.store(memory, slot)
        return memory

    def leave(self) -> None:
        self.out.leave(f"br label %{self._exit}")

    def finish(self) -> None:
        """Starts the block that `leave` goes to."""
        self.out.jump(self._exit)
        self.out.place(self._exit)
        for slot in self._heap_slots:
            self.out.call("void", "free", self.out.load("ptr", slot))

    def barrier(self) -> None:
        self.out.call("void", "__omp_lsp_barrier", self.context.threads, self.context.forked)

    def team_barrier(self) -> None:
        """A barrier in the sequential code of an SPMD kernel."""
        self.out.call("void", "__omp_lsp_barrier", self.context.thread_limit, i32(0))

    def leads_team(self) -> Operand:
        """In an SPMD kernel each thread has a copy of the team's variables, and only thread 0's counts."""
        return self.out.compare("eq", self.out.call("i32", "__omp_lsp_thread_id") if self.spmd else i32(0), 0)

    @contextmanager
    def for_team(self) -> Iterator[None]:
        """One thread does what is inside, while no other reads what it changes."""
        self.team_barrier()
        with self.out.when(self.leads_team(), "leader"):
            yield
        self.team_barrier()

    @contextmanager
    def on_thread(self, thread: Operand | int, hint: str) -> Iterator[None]:
        with self.out.when(self.out.compare("eq", self.context.thread, thread), hint):
            yield


@contextmanager
def located(op: Op) -> Iterator[None]:
    """Gives a refusal that has no position that of the operation."""
    try:
        yield
    except Unsupported as refusal:
        if refusal.loc is None and op.loc is not None:
            raise Unsupported(op.loc, refusal.message) from None
        raise
