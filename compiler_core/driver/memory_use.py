"""Names the variables behind a GPU kernel's stack, heap, team memory and spills.

LLVM's values keep the names of their variables. So a variable is on the stack if its `alloca` outlives
optimisation, and in registers otherwise. No tool says which registers were spilled. For that we solve for
liveness in the code before optimisation, and list what is live where the most bytes are: variables, and the
bounds and strides of arrays. It is an estimate, since LLVM's own temporaries need registers too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

from compiler_core.codegen.products import Compiled, DeviceCode, Locals
from compiler_core.ir import Module
from compiler_core.ir import types as t
from compiler_core.ir.sizes import layout_of
from compiler_core.patterns import regex

Space = Literal["stack", "heap", "team", "spills"]

_VALUE = regex(r"%([\w.$-]+)")
_ALLOCA = regex(r"^  %([\w.$-]+) = alloca ", re.MULTILINE)
_TEAM_VARIABLE = regex(r"^@team\.([\w.$-]+) = .*addrspace\(3\)", re.MULTILINE)
_STORE = regex(r"  store .*, ptr %([\w.$-]+)(?:,[^%]*)?$")
_DESCRIPTOR = regex(r"  %(([\w$]+)\.box\w*) = load .*?\[(\d+) x \[3 x i64\]\]")
_REBASED = regex(r"  %([\w.$-]+) = insertvalue [^%\n]*%([\w$]+\.box\w*),")


class MemoryUse(TypedDict):
    name: str
    space: Space
    bytes: int | None
    """None if it is known only at run time."""


def locals_of(module: Module) -> Locals:
    """The optimised code no longer says which names are variables, or how large they are."""
    found, ops = Locals({}, {}), list(module.walk())
    assigned = {op.operand("address") for op in ops if op.name == "fir.store"}
    for op in ops:
        made = [(op.result, op.attributes["type"])] if op.name in ("fir.alloca", "fir.allocmem") else []
        for binding in (*op.bound("private"), *op.bound("reduction")):
            made.append((binding.inner, module.symbols[str(binding.recipe)].attributes["type"]))
        # An argument that is only read needs no register.
        passed = (binding.inner for binding in op.bound("map_entries") if binding.inner in assigned)
        made += [(address, t.pointee(address.type)) for address in passed]
        for address, type_ in made:
            sizes = found.heap if op.name == "fir.allocmem" else found.other
            name = address.hint.partition(".")[0] or "a temporary"
            size, known = layout_of(type_).size if t.has_static_size(type_) else None, sizes.get(name, 0)
            sizes[name] = None if size is None or known is None else max(size, known)
    return found


def memory_use(code: DeviceCode, compiled: Compiled) -> list[MemoryUse]:
    """Of code that has one kernel. Within a space the largest comes first."""
    if code.arch == "cpu" or code.locals is None:
        return []
    [kernel], sizes = code.kernels, code.locals.other

    def variables(pattern: re.Pattern[str]) -> dict[str, int | None]:
        names = (_variable(value, sizes) for value in pattern.findall(compiled.llvm))
        return {name: sizes[name] for name in names if name}

    resources = compiled.resources[kernel.name]
    spaces: dict[Space, Mapping[str, int | None]] = {"stack": variables(_ALLOCA)}
    if re.search(r"malloc\b", compiled.llvm):
        needs = {need.name: need.size if isinstance(need.size, int) else None for need in kernel.memory.heap}
        spaces["heap"] = {**needs, **code.locals.heap}
    spaces["team"] = variables(_TEAM_VARIABLE)
    if resources.get("spill_bytes") or resources.get("spilled_registers"):
        elsewhere = {name for found in spaces.values() for name in found}
        in_registers = {name: size for name, size in sizes.items() if size and name not in elsewhere}
        peaks = (_peak(function, in_registers) for function in code.llvm.split("\ndefine ")[1:])
        spaces["spills"] = max(peaks, key=lambda live: sum(live.values()))
    return [
        {"name": name, "space": space, "bytes": size}
        for space, found in spaces.items()
        for name, size in sorted(
            found.items(), key=lambda item: (item[1] is not None, -(item[1] or 0), item[0])
        )
    ]


def _variable(value: str, known: Mapping[str, object]) -> str | None:
    """We number a repeated name, as `x_2`, and LLVM adds to it, as `x.i` or `x.sroa.0`."""
    stem = value.partition(".")[0]
    return next((name for name in (stem, re.sub(r"_\d+$", "", stem)) if name in known), None)


def _peak(function: str, in_registers: Mapping[str, int]) -> dict[str, int]:
    """The variables that are live, with their bytes, at the point of a function where those are most."""
    held = {
        v: (name, in_registers[name])
        for v in _ALLOCA.findall(function)
        if (name := _variable(v, in_registers))
    }
    for value, name, rank in _DESCRIPTOR.findall(function):
        held[value] = name, 8 * (1 + 2 * int(rank))  # The address, then a lower bound and a stride for each.
    held |= {copy: held[value] for copy, value in _REBASED.findall(function) if value in held}
    blocks = dict(_blocks(function))
    successors = {label: re.findall(r"label %([\w.$-]+)", "".join(lines)) for label, lines in blocks.items()}
    steps = {label: [_effect(line, held) for line in reversed(lines)] for label, lines in blocks.items()}
    on_entry: dict[str, frozenset[str]] = dict.fromkeys(blocks, frozenset())
    peak, most, is_changing = frozenset[str](), 0, True
    while is_changing:
        is_changing = False
        for label in reversed(blocks):
            live = frozenset[str]().union(*(on_entry.get(after, ()) for after in successors[label]))
            for set_, used in steps[label]:
                if set_ or not used <= live:
                    live = live - set_ | used
                    if (size := sum(held[value][1] for value in live)) > most:
                        peak, most = live, size
            is_changing |= live != on_entry[label]
            on_entry[label] = live
    return dict(held[value] for value in peak)


def _blocks(function: str) -> Iterator[tuple[str, list[str]]]:
    _, *parts = re.split(r"^([\w.$-]+):\n", function.partition("\n}")[0], flags=re.MULTILINE)
    return zip(parts[::2], (body.splitlines() for body in parts[1::2]), strict=True)


def _effect(line: str, held: Mapping[str, object]) -> tuple[set[str], set[str]]:
    """The values that an instruction sets whole, and those that it uses."""
    values = {value for value in _VALUE.findall(line) if value in held}
    target = _STORE.match(line) or re.match(r"  %([\w.$-]+) =", line)
    set_ = values & {target[1]} if target else set()
    return set_, values - set_
