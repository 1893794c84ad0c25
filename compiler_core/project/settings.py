"""The settings in force, from the configuration file, the editor, the build and the command line.

A project may have several configurations: the tables `[configurations.NAME]`, and `build-2`, `build-3` and so
on where the build compiles a file again with other flags. A database analyses one of them at a time.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import reduce
from pathlib import Path

from compiler_core.project.build_flags import BUILD_FILES, Build, compilations, workspace_build
from compiler_core.project.documents import invalid_configuration, read_document
from compiler_core.project.files import BUILTIN_MODULES, distance, joined, workspace_root
from compiler_core.project.options import DEFAULTS, Settings, Values, validate
from compiler_core.query import Database, Input, query
from compiler_core.records import immutable
from compiler_core.results import Diagnostic, Span

__all__ = [
    "CONFIGURATION_FILE",
    "Settings",
    "build_in_force",
    "chosen_configuration",
    "command_line",
    "configuration_diagnostics",
    "configuration_in_force",
    "configurations",
    "editor_settings",
    "file_settings",
    "find_root",
    "flags_not_understood",
    "is_built",
    "sources",
    "workspace_settings",
]

CONFIGURATION_FILE = "omp-lsp.toml"

_BUILD = "build-"
_OWN_TO_A_FILE = ("source_form", "fixed_line_length")
_OUR_PACKAGE = BUILTIN_MODULES.parents[1]

chosen_configuration: Input[None, str | None] = Input(lambda _: None)
command_line: Input[None, Values] = Input(lambda _: {})
editor_settings: Input[None, Mapping[str, object]] = Input(lambda _: {})


@immutable
class _Layer:
    values: Values
    diagnostics: tuple[Diagnostic, ...] = ()


def find_root(path: Path, default: Path | None = None) -> Path:
    """The nearest enclosing folder with a configuration file or `.git`, else `default` or the path's."""
    path = joined(Path.cwd(), path)
    start = path if os.path.isdir(path) else path.parent  # noqa: PTH112 (never raises)
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / name) for name in (CONFIGURATION_FILE, ".git", *BUILD_FILES)):
            return folder
    return default or start


@query
def _file_layer(db: Database, _: None) -> _Layer:
    root = workspace_root(db)
    document = read_document(db, root / CONFIGURATION_FILE)
    if document is None:
        return _Layer({})
    values, mistakes = validate(document.data if isinstance(document.data, dict) else {}, root)
    return _Layer(values, document.diagnostics(mistakes))


@query
def _editor_layer(db: Database, _: None) -> _Layer:
    root = workspace_root(db)
    # Editors send every setting, so one that is empty or at its default counts as not given.
    given = {
        key: value
        for key, value in editor_settings(db, None).items()
        if value not in (None, "", [], {}, DEFAULTS.get(key))
    }
    values, mistakes = validate(given, root)
    document = read_document(db, root / ".vscode" / "settings.json") if mistakes else None
    diagnostics = []
    for (key, *rest), message in mistakes:
        span = document.locate((f"omp-lsp.{key}", *rest)) if document else None
        if span is None or span.end_column == 0:
            span = Span(root, 0, 0, 0, 0)  # The user's own settings are in no file that we know.
        diagnostics.append(invalid_configuration(span, f"in the editor's settings, {message}"))
    return _Layer(values, tuple(diagnostics))


def _user_layers(db: Database) -> tuple[_Layer, _Layer]:
    return _editor_layer(db, None), _file_layer(db, None)


def build_in_force(db: Database) -> Build:
    """The build's flags count until the user gives include folders or defines of their own."""
    if any(key in layer.values for layer in _user_layers(db) for key in ("include", "defines")):
        return Build()
    return workspace_build(db, None)


def _build_values(db: Database, path: Path | None) -> Values:
    build = build_in_force(db)
    if path is None or not build.commands:
        return build.shared
    # A new file most likely wants its neighbour's flags, but has its own form.
    listed = path if path in build.commands else min(build.commands, key=lambda other: distance(path, other))
    ways = compilations(db, listed)
    values = ways[min(_build_number(configuration_in_force(db, None)), len(ways)) - 1]
    return {key: value for key, value in values.items() if listed == path or key not in _OWN_TO_A_FILE}


def _named_configurations(db: Database) -> Mapping[str, Values]:
    editor, file = _user_layers(db)
    return {**editor.values.get("configurations", {}), **file.values.get("configurations", {})}


def _build_number(configuration: str | None) -> int:
    number = (configuration or "").partition(_BUILD)
    return int(number[2]) if not number[0] and number[2].isdecimal() else 1


@query
def configurations(db: Database, _: None) -> tuple[str, ...]:
    """Their names. Most projects have none."""
    repeated = (path for path, commands in build_in_force(db).commands.items() if commands[1:])
    most = max((len(compilations(db, path)) for path in repeated), default=1)
    further = [f"{_BUILD}{number}" for number in range(2, most + 1)]
    return (*(_named_configurations(db) or ([f"{_BUILD}1"] if further else [])), *further)


@query
def configuration_in_force(db: Database, _: None) -> str | None:
    """The chosen one if the project has it, or else the first."""
    names, chosen = configurations(db, None), chosen_configuration(db, None)
    return chosen if chosen in names else next(iter(names), None)


def is_built(db: Database, path: Path) -> bool:
    """`build-2` holds only the files that the build compiles twice."""
    number = _build_number(configuration_in_force(db, None))
    return number == 1 or number <= len(compilations(db, path))


def flags_not_understood(db: Database, path: Path | None) -> list[str]:
    """Those of the build, for a file or for any file, that may change what the source means."""
    commands = build_in_force(db).commands
    relevant = [commands[path]] if path and path in commands else commands.values()
    return sorted(
        {flag for ways in relevant for command in ways for flag in command.flags(db).not_understood}
    )


def sources(db: Database, path: Path | None) -> dict[Path | str, Values]:
    """What each source sets, for a file or for every file. Later ones win."""
    editor, file = _user_layers(db)
    configuration = configuration_in_force(db, None) or ""
    return {
        build_in_force(db).source or "the build": _build_values(db, path),
        "the editor": editor.values,
        workspace_root(db) / CONFIGURATION_FILE: file.values,
        f"the configuration {configuration}": _named_configurations(db).get(configuration, {}),
        "the command line": command_line(db, None),
    }


@query
def workspace_settings(db: Database, _: None) -> Settings:
    """What holds for every file."""
    return reduce(Settings.overlaid, sources(db, None).values(), Settings())


@query
def file_settings(db: Database, path: Path) -> Settings:
    if path.is_relative_to(_OUR_PACKAGE):
        return Settings(openmp_version=workspace_settings(db, None).openmp_version)
    if not build_in_force(db).commands:
        return workspace_settings(db, None)
    return reduce(Settings.overlaid, sources(db, path).values(), Settings())


def configuration_diagnostics(db: Database) -> tuple[Diagnostic, ...]:
    editor, file = _user_layers(db)
    return (*file.diagnostics, *editor.diagnostics, *build_in_force(db).diagnostics)
