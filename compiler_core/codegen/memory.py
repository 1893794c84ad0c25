"""Variables, globals, loads and stores."""

from __future__ import annotations

from contextlib import nullcontext
from math import prod
from typing import cast

from compiler_core.codegen import calls
from compiler_core.codegen.frame import Frame, Handlers, located
from compiler_core.codegen.scalars import flat_position
from compiler_core.codegen.writer import NULL, Operand, i1, i32, i64
from compiler_core.ir import Op, Unsupported, Value
from compiler_core.ir import types as t

HANDLERS = Handlers()

_LARGEST_IN_REGISTERS = 64
"""LLVM splits a load or store of an aggregate into its scalars, which does not scale beyond this."""


def _allocation(frame: Frame, op: Op) -> tuple[t.Type, Operand | None]:
    """What is allocated, and how many of it if that is known only at run time."""
    type_ = op.attributes["type"]
    if "extents" not in op.operands:
        return type_, None
    count = i64(prod(extent for extent in type_.extents if extent is not None))
    for extent in op.operands["extents"]:
        count = frame.out.binary("mul", frame.out.intrinsic("smax", frame.wide(extent), 0), count)
    return type_.element, count


@HANDLERS.of("fir.alloca")
def _alloca(frame: Frame, op: Op) -> Operand:
    return frame.variable(op.result, *_allocation(frame, op))


@HANDLERS.of("fir.allocmem")
def _allocate(frame: Frame, op: Op) -> Operand:
    type_, count = _allocation(frame, op)
    size = frame.out.binary("mul", count or i64(1), frame.types.size(type_))
    out = frame.out
    if not frame.unit.target.is_host:
        return out.call("ptr", "__omp_lsp_allocate", size, hint=op.result.hint)
    # An empty array still gets an address, since a null one means "not allocated".
    memory = out.call("ptr", "malloc", out.intrinsic("umax", size, 1), hint=op.result.hint)
    with out.when(out.compare("eq", memory, NULL), "no.memory"):
        out.call("void", "__omp_lsp_no_memory", frame.unit.ident(op.loc), size)
        out.leave("unreachable")
    return memory


@HANDLERS.of("fir.freemem")
def _free(frame: Frame, op: Op) -> None:
    frame.out.call("void", "free", frame.operand(op, "address"))


@HANDLERS.of("fir.load")
def _load(frame: Frame, op: Op) -> Operand:
    out, unit, address = frame.out, frame.unit, op.operand("address")
    if "volatile" in op.attributes:
        type_ = frame.result_type(op)
        return out.value(type_, f"load volatile {type_}, {frame[address]}", op.result.hint)
    notes, space = unit.access_notes(address), unit.target.global_space
    loaded = out.load(frame.result_type(op), frame[address], op.result.hint, notes)
    if space and isinstance(op.result.type, t.Box) and unit.aliasing.is_read_only(address):
        # It is as the host left it, so it describes global memory, which has quicker instructions.
        base = out.load(f"ptr addrspace({space})", frame[address], "base", notes)
        return out.insert(loaded, out.cast("addrspacecast", base, "ptr"), 0)
    return loaded


@HANDLERS.of("fir.store")
def _store(frame: Frame, op: Op) -> None:
    with frame.for_team() if frame.spmd and op in frame.spmd.stores else nullcontext():
        _write(frame, op)


def _write(frame: Frame, op: Op) -> None:
    stored, address, previous = op.operand("value"), frame.operand(op, "address"), frame.previous
    size = frame.types.size(stored.type)
    large = size > _LARGEST_IN_REGISTERS and not isinstance(stored.type, t.Box)
    if large and frame[stored].text == "zeroinitializer":
        frame.out.call("void", "llvm.memset.p0.i64", address, Operand("i8", "0"), i64(size), i1(False))
    elif large and previous and previous.name == "fir.load" and previous.result is stored:
        source = frame.operand(previous, "address")
        frame.out.copy(address, source, i64(size))
    elif "volatile" in op.attributes:
        frame.out.do(f"store volatile {frame[stored]}, {address}")
    else:
        frame.out.store(frame[stored], address, frame.unit.access_notes(op.operand("address")))


@HANDLERS.of("fir.coordinate_of")
def _field(frame: Frame, op: Op) -> Operand:
    base_type, name = op.operand("base").type, op.attributes["field"]
    record, base = cast(t.RecordType, t.pointee(base_type)), frame.operand(op, "base")
    if isinstance(base_type, t.Box):
        base = frame.out.extract(base, "ptr", 0)
    return frame.out.offset(frame.types.llvm(record), base, i32(0), i32(record.field(name)[0]), hint=name)


@HANDLERS.of("fir.address_of")
def _address_of(frame: Frame, op: Op) -> Operand:
    definition = frame.unit.module.symbols[op.attributes["symbol"]]
    if definition.name != "fir.global":
        return calls.address_of(frame, definition)
    if not (is_defined(definition) or frame.unit.target.is_host):
        raise Unsupported(op.loc, f"{op.result.hint or op.attributes['symbol']} is not defined on the device")
    return define_global(frame, definition)


def is_defined(definition: Op) -> bool:
    return bool(definition.regions) or "elements" in definition.attributes


def define_global(frame: Frame, definition: Op) -> Operand:
    unit, name, constant = frame.unit, definition.attributes["symbol"], "constant" in definition.attributes
    if not unit.claim(name):
        return unit.global_address(name)
    if not is_defined(definition):
        unit.declare_global(name)
        return unit.global_address(name)
    is_exported = "declare_target" in definition.attributes if unit.target.is_host else not constant
    with located(definition):
        initial = initial_value(frame, definition)
        # A constant that is passed to a procedure may be mapped there, and then is copied back.
        read_only = constant and not unit.target.is_host
        unit.define_global(name, "protected" if is_exported else "internal", initial, read_only)
        if is_exported:
            unit.exported[name] = frame.types.size(definition.attributes["type"])
    return unit.global_address(name)


def initial_value(frame: Frame, definition: Op) -> Operand:
    type_ = definition.attributes["type"]
    if "elements" in definition.attributes:
        items = [frame.types.number(element, type_.element) for element in definition.attributes["elements"]]
        return _aggregate(frame, type_, dict(enumerate(items)))
    *ops, final = definition.body.entry.ops
    return _evaluate(frame, final.operand("values"), {op.result: op for op in ops})


def _evaluate(frame: Frame, value: Value, sources: dict[Value, Op]) -> Operand:
    op, items = sources[value], dict[int, Operand]()
    while op.name == "fir.insert_value":
        position = flat_position(value.type, op.attributes["position"])
        items.setdefault(position, _evaluate(frame, op.operand("value"), sources))
        op = sources[op.operand("aggregate")]
    if items:
        return _aggregate(frame, value.type, items)
    if op.name == "fir.convert" and isinstance(value.type, t.Logical):
        return frame.types.number(bool(op.operand("value").constant), value.type)
    if op.name == "fir.convert" and isinstance(op.operand("value").type, t.Function):
        return _evaluate(frame, op.operand("value"), sources)
    if op.operands or (op.name == "fir.address_of" and not frame.unit.target.is_host):
        raise Unsupported(op.loc, "this initial value cannot be computed for a device")
    return cast(Operand, frame.handlers[op.name](frame, op))


def _aggregate(frame: Frame, type_: t.Type, items: dict[int, Operand]) -> Operand:
    if isinstance(type_, t.Array):
        brackets, slots = (
            "[]",
            [frame.types.llvm(type_.element)] * prod(extent or 0 for extent in type_.extents),
        )
    else:
        brackets, slots = "{}", [frame.types.llvm(field) for field in frame.types.fields(type_)]
    listed = ", ".join(str(items.get(at, f"{slot} zeroinitializer")) for at, slot in enumerate(slots))
    return Operand(frame.types.llvm(type_), brackets[0] + listed + brackets[1])
