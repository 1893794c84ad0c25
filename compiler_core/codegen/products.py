"""What the two steps of a build give. It is plain data, so it can pass between processes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from compiler_core.results import Mode


@dataclass(frozen=True, slots=True)
class Argument:
    """Eight bytes: a value in the low bytes, or the device address of data or of its descriptor."""

    name: str
    type: str
    passing: Literal["value", "pointer", "descriptor"]


@dataclass(frozen=True, slots=True)
class KernelCode:
    name: str
    mode: Mode
    """What the source's structure decides."""
    execution: Mode
    """How it runs. A generic launch gives one warp of each team to the main thread."""
    arguments: tuple[Argument, ...]
    """In order, starting with `dyn_ptr`, which may be null."""


@dataclass(frozen=True, slots=True)
class DeviceCode:
    llvm: str
    """Before the runtime is linked in."""
    arch: str
    kernels: tuple[KernelCode, ...]
    variables: tuple[str, ...]
    """The symbols of the globals that the host may read and write."""


@dataclass(frozen=True, slots=True)
class Compiled:
    llvm: str
    asm: str
    binary: bytes | None
    resources: Mapping[str, Mapping[str, int | str]]
    """By kernel name."""
    unresolved: tuple[str, ...]
    notes: tuple[str, ...]
    asm_suffix: str
    binary_suffix: str
