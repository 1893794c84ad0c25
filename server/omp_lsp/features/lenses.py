"""The commands above kernels and main programs."""

from collections.abc import Iterator
from functools import cache

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Span
from omp_lsp.protocol.commands import BUILD_KERNEL, RUN_PROGRAM, RUN_WITH_CHECKS, SHOW_DEVICE_IR, SHOW_HOST_IR
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(lenses)


def refresh_lenses(server: Server) -> None:
    """A macro defined elsewhere can switch a region on or off."""
    if server.client_offers("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


async def lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens] | None:
    def answer(analysis: Analysis, document: Document) -> list[types.CodeLens]:
        found, start_of = [], cache(lambda at: server.encoding.range(document.lines, at).start)
        for at, command in commands_on(server, analysis, document, range(len(document.lines))):
            found.append(types.CodeLens(types.Range(start_of(at), start_of(at)), command))
        return found

    return await server.read(params.text_document.uri, answer)


def commands_on(
    server: Server, analysis: Analysis, document: Document, lines: range
) -> Iterator[tuple[Span, types.Command]]:
    """For the kernels and the main program that reach into the lines, each with its first statement."""

    def command(title: str, name: str, at: Span) -> tuple[Span, types.Command]:
        return at, types.Command(
            title=title, command=name, arguments=[{"uri": document.uri, "line": at.line}]
        )

    built = analysis.ide.still_built(document.path, server.builds)
    for at in (region.directive for region in analysis.regions(document.path, lines)):
        figures = f" · {built[at.line].figures}" if at.line in built else ""
        yield command("Show device IR", SHOW_DEVICE_IR, at)
        yield command("Show host IR", SHOW_HOST_IR, at)
        yield command(f"Build offload kernel{figures}", BUILD_KERNEL, at)
    for at in analysis.ide.main_programs(document.path, lines):
        yield command("Run program", RUN_PROGRAM, at)
        yield command("Run with checks", RUN_WITH_CHECKS, at)
