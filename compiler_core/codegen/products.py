"""What the two steps of a build give. It is plain data, so it can pass between processes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from compiler_core.codegen.signature import Signature
from compiler_core.records import NamedTuple, immutable
from compiler_core.results import Mode, Note

if TYPE_CHECKING:
    from compiler_core.ir.passes.checks.sites import Site
    from compiler_core.pft.location import Loc

SourceLines = tuple[int | None, ...]
"""For each line of a text, the previewed file's line, from 0, that it comes from. Empty unless asked for."""


class SourcePosition(NamedTuple):
    file: str
    line: int
    """From 1."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class CrashRow(NamedTuple):
    """A row of one side's LLVM IR that a crashed program was running."""

    on_host: bool
    number: int
    is_exact: bool
    """Otherwise it is a call whose address was found on the stack."""


@immutable
class HostRequest:
    """A place where a kernel waits for the host."""

    position: SourcePosition
    name: str
    """Of a service or, if there are `maps`, of a reverse-offload region."""
    maps: tuple[tuple[str, int], ...] | None = None
    """Each entry's name and map type."""


@immutable
class KernelArgument:
    """Eight bytes: a value in the low bytes, or the device address of data or of its descriptor."""

    name: str
    type: str
    passing: Literal["value", "pointer", "descriptor"]


Formula: TypeAlias = "int | tuple[str, Formula, Formula] | tuple[str, int, int, int]"
"""A number; `("+", a, b)`, or the same with `-`, `*` or `max`; `("value", argument, bytes)`; or `("at",
argument, offset, bytes)` for what an argument points to. Arguments count from the one after `dyn_ptr`."""


class MemoryNeed(NamedTuple):
    name: str
    size: Formula
    is_for_team: bool = False
    """Only one thread of each team takes it."""


class ThreadMemory(NamedTuple):
    """What each thread of a kernel takes, beyond its stack frame."""

    heap: tuple[MemoryNeed, ...] = ()
    stack: tuple[MemoryNeed, ...] = ()
    is_stack_unbounded: bool = False

    @property
    def varies(self) -> bool:
        """Whether it depends on the arguments."""
        return any(not isinstance(need.size, int) for need in (*self.heap, *self.stack))


@immutable
class KernelCode:
    name: str
    mode: Mode
    """What the source's structure decides."""
    execution: Mode
    """How it runs. A generic launch gives one warp of each team to the main thread."""
    arguments: tuple[KernelArgument, ...]
    """In order, starting with `dyn_ptr`, which may be null."""
    threads_wanted: int | None = None
    """The largest `num_threads`, 0 if no parallel region has one, and None if there is no such region."""
    calls_host: bool = False
    spreads_trips: bool = False
    """Whether each thread takes iterations of the loop that the host counts, rather than each team."""
    unchanged: frozenset[int] = frozenset()
    """The arguments, counted from the one after `dyn_ptr`, that point to what the kernel does not change."""
    memory: ThreadMemory = field(default_factory=ThreadMemory)
    position: SourcePosition | None = None
    """Given in a run, where the name has no line."""


class Locals(NamedTuple):
    """The bytes of each variable that device code makes, by name. None if they are not constant."""

    heap: dict[str, int | None]
    other: dict[str, int | None]


@immutable
class DeviceCode:
    llvm: str
    """Before the runtime is linked in."""
    arch: str
    kernels: tuple[KernelCode, ...]
    variables: tuple[str, ...]
    """The symbols of the globals that the host may read and write."""
    requests: tuple[HostRequest, ...] = ()
    lines: SourceLines = ()
    signature: Signature | None = None
    """How to call the kernel, if one was asked for alone."""
    locals: Locals | None = None
    """Given with the signature."""


@immutable
class HostCode:
    llvm: str
    """Before the runtime is linked in."""
    regions: tuple[str, ...]
    """The symbols of the host's versions of target regions."""
    variables: tuple[tuple[str, int], ...]
    """The symbols and sizes of the `declare target` variables."""
    lines: SourceLines = ()
    linked: frozenset[str] = frozenset()
    """Those of the variables that are in a `link` clause, and so are present only while they are mapped."""


@immutable
class Library:
    """A shared library, made of all that the user links."""

    image: bytes
    symbols: frozenset[str]
    """Those that it supplies, of the ones that the program wants."""
    variables: tuple[tuple[str, str], ...] = ()
    """The program's variables that it holds: the symbol of each, and the library's name for it."""


@immutable
class MpiUse:
    library: Path | None
    """None if it is among those that the user links."""
    routines: frozenset[str]
    variables: frozenset[str]
    """The symbols of `MPI_IN_PLACE` and its like. The runtime defines them, so as to know their addresses."""


@immutable
class CheckPlan:
    """What a program that was compiled with checks needs to run, and to have its findings worded."""

    sites: tuple[Site, ...]
    threaded: frozenset[str]
    """The kernels whose teams need several real threads."""
    directives: Mapping[SourcePosition, Loc]


@immutable
class ProgramCode:
    host: HostCode
    device: DeviceCode
    shares_memory: bool
    """It requires `unified_shared_memory`."""
    library: Library | None = None
    mpi: MpiUse | None = None
    files: tuple[Path, ...] = ()
    """The user's files that hold its procedures."""
    stops: tuple[Note, ...] = ()
    """What could not be compiled, and ends the run if it is reached."""
    left_out: tuple[Note, ...] = ()
    """The statements that need a module which the user has chosen to do without."""
    warnings: tuple[Note, ...] = ()
    """The calls that do not match their procedures, and that run as other compilers would run them."""
    checks: CheckPlan | None = None
    calls_c: bool = False
    """Whether it calls compiled code that may print or exit: what the user links, or the C library."""


@immutable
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
    lines: SourceLines = ()
    """Those of `asm`."""
