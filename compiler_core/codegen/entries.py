"""Turns `omp.map.info` operations into the map entries that the offload runtime takes.

An entry is a base address, a first byte, a size and the flags of `abi`. For `real :: a(100)`, `map(to:
a(11:20))` gives the base `a`, the first byte `a + 40`, the size 40 and `TO`. An allocatable or a pointer
gives an entry for its descriptor, one for its data, and an `ATTACH` entry that points the device's descriptor
at the device's data. A mapped component names, as its parent, the entry of the structure that it lies in.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from compiler_core.codegen import abi
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.codegen.writer import NULL, Operand, i32, i64
from compiler_core.ir import Binding, Op, Unsupported, Value
from compiler_core.ir import types as t
from compiler_core.records import immutable

HANDLERS = Handlers()

_FLAGS = {
    "to": abi.TO,
    "from": abi.FROM,
    "tofrom": abi.TO | abi.FROM,
    "always": abi.ALWAYS,
    "delete": abi.DELETE,
    "private": abi.PRIVATE,
    "literal": abi.LITERAL,
    "implicit": abi.IMPLICIT,
    "close": abi.CLOSE,
    "present": abi.PRESENT,
    "ompx_hold": abi.HOLD,
    "return_param": abi.RETURN_PARAM,
}
_WORD = 8


@immutable
class Entry:
    info: Op
    base: Operand
    begin: Operand
    size: Operand
    """A section with gaps, which LLVM cannot map, has minus its number of dimensions here. `begin` then lists
    their offsets, counts and strides in bytes, the outermost first and the bytes of an element last."""
    flags: int
    parent: Op | None = None

    @property
    def name(self) -> str:
        return str(self.info.attributes.get("name", ""))


@immutable
class _SectionDimension:
    """One dimension of a section. Its offset and stride are in bytes."""

    offset: Operand
    count: Operand
    stride: Operand


@HANDLERS.of("omp.map.bounds", "omp.map.info")
def _read_by_their_construct(frame: Frame, op: Op) -> None:
    pass


def parameters(unit: TranslationUnit, target: Op) -> list[tuple[Binding, Op]]:
    """The mapped variables that are a target region's arguments, each with its `omp.map.info`."""
    bound = (*target.bound("map_entries"), *target.bound("has_device_addr"))
    return roots(unit.maps, bound)


def roots(maps: Mapping[Value, Op], bound: Sequence[Binding]) -> list[tuple[Binding, Op]]:
    pairs = [(binding, maps[binding.outer]) for binding in bound]
    members = {member for _, info in pairs for member in info.operands.get("members", ())}
    return [(binding, info) for binding, info in pairs if binding.outer not in members]


def is_copied(info: Op) -> bool:
    return bool(info.attributes["capture"] == "ByCopy")


def _is_descriptor(info: Op) -> bool:
    return "var_ptr_ptr" not in info.operands and isinstance(t.pointee(info.operand("var_ptr").type), t.Box)


def _flags(info: Op) -> int:
    return sum({_FLAGS.get(flag, 0) for flag in info.attributes["flags"]})


def _members(frame: Frame, info: Op) -> list[Op]:
    return [frame.unit.maps[member] for member in info.operands.get("members", ())]


def _variable_maps(frame: Frame, values: Sequence[Value]) -> Iterator[Op]:
    infos = [frame.unit.maps[value] for value in values]
    members = {member for info in infos for member in _members(frame, info)}
    return (info for info in infos if info not in members)


def for_target(frame: Frame, target: Op) -> list[Entry]:
    entries = []
    for _, info in parameters(frame.unit, target):
        first, *rest = _variable_entries(frame, info)
        # A descriptor that comes alone or with private data must not change one that is on the device.
        if _is_descriptor(info) and (not rest or any(entry.flags & abi.PRIVATE for entry in rest)):
            first = replace(first, flags=abi.PRIVATE | abi.TO)
        entries += [replace(first, flags=first.flags | abi.TARGET_PARAM), *rest]
    return entries


def for_data(frame: Frame, values: Sequence[Value]) -> list[Entry]:
    """A variable's own descriptor is left out: it is often a temporary, and each kernel is given it."""
    families = ((info, _variable_entries(frame, info)) for info in _variable_maps(frame, values))
    return [entry for info, family in families for entry in family[_is_descriptor(info) :]]


def for_update(frame: Frame, values: Sequence[Value]) -> list[Entry]:
    return [_plain(frame, frame.unit.maps[value])[0] for value in values]


def for_lookup(frame: Frame, info: Op, by_value: bool) -> Entry:
    """Asks for the device address of a variable's data, or of what a C pointer points to."""
    if by_value:
        base = begin = frame.out.load("ptr", frame.operand(info, "var_ptr"))
    else:
        entry, begin = _plain(frame, next(iter(_members(frame, info)), info))
        base = entry.base
    return Entry(info, base, begin, i64(0), abi.RETURN_PARAM)


def _variable_entries(frame: Frame, root: Op) -> list[Entry]:
    """The entries of one variable, its own first."""
    if is_copied(root) or _flags(root) & abi.LITERAL:
        word = _bits(frame, root) if is_copied(root) else frame.operand(root, "var_ptr")
        return [Entry(root, word, word, i64(_WORD), abi.LITERAL | _flags(root) & abi.IMPLICIT)]
    entries: list[Entry] = []
    parents: list[tuple[tuple[int, ...], Op]] = []
    paths = (), *root.attributes.get("member_paths", ())
    for info, path in zip((root, *_members(frame, root)), paths, strict=True):
        (entry, begin), is_data = _plain(frame, info), "var_ptr_ptr" in info.operands
        around = [parent for start, parent in parents if path[: len(start)] == start and not is_data]
        entries.append(replace(entry, parent=around[-1] if around else None))
        if is_data:
            size = i64(frame.types.size(t.pointee(info.operand("var_ptr").type)))
            entries.append(Entry(info, frame.operand(info, "var_ptr"), begin, size, abi.ATTACH | abi.ALWAYS))
        if "partial_map" in info.attributes:
            parents.append((path, info))
    return entries


def _bits(frame: Frame, info: Op) -> Operand:
    held = t.pointee(info.operand("var_ptr").type)
    if frame.types.size(held) > _WORD:
        raise Unsupported(info.loc, f"{info.attributes.get('name')} is too large to pass by value")
    word = frame.out.spill(i64(0))
    frame.out.copy(word, frame.operand(info, "var_ptr"), i64(frame.types.size(held)))
    return frame.out.load("ptr", word)


def _section(frame: Frame, info: Op) -> tuple[Operand, Operand, list[_SectionDimension]]:
    """The base address, the bytes of one element, and the dimensions."""
    out, base, type_ = frame.out, frame.operand(info, "var_ptr"), info.attributes["var_type"]
    bounds = [frame.unit.maps[bound] for bound in info.operands.get("bounds", ())]
    if "var_ptr_ptr" in info.operands:
        base, element = out.load("ptr", base), out.load("i64", out.offset("i64", base, i32(1)))
    else:
        unit = t.element_of(type_) if bounds else type_
        if t.has_static_size(unit):
            element = i64(frame.types.size(unit))
        else:  # Only a preview, in which a placeholder stands for the variable, can be without its bounds.
            element = i64(1) if bounds else Operand("i64", "undef")
    runs, distance = [], element
    for op in bounds:
        lower, upper, extent, step = (
            frame.wide(op.operand(key)) for key in ("lower_bound", "upper_bound", "extent", "stride")
        )
        if "stride_in_bytes" in op.attributes:
            distance, step = step, i64(1)
        count = out.binary("sdiv", out.binary("add", out.binary("sub", upper, lower), step), step)
        offset, stride = out.binary("mul", lower, distance), out.binary("mul", distance, step)
        runs.append(_SectionDimension(offset, out.intrinsic("smax", count, 0), stride))
        distance = out.binary("mul", distance, extent)
    return base, element, runs


def _plain(frame: Frame, info: Op) -> tuple[Entry, Operand]:
    """With the address of its lowest byte."""
    out, (base, element, runs) = frame.out, _section(frame, info)
    size, filled, offset, is_empty = element, element, i64(0), out.compare("eq", base, NULL)
    for run in runs:
        reach = out.binary("mul", out.binary("sub", run.count, 1), run.stride)
        back = out.select(out.compare("eq", run.count, 0), i64(0), out.intrinsic("smin", reach, 0))
        offset = out.binary("add", out.binary("add", run.offset, back), offset)
        size = out.binary("add", size, out.binary("sub", out.intrinsic("smax", reach, 0), back))
        is_empty = out.binary("or", is_empty, out.compare("eq", run.count, 0))
        filled = out.binary("mul", filled, run.count)
    lowest = out.offset("i8", base, offset) if runs else base
    begin, size = lowest, out.select(is_empty, i64(0), size)
    if _may_have_gaps(frame, info):
        has_gaps, listed = (
            out.compare("sgt", size, filled),
            [*reversed(runs), _SectionDimension(i64(0), element, i64(1))],
        )
        dimensions = out.array(
            [word for run in listed for word in (run.offset, run.count, run.stride)], "section"
        )
        begin, size = out.select(has_gaps, dimensions, begin), out.select(has_gaps, i64(-len(listed)), size)
    return Entry(info, base, begin, size, _flags(info)), lowest


def _may_have_gaps(frame: Frame, info: Op) -> bool:
    bounds = [frame.unit.maps[bound] for bound in info.operands.get("bounds", ())]
    is_strided = any(
        bound.operand("stride").constant != 1 or "stride_in_bytes" in bound.attributes for bound in bounds
    )
    return (is_strided or len(bounds) > 1) and "partial_map" not in info.attributes


def member_numbers(entries: Sequence[Entry]) -> list[int]:
    """For each entry, the number from 1 of the one that holds it, or 0."""
    numbers = {entry.info: n for n, entry in enumerate(entries, 1) if not entry.flags & abi.ATTACH}
    return [numbers[entry.parent] if entry.parent else 0 for entry in entries]


def map_types(entries: Sequence[Entry]) -> list[int]:
    pairs = zip(entries, member_numbers(entries), strict=True)
    return [entry.flags | number << abi.MEMBER_SHIFT for entry, number in pairs]


def mapper_of(entry: Entry) -> str | None:
    return None if entry.flags & (abi.ATTACH | abi.RETURN_PARAM) else entry.info.attributes.get("mapper")
