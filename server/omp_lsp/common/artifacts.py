"""What a build leaves for one kernel: its files, its manifest entry and a few words."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.codegen.signature import Signature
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
            "unresolved": list(self.compiled.unresolved),
        }

    @property
    def signature(self) -> Signature:
        assert self.code.signature
        return self.code.signature

    @property
    def figures(self) -> str:
        """The resources that it uses at all, such as `32 registers, 256 bytes of team memory`."""
        return ", ".join(
            f"{figure} {what}" for key, what in _FIGURES.items() if (figure := self._resources.get(key))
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
