"""Hover on a name, a directive or a clause. A target directive also gets its kernel's summary and IR."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.facade import Description, Position
from compiler_core.results import Kernel, Note, Refusal, Region, Side, Span
from omp_lsp.abridge import abridge
from omp_lsp.documents import Document
from omp_lsp.faults import refusing_on_fault
from omp_lsp.kernels import MODES, facts, kernel_at
from omp_lsp.markup import Markdown, PlainText
from omp_lsp.server import Server

_MOST_NOTES = 5
# Both sides run the same statements, so the host shows only the launch and the nest.
_LONGEST_RUN: dict[Side, int] = {"host": 0, "device": 24}
_TITLES: dict[Side, str] = {"host": "Host IR", "device": "Device IR"}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    formats = server.client_offers("text_document.hover.content_format") or [Markdown.kind]
    markup = Markdown() if Markdown.kind in formats else PlainText()

    def answer(analysis: Analysis, document: Document) -> types.Hover | None:
        path, line = document.path, params.position.line
        column = server.encoding.column(document.lines, params.position)
        region = next(
            (each for each in analysis.regions(path) if _covers(each.directive, path, line, column)), None
        )
        found = analysis.ide.describe(Position(path, line, column))
        if region and found and found.is_directive_name:
            found = None  # The kernel's summary says more, and belongs on the first screen.
        span = found.span if found else region.directive if region else None
        if span is None:
            return None
        paragraphs = [
            *(_explained(markup, found) if found else ()),
            *(describe(markup, analysis, region) if region else ()),
        ]
        return types.Hover(markup.content(paragraphs), server.encoding.range(document.lines, span))

    return await server.read(params.text_document.uri, answer)


def _explained(markup: PlainText, found: Description) -> Iterator[str]:
    if found.code:
        yield markup.block(found.code, "fortran")
    yield from map(markup.message, found.sentences)


def describe(markup: PlainText, analysis: Analysis, region: Region) -> Iterator[str]:
    """The hover's paragraphs. A fault of our own ends them with a line that says so."""
    path, line = region.directive.path, region.directive.line
    try:
        with refusing_on_fault(region.directive):
            kernel = kernel_at(analysis, path, line)
            if region.nested:
                yield f"This region is part of the kernel on line {kernel.region.directive.line + 1}."
            yield from _summary(markup, kernel, path)
            yield from _previews(markup, analysis, path, line)
    except Refusal as refusal:
        yield _notes(markup, refusal.notes, path)


def _covers(span: Span, path: Path, line: int, column: int) -> bool:
    return span.path == path and (span.line, span.column) <= (line, column) <= (
        span.end_line,
        span.end_column,
    )


def _summary(markup: PlainText, kernel: Kernel, path: Path) -> Iterator[str]:
    yield f"{markup.strong(MODES[kernel.mode])} in {markup.code(kernel.procedure)}"
    if kernel.generic_because:
        yield f"Not SPMD because of {_located(markup, kernel.generic_because, path)}"
    if groups := facts(kernel):
        # One paragraph, so that the IR begins on the hover's first screen.
        yield " · ".join(
            f"{markup.text(label)}: {', '.join(map(markup.code, pieces))}" for label, pieces in groups.items()
        )
    if kernel.unsupported:
        yield markup.strong("Cannot be built yet")
        yield _notes(markup, kernel.unsupported, path)


def _previews(markup: PlainText, analysis: Analysis, path: Path, line: int) -> Iterator[str]:
    for side, title in _TITLES.items():
        yield markup.strong(title)
        try:
            yield markup.block(abridge(analysis.excerpt(path, side, line), _LONGEST_RUN[side]), "mlir")
        except Refusal as refusal:
            yield _notes(markup, refusal.notes, path)
    yield "Shortened, and without types. Show host IR and Show device IR open the whole."


def _notes(markup: PlainText, notes: tuple[Note, ...], path: Path) -> str:
    shown = [_located(markup, note, path) for note in notes[:_MOST_NOTES]]
    return _bullets(shown + [f"and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES))


def _located(markup: PlainText, note: Note, path: Path) -> str:
    where = "line " if note.span.path == path else f"{note.span.path.name}:"
    return markup.text(f"{where}{note.span.line + 1}:") + " " + markup.message(note.message)


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
