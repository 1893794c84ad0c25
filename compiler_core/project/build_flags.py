"""Flags taken from the files of other tools: a compilation database, fpm's manifest or fortls's options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.documents import Document, read_document
from compiler_core.project.files import FIXED_SUFFIXES, FREE_SUFFIXES, file_text, joined, workspace_root
from compiler_core.project.flags import Flags, read_flags, split_command
from compiler_core.project.options import Mistake, Values, validate
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.results import Diagnostic

_PREPROCESSED_COPY = regex(r"-pp\.\w+$")


@immutable
class Command:
    """One compilation. It is split into flags only when its file is read, as a build has thousands."""

    folder: Path
    words: str | tuple[str, ...]

    def flags(self, db: Database) -> Flags:
        words = split_command(self.words, self.folder) if isinstance(self.words, str) else self.words
        return read_flags(words, self.folder, lambda path: file_text(db, path))


@immutable
class Build:
    source: Path | None = None
    """The file that the flags come from."""
    shared: Values = field(default_factory=dict)
    commands: Mapping[Path, list[Command]] = field(default_factory=dict)
    """A build may compile a file more than once."""
    diagnostics: tuple[Diagnostic, ...] = ()


def _from_compile_commands(document: Document) -> Build:
    if not isinstance(document.data, list):
        return _wrong_shape(document, "a list of commands")
    commands: dict[Path, list[Command]] = {}
    mistakes: list[Mistake] = []
    for entry in document.data:
        match entry:
            case {"file": str(name), "arguments": list(arguments)}:
                words: str | tuple[str, ...] = tuple(map(str, arguments))
            case {"file": str(name), "command": str(command)}:
                words = command
            case _:
                where = (str(entry.get("file", "")),) if isinstance(entry, dict) else ()
                mistakes = mistakes or [Mistake(where, "an entry needs `file`, and `command` or `arguments`")]
                continue
        if Path(name).suffix.lower() in FIXED_SUFFIXES | FREE_SUFFIXES and not _PREPROCESSED_COPY.search(
            name
        ):
            folder = joined(document.path.parent, str(entry.get("directory", "")))
            commands.setdefault(joined(folder, name), []).append(Command(folder, words))
    return Build(document.path if commands else None, {}, commands, document.diagnostics(mistakes))


def _from_fpm(document: Document) -> Build:
    if not isinstance(document.data, dict):
        return _wrong_shape(document, "a table")
    include = _at(document.data, "library", "include-dir") or "include"
    macros = _at(document.data, "preprocess", "cpp", "macros") or []
    form = _at(document.data, "fortran", "source-form")
    written = {
        "include": [include] if isinstance(include, str) else include,
        "defines": macros,
        # fpm keeps the sources of dependencies under build/, so that folder is not excluded.
        "source_form": "auto" if form in (None, "default") else form,
    }
    return _translated(
        document, written, {"include": "include-dir", "defines": "macros", "source_form": "source-form"}
    )


def _from_fortls(document: Document) -> Build:
    if not isinstance(document.data, dict):
        return _wrong_shape(document, "an object")
    names = {"include": "include_dirs", "defines": "pp_defs", "exclude": "excl_paths"}
    written = {ours: document.data.get(theirs, []) for ours, theirs in names.items()}
    if isinstance(written["defines"], dict):
        written["defines"] = [
            name if value in ("", None) or value is True else f"{name}={value}"
            for name, value in written["defines"].items()
        ]
    return _translated(document, written, names)


def _at(data: object, *keys: str) -> object:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _translated(document: Document, written: Mapping[str, object], their_names: Mapping[str, str]) -> Build:
    """Validates another tool's settings as ours, and reports mistakes under that tool's names."""
    values, mistakes = validate(written, document.path.parent)
    renamed = [
        Mistake((their_names[key], *rest), message.replace(key, their_names[key]))
        for (key, *rest), message in mistakes
    ]
    return Build(document.path, values, {}, document.diagnostics(renamed))


def _wrong_shape(document: Document, shape: str) -> Build:
    mistake = Mistake((), f"{document.path.name} must hold {shape}")
    return Build(diagnostics=document.problems or document.diagnostics([mistake]))


BUILD_FILES: dict[str, Callable[[Document], Build]] = {
    "compile_commands.json": _from_compile_commands,
    "build/compile_commands.json": _from_compile_commands,
    "fpm.toml": _from_fpm,
    ".fortlsrc": _from_fortls,
    ".fortls.json": _from_fortls,
    ".fortls": _from_fortls,
}


@query
def workspace_build(db: Database, _: None) -> Build:
    """What the first usable build file says, with the mistakes in it and in those before it."""
    diagnostics: tuple[Diagnostic, ...] = ()
    for name, read in BUILD_FILES.items():
        if document := read_document(db, workspace_root(db) / name):
            build = read(document)
            diagnostics += build.diagnostics
            if build.source:
                return Build(build.source, build.shared, build.commands, diagnostics)
    return Build(diagnostics=diagnostics)


@query
def compilations(db: Database, path: Path) -> tuple[Values, ...]:
    """The different settings with which the build compiles a file."""
    different: list[Values] = []
    for command in workspace_build(db, None).commands.get(path, ()):
        if (values := command.flags(db).values) not in different:
            different.append(values)
    return tuple(different)
