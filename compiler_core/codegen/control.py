"""Branches and sequential loops."""

from __future__ import annotations

from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.writer import Operand, Writer, i64
from compiler_core.ir import Op
from compiler_core.ir.types import I32

HANDLERS = Handlers()

_MOST_UNROLLED = 16
"""Loops in a function. Unrolling triples the time that LLVM takes for each, and with hundreds far more."""


def trip_count(out: Writer, lower: Operand, upper: Operand, step: Operand) -> Operand:
    """Of an inclusive loop, as an `i64`. The distance is taken without sign, where it cannot overflow."""
    if step.text.isdigit():
        first, last, stride = lower, upper, step
    else:
        down = out.compare("slt", step, 0)
        first, last = out.select(down, upper, lower), out.select(down, lower, upper)
        stride = out.select(down, out.binary("sub", step.like(0), step), step)
    steps = out.resize(out.binary("udiv", out.binary("sub", last, first), stride), "i64", "zext")
    return out.select(out.compare("sle", first, last), out.binary("add", steps, 1), 0, "trips")


def _store_all(out: Writer, values: list[Operand], slots: list[Operand]) -> None:
    for value, slot in zip(values, slots, strict=True):
        out.store(value, slot)


def _load_all(frame: Frame, op: Op, slots: list[Operand]) -> list[Operand]:
    types = (frame.types.llvm(result.type) for result in op.results)
    return [frame.out.load(type_, slot) for type_, slot in zip(types, slots, strict=True)]


def _result_slots(frame: Frame, op: Op) -> list[Operand]:
    return [frame.out.slot(frame.types.llvm(result.type), "result") for result in op.results]


@HANDLERS.of("fir.if")
def _if(frame: Frame, op: Op) -> list[Operand]:
    out, slots = frame.out, _result_slots(frame, op)
    labels = [*map(out.label, ("then", "else")[: len(op.regions)]), out.label("endif")]
    out.branch(frame.operand(op, "condition"), labels[0], labels[1])
    for label, region in zip(labels, op.regions, strict=False):
        out.place(label)
        _store_all(out, frame.region(region), slots)
        out.jump(labels[-1])
    out.place(labels[-1])
    return _load_all(frame, op, slots)


def _narrowing(loop: Op) -> Op | None:
    """What gives the counter the type of a `do` variable of 32 bits."""
    first = loop.body.entry.ops[0]
    converts = first.name == "fir.convert" and first.operand("value") is loop.arguments[0]
    return first if converts and first.result.type == I32 else None


@HANDLERS.of("fir.do_loop")
def _do_loop(frame: Frame, op: Op) -> list[Operand]:
    out, slots, carried = frame.out, _result_slots(frame, op), op.bound("iter_args")
    lower, upper, step = (frame.operand(op, key) for key in ("lower", "upper", "step"))
    _store_all(out, [frame[binding.outer] for binding in carried], slots)
    frame.sequential_loops += 1
    is_rolled = frame.unit.target.is_gpu and frame.sequential_loops > _MOST_UNROLLED
    notes = frame.unit.without_unrolling() if is_rolled else ""
    narrowing = _narrowing(op)
    narrow_at = narrowing and out.spill(out.resize(lower, "i32"))
    with out.loop(i64(0), trip_count(out, lower, upper, step), 1, "do", notes) as count:
        frame.values.update(
            zip((binding.inner for binding in carried), _load_all(frame, op, slots), strict=True)
        )
        index = out.binary("add nsw", lower, out.binary("mul nsw", count, step), op.arguments[0].hint)
        if narrowing and narrow_at:
            narrow = frame.narrow_counters[narrowing] = out.load("i32", narrow_at)
            # This overflows only in the last iteration, when the sum is not used.
            out.store(out.binary("add nsw", narrow, out.resize(step, "i32")), narrow_at)
        _store_all(out, frame.iteration(op, index), slots)
    return _load_all(frame, op, slots)


@HANDLERS.of("cf.br")
def _jump(frame: Frame, op: Op) -> None:
    frame.out.leave(f"br label %{frame.label(op.attributes['to'])}")


@HANDLERS.of("cf.cond_br")
def _branch(frame: Frame, op: Op) -> None:
    then, otherwise = frame.label(op.attributes["to"]), frame.label(op.attributes["otherwise"])
    frame.out.leave(f"br {frame.operand(op, 'condition')}, label %{then}, label %{otherwise}")


@HANDLERS.of("fir.unreachable")
def _unreachable(frame: Frame, op: Op) -> None:
    frame.out.leave("unreachable")
