"""A client that sends whatever it is given, for what no editor would send and for long runs."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

Message = dict[str, Any]
SERVER = (sys.executable, "-P", "-m", "omp_lsp", "--stdio")
CAPABILITIES = {"general": {"positionEncodings": ["utf-32"]}, "window": {"workDoneProgress": True}}


class Wire:
    def __init__(
        self, command: Sequence[str] = SERVER, env: Mapping[str, str] | None = None, patience: float = 120
    ) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the server)
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **(env or {})},
        )
        self.unclaimed: list[Message] = []
        """What the server has sent, but for what has been waited for."""
        self.requests: list[Message] = []
        """The server's own, which have all been answered."""
        self.versions: dict[str, int] = {}
        self._arrivals: SimpleQueue[Message | bytes] = SimpleQueue()
        self._identifiers = count(1)
        self._patience = patience
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def _listen(self) -> None:
        stream = self.process.stdout
        assert stream
        while (header := stream.readline()).startswith(b"Content-Length: "):
            while stream.readline().strip():
                pass
            message = json.loads(stream.read(int(header.split()[1])))
            if "id" in message and "method" in message:
                self.requests.append(message)
                is_edit = message["method"] == "workspace/applyEdit"
                self.send(id=message["id"], result={"applied": True} if is_edit else None)
            else:
                self._arrivals.put(message)
        self._arrivals.put(header)

    def log(self) -> str:
        return os.pread(self._log.fileno(), 2**24, 0).decode(errors="replace")

    def write(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def frame(self, body: bytes) -> None:
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def send(self, **message: object) -> None:
        self.frame(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method: str, /, **params: object) -> None:
        self.send(method=method, params=params)

    def start(self, method: str, /, **params: object) -> int:
        self.send(id=(identifier := next(self._identifiers)), method=method, params=params)
        return identifier

    def wait(self, is_wanted: Callable[[Message], object]) -> Message:
        for position, message in enumerate(self.unclaimed):
            if is_wanted(message):
                return self.unclaimed.pop(position)
        while isinstance(arrival := self._arrivals.get(timeout=self._patience), dict):
            if is_wanted(arrival):
                return arrival
            self.unclaimed.append(arrival)
        raise AssertionError(f"the server ended, or sent {arrival!r}, which is not protocol:\n{self.log()}")

    def reply(self, identifier: object) -> Message:
        return self.wait(lambda message: "id" in message and message["id"] == identifier)

    def ask(self, method: str, /, **params: object) -> Message:
        return self.reply(self.start(method, **params))

    def initialize(self, folder: Path | None, checks_workspace: bool = True) -> None:
        root = {"rootUri": folder.as_uri(), "rootPath": str(folder)} if folder else {}
        self.ask("initialize", capabilities=CAPABILITIES, **root)
        self.notify("initialized")
        if not checks_workspace:
            self.notify("workspace/didChangeConfiguration", settings={"omp-lsp": {"checkWorkspace": False}})

    def open(self, uri: str, text: str) -> None:
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        item = {"uri": uri, "languageId": "fortran", "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=item)

    def change(self, uri: str, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        self.versions[uri] += 1
        change = {"range": {"start": position(*start), "end": position(*end)}, "text": text}
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[change])

    def diagnostics(self, uri: str) -> list[Message]:
        """The next that are published for the newest version."""

        def is_wanted(message: Message) -> bool:
            params = message.get("params", {})
            return "diagnostics" in params and (params["uri"], params.get("version", version)) == (
                uri,
                version,
            )

        version = self.versions[uri]
        found: list[Message] = self.wait(is_wanted)["params"]["diagnostics"]
        return found


def position(line: int, column: int) -> Message:
    return {"line": line, "character": column}
