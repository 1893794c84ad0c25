"""Joins the diagnostics that several parts find for a file, since each publication replaces the last.

An open file shows its own, which carry its version. A closed one shows what the check of the workspace or of
the configuration found. Both also show the findings of the last checked run. This runs on the event loop.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from lsprotocol import types

from omp_lsp.scheduling.documents import Document, uri_of

Origin = Literal["configuration", "workspace", "run"]
Diagnostics = list[types.Diagnostic]


class Publications:
    def __init__(
        self, documents: Mapping[str, Document], send: Callable[[types.PublishDiagnosticsParams], None]
    ) -> None:
        self._documents, self._send = documents, send
        self._own: dict[Path, tuple[Document, Diagnostics]] = {}
        self._found: dict[Origin, Mapping[Path, Diagnostics]] = {
            "configuration": {},
            "workspace": {},
            "run": {},
        }

    def show(self, document: Document, diagnostics: Diagnostics) -> None:
        """Nothing is sent for a version that has been overtaken."""
        if self._documents.get(document.uri) is document:
            self._own[document.path] = document, diagnostics
            from_run = self._found["run"].get(document.path, [])
            self._send(types.PublishDiagnosticsParams(document.uri, diagnostics + from_run, document.version))

    def close(self, document: Document) -> None:
        self._own.pop(document.path, None)
        self._show_closed(document.uri, document.path)

    def replace(self, origin: Origin, found: Mapping[Path, Diagnostics]) -> None:
        old, self._found[origin] = self._found[origin], found
        opened = {document.path for document in self._documents.values()}
        for path in sorted(path for path in {*old, *found} if old.get(path) != found.get(path)):
            if path not in opened:
                self._show_closed(uri_of(path), path)
            elif origin == "run" and path in self._own:
                self.show(*self._own[path])

    def _show_closed(self, uri: str, path: Path) -> None:
        joined = [diagnostic for found in self._found.values() for diagnostic in found.get(path, ())]
        self._send(types.PublishDiagnosticsParams(uri, joined))
