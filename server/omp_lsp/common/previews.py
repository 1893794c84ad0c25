"""The text of each stage of compilation, for the editor and the command line alike."""

from pathlib import Path

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.results import Side, Stage

HOST_STAGES: tuple[Stage, ...] = ("pft", "mlir", "llvm")
NO_HOST_STAGE = "the host side has only the stages pft, mlir and llvm"


def preview(
    analysis: Analysis,
    path: Path,
    line: int | None,
    side: Side,
    stage: Stage,
    arch: str,
    locations: bool = False,
) -> str | DeviceCode:
    """The stage's text or, for `asm`, the code that the worker must compile to get it."""
    if stage == "pft":
        return analysis.pft(path, line)
    if stage == "mlir":
        return analysis.mlir(path, side, line, locations)
    if side == "host":
        return analysis.host_code(path, line).llvm
    code = analysis.device_code(path, line, arch)
    return code.llvm if stage == "llvm" else code
