"""Tells whether a kernel is still the one that was built."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from compiler_core.ir import print_module
from compiler_core.lower.modules import kernel_module
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, query
from compiler_core.syntax.directives import Directive
from compiler_core.xref.positions import kernel_on, line_of


class Mark(NamedTuple):
    unit: UnitId
    directive: Directive
    digest: bytes
    """Of its IR, which follows declarations, constants and callees too."""


@query
def _mark(db: Database, kernel: DeviceConstruct) -> Mark:
    text = print_module(kernel_module(db, kernel, "device").module)
    return Mark(kernel.unit, kernel.directive, hashlib.sha256(text.encode("utf-8", "replace")).digest())


def mark(db: Database, path: Path, line: int) -> Mark | None:
    kernel = kernel_on(db, path, line)
    return _mark(db, kernel) if kernel else None


def still_built(db: Database, path: Path, builds: Mapping[Mark, str]) -> dict[int, str]:
    """By the line of each directive. Only the kernels that may have been built are lowered."""
    built = {(each.unit, each.directive) for each in builds}
    units = {unit for unit, _ in built}.intersection(file_units(db, path))
    alike = (e for unit in units for e in device_constructs(db, unit) if (unit, e.directive) in built)
    return {
        line_of(db, each.unit, each.index): figures
        for each in alike
        if each.is_kernel and (figures := builds.get(_mark(db, each)))
    }
