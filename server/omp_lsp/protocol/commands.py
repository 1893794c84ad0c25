"""What the LSP commands share: their argument, the kernel it names, and how they fail."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from compiler_core.analysis import Analysis, check_arch
from compiler_core.results import Note, Refusal, Stage
from omp_lsp.common.faults import explain_file_error, refusing_on_fault, whole_line
from omp_lsp.common.text import printable
from omp_lsp.protocol.locations import Locations
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import path_of
from omp_lsp.scheduling.workspace import Workspace

T = TypeVar("T")

SHOW_DEVICE_IR = "omp-lsp.showDeviceIR"
SHOW_HOST_IR = "omp-lsp.showHostIR"
BUILD_KERNEL = "omp-lsp.buildKernel"
RUN_PROGRAM = "omp-lsp.runProgram"
RUN_WITH_CHECKS = "omp-lsp.runWithChecks"
INIT = "omp-lsp.init"
EXPLAIN = "omp-lsp.explain"
TURN_OFF = "omp-lsp.turnOff"
APPLY_EDIT = "omp-lsp.applyEdit"


@dataclass(frozen=True)
class CommandArgument:
    path: Path
    line: int
    stage: Stage
    arch: str | None
    code: str | None


def register_command(
    server: Server, name: str, run: Callable[[Server, CommandArgument], Awaitable[object]]
) -> None:
    @server.command(name)
    async def command(*arguments: Any) -> object:
        target = parse_target(*arguments)
        try:
            return await run(server, target)
        except (Refusal, OSError) as error:
            message, notes = (
                (str(error), error.notes) if isinstance(error, Refusal) else (explain_file_error(error), ())
            )
            # Some editors show a command's error, and some only log it.
            server.tell(message, types.MessageType.Error)
            data = {"notes": await server.ask(partial(_located, server, target, notes))}
            raise JsonRpcException(printable(message), types.LSPErrorCodes.RequestFailed, data) from None


def _located(
    server: Server, target: CommandArgument, notes: tuple[Note, ...], workspace: Workspace
) -> list[object]:
    locations = Locations(server, workspace.analysis(target.path))
    return [
        {
            "uri": locations.uri(note.span.path),
            "range": locations.range(note.span),
            "message": printable(note.message),
        }
        for note in notes
    ]


def analyse(server: Server, target: CommandArgument, work: Callable[[Analysis], T]) -> Awaitable[T]:
    """Run on the text as it stood when the command was given, whatever has been typed since."""

    def run(workspace: Workspace) -> T:
        with refusing_on_fault(whole_line(target.path, target.line)):
            return work(workspace.analysis(target.path))

    return server.ask(run, keeps_text=True)


def parse_target(*arguments: Any) -> CommandArgument:
    match arguments:
        case [{"uri": str(uri), "line": int(line)}] if line >= 0 and (path := path_of(uri)):
            given = arguments[0].get
            target = CommandArgument(path, line, given("stage") or "mlir", given("arch"), given("code"))
        case _:
            raise JsonRpcInvalidParams(
                "The command takes one object with a file's `uri` and a `line` from 0."
            )
    if target.stage not in get_args(Stage):
        raise JsonRpcInvalidParams(f"`stage` is one of {', '.join(get_args(Stage))}.")
    if target.arch is not None:
        try:
            check_arch(str(target.arch))
        except ValueError as error:
            raise JsonRpcInvalidParams(str(error)) from None
    return target
