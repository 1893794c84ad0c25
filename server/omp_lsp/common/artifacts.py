"""What a build leaves for one kernel: its files, its manifest entry and a few words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.codegen.signature import Signature, with_unread_values
from compiler_core.driver.memory_use import MemoryUse, memory_use
from compiler_core.driver.occupancy import Occupancy, occupancy
from compiler_core.results import Kernel
from omp_lsp.common.files import write_atomically
from omp_lsp.common.text import printable

_FIGURES = {
    "registers": "registers",
    "shared_bytes": "bytes of team memory",
    "stack_bytes": "bytes of stack",
    "spill_bytes": "bytes spilled",
    "spilled_registers": "registers spilled",
}
_SPACES = {
    "stack": "On the stack",
    "heap": "On the heap",
    "team": "In team memory",
    "spills": "Most in registers",
}
_MOST_NAMED = 6


def _listed(uses: list[MemoryUse]) -> str:
    def size(of: list[MemoryUse]) -> str:
        sizes = [use["bytes"] for use in of]
        return "size not constant" if None in sizes else f"{sum(filter(None, sizes)):,} bytes"

    named, rest = uses[:_MOST_NAMED], uses[_MOST_NAMED:]
    others = f", and {len(rest)} more ({size(rest)})" if rest else ""
    return ", ".join(f"{use['name']} ({size([use])})" for use in named) + others


@dataclass(frozen=True)
class BuiltKernel:
    kernel: Kernel
    code: DeviceCode
    compiled: Compiled

    def write(self, folder: Path) -> dict[str, Path]:
        """The files written, by their keys in the manifest."""
        compiled = self.compiled
        files = {}
        for key, suffix, content in (
            ("llvm", ".ll", compiled.llvm.encode()),
            ("asm", compiled.asm_suffix, compiled.asm.encode()),
            ("binary", compiled.binary_suffix, compiled.binary),
        ):
            if content is not None:
                files[key] = folder / (self.kernel.name + suffix)
                write_atomically(files[key], content)
        return files

    def manifest_entry(self, source: str, files: Mapping[str, str]) -> dict[str, object]:
        [emitted] = self.code.kernels
        return {
            "name": self.kernel.name,
            "path": printable(source),
            "line": self.kernel.region.directive.line + 1,
            "mode": self.kernel.mode,
            "execution": emitted.execution,
            "files": {key: printable(file) for key, file in files.items()},
            **self.signature,
            "resources": dict(self._resources),
            "occupancy": self.occupancy,
            "memory": self.memory,
            "unresolved": list(self.compiled.unresolved),
        }

    @cached_property
    def signature(self) -> Signature:
        assert self.code.signature
        return with_unread_values(self.code.signature, self.kernel.name, self.compiled.llvm)

    @property
    def occupancy(self) -> Occupancy | None:
        """It says nothing of a kernel that has only one team."""
        launch, arch = self.signature["launch"], self._resources.get("measured_for", self.code.arch)
        return None if launch["num_teams"] == 1 else occupancy(str(arch), self._resources, launch["threads"])

    @cached_property
    def memory(self) -> list[MemoryUse]:
        return memory_use(self.code, self.compiled)

    @property
    def figures(self) -> str:
        """The resources that it uses at all, such as `40 registers, 75% occupancy (limited by registers)`."""
        parts = [f"{figure} {what}" for key, what in _FIGURES.items() if (figure := self._resources.get(key))]
        if found := self.occupancy:
            cause = f" (limited by {found['limited_by']})" if found["limited_by"] else ""
            parts.append(f"{found['percent']}% occupancy{cause}")
        return ", ".join(parts)

    @property
    def explanation(self) -> tuple[str, ...]:
        """Such as `On the stack: flux (320 bytes)`. Team memory is left out unless it costs occupancy."""
        is_limit = self.occupancy and self.occupancy["limited_by"] == "team memory"
        spaces = {space: [use for use in self.memory if use["space"] == space] for space in _SPACES}
        return tuple(
            f"{_SPACES[space]}: {_listed(uses)}"
            for space, uses in spaces.items()
            if uses and (space != "team" or is_limit)
        )

    @property
    def caveats(self) -> tuple[str, ...]:
        unresolved = self.compiled.unresolved
        return (
            (f"Unresolved: {', '.join(unresolved)}", *self.compiled.notes)
            if unresolved
            else self.compiled.notes
        )

    @property
    def _resources(self) -> Mapping[str, int | str]:
        return self.compiled.resources[self.kernel.name]
