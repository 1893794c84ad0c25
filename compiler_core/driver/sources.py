"""From units of source to LLVM IR. What cannot be translated exactly is a `Refusal` at its line."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from compiler_core.codegen.arch import parse_arch
from compiler_core.codegen.device import emit_device
from compiler_core.codegen.host import emit_host
from compiler_core.codegen.products import DeviceCode, HostCode, SourcePosition
from compiler_core.codegen.unit import Naming
from compiler_core.driver.memory_use import locals_of
from compiler_core.driver.signature import signature
from compiler_core.ir import Op, Unsupported, verify
from compiler_core.lower.modules import Linked
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.results import Note, Refusal, Span


@immutable
class Translator:
    db: Database
    root: Path
    name: Callable[[DeviceConstruct], str]
    previewed: Path | None = None
    """The file whose lines the code is to be traced to."""

    def device(self, linked: Linked, kernels: Sequence[Loc], arch: str, whole: bool = False) -> DeviceCode:
        self.require_buildable(linked, arch)
        verify(linked.module)
        with refusing(self.db, linked):
            targets = [linked.targets[loc] for loc in kernels]
            return emit_device(linked.module, arch, targets, self.naming(linked), whole)

    def require_buildable(self, linked: Linked, arch: str) -> None:
        self.refuse(linked.problems)
        if parse_arch(arch).family == "amdgpu":
            why = "choosing a variant by `arch` is supported only for NVIDIA GPUs"
            self.refuse(
                [(loc, why) for loc in sorted(linked.module.only_for_nvidia, key=lambda loc: loc.index)]
            )

    def with_signature(self, code: DeviceCode, linked: Linked, kernel: DeviceConstruct) -> DeviceCode:
        return replace(
            code, signature=signature(self.db, kernel, linked, code), locals=locals_of(linked.module)
        )

    def host(self, linked: Linked, stops: Mapping[Op, tuple[Loc, str] | None] = {}) -> HostCode:
        """A statement that could not be lowered stays an opaque call, unless it is among the `stops`."""
        verify(linked.module)
        messages = {op: stop and self.error(*stop) for op, stop in stops.items()}
        with refusing(self.db, linked):
            return emit_host(linked.module, replace(self.naming(linked), stops=messages))

    def error(self, loc: Loc, message: str) -> str:
        """In the form of a refusal before the run."""
        span = located(self.db, loc)
        return f"{self.file_name(span.path)}:{span.line + 1}:{span.column + 1}: error: {message}"

    def file_name(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def naming(self, linked: Linked) -> Naming:
        units = dict.fromkeys(loc.unit for loc in linked.targets)
        constructs = {
            Loc(u, construct.index): construct for u in units for construct in device_constructs(self.db, u)
        }
        regions = {op: self.name(constructs[loc]) for loc, op in linked.targets.items()}
        return Naming(regions, self.position, cache(self._line) if self.previewed else None)

    def _line(self, loc: Loc) -> int | None:
        span = locate(self.db, loc)
        return span.line if span.path == self.previewed else None

    def position(self, loc: Loc) -> SourcePosition:
        span = locate(self.db, loc)
        return SourcePosition(self.file_name(span.path), span.line + 1)

    def refuse(self, problems: Sequence[tuple[Loc, str]]) -> None:
        if problems:
            raise Refusal(*dict.fromkeys(Note(locate(self.db, loc), message) for loc, message in problems))


@contextmanager
def refusing(db: Database, linked: Linked) -> Iterator[None]:
    try:
        yield
    except Unsupported as refusal:
        loc = refusal.loc or next(op.loc for op in linked.module.walk() if op.loc)
        raise Refusal(Note(locate(db, loc), refusal.message)) from None


@query
def located(db: Database, loc: Loc) -> Span:
    """As a query it is saved, so that a note about an unchanged file needs no reading of that."""
    return locate(db, loc)
