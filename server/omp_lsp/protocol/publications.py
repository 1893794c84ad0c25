"""Joins the diagnostics that several parts find for a file, since each publication replaces the last.

An open file shows its own, which carry its version. A closed one shows what the check of the workspace or of
the configuration found. Both also show the findings of the last checked run. This runs on the event loop.

An open file also relays a finding that it causes in a closed one, such as a callee or an included file. The
closed file then leaves that finding out, so that a list of problems has it once.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from lsprotocol import types

from omp_lsp.scheduling.documents import Document, path_of, uri_of

Origin = Literal["configuration", "workspace", "run"]
Diagnostics = list[types.Diagnostic]
_Place = tuple[Path, int, int, object]
"""With the finding's code."""


class Publications:
    def __init__(
        self, documents: Mapping[str, Document], send: Callable[[types.PublishDiagnosticsParams], None]
    ) -> None:
        self._documents, self._send = documents, send
        self._own: dict[Path, tuple[Document, Diagnostics]] = {}
        self._relayed: set[_Place] = set()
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
            self._follow_relays()

    def close(self, document: Document) -> None:
        self._own.pop(document.path, None)
        self._follow_relays()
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
        joined = [
            diagnostic
            for origin, found in self._found.items()
            for diagnostic in found.get(path, ())
            if origin != "workspace" or _place(path, diagnostic.range, diagnostic) not in self._relayed
        ]
        self._send(types.PublishDiagnosticsParams(uri, joined))

    def _follow_relays(self) -> None:
        old = self._relayed
        self._relayed = {place for _, diagnostics in self._own.values() for place in _relayed(diagnostics)}
        opened = {document.path for document in self._documents.values()}
        for path in sorted({place[0] for place in old ^ self._relayed} - opened):
            if path in self._found["workspace"]:
                self._show_closed(uri_of(path), path)


def _place(path: Path, where: types.Range, diagnostic: types.Diagnostic) -> _Place:
    return path, where.start.line, where.start.character, diagnostic.code


def _relayed(diagnostics: Diagnostics) -> Iterator[_Place]:
    """Such a finding's first note is the finding itself, where it stands."""
    for diagnostic in diagnostics:
        for note in (diagnostic.related_information or ())[:1]:
            if diagnostic.message.endswith(f": {note.message}") and (path := path_of(note.location.uri)):
                yield _place(path, note.location.range, diagnostic)
