"""The text of a project's first `omp-lsp.toml`, and the edit that adds macros to one that exists."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.files import workspace_root
from compiler_core.project.listing import templates
from compiler_core.project.settings import build_in_force, command_line
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.survey.blind_spots import blind_spots, sentences
from compiler_core.survey.build_scripts import values_in_scripts
from compiler_core.survey.macro_search import Defines, MacroSearch

_HEADING = (
    "# Settings for omp-lsp. `omp-lsp init` chose them from the source, so compare them with your build.\n"
)
_LIST = regex(r"""^[ \t]*["']?extra_defines["']?[ \t]*=[ \t]*\[""", re.MULTILINE)


class Proposal(NamedTuple):
    text: str
    defines: Defines
    regions: int
    regions_before: int
    remarks: list[str]
    """What is still not seen with these settings."""


def _quoted(text: str) -> str:
    """JSON's strings are TOML's too, but for one control character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def first_configuration(db: Database) -> Proposal:
    """The command line's `-D` and `-I` are part of it. Afterwards the database has the proposed macros."""
    root, flags = workspace_root(db), command_line(db, None)
    scripts: dict[str, Path] = {}

    def values_of(macros: Iterable[str]) -> Defines:
        scripts.update(values_in_scripts(db, macros))
        return tuple(scripts)

    def relative(path: Path) -> str:
        return _quoted(Path(os.path.relpath(path, root)).as_posix())

    found = MacroSearch(db).run(values_of)
    defines = (*flags["defines"], *found.defines)
    lines = [_HEADING]
    if build := build_in_force(db).source:
        lines.append(f"# These add to the flags in {relative(build)}.")
    lines += [
        "extra_defines = [",
        *(
            f"  {_quoted(define)}," + (f"  # as in {relative(scripts[define])}" if define in scripts else "")
            for define in defines
        ),
        *(f'  # "{name}=...",  # if it is a macro, give its value' for name in found.needed),
        "]",
        "extra_include = [",
        *(f"  {relative(folder)}," for folder in flags["include"]),
        *(
            f"  {relative(folder)},  # of two copies of a module, the one here is taken"
            for folder in found.folders
        ),
        "]",
    ]
    remarks = sentences([blind_spots(db, path) for path in found.files], templates(db, root))
    if found.needed:
        names = ", ".join(f"`{name}`" for name in found.needed)
        remarks.insert(
            0, f"these seem to be macros whose values only you know; give them in `extra_defines`: {names}"
        )
    return Proposal("\n".join(lines) + "\n", defines, found.regions, found.regions_before, remarks)


def _names(defines: Iterable[object]) -> set[str]:
    return {str(define).partition("=")[0] for define in defines}


def insertion(text: str, defines: Sequence[str]) -> tuple[int, str] | None:
    """Where and what to insert in an `omp-lsp.toml` to add these macros and change nothing else."""
    try:
        old = tomllib.loads(text)
        given = list(old.get("extra_defines", ()))
    except (tomllib.TOMLDecodeError, TypeError, RecursionError):
        return None
    items, ending = ", ".join(map(_quoted, defines)), "\r\n" if "\r\n" in text else "\n"
    starts = [opening.end()] if (opening := _LIST.search(text)) else []
    if _names(defines).isdisjoint(_names(given)):
        wanted = [*defines, *given]
        ways = [*((start, f"{items}, ") for start in starts), (0, f"extra_defines = [{items}]{ending}")]
    else:  # The last value of a macro wins.
        wanted = [*given, *defines]
        ends = (end for start in starts for end in range(start, len(text)) if text[end] == "]")
        ways = [(end, comma + items) for end in ends for comma in ("", ", ")]
    for offset, inserted in ways:
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            if tomllib.loads(text[:offset] + inserted + text[offset:]) == {**old, "extra_defines": wanted}:
                return offset, inserted
    return None
