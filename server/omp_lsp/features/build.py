"""Builds one kernel in the worker, with progress, while the server goes on answering."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.results import Kernel
from omp_lsp.artifacts import BuiltKernel
from omp_lsp.commands import BUILD_KERNEL, Target, analyse, register_command
from omp_lsp.files import cache_folder
from omp_lsp.kernels import kernel_at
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
        built = BuiltKernel(
            kernel, code, await asyncio.to_thread(server.worker.compile, code, directive, report)
        )
        files = {key: str(file) for key, file in built.write(cache_folder(target.path, code.arch)).items()}

    done = f"Built {kernel.procedure}, line {directive.line + 1}, for {code.arch}"
    server.tell(
        ". ".join(filter(None, (done, built.figures, *built.caveats, f"See {files['asm']}"))),
        types.MessageType.Warning if built.compiled.unresolved else types.MessageType.Info,
    )
    return built.manifest_entry(str(directive.path), files)


@asynccontextmanager
async def showing_progress(
    server: Server, title: str, first_step: str, cancel: Callable[[], object] | None = None
) -> AsyncIterator[Callable[[str], object]]:
    """Gives a function by which any thread can report the next step."""
    if not server.client_offers("window.work_done_progress"):
        yield lambda step: None
        return
    progress, token, loop = server.work_done_progress, str(uuid.uuid4()), asyncio.get_running_loop()
    await progress.create_async(token)
    progress.begin(
        token, types.WorkDoneProgressBegin(title=title, message=first_step, cancellable=bool(cancel))
    )
    if cancel:
        progress.tokens[token].add_done_callback(lambda _: cancel())
    try:
        yield lambda step: loop.call_soon_threadsafe(
            progress.report, token, types.WorkDoneProgressReport(message=step)
        )
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
