"""Builds a target region from Fortran source, and runs it on the cpu device."""

import ctypes
import re
import struct
from dataclasses import dataclass, field, replace
from math import prod
from textwrap import dedent
from unittest.mock import patch

from compiler_core.analysis import Analysis
from compiler_core.codegen.llvm_types import DESCRIPTOR_VERSION, type_code
from compiler_core.codegen.targets import TARGETS
from compiler_core.ir import types as t

C_TYPES = {
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "logical<4>": ctypes.c_int32,
}


@dataclass(frozen=True)
class Allocated:
    """A `real(8)` array that is passed by descriptor."""

    values: list
    bounds: list


@dataclass(frozen=True)
class Case:
    body: str
    """Declarations, then one target region."""
    given: dict = field(default_factory=dict)
    """Variables that are not given start as zero. Arrays are flat; a complex number is two reals."""
    expected: dict = field(default_factory=dict)
    execution: str = "spmd"
    module: str = ""
    """What the enclosing module holds besides."""

    def device_code(self, folder, arch):
        shared = dedent(self.module) if "contains" in self.module else dedent(self.module) + "\ncontains"
        lines = (
            f"module m\nuse omp_lib\nimplicit none\n{shared}\nsubroutine s\n{dedent(self.body)}".splitlines()
        )
        path = folder / "kernel.f90"
        path.write_text("\n".join([*lines, "end subroutine", "end module", ""]))
        line = next(number for number, text in enumerate(lines) if text.startswith("!$omp target"))
        return Analysis(folder).device_code(path, line, arch)


def cpu_target(is_simt):
    """With `is_simt`, the cpu device gets the loops and addressing that are written for GPUs."""
    return patch.dict(TARGETS, cpu=replace(TARGETS["cpu"], is_simt=is_simt))


def descriptor(address, bounds):
    stride = 8
    data = struct.pack("PqiBbBB", address, stride, DESCRIPTOR_VERSION, len(bounds), type_code(t.F64), 0, 0)
    for lower, upper in bounds:
        extent = max(upper - lower + 1, 0)
        data += struct.pack("qqq", lower, extent, stride)
        stride *= extent
    return data


def run(program, kernel, given, shape):
    """The values of the mapped variables afterwards, by name."""
    memory, descriptors, arguments = {}, [], []
    for argument in kernel.arguments[1:]:
        initial = given.get(argument.name, [])
        data = memory[argument.name] = _storage(argument.type, initial)
        if argument.passing == "descriptor":
            descriptors.append(
                ctypes.create_string_buffer(descriptor(ctypes.addressof(data), initial.bounds))
            )
            data = descriptors[-1]
        arguments.append(
            int.from_bytes(data, "little") if argument.passing == "value" else ctypes.addressof(data)
        )
    program.start(kernel.name, arguments, shape)
    program.wait()
    return {name: data[0] if len(data) == 1 else list(data) for name, data in memory.items()}


def _storage(type_, initial):
    element = next(c_type for name, c_type in C_TYPES.items() if name in type_)
    if isinstance(initial, Allocated):
        return (element * len(initial.values))(*initial.values)
    count = prod(map(int, re.findall(r"(\d+)x", type_))) * (2 if "complex" in type_ else 1)
    return (element * count)(*(initial if isinstance(initial, list) else [initial]))
