"""Takes what a program prints to the editor: to the VS Code extension as it comes, and else to the log."""

import asyncio
import codecs
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

from lsprotocol import types

from omp_lsp.common.text import printable
from omp_lsp.protocol.server import Server

_CHUNK_BYTES = 64 * 1024
_KEPT_BYTES = 16 * _CHUNK_BYTES
"""A program may print without end."""
_PAUSE_SECONDS = 0.03
"""Between chunks. As in a terminal, a program that prints faster than an editor can show has to wait."""
_LAST_WORDS_SECONDS = 1


class ProgramOutput:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.is_streamed = server.extension_offers("programOutput")
        self._tail = bytearray()
        self._is_cut = False

    @property
    def kept(self) -> str:
        return "[earlier output is left out]\n" * self._is_cut + self._tail.decode("utf-8", "replace")

    def say(self, text: str) -> None:
        if text and self.is_streamed:
            self._server.protocol.notify("omp-lsp/programOutput", {"text": printable(text)})
        elif text:
            self._server.window_log_message(types.LogMessageParams(types.MessageType.Info, printable(text)))

    @asynccontextmanager
    async def collecting(self) -> AsyncIterator[IO[bytes]]:
        """Gives the end of a pipe, which the caller closes. What a cancelled program printed is sent too."""
        source, sink = os.pipe()
        reading = asyncio.ensure_future(asyncio.to_thread(self._read, source))
        try:
            yield os.fdopen(sink, "wb")
            await asyncio.shield(reading)
        finally:
            # A process that the program started may hold the pipe open.
            await asyncio.wait([reading], timeout=_LAST_WORDS_SECONDS)
            if not self.is_streamed:
                self.say(self.kept)

    def _read(self, source: int) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with os.fdopen(source, "rb", buffering=0) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self._tail += chunk
                self._is_cut |= len(self._tail) > _KEPT_BYTES
                del self._tail[:-_KEPT_BYTES]
                if self.is_streamed:
                    self._server.loop.call_soon_threadsafe(self.say, decoder.decode(chunk))
                    time.sleep(_PAUSE_SECONDS)
