"""The requests behind the VS Code extension's IR pane, list of kernels and picture of data movement.

They are private to the extension and the server.
"""

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.results import Kernel, Refusal, Side
from omp_lsp.common.faults import diagnose, refusing_on_fault, whole_line
from omp_lsp.common.kernels import chosen_kernels
from omp_lsp.common.previews import HOST_STAGES, NO_HOST_STAGE
from omp_lsp.common.text import printable
from omp_lsp.features.line_maps import Lines, pft_lines, without_locations
from omp_lsp.protocol.commands import CommandArgument, parse_target
from omp_lsp.protocol.locations import Locations
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, path_of
from omp_lsp.scheduling.workspace import Workspace

Answer = dict[str, object]
_STAGES = {"pft": "PFT", "mlir": "MLIR", "llvm": "LLVM IR", "asm": "assembly"}


def register(server: Server) -> None:
    server.feature("omp-lsp/preview")(preview)
    server.feature("omp-lsp/kernels")(kernels)
    server.feature("omp-lsp/dataMovement")(data_movement)


def _fields(params: Any) -> dict[str, Any]:
    """pygls makes a named tuple of an object whose type it does not know."""
    return dict(params._asdict()) if hasattr(params, "_asdict") else {}


def _staged(analysis: Analysis, target: CommandArgument, side: Side) -> tuple[str, Lines] | DeviceCode:
    path, line = target.path, target.line
    if target.stage == "pft":
        return (text := analysis.pft(path, line)), pft_lines(text)
    if target.stage == "mlir":
        return without_locations(analysis.mlir(path, side, line, locations=True), path)
    if side == "host":
        host = analysis.host_code(path, line, with_lines=True)
        return host.llvm, list(host.lines)
    code = analysis.device_code(path, line, target.arch or analysis.arch(path), with_lines=True)
    return code if target.stage == "asm" else (code.llvm, list(code.lines))


async def preview(server: Server, params: Any) -> Answer | None:
    fields = _fields(params)
    target, side = parse_target(fields), fields.get("side")
    if side not in ("host", "device"):
        raise JsonRpcInvalidParams("`side` is host or device.")
    document = server.documents.get(fields["uri"])

    def prepare(analysis: Analysis, _: Document) -> tuple[Kernel, tuple[str, Lines] | DeviceCode] | None:
        place = whole_line(target.path, target.line)
        with refusing_on_fault(place):
            kernel = analysis.kernel_at(target.path, target.line)
            return (kernel, _staged(analysis, target, side)) if kernel else None

    if document is None:
        return None
    if side == "host" and target.stage not in HOST_STAGES:
        return {"problem": NO_HOST_STAGE}
    try:
        found = await server.read(document.uri, prepare)
        if found is None:
            return None
        kernel, shown = found
        what = f"{side} {_STAGES[target.stage]}"
        if isinstance(shown, DeviceCode):
            compiled = await server.compile(shown, kernel.region.directive)
            what, shown = f"{shown.arch} assembly", (compiled.asm, list(compiled.lines))
    except Refusal as refusal:
        return {"problem": printable(str(refusal))}
    line = kernel.region.directive.line
    return {
        "text": printable(shown[0]),
        "sourceLines": shown[1],
        "kernelLine": line,
        "lastLine": kernel.region.last_line,
        "title": printable(f"{kernel.procedure}, line {line + 1}: {what}"),
    }


def _listed(server: Server, path: Path, workspace: Workspace) -> list[Answer]:
    analysis = workspace.analysis(path)
    found: tuple[Kernel, ...] = ()
    with suppress(Refusal):  # A fault of ours costs one file, and is in the log.
        found = chosen_kernels(analysis, path, None)
    findings = diagnose(analysis, path) if found else ()
    built, uri = analysis.ide.still_built(path, server.builds), Locations(server, analysis).uri(path)

    def row(kernel: Kernel) -> Answer:
        first, last = kernel.region.directive.line, kernel.region.last_line
        counts = Counter(finding.severity for finding in findings if first <= finding.span.line <= last)
        return {
            "uri": uri,
            "line": first,
            "name": kernel.name,
            "procedure": printable(kernel.procedure),
            "mode": kernel.mode,
            "unsupported": len(kernel.unsupported),
            "findings": {"errors": counts["error"], "warnings": counts["warning"], "hints": counts["hint"]},
            "resources": built.get(first),
        }

    return list(map(row, found))


async def kernels(server: Server, params: Any) -> list[Answer]:
    def files(workspace: Workspace) -> list[Path]:
        found = (path for analysis in workspace.analyses() for path in analysis.ide.offloading_files())
        return sorted({*found, *workspace.documents})

    uri = _fields(params).get("uri")
    paths = await server.ask(files) if uri is None else filter(None, [path_of(str(uri))])
    # A file at a time, so that other requests and diagnostics get their turn.
    return [row for path in paths for row in await server.ask(partial(_listed, server, path))]


async def data_movement(server: Server, params: Any) -> Answer | None:
    fields = _fields(params)
    target = parse_target(fields)

    def answer(analysis: Analysis, _: Document) -> Answer | None:
        found = analysis.ide.movement(target.path, target.line)
        if found is None:
            return None
        events = [event._asdict() for event in found.events]
        return {"procedure": found.procedure, "events": events}

    return await server.read(fields["uri"], answer)
