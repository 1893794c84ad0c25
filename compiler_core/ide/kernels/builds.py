"""Tells whether a kernel is still the one that was built, so that its lens can keep showing its registers.

Line numbers change with every edit, so a build is remembered by a fingerprint of the kernel's device IR.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from compiler_core.ir import print_module
from compiler_core.lower.modules import kernel_module
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.syntax.directives import Directive
from compiler_core.xref.positions import kernel_on, line_of

T = TypeVar("T")


class Fingerprint(NamedTuple):
    unit: UnitId
    directive: Directive
    digest: bytes
    """Of its IR, which follows declarations, constants and callees too."""


@query
def _fingerprint(db: Database, kernel: DeviceConstruct) -> Fingerprint:
    text = print_module(kernel_module(db, kernel, "device").module)
    return Fingerprint(
        kernel.unit, kernel.directive, hashlib.sha256(text.encode("utf-8", "replace")).digest()
    )


def fingerprint(db: Database, path: Path, line: int) -> Fingerprint | None:
    kernel = kernel_on(db, path, line)
    return _fingerprint(db, kernel) if kernel else None


def still_built(db: Database, path: Path, builds: Mapping[Fingerprint, T]) -> dict[int, T]:
    """By the line of each directive. Only the kernels that may have been built are lowered."""
    built = {(build.unit, build.directive) for build in builds}
    units = {unit for unit, _ in built}.intersection(file_units(db, path))
    alike = (
        construct
        for unit in units
        for construct in device_constructs(db, unit)
        if (unit, construct.directive) in built
    )
    return {
        line_of(db, construct.unit, construct.index): figures
        for construct in alike
        if construct.is_kernel and (figures := builds.get(_fingerprint(db, construct)))
    }
