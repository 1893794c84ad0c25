"""The text of a project's first `omp-lsp.toml`, and the edit that adds macros to one that exists."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from compiler_core.project.files import workspace_root
from compiler_core.project.listing import templates
from compiler_core.project.settings import build_in_force, command_line
from compiler_core.query import Database
from compiler_core.survey.blind_spots import blind_spots, sentences
from compiler_core.survey.build_scripts import values_in_scripts
from compiler_core.survey.macro_search import Defines, MacroSearch

_HEADING = (
    "# Settings for omp-lsp. `omp-lsp init` chose them from the source, so compare them with your build.\n"
)
_LIST = re.compile(r"""^[ \t]*["']?extra_defines["']?[ \t]*=[ \t]*\[""", re.MULTILINE)


class Proposal(NamedTuple):
    text: str
    defines: Defines
    regions: int
    regions_before: int
    remarks: list[str]
    """What is still not seen with these settings."""


def _quoted(text: str) -> str:
    """JSON's strings are TOML's too."""
    return json.dumps(text, ensure_ascii=False)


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


def insertion(text: str, defines: Sequence[str]) -> tuple[int, str] | None:
    """Where and what to insert in an `omp-lsp.toml` to add these macros and change nothing else."""
    items, ending = ", ".join(map(_quoted, defines)), "\r\n" if "\r\n" in text else "\n"
    opening = _LIST.search(text)
    ways = [(opening.end(), f"{items}, ")] if opening else []
    for offset, inserted in (*ways, (0, f"extra_defines = [{items}]{ending}")):
        with suppress(tomllib.TOMLDecodeError, TypeError, RecursionError):
            old, new = tomllib.loads(text), tomllib.loads(text[:offset] + inserted + text[offset:])
            if new == {**old, "extra_defines": [*defines, *old.get("extra_defines", ())]}:
                return offset, inserted
    return None
