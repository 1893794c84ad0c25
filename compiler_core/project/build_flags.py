"""Flags taken from the files of other tools: a compilation database, fpm's manifest or fortls's options."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compiler_core.project.documents import Document, read_document
from compiler_core.project.files import FIXED_SUFFIXES, FREE_SUFFIXES, joined, workspace_root
from compiler_core.project.options import DEFINE, Mistake, Values, folder_at, validate
from compiler_core.query import Database, query
from compiler_core.results import Diagnostic

_FORM_FLAGS = {
    **dict.fromkeys(("-ffree-form", "-free", "-FR", "-Mfree", "-Mfreeform", "-ffree", "-qfree"), "free"),
    **dict.fromkeys(("-ffixed-form", "-fixed", "-FI", "-Mfixed", "-ffixed", "-qfixed"), "fixed"),
}
_LINE_LENGTH = re.compile(r"(?:-ffixed-line-length[-=]|-qfixed=|-N)(\d{1,6}|none)")
_WIDE_LINE_FLAGS = ("-132", "-extend-source", "-extend_source", "-Mextend")
_FLAG_WITH_VALUE = re.compile(r"(-[IDU]|-isystem)(.*)", re.DOTALL)
_PREPROCESSED_COPY = re.compile(r"-pp\.\w+$")


@dataclass(frozen=True, slots=True)
class Command:
    """One compilation. It is split into flags only when its file is read, as a build has thousands."""

    folder: Path
    words: str | tuple[str, ...]

    def values(self) -> Values:
        include: list[Path] = []
        defines: list[str] = []
        values: dict[str, Any] = {}
        words = iter(self._split())
        for word in words:
            if match := _FLAG_WITH_VALUE.fullmatch(word):
                flag, value = match[1], match[2] or next(words, "")
                if flag == "-U":
                    defines = [define for define in defines if define.partition("=")[0] != value]
                elif flag != "-D":
                    include.append(folder_at(self.folder, value))
                elif DEFINE.fullmatch(value):
                    defines.append(value)
            elif match := _LINE_LENGTH.fullmatch(word):
                values["fixed_line_length"] = 0 if match[1] == "none" else int(match[1])
            elif word in _WIDE_LINE_FLAGS:
                values["fixed_line_length"] = 132
            elif word in _FORM_FLAGS:
                values["source_form"] = _FORM_FLAGS[word]
        return {**values, "include": include, "defines": defines}

    def _split(self) -> Iterable[str]:
        if not isinstance(self.words, str):
            return self.words
        # Pasted text has no-break spaces for blanks, but the name of a folder may really hold one.
        text = self.words if "\xa0" in str(self.folder) else self.words.replace("\xa0", " ")
        if os.name != "posix":
            text = re.sub(r'\\(?!")', "/", text)  # Such a backslash is part of a path.
        try:
            return shlex.split(text)
        except ValueError:
            return text.split()


@dataclass(frozen=True, slots=True)
class Build:
    source: Path | None = None
    """The file that the flags come from."""
    shared: Values = field(default_factory=dict)
    commands: Mapping[Path, Command] = field(default_factory=dict)
    diagnostics: tuple[Diagnostic, ...] = ()


def _from_compile_commands(document: Document) -> Build:
    if not isinstance(document.data, list):
        return _wrong_shape(document, "a list of commands")
    commands: dict[Path, Command] = {}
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
            commands.setdefault(joined(folder, name), Command(folder, words))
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
