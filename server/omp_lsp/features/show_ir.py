"""Writes a kernel's IR to a read-only file and opens it: some editors can show only real files."""

from functools import partial

from pygls.exceptions import JsonRpcInvalidParams

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.results import Kernel, Side
from omp_lsp.common.files import READ_ONLY, cache_folder, write_atomically
from omp_lsp.common.kernels import kernel_at
from omp_lsp.common.previews import HOST_STAGES, NO_HOST_STAGE, preview
from omp_lsp.common.text import printable
from omp_lsp.protocol.commands import SHOW_DEVICE_IR, SHOW_HOST_IR, CommandArgument, analyse, register_command
from omp_lsp.protocol.server import Server

_SUFFIXES = {"pft": ".pft", "mlir": ".mlir", "llvm": ".ll"}


def register(server: Server) -> None:
    register_command(server, SHOW_DEVICE_IR, partial(show, side="device"))
    register_command(server, SHOW_HOST_IR, partial(show, side="host"))


async def show(server: Server, target: CommandArgument, side: Side) -> dict[str, str]:
    if side == "host" and target.stage not in HOST_STAGES:
        raise JsonRpcInvalidParams(NO_HOST_STAGE)

    def prepare(analysis: Analysis) -> tuple[Kernel, str | DeviceCode]:
        kernel = kernel_at(analysis, target.path, target.line)
        arch = target.arch or analysis.arch(target.path)
        return kernel, preview(analysis, target.path, target.line, side, target.stage, arch)

    kernel, shown = await analyse(server, target, prepare)
    directive = kernel.region.directive
    if isinstance(shown, str):
        text, suffix = printable(shown), _SUFFIXES[target.stage]
    else:
        compiled = await server.compile(shown, directive)
        text, suffix = compiled.asm, compiled.asm_suffix

    file = cache_folder(target.path) / f"{target.path.stem}-{directive.line + 1}.{side}{suffix}"
    write_atomically(file, text.encode(), READ_ONLY)
    server.open_file(file, f"The {side} IR")
    return {"uri": file.as_uri(), "text": text}
