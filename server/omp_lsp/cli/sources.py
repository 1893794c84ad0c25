"""The files that a command was given, each with the analysis of its root."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import Analysis, find_root
from compiler_core.project.files import read_error
from compiler_core.results import Coverage, Diagnostic, Span
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import Terminal
from omp_lsp.common.faults import diagnose, explain_file_error
from omp_lsp.common.interpreter import freeze_survivors


class Source(NamedTuple):
    analysis: Analysis
    path: Path


class Checked(NamedTuple):
    diagnostics: Sequence[Diagnostic]
    unread_includes: Sequence[str | OSError] = ()
    coverage: Coverage = Coverage()


def open_analysis(path: Path, arguments: Namespace) -> Analysis:
    """Of the project that holds a file or a folder. Nothing is read yet."""
    if arguments.root and not arguments.root.is_dir():
        raise WrongCall(f"--root {arguments.root} is not a folder")
    root = absolute(arguments.root) if arguments.root else find_root(path)
    return Analysis(root, map(absolute, arguments.include), arguments.defines)


def find_sources(paths: Iterable[Path], arguments: Namespace) -> list[Source]:
    """For a command that needs them all."""
    sources, errors = _sources_and_errors(paths, arguments)
    if errors:
        raise errors[0]
    return sources


def readable_sources(arguments: Namespace) -> tuple[list[Source], int]:
    """For a command that goes on without the others. It reports those, and also gives their number."""
    sources, errors = _sources_and_errors(arguments.paths, arguments)
    last = errors.pop() if errors and not sources else None
    for error in errors:
        Terminal(stderr=True).complain(explain_file_error(error))
    if last:
        raise last  # An empty result would read as "no problems".
    return sources, len(errors)


def _sources_and_errors(paths: Iterable[Path], arguments: Namespace) -> tuple[list[Source], list[OSError]]:
    analyses: dict[Path, Analysis] = {}
    sources: dict[Path, Source] = {}
    errors: list[OSError] = []

    def is_readable(path: Path) -> bool:
        if error := read_error(path):
            errors.append(error)
        return error is None

    for given in filter(is_readable, paths):
        path = absolute(given)
        fresh = open_analysis(path, arguments)
        analysis = analyses.setdefault(fresh.root, fresh)
        files = analysis.fortran_files(path, errors.append) if path.is_dir() else [path]
        if not files:
            Terminal(stderr=True).complain(f"{given} holds no Fortran files", "warning")
        for file in filter(is_readable, files):
            sources.setdefault(file, Source(analysis, file))
    return list(sources.values()), errors


def diagnostics(sources: Sequence[Source], findings: Iterable[Sequence[Diagnostic]]) -> Iterator[Diagnostic]:
    """The configuration's, then the `findings`. Each comes once, however many files it concerns."""
    seen: set[tuple[Span, str, str]] = set()
    analyses = dict.fromkeys(source.analysis for source in sources)
    for found in chain((analysis.configuration_diagnostics() for analysis in analyses), findings):
        keyed = {(diagnostic.span, diagnostic.code, diagnostic.message): diagnostic for diagnostic in found}
        yield from (diagnostic for key, diagnostic in keyed.items() if key not in seen)
        seen.update(keyed)
        freeze_survivors()


def report_errors(sources: Sequence[Source]) -> bool:
    """Print the errors on standard error, and say whether there were any."""
    terminal = Terminal(stderr=True)
    errors = [
        diagnostic
        for diagnostic in diagnostics(sources, starmap(diagnose, sources))
        if diagnostic.severity == "error"
    ]
    for error in errors:
        terminal.diagnostic(error)
    return bool(errors)


def absolute(path: Path) -> Path:
    """Without `..`, but with links as they are: a linked file belongs to the project that holds the link."""
    return Path(os.path.normpath(path.absolute()))
