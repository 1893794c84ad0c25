"""The files that a command was given, each with the analysis of its root."""

import os
from argparse import Namespace
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import Analysis, find_root
from compiler_core.project.files import read_error
from compiler_core.results import Diagnostic
from compiler_core.survey.blind_spots import BlindSpots, sentences
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import Terminal
from omp_lsp.common.faults import diagnose, explain_file_error


class Source(NamedTuple):
    analysis: Analysis
    path: Path


def open_analysis(path: Path, arguments: Namespace, configuration: str | None = None) -> Analysis:
    """Of the project that holds a file or a folder. No source is read yet."""
    if arguments.root and not arguments.root.is_dir():
        raise WrongCall(f"--root {arguments.root} is not a folder")
    root = absolute(arguments.root) if arguments.root else find_root(path)
    analysis = Analysis(
        root, map(absolute, arguments.include), arguments.defines, configuration or arguments.configuration
    )
    if arguments.configuration is not None and arguments.configuration not in analysis.configurations():
        known = ", ".join(analysis.configurations()) or "none"
        raise WrongCall(f"{root} has no configuration `{arguments.configuration}`; it has {known}")
    return analysis


def find_sources(paths: Iterable[Path], arguments: Namespace) -> list[Source]:
    """For a command that needs them all."""
    sources, errors = _sources_and_errors(paths, arguments)
    if errors:
        raise errors[0]
    return sources


def readable_sources(arguments: Namespace, in_all_configurations: bool = False) -> tuple[list[Source], int]:
    """For a command that goes on without the others. It reports those, and also gives their number.

    A file's sources in several configurations follow each other.
    """
    sources, errors = _sources_and_errors(arguments.paths, arguments, in_all_configurations)
    last = errors.pop() if errors and not sources else None
    for error in errors:
        Terminal(stderr=True).complain(explain_file_error(error))
    if last:
        raise last  # An empty result would read as "no problems".
    return sources, len(errors)


def _sources_and_errors(
    paths: Iterable[Path], arguments: Namespace, in_all_configurations: bool = False
) -> tuple[list[Source], list[OSError]]:
    projects: dict[Path, list[Analysis]] = {}
    sources: dict[Path, dict[Analysis, Source]] = {}
    errors: dict[str, OSError] = {}

    def note(error: OSError) -> None:
        errors.setdefault(str(error), error)

    def is_readable(path: Path) -> bool:
        if error := read_error(path):
            note(error)
        return error is None

    for given in filter(is_readable, paths):
        path = absolute(given)
        first = open_analysis(path, arguments)
        if first.root not in projects:
            others = (
                first.configurations()[1:] if in_all_configurations and not arguments.configuration else ()
            )
            projects[first.root] = [first, *(open_analysis(path, arguments, name) for name in others)]
        is_empty = True
        for analysis in projects[first.root]:
            files = analysis.fortran_files(path, note) if path.is_dir() else [path]
            is_further = path.is_dir() or analysis is not projects[first.root][0]
            built = list(filter(analysis.is_built, files)) if is_further else files
            is_empty &= not built
            for file in filter(is_readable, built):
                known = sources.setdefault(file, {})
                if all(other.root == analysis.root for other in known):
                    known[analysis] = Source(analysis, file)
        if is_empty:
            Terminal(stderr=True).complain(f"{given} holds no Fortran files", "warning")
    return [source for file in sources.values() for source in file.values()], list(errors.values())


def diagnostics(sources: Sequence[Source]) -> list[Diagnostic]:
    """The configuration's, then the files'. Each comes once, however many files it concerns."""
    analyses = dict.fromkeys(source.analysis for source in sources)
    mistakes = (analysis.configuration_diagnostics() for analysis in analyses)
    seen: dict[object, Diagnostic] = {}
    for found in chain(mistakes, starmap(diagnose, sources)):
        seen |= {(diagnostic.span, diagnostic.code, diagnostic.message): diagnostic for diagnostic in found}
    return list(seen.values())


def report_errors(sources: Sequence[Source]) -> bool:
    """Print the errors on standard error, and say whether there were any."""
    terminal = Terminal(stderr=True)
    errors = [diagnostic for diagnostic in diagnostics(sources) if diagnostic.severity == "error"]
    for error in errors:
        terminal.diagnostic(error)
    return bool(errors)


def report_blind_spots(
    sources: Sequence[Source], paths: Iterable[Path], files: Collection[BlindSpots]
) -> bool:
    """Says on standard error what was not seen in the files and below the paths. True if there was any."""
    analysis = sources[0].analysis if sources else Analysis(Path.cwd())
    templates = {found for path in paths if path.is_dir() for found in analysis.templates(absolute(path))}
    said = sentences(files, templates)
    for sentence in said:
        Terminal(stderr=True).complain(sentence, "warning")
    return bool(said)


def absolute(path: Path) -> Path:
    """Without `..`, but with links as they are: a linked file belongs to the project that holds the link."""
    return Path(os.path.normpath(path.absolute()))
