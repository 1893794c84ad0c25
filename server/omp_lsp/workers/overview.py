"""Looks at every file of the workspace, in a process of its own, so that no keystroke waits for it.

The process keeps a second `Workspace`. A `Snapshot` brings that up to date, and is answered by the files to
look at. The server then asks about one file at a time, and can stop between any two.
"""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import Analysis
from compiler_core.results import Diagnostic, Kernel, Mode, Refusal
from compiler_core.survey.blind_spots import BlindSpots
from omp_lsp.common.faults import diagnose, refusing_on_fault, unseen, whole_line
from omp_lsp.common.interpreter import freeze_survivors
from omp_lsp.common.kernels import chosen_kernels
from omp_lsp.scheduling.documents import UNTITLED
from omp_lsp.scheduling.workspace import Snapshot, Workspace

MOST_BYTES = 3_000_000
"""Of the files without target directives. If a folder has more, they are left out."""


class Files(NamedTuple):
    offloading: list[Path]
    others: list[Path]
    too_large: list[Path]
    """The folders whose other files are left out."""


class Question(NamedTuple):
    path: Path
    with_kernels: bool


class ListedKernel(NamedTuple):
    line: int
    procedure: str
    mode: Mode
    findings: Counter[str]
    """By severity."""
    obstacle: str | None
    """Why it cannot be built."""
    digest: bytes | None
    """Of its IR."""


class FileOverview(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]
    lines: dict[Path, list[str]]
    """Of the files in which those stand."""
    kernels: list[ListedKernel]
    switched_off: BlindSpots


class Overview:
    def __init__(self) -> None:
        self._workspace = Workspace(lambda: False, lambda done, total: None)
        self._listed: dict[Path, tuple[list[Path], list[Path] | None]] = {}
        self._obstacles: dict[tuple[bytes, str], str | None] = {}

    def answer(self, request: Snapshot | Question) -> Files | FileOverview:
        return self._files(request) if isinstance(request, Snapshot) else self._look_at(*request)

    def _files(self, snapshot: Snapshot) -> Files:
        freeze_survivors()
        if self._workspace.catch_up(snapshot):
            self._listed = {analysis.root: _listed(analysis) for analysis in self._workspace.of_folders()}
        # An editor keeps a deleted file open.
        opened = [path for path in reversed(snapshot.documents) if path.parent == UNTITLED or path.exists()]
        files = Files(opened, [], [])
        for folder, (offloading, others) in self._listed.items():
            files.offloading.extend(offloading)
            # Many a repository has some Fortran in which its owner takes no interest.
            if offloading or any(path.is_relative_to(folder) for path in opened):
                files.others.extend(others or ())
                files.too_large.extend([folder] if others is None else [])
        return files

    def _look_at(self, path: Path, with_kernels: bool) -> FileOverview:
        analysis = self._workspace.analysis(path)
        found = diagnose(analysis, path)
        paths = {own.span.path for own in found} | {note.span.path for own in found for note in own.related}
        kernels: list[ListedKernel] = []
        # A fault of ours costs one file's kernels, and its diagnostics say so.
        with suppress(Refusal), refusing_on_fault(whole_line(path, 0)):
            for kernel in chosen_kernels(analysis, path, None) if with_kernels else ():
                kernels.append(self._kernel(analysis, path, kernel, found))
        return FileOverview(
            found,
            {path: self._workspace.lines(analysis, path) for path in paths},
            kernels,
            BlindSpots(unseen(analysis, path).switched_off),
        )

    def _kernel(
        self, analysis: Analysis, path: Path, kernel: Kernel, found: tuple[Diagnostic, ...]
    ) -> ListedKernel:
        first, last = kernel.region.directive.line, kernel.region.last_line
        inside = (own for own in found if own.span.path == path and first <= own.span.line <= last)
        digest = fingerprint.digest if (fingerprint := analysis.ide.fingerprint(path, first)) else None
        obstacle = kernel.unsupported[0].message if kernel.unsupported else None
        if digest and not obstacle:
            # Only code generation knows what an architecture lacks, such as `real(16)`.
            key = digest, analysis.arch(path)
            if key not in self._obstacles:
                self._obstacles[key] = _obstacle(analysis, path, first)
            obstacle = self._obstacles[key]
        findings: Counter[str] = Counter(own.severity for own in inside)
        return ListedKernel(first, kernel.procedure, kernel.mode, findings, obstacle, digest)


def _listed(analysis: Analysis) -> tuple[list[Path], list[Path] | None]:
    offloading = analysis.ide.offloading_files()
    others, size = sorted(set(analysis.fortran_files(analysis.root)).difference(offloading)), 0
    for path in others:
        with suppress(OSError):
            size += path.stat().st_size
    return offloading, others if size <= MOST_BYTES else None


def _obstacle(analysis: Analysis, path: Path, line: int) -> str | None:
    try:
        with refusing_on_fault(whole_line(path, line)):
            analysis.device_code(path, line, analysis.arch(path))
    except Refusal as refusal:
        return refusal.notes[0].message
    return None
