"""Tells the VS Code extension's picker which architecture is in force, and which there are."""

from typing import Any

from compiler_core.analysis import Analysis
from compiler_core.codegen.arch import AMD_PROCESSORS, PTX_VERSIONS
from compiler_core.project.settings import CONFIGURATION_FILE
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, uri_of

_CHOICES = (*sorted(PTX_VERSIONS, key=lambda name: (len(name), name)), *AMD_PROCESSORS, "cpu")


def register(server: Server) -> None:
    server.feature("omp-lsp/architectures")(architectures)


async def architectures(server: Server, params: Any) -> dict[str, object] | None:
    def answer(analysis: Analysis, document: Document) -> dict[str, object]:
        sources = analysis.setting_sources(None)
        is_fixed = any("arch" in values for source, values in sources.items() if source != "the editor")
        fixed_by = uri_of(analysis.root / CONFIGURATION_FILE) if is_fixed else None
        return {"current": analysis.arch(document.path), "choices": _CHOICES, "fixedBy": fixed_by}

    return await server.read(params.uri, answer)
