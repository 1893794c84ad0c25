"""Builds one kernel in the worker, with progress, while the server goes on answering."""

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.ide.api import Fingerprint
from compiler_core.results import Kernel
from omp_lsp.common.artifacts import BuiltKernel
from omp_lsp.common.files import cache_folder
from omp_lsp.common.kernels import Build, kernel_at
from omp_lsp.features.lenses import refresh_lenses
from omp_lsp.protocol.commands import BUILD_KERNEL, CommandArgument, analyse, register_command
from omp_lsp.protocol.progress import showing_progress
from omp_lsp.protocol.server import Server

_SPILLS = {"spill_bytes": "bytes", "spilled_registers": "registers"}


def register(server: Server) -> None:
    register_command(server, BUILD_KERNEL, build)


async def build(server: Server, target: CommandArgument) -> dict[str, object]:
    def lower(analysis: Analysis) -> tuple[Kernel, Fingerprint | None, DeviceCode]:
        kernel = kernel_at(analysis, target.path, target.line)
        code = analysis.device_code(target.path, target.line, target.arch or analysis.arch(target.path))
        return kernel, analysis.ide.fingerprint(target.path, target.line), code

    # Queued before anything is awaited, so that no edit can move the kernel first.
    lowering = analyse(server, target, lower)
    async with showing_progress(server, "Building offload kernel", "Lowering") as report:
        kernel, fingerprint, code = await lowering
        directive = kernel.region.directive
        built = BuiltKernel(kernel, code, await server.compile(code, directive, report))
        files = {key: str(file) for key, file in built.write(cache_folder(target.path, code.arch)).items()}

    if fingerprint:
        # A new dictionary, since the analysis thread may be reading the old one.
        server.builds = {**server.builds, fingerprint: _kept(built)}
        refresh_lenses(server)
    done = f"Built {kernel.procedure}, line {directive.line + 1}, for {code.arch}"
    server.tell(
        ". ".join(filter(None, (done, built.figures, *built.caveats, f"See {files['asm']}"))),
        types.MessageType.Warning if built.compiled.unresolved else types.MessageType.Info,
    )
    return built.manifest_entry(str(directive.path), files)


def _kept(built: BuiltKernel) -> Build:
    resources, arch = built.compiled.resources[built.kernel.name], built.code.arch
    summary, remarks = (
        ": ".join(filter(None, (f"Built for {arch}", built.figures))),
        (*built.explanation, *built.caveats),
    )
    if "registers" not in resources:
        return Build(f"built ({arch})", None, summary, remarks)
    spills = (f"{n} {what} spilled" for key, what in _SPILLS.items() if (n := resources.get(key)))
    occupancy = f", {built.occupancy['percent']}% occupancy" if built.occupancy else ""
    figures = f"{resources['registers']} registers, {next(spills, 'no spills')}{occupancy} ({arch})"
    return Build(figures, int(resources["registers"]), summary, remarks)
