"""Reads the editor's messages, and answers those that are malformed or out of turn, as pygls does not."""

import asyncio
import json
import logging
import re
from collections.abc import Sequence
from enum import EnumType
from types import NoneType
from typing import Any, BinaryIO, get_args

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.io_ import StdoutWriter
from pygls.protocol import LanguageServerProtocol, lsp_method

# Searched for, so that a message with a wrong length does not take all later ones with it.
_LENGTH = re.compile(rb"content-length: *(\d{1,9})\s*$", re.IGNORECASE)

log = logging.getLogger(__name__)


class _Output(StdoutWriter):
    is_open = True

    def write(self, data: bytes) -> None:
        try:
            super().write(data)
        except OSError:
            self.is_open = False


class Connection(LanguageServerProtocol):
    is_initialized = False
    is_shut_down = False
    editor_name = ""

    def __init__(self, server: Any, converter: Any) -> None:
        _skip_unknown_values(converter)
        super().__init__(server, converter)

    async def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        """Until the editor says `exit`, or closes the pipe."""
        self.set_writer(output := _Output(stdout))
        while output.is_open and (body := await asyncio.to_thread(_next_body, stdin)) is not None:
            try:
                message = json.loads(body.decode("utf-8-sig", "surrogateescape"))
            except (ValueError, RecursionError):
                self._refuse(None, JsonRpcParseError())
                continue
            if not isinstance(message, dict):
                self._refuse(None, JsonRpcInvalidRequest())
            elif message.get("method") == types.EXIT:
                return
            else:
                self._receive(message)

    def _receive(self, message: dict[str, Any]) -> None:
        try:
            if "method" in message:
                self._dispatch(message)
            else:
                self.handle_message(self.structure_message(message))
        except Exception as error:
            log.info("ignored a message: %r", error)
            if "id" in message and "method" in message:
                refusal = error if isinstance(error, JsonRpcException) else JsonRpcInvalidRequest()
                self._refuse(message["id"], refusal)

    def _dispatch(self, message: dict[str, Any]) -> None:
        method = message["method"]
        if not self.is_initialized and method != types.INITIALIZE:
            raise JsonRpcServerNotInitialized
        if self.is_shut_down or (self.is_initialized and method == types.INITIALIZE):
            raise JsonRpcInvalidRequest
        is_well_formed = isinstance(method, str) and isinstance(message.get("id", 0), int | str)
        if message.get("jsonrpc") != self.VERSION or not is_well_formed:
            raise JsonRpcInvalidRequest
        structured = self.structure_message({"params": None, **message})
        if method == types.INITIALIZE and structured.params.client_info:
            self.editor_name = structured.params.client_info.name
        self.is_initialized = True
        self.is_shut_down = method == types.SHUTDOWN
        self.handle_message(structured)

    def _refuse(self, identifier: Any, error: JsonRpcException) -> None:
        assert self.writer
        reply = {
            "jsonrpc": self.VERSION,
            "id": identifier,
            "error": {"code": error.code, "message": error.message},
        }
        body = json.dumps(reply).encode()
        self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(  # type: ignore[override]
        self, params: types.ExecuteCommandParams
    ) -> object:
        """In the request's own task. pygls's way answers a cancelled command, but lets it go on."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"There is no command {params.command}.")
        return await self.fm.commands[params.command](*params.arguments or ())


def _skip_unknown_values(converter: Any) -> None:
    """A newer client has values that we do not know, and the protocol says that they are to be ignored."""

    def is_enum(type_: object) -> bool:
        return isinstance(type_, EnumType)

    def known(enum: Any, values: Sequence[object]) -> list[object]:
        members = [member.value for member in enum]
        return [enum(value) for value in values if value in members]

    converter.register_structure_hook_func(
        lambda type_: getattr(type_, "__origin__", None) is Sequence and is_enum(get_args(type_)[0]),
        lambda values, type_: known(get_args(type_)[0], values),
    )
    converter.register_structure_hook_func(
        lambda type_: get_args(type_)[1:] == (NoneType,) and is_enum(get_args(type_)[0]),
        lambda value, type_: next(iter(known(get_args(type_)[0], [value])), None),
    )


def _next_body(stream: BinaryIO) -> bytes | None:
    length = None
    while line := stream.readline():
        if header := _LENGTH.search(line):
            length = int(header[1])
        elif length is not None and not line.strip():
            return stream.read(length)
    return None
