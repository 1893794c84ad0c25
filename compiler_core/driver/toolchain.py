"""Finds the vendors' optional tools and libraries, and reads what they report."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from compiler_core.records import NamedTuple

Resources = dict[str, dict[str, int | str]]

INSTALL_CUDA = "install the `cuda` extra: pip install 'omp-lsp[cuda]'"
INSTALL_MPI = "install the `mpi` extra: pip install 'omp-lsp[mpi]'"
INSTALL_ROCM = "install ROCm's device libraries, and set ROCM_PATH unless they are under /opt/rocm"

_PTXAS_FIGURES = {
    "registers": r"Used (\d+) registers",
    "spill_bytes": r"(\d+) bytes spill stores",
    "stack_bytes": r"(\d+) bytes stack frame",
    "shared_bytes": r"(\d+) bytes smem",
    "barriers": r"used (\d+) barriers",
}
_AMD_FIGURES = {
    "registers": r"\.vgpr_count: +(\d+)",
    "scalar_registers": r"\.sgpr_count: +(\d+)",
    "spilled_registers": r"\.vgpr_spill_count: +(\d+)",
    "stack_bytes": r"\.private_segment_fixed_size: +(\d+)",
    "shared_bytes": r"\.group_segment_fixed_size: +(\d+)",
}


class BuildError(Exception):
    """A tool rejected the generated code."""


def _has_pathfinder() -> bool:
    return bool(find_spec("cuda") and find_spec("cuda.pathfinder"))


def find_ptxas() -> Path | None:
    if not _has_pathfinder():
        return None
    from cuda.pathfinder import find_nvidia_binary_utility

    found = find_nvidia_binary_utility("ptxas")
    return Path(found) if found else None


def find_libdevice() -> Path | None:
    if not _has_pathfinder():
        return None
    from cuda.pathfinder import BitcodeLibNotFoundError, find_bitcode_lib

    try:
        return Path(find_bitcode_lib("device"))
    except BitcodeLibNotFoundError:
        return None


def find_ocml() -> Path | None:
    path = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "amdgcn", "bitcode", "ocml.bc")
    return path if path.is_file() else None


class Mpich(NamedTuple):
    library: Path
    mpiexec: Path


def find_mpich() -> Mpich | None:
    """The one that the `mpi` extra installs. `importlib.metadata` takes ten times as long to find it."""
    records = (record for folder in sys.path for record in Path(folder).glob("mpich-*.dist-info/RECORD"))
    rows = ((record.parents[1], row) for record in islice(records, 1) for row in record.read_bytes().split())
    installed = (os.path.normpath(folder / os.fsdecode(row.partition(b",")[0])) for folder, row in rows)
    paths = {path.name: path for path in map(Path, installed)}
    library = paths.get("libmpi.so.12") or paths.get("libmpi.12.dylib")
    return Mpich(library, paths["mpiexec"]) if library else None


def find_tools() -> dict[str, Path | None]:
    return {"ptxas": find_ptxas(), "libdevice": find_libdevice(), "ROCm device libraries": find_ocml()}


def ocml_files(ocml: Path, arch: str) -> list[Path]:
    """The maths library, and the files that set its options to IEEE arithmetic."""
    options = "finite_only_off", "unsafe_math_off", "daz_opt_off", "correctly_rounded_sqrt_on"
    names = *options, f"isa_version_{arch.removeprefix('gfx')}"
    return [ocml, *(path for name in names if (path := ocml.with_name(f"oclc_{name}.bc")).is_file())]


def run_ptxas(ptxas: Path, ptx: str, arch: str, relocatable: bool) -> tuple[bytes, Resources, list[str]]:
    """The cubin, what each kernel uses, and the warnings."""
    with TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx)
        options = ["--verbose", f"--gpu-name={arch}", *(["--compile-only"] if relocatable else [])]
        command = [str(ptxas), *options, "kernel.ptx", "--output-file=kernel.cubin"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise BuildError(f"ptxas rejected the kernel: {done.stderr.strip()}")
        cubin = Path(folder, "kernel.cubin").read_bytes()
    reports = (done.stdout + done.stderr).split("Compiling entry function '")[1:]
    resources = {report.partition("'")[0]: _figures(_PTXAS_FIGURES, report) for report in reports}
    return cubin, resources, re.findall(r"^ptxas.*\bwarning *: *(.+)", done.stderr, re.MULTILINE)


def amd_resources(asm: str) -> Resources:
    """From the metadata that ends the assembly, which is also the object's."""
    entries = re.split(r"^  - ", asm.partition("amdhsa.kernels:")[2], flags=re.MULTILINE)[1:]
    named = ((re.search(r"\.symbol: +'?(\S+)\.kd", entry), entry) for entry in entries)
    return {name[1]: _figures(_AMD_FIGURES, entry) for name, entry in named if name}


def _figures(patterns: dict[str, str], report: str) -> dict[str, int | str]:
    return {
        key: int(found[1]) if (found := re.search(pattern, report)) else 0
        for key, pattern in patterns.items()
    }
