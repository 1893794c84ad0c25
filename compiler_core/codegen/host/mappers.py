"""A mapper is a function that lists, for each element of an array, the entries that take its place."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.codegen import abi, entries
from compiler_core.codegen.entries import Entry
from compiler_core.codegen.frame import Frame
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.writer import NULL, Operand, i64
from compiler_core.ir import Op
from compiler_core.ir.names import symbol

_MOVES = abi.TO | abi.FROM
_INHERITED = abi.ALWAYS | abi.DELETE | abi.PRIVATE | abi.IMPLICIT | abi.HOLD | abi.PRESENT
_PARAMETERS = {"handle": "ptr", "base": "ptr", "begin": "ptr", "size": "i64", "type": "i64", "name": "ptr"}


def name_of(frame: Frame, entry: Entry) -> Operand:
    at = frame.unit.position(entry.info.loc)
    return frame.unit.string(f";{entry.name};{at.file};{at.line};0;;")


def mapper_function(caller: Frame, name: str | None) -> Operand:
    if name is None:
        return NULL
    unit, mapper = caller.unit, caller.unit.module.symbols[name]
    if unit.claim(name):
        with unit.function(name) as out:
            handle, _, begin, size, type_, _ = (
                out.parameter(_PARAMETERS[hint], hint) for hint in _PARAMETERS
            )
            frame = caller.nested(out, Sharing(mapper, unit))
            # A polymorphic scalar is one object, which may be larger than its declared type.
            is_single = "polymorphic" in mapper.attributes
            step = size if is_single else max(frame.types.size(mapper.attributes["type"]), 1)
            with out.loop(i64(0), size, step, "offset") as offset:
                frame.values[mapper.arguments[0]] = out.offset("i8", begin, offset)
                *ops, info = mapper.body.entry.ops
                for op in ops:
                    frame.translate(op)
                _list_components(frame, info, handle, type_, size if is_single else None)
            out.do("ret void")
    return Operand("ptr", symbol(name))


def _list_components(
    frame: Frame, info: Op, handle: Operand, given: Operand, whole_size: Operand | None
) -> None:
    """A component moves only in the directions that both the mapper and the construct name."""
    out, listed = frame.out, entries.for_data(frame, info.operands["map_entries"])
    numbers: dict[Op, Operand] = {}
    for entry in listed:
        if whole_size and entry is listed[0]:
            entry = replace(entry, size=whole_size)
        flags = i64(entry.flags)
        if not entry.flags & abi.ATTACH:
            passed_on = out.binary("and", given, entry.flags & _MOVES | _INHERITED)
            flags = out.binary("or", passed_on, entry.flags & ~_MOVES)
            if "partial_map" in entry.info.attributes:
                numbers[entry.info] = out.binary(
                    "add", out.call("i64", "__tgt_mapper_num_components", handle), 1
                )
        if entry.parent:
            flags = out.binary("or", flags, out.binary("shl", numbers[entry.parent], abi.MEMBER_SHIFT))
        mapper = mapper_function(frame, entries.mapper_of(entry))
        words = handle, entry.base, entry.begin, entry.size, flags, name_of(frame, entry)
        if mapper == NULL:
            out.call("void", "__tgt_push_mapper_component", *words)
        else:  # The runtime calls it, so that a long list of allocatables takes no stack.
            out.call("void", "__omp_lsp_push_mapped_component", *words, mapper)
