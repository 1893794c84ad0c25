"""Hover on a name, a directive or a clause. A target directive also gets its kernel's summary and IR."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.api import Description, Fingerprint, Position
from compiler_core.results import Refusal, Region, Side, Span
from omp_lsp.common.faults import refusing_on_fault
from omp_lsp.common.kernels import Build, kernel_at
from omp_lsp.features.kernel_summary import details, first_screen, notes
from omp_lsp.protocol.commands import BUILD_KERNEL, SHOW_DEVICE_IR, SHOW_HOST_IR
from omp_lsp.protocol.locations import is_ours
from omp_lsp.protocol.markup import Markdown, PlainText
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

Links = Callable[[int], str]
"""Markup that runs the commands for the kernel on a line."""

# Both sides run the same statements, so the host shows only the launch and the nest.
_LONGEST_RUN: dict[Side, int] = {"host": 0, "device": 24}
_LINKS = {
    "Device IR": SHOW_DEVICE_IR,
    "Host IR": SHOW_HOST_IR,
    "Data movement": "omp-lsp.showDataMovement",
    "Build": BUILD_KERNEL,
}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    formats = server.client_offers("text_document.hover.content_format") or [Markdown.kind]
    markup = Markdown() if Markdown.kind in formats else PlainText()
    has_links = server.extension_offers("commandLinks") and Markdown.kind in formats

    def links(line: int) -> str:
        argument = {"uri": params.text_document.uri, "line": line}
        return " · ".join(Markdown().command_link(title, name, argument) for title, name in _LINKS.items())

    def answer(analysis: Analysis, document: Document) -> types.Hover | None:
        path, line = document.path, params.position.line
        column = server.encoding.column(document.lines, params.position)
        at = Position(path, line, column)
        near = analysis.regions(path, range(line, line + 1))
        region = next((region for region in near if _covers(region.directive, path, line, column)), None)
        found = analysis.ide.describe(at)
        if found and not is_ours(server, analysis.ide, at):
            found = found._replace(code="", sentences=found.offload) if found.offload else None
        if region and found and found.is_directive_name:
            found = None  # The kernel's summary says more, and belongs on the first screen.
        span = found.span if found else region.directive if region else None
        if span is None:
            return None
        paragraphs = [
            *(_explained(markup, found) if found else ()),
            *(
                describe(markup, analysis, region, server.builds, links if has_links else None)
                if region
                else ()
            ),
        ]
        return types.Hover(markup.content(paragraphs), server.encoding.range(document.lines, span))

    return await server.read(params.text_document.uri, answer)


def _explained(markup: PlainText, found: Description) -> Iterator[str]:
    if found.code:
        yield markup.block(found.code, "fortran")
    yield from map(markup.message, found.sentences)


def describe(
    markup: PlainText,
    analysis: Analysis,
    region: Region,
    builds: Mapping[Fingerprint, Build] = {},
    links: Links | None = None,
) -> Iterator[str]:
    """The hover's paragraphs. A fault of our own ends them with a line that says so."""
    path, line = region.directive.path, region.directive.line
    try:
        with refusing_on_fault(region.directive):
            kernel, launch = kernel_at(analysis, path, line), analysis.ide.launch(path, line)
            build = analysis.ide.still_built(path, builds).get(kernel.region.directive.line)
            if region.nested:
                yield f"This region is part of the kernel on line {kernel.region.directive.line + 1}."
            yield from first_screen(markup, kernel, launch, build, links and links(line))
            yield from _previews(markup, analysis, path, line)
            yield "Shortened, and without types." + " Show host IR and Show device IR open the whole." * (
                not links
            )
            yield from details(markup, kernel, launch, build)
    except Refusal as refusal:
        yield notes(markup, refusal.notes, path)


def _covers(span: Span, path: Path, line: int, column: int) -> bool:
    return span.path == path and (span.line, span.column) <= (line, column) <= (
        span.end_line,
        span.end_column,
    )


def _previews(markup: PlainText, analysis: Analysis, path: Path, line: int) -> Iterator[str]:
    for side, longest_run in _LONGEST_RUN.items():
        yield markup.strong(f"{side.title()} IR")
        try:
            yield markup.block(analysis.excerpt(path, side, line, longest_run), "mlir")
        except Refusal as refusal:
            yield notes(markup, refusal.notes, path)
