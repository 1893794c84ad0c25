"""Builds one kernel in the worker, with progress, while the server goes on answering."""

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.results import Kernel
from omp_lsp.artifacts import BuiltKernel
from omp_lsp.commands import BUILD_KERNEL, Target, analyse, register_command
from omp_lsp.files import cache_folder
from omp_lsp.kernels import kernel_at
from omp_lsp.progress import showing_progress
from omp_lsp.server import Server


def register(server: Server) -> None:
    register_command(server, BUILD_KERNEL, build)


async def build(server: Server, target: Target) -> dict[str, object]:
    def lower(analysis: Analysis) -> tuple[Kernel, DeviceCode]:
        kernel = kernel_at(analysis, target.path, target.line)
        return kernel, analysis.device_code(
            target.path, target.line, target.arch or analysis.arch(target.path)
        )

    # Queued before anything is awaited, so that no edit can move the kernel first.
    lowering = analyse(server, target, lower)
    async with showing_progress(server, "Building offload kernel", "Lowering") as report:
        kernel, code = await lowering
        directive = kernel.region.directive
        built = BuiltKernel(kernel, code, await server.compile(code, directive, report))
        files = {key: str(file) for key, file in built.write(cache_folder(target.path, code.arch)).items()}

    done = f"Built {kernel.procedure}, line {directive.line + 1}, for {code.arch}"
    server.tell(
        ". ".join(filter(None, (done, built.figures, *built.caveats, f"See {files['asm']}"))),
        types.MessageType.Warning if built.compiled.unresolved else types.MessageType.Info,
    )
    return built.manifest_entry(str(directive.path), files)
