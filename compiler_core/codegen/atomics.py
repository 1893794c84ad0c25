"""Atomic operations and critical sections.

An update takes the cheapest form that is exact: one `atomicrmw` if the hardware has the operation, or else a
loop of compare and exchange if the value fits an aligned word, or else a lock that all wider values share.
PTX has no atomics on a thread's own memory, so there each instruction has a plain twin, chosen by the
address.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.scalars import convert
from compiler_core.codegen.writer import Operand, i1, i32
from compiler_core.ir import Op, Region, Value, sizes
from compiler_core.ir import types as t

HANDLERS = Handlers()

_COMMUTATIVE = {
    **{f"arith.{name}i": name for name in ("add", "and", "or", "xor")},
    "arith.minsi": "min",
    "arith.maxsi": "max",
    "arith.addf": "fadd",
}
_READ_MODIFY_WRITE = {**_COMMUTATIVE, "arith.subi": "sub", "arith.subf": "fsub"}


@contextmanager
def locked(frame: Frame, name: str) -> Iterator[None]:
    """Runs what is inside on one thread of the device at a time."""
    out, unit, symbol = frame.out, frame.unit, f"lock.{name}"
    if unit.claim(symbol):
        unit.define_global(symbol, "internal", i32(0))
    with _lanes_in_turn(frame):
        out.call("void", "__omp_lsp_lock", unit.global_address(symbol))
        yield
        out.call("void", "__omp_lsp_unlock", unit.global_address(symbol))


@contextmanager
def _lanes_in_turn(frame: Frame) -> Iterator[None]:
    """A lane that spun on a lock would stop the lane that holds it, if they run in lockstep."""
    out, lanes = frame.out, frame.unit.target.lockstep_lanes
    if lanes == 1:
        yield
        return
    lane = out.binary("urem", out.call("i32", "__omp_lsp_thread_id"), lanes)
    with out.loop(i32(0), lanes, 1, "turn") as turn:
        with out.when(out.compare("eq", lane, turn)):
            yield
        out.call("void", "__omp_lsp_reconverge")


def _word(frame: Frame, type_: t.Type) -> str | None:
    """The integer type that the hardware can exchange in place of this one."""
    size = frame.types.size(type_)
    return f"i{8 * size}" if size <= 8 and size == sizes.layout_of(type_).alignment else None


def _monotonic(frame: Frame) -> str:
    return f"{frame.unit.target.atomic_scope}monotonic"


def _unless_on_stack(
    frame: Frame, address: Operand, atomic: Callable[[], Operand], plain: Callable[[], Operand]
) -> Operand:
    """LLVM drops the test wherever it knows what the address points into."""
    if frame.unit.target.has_atomics_on_stack:
        return atomic()
    return frame.out.choose(frame.out.call("i1", "llvm.nvvm.isspacep.local", address), plain, atomic)


def _read(frame: Frame, address: Operand, type_: t.Type) -> Operand:
    out, spelled, word = frame.out, frame.types.llvm(type_), _word(frame, type_)
    if word is None:
        copy = out.slot(spelled)
        with locked(frame, "atomic.wide"):
            out.store(out.load(spelled, address), copy)
    else:
        load = f"load atomic {word}, {address} {_monotonic(frame)}, align {frame.types.size(type_)}"
        copy = out.spill(
            _unless_on_stack(frame, address, lambda: out.value(word, load), lambda: out.load(word, address))
        )
    return out.load(spelled, copy)


def _single_instruction(frame: Frame, region: Region) -> tuple[str, Value] | None:
    """The `atomicrmw` operation that an update amounts to, and its operand."""
    old, ops = region.entry.arguments[0], region.entry.ops
    if len(ops) != 2 or ops[0].name not in _READ_MODIFY_WRITE or ops[1].operands["values"] != ops[0].results:
        return None
    lhs, rhs = ops[0].operand("lhs"), ops[0].operand("rhs")
    if rhs is old and ops[0].name in _COMMUTATIVE:
        lhs, rhs = rhs, lhs
    return (_READ_MODIFY_WRITE[ops[0].name], rhs) if lhs is old and rhs is not old else None


def update(frame: Frame, address: Operand, region: Region, *others: Operand) -> tuple[Operand, Operand]:
    """Replaces a value by what the region yields for it and `others`. Gives the old and the new value."""
    out, type_ = frame.out, region.entry.arguments[0].type
    frame.values.update(zip(region.entry.arguments[1:], others, strict=True))
    spelled, word = frame.types.llvm(type_), _word(frame, type_)
    if word and (single := _single_instruction(frame, region)):
        instruction = f"atomicrmw {single[0]} {address}, {frame[single[1]]} {_monotonic(frame)}"

        def plain() -> Operand:
            old = out.load(spelled, address)
            out.store(frame.region(region, old, *others)[0], address)
            return old

        old = _unless_on_stack(frame, address, lambda: out.value(spelled, instruction), plain)
        return old, frame.region(region, old, *others)[0]
    with _exchange(frame, address, type_) as (before, after):
        out.store(frame.region(region, out.load(spelled, before), *others)[0], after)
    return out.load(spelled, before), out.load(spelled, after)


@contextmanager
def _exchange(frame: Frame, address: Operand, type_: t.Type) -> Iterator[tuple[Operand, Operand]]:
    """Gives slots for the old and the new value. The code inside fills the second, and may run again."""
    out, spelled, word = frame.out, frame.types.llvm(type_), _word(frame, type_)
    before, after = out.slot(spelled, "old"), out.slot(spelled, "new")
    if word is None:
        with locked(frame, "atomic.wide"):
            out.store(out.load(spelled, address), before)
            yield before, after
            out.store(out.load(spelled, after), address)
        return
    retry, done, order = out.label("atomic.retry"), out.label("atomic.done"), _monotonic(frame)
    out.store(_read(frame, address, type_), before)
    out.jump(retry)
    out.place(retry)
    yield before, after
    expected, wanted = out.load(word, before), out.load(word, after)
    # Most teams' maximum changes nothing, and thousands of them would queue for the exchange.
    changes = out.label("atomic.change")
    out.branch(out.compare("eq", expected, wanted), done, changes)
    out.place(changes)
    exchange = f"cmpxchg {address}, {expected}, {wanted} {order} monotonic"

    def plain() -> Operand:
        out.store(wanted, address)
        return out.pack([expected, i1(True)])

    outcome = _unless_on_stack(frame, address, lambda: out.value(f"{{ {word}, i1 }}", exchange), plain)
    out.store(out.extract(outcome, word, 0), before)
    out.branch(out.extract(outcome, "i1", 1), done, retry)
    out.place(done)


def _modify(frame: Frame, op: Op) -> tuple[Operand, Operand]:
    address = frame.operand(op, "address")
    if op.name == "omp.atomic.update":
        return update(frame, address, op.body)
    value = frame.operand(op, "value")
    with _exchange(frame, address, op.operand("value").type) as (before, after):
        frame.out.store(value, after)
    return frame.out.load(value.type, before), value


def _deliver(frame: Frame, read: Op, value: Operand) -> None:
    source, result = (t.pointee(read.operand(key).type) for key in ("address", "destination"))
    frame.out.store(convert(frame, value, source, result), frame.operand(read, "destination"))


@HANDLERS.of("omp.atomic.read", "omp.atomic.write", "omp.atomic.update", "omp.atomic.capture")
def _atomic(frame: Frame, op: Op) -> None:
    fenced = op.attributes.get("memory_order", "relaxed") != "relaxed"
    if fenced:
        _flush(frame, op)
    if op.name == "omp.atomic.read":
        _deliver(frame, op, _read(frame, frame.operand(op, "address"), t.pointee(op.operand("address").type)))
    elif op.name != "omp.atomic.capture":
        _modify(frame, op)
    else:
        first, second, _ = op.body.entry.ops
        if first.name == "omp.atomic.read":
            _deliver(frame, first, _modify(frame, second)[0])
        else:
            _deliver(frame, second, _modify(frame, first)[1])
    if fenced:
        _flush(frame, op)


@HANDLERS.of("omp.flush")
def _flush(frame: Frame, op: Op) -> None:
    frame.out.call("void", "__omp_lsp_fence")


@HANDLERS.of("omp.critical")
def _critical(frame: Frame, op: Op) -> None:
    with locked(frame, op.attributes.get("lock", "")):
        frame.region(op.body)
