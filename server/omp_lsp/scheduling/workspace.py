"""The editor's world as the analysis thread sees it: folders, settings, buffers, and an analysis a root."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import CONFIGURATION_FILE, Analysis, find_root
from omp_lsp.common.text import split_lines
from omp_lsp.scheduling.documents import UNTITLED, Document

Settings = Mapping[str, object]
_SOURCE_SUFFIX = re.compile(r"\.(f(\d\d|or|tn|pp)?|cuf|h|inc|toml)", re.IGNORECASE)


class Snapshot(NamedTuple):
    """What another process needs to see the same world."""

    folders: Sequence[Path]
    settings: Mapping[Path | None, Settings]
    documents: dict[Path, Document]
    changed_on_disk: set[Path]
    """Since the snapshot before."""


class Workspace:
    def __init__(self, should_cancel: Callable[[], bool], on_indexing: Callable[[int, int], object]) -> None:
        self.documents: dict[Path, Document] = {}
        """The most recently edited comes last."""
        self.edits = 0
        """Counts the changes to buffers, settings, and files that are named as sources are."""
        self._should_cancel = should_cancel
        self._on_indexing = on_indexing
        self._analyses: dict[Path, Analysis] = {}
        self._folders: Sequence[Path] = ()
        self._settings: Mapping[Path | None, Settings] = {}
        self._changed_on_disk: set[Path] = set()

    def snapshot(self) -> Snapshot:
        changed, self._changed_on_disk = self._changed_on_disk, set()
        return Snapshot(self._folders, self._settings, dict(self.documents), changed)

    def catch_up(self, snapshot: Snapshot) -> bool:
        """Whether more than buffers has changed."""
        is_other = (snapshot.folders, snapshot.settings) != (self._folders, self._settings)
        self.set_folders(snapshot.folders)
        self.set_settings(snapshot.settings)
        if snapshot.changed_on_disk:
            self.files_changed(list(snapshot.changed_on_disk))
        for path in self.documents.keys() - snapshot.documents.keys():
            self.close(path)
        for document in snapshot.documents.values():
            self.put(document)
        return is_other or bool(snapshot.changed_on_disk)

    def copy(self) -> "Workspace":
        """The same buffers and settings, with nothing analysed yet."""
        copy = Workspace(self._should_cancel, self._on_indexing)
        copy.documents, copy._folders, copy._settings = dict(self.documents), self._folders, self._settings
        return copy

    def analysis(self, path: Path) -> Analysis:
        return self._rooted_at(self._root(path))

    def analyses(self) -> list[Analysis]:
        """Those that cover the folders and the open files."""
        return list(map(self._rooted_at, dict.fromkeys((*self._folders, *map(self._root, self.documents)))))

    def of_folders(self) -> list[Analysis]:
        return list(map(self._rooted_at, self._folders))

    def _rooted_at(self, root: Path) -> Analysis:
        if root not in self._analyses:
            analysis = Analysis(root, should_cancel=self._should_cancel, on_indexing=self._on_indexing)
            analysis.set_editor_settings(self._settings_for(root))
            for document in self.documents.values():
                if _sees(root, document.path):
                    analysis.set_buffer(document.path, document.text)
            self._analyses[root] = analysis
        return self._analyses[root]

    def lines(self, analysis: Analysis, path: Path) -> list[str]:
        document = self.documents.get(path)
        return document.lines if document else split_lines(analysis.text(path) or "")

    def put(self, document: Document) -> None:
        if self.documents.pop(document.path, None) is None:
            self.files_changed([])  # A link's target may have changed where the editor does not watch.
        self.documents[document.path] = document
        self._set_buffer(document.path, document.text)

    def close(self, path: Path) -> None:
        self.documents.pop(path, None)  # An editor may have opened it under two spellings.
        self._set_buffer(path, None)
        self._drop_idle_analyses()

    def files_changed(self, paths: Sequence[Path]) -> None:
        self._changed_on_disk.update(paths)
        self.edits += any(_SOURCE_SUFFIX.fullmatch(path.suffix) for path in paths)
        for analysis in self._analyses.values():
            analysis.files_changed(paths)

    def set_folders(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self.edits += 1
        self._drop_idle_analyses()

    def set_settings(self, settings: Mapping[Path | None, Settings]) -> None:
        """Each folder's settings. Those under None hold wherever no others do."""
        self._settings = settings
        self.edits += 1
        for root, analysis in self._analyses.items():
            analysis.set_editor_settings(self._settings_for(root))

    def _root(self, path: Path) -> Path:
        """As on the command line, except that only a configuration file leads out of an open folder."""
        if path.parent == UNTITLED:
            return next(iter(self._folders), UNTITLED)
        folder = self._folder(path)
        root = find_root(path, default=folder)
        if folder and not root.is_relative_to(folder) and not (root / CONFIGURATION_FILE).is_file():
            return folder
        return root

    def _folder(self, path: Path) -> Path | None:
        return max(filter(path.is_relative_to, self._folders), key=lambda f: len(f.parts), default=None)

    def _settings_for(self, root: Path) -> Settings:
        return self._settings.get(self._folder(root), self._settings.get(None, {}))

    def _set_buffer(self, path: Path, text: str | None) -> None:
        self.edits += 1
        for root, analysis in self._analyses.items():
            if _sees(root, path):
                analysis.set_buffer(path, text)

    def _drop_idle_analyses(self) -> None:
        """Outside the folders nothing tells us of changes on disk, so results last only while in use."""
        in_use = set(map(self._root, self.documents))
        self._analyses = {
            root: analysis
            for root, analysis in self._analyses.items()
            if root in in_use or self._folder(root)
        }


def _sees(root: Path, buffer: Path) -> bool:
    return buffer.is_relative_to(root) or buffer.parent == UNTITLED
