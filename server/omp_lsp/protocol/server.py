"""What the features share: the connection, the open documents, the analysis thread and the worker."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from compiler_core import __version__
from compiler_core.analysis import Analysis
from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.ide.api import Fingerprint
from compiler_core.results import Span
from omp_lsp.common.kernels import Build
from omp_lsp.protocol.connection import Connection
from omp_lsp.protocol.markup import inert
from omp_lsp.protocol.publications import Publications
from omp_lsp.scheduling.documents import Document, Encoding
from omp_lsp.scheduling.last_run import LastRun
from omp_lsp.scheduling.scheduler import Scheduler, Superseded
from omp_lsp.scheduling.workspace import Workspace
from omp_lsp.workers.worker import Worker

T = TypeVar("T")


class Server(LanguageServer):
    protocol: Connection

    def __init__(self, worker: Worker) -> None:
        super().__init__("omp-lsp", __version__, protocol_cls=Connection)
        self.loop = asyncio.new_event_loop()
        # Each running program holds a thread, and reading the editor's next message needs one too.
        self.loop.set_default_executor(ThreadPoolExecutor(sys.maxsize))
        self.documents: dict[str, Document] = {}
        """The newest version of each, by URI. The analysis thread may be some versions behind."""
        self.indexing: asyncio.Queue[tuple[int, int]] = asyncio.Queue()
        """The files read so far, and their total."""
        self.scheduler = Scheduler(
            lambda *step: self.loop.call_soon_threadsafe(self.indexing.put_nowait, step)
        )
        self.worker = worker
        self.builds: dict[Fingerprint, Build] = {}
        self.publications = Publications(self.documents, self.text_document_publish_diagnostics)
        self.last_run: LastRun | None = None
        self.navigates = True
        """The `omp-lsp.navigation` setting, as the analysis thread has reached it."""
        self.checks_workspace = True
        """The same for `omp-lsp.checkWorkspace`."""
        self._worker_turn = asyncio.Lock()

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.workspace.position_encoding or "utf-16")

    def client_offers(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def extension_offers(self, feature: str) -> bool:
        """What the protocol has no capability for."""
        offered = self.client_capabilities.experimental
        return isinstance(offered, dict) and bool(offered.get(feature))

    async def read(self, uri: str, work: Callable[[Analysis, Document], T]) -> T | None:
        """Answer a question about an open document, unless an edit overtakes it."""
        document = self.documents.get(uri)
        if document is None:
            return None
        try:
            return await self.ask(
                lambda workspace: work(workspace.analysis(document.path), document),
                is_superseded=lambda: not self.is_current(document),
            )
        except Superseded:
            raise JsonRpcException("The document has changed.", types.LSPErrorCodes.ContentModified) from None

    def ask(
        self,
        work: Callable[[Workspace], T],
        is_superseded: Callable[[], bool] = lambda: False,
        keeps_text: bool = False,
    ) -> asyncio.Future[T]:
        """Queued at once. Work that is long may be interrupted and run again; cancelled work stops."""
        return asyncio.wrap_future(self.scheduler.request(work, is_superseded, keeps_text))

    async def compile(
        self, code: DeviceCode, place: Span, progress: Callable[[str], object] = lambda step: None
    ) -> Compiled:
        """Cancelling stops LLVM."""
        async with self._worker_turn:
            try:
                return await asyncio.to_thread(self.worker.compile, code, place, progress)
            except asyncio.CancelledError:
                self.worker.stop()
                raise

    def is_current(self, document: Document) -> bool:
        return self.documents.get(document.uri) is document

    def open_file(self, file: Path, title: str) -> None:
        # Helix opens documents, though it does not say so.
        if self.client_offers("window.show_document.support") or self.protocol.editor_name == "helix":
            self.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
        else:
            self.tell(f"{title} is in {file}")

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, inert(message)))
