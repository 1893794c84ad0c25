"""The requests behind the VS Code extension's IR pane and picture of data movement.

They are private to the extension and the server.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from compiler_core.analysis import Analysis
from compiler_core.codegen.products import DeviceCode
from compiler_core.ide.api import Item, Row
from compiler_core.results import Kernel, Refusal, Side
from compiler_core.runtime.recording import Transfer
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.previews import HOST_STAGES, NO_HOST_STAGE
from omp_lsp.common.text import printable
from omp_lsp.features.line_maps import Lines, pft_lines, without_locations
from omp_lsp.protocol.commands import CommandArgument, parse_target
from omp_lsp.protocol.locations import Locations
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

Answer = dict[str, object]
_STAGES = {"pft": "PFT", "mlir": "MLIR", "llvm": "LLVM IR", "asm": "assembly"}
_MEASURED = ("launch", "to", "from")


def register(server: Server) -> None:
    server.feature("omp-lsp/preview")(preview)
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
    # MLIR has an opaque call for what was refused. The pane would rather keep the last good IR.
    refused = kernel.unsupported if target.stage != "pft" else ()
    return {
        "problem": printable(str(Refusal(refused[0]))) if refused else None,
        "text": printable(shown[0]),
        "sourceLines": shown[1],
        "kernelLine": line,
        "lastLine": kernel.region.last_line,
        "title": printable(f"{kernel.procedure}, line {line + 1}: {what}"),
    }


def _item(item: Item) -> Answer:
    return {
        "name": printable(item.name),
        "bytes": item.bytes and printable(item.bytes),
        "isConditional": item.is_conditional,
        "note": item.note,
        "waste": item.waste,
    }


def _traffic(transfers: list[Transfer], kinds: Sequence[str]) -> Answer:
    inward, outward = "to" in kinds, "from" in kinds
    return {
        "launches": sum(made.launches for made in transfers) * ("launch" in kinds),
        "copies": sum(made.copies_to * inward + made.copies_from * outward for made in transfers),
        "bytes": sum(made.bytes_to * inward + made.bytes_from * outward for made in transfers),
    }


async def data_movement(server: Server, params: Any) -> Answer | None:
    fields = _fields(params)
    target = parse_target(fields)

    def answer(analysis: Analysis, _: Document) -> Answer | None:
        found, locations = analysis.ide.movement(target.path, target.line), Locations(server, analysis)
        if found is None:
            return None
        # A run that crashed has left no counts.
        run = last if (last := server.last_run) and last.transfers and target.path in last.texts else None
        measured: dict[tuple[Path, int | None], list[Transfer]] = {}
        for path, line, made in run.transfers if run else ():
            measured.setdefault((path, line), []).append(made)

        def drawn(row: Row) -> Answer:
            return {
                "uri": locations.uri(row.path),
                "line": row.line,
                "kind": row.kind,
                "items": [_item(item) for item in row.items],
                "rows": list(map(drawn, row.rows)),
                "inside": row.inside._asdict(),
                "run": _traffic(measured.get((row.path, row.directive_line), []), [row.kind])
                if run and row.kind in _MEASURED
                else None,
            }

        whole = run and {
            "program": printable(run.program.name),
            "total": _traffic([made for _, _, made in run.transfers], _MEASURED),
        }
        return {"procedure": found.procedure, "rows": list(map(drawn, found.rows)), "run": whole}

    return await server.read(fields["uri"], answer)
