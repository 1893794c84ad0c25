"""Which unit a module's name means to a file, or why there is none.

The index only guesses from the files' bytes. Here its candidates are parsed, so a copy that the preprocessor
switches off is no rival.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind
from compiler_core.project.files import file_text, workspace_root
from compiler_core.project.index import likeliest, module_file, module_rivals, template_modules
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.sema.scope import Lack, module_not_found
from compiler_core.source.branches import advice
from compiler_core.source.inactive import switches_for
from compiler_core.source.reader import source_file


@query
def units_by_name(db: Database, path: Path) -> dict[str, list[UnitId]]:
    found: dict[str, list[UnitId]] = {}
    for unit in file_units(db, path):
        found.setdefault(unit.name, []).append(unit)
    return found


@query
def top_unit(db: Database, key: tuple[Path | None, str, str]) -> UnitId | None:
    path, name, kind = key
    named = units_by_name(db, path).get(name, ()) if path else ()
    return next((unit for unit in named if not unit.host and unit_kind(db, unit) == kind), None)


def live_rivals(db: Database, name: str, user: Path) -> list[Path]:
    return [path for path in module_rivals(db, (name, user)) if top_unit(db, (path, name, "module"))]


def module_unit(db: Database, name: str, user: Path) -> UnitId | None:
    """The user's own file is parsed, so a module there is found however its name is written."""
    return (
        top_unit(db, (user, name, "module"))
        or top_unit(db, (module_file(db, (name, user)), name, "module"))
        or top_unit(db, (likeliest(db, name, live_rivals(db, name, user), user), name, "module"))
    )


def _places(db: Database, paths: Sequence[Path]) -> str:
    shown = [f"`{os.path.relpath(path, workspace_root(db))}`" for path in paths[:2]]
    return " and ".join(shown) + (f" and {len(paths) - 2} more" if paths[2:] else "")


@query
def why_missing(db: Database, key: tuple[str, Path]) -> Lack:
    """The key is the module's name and the asking file."""
    name, user = key
    module = f"the module `{name}`"
    if rivals := live_rivals(db, name, user):
        return Lack(
            "ambiguous", name, f"{module} is in {_places(db, rivals)}; `exclude` all but one in omp-lsp.toml"
        )
    heading = re.compile(rf"\bmodule\s+{re.escape(name)}\b", re.IGNORECASE)
    for path in module_rivals(db, key):
        if switches := switches_for(source_file(db, path), heading):
            sentence = f"{module} is switched off in {_places(db, [path])}; {advice(switches[0])}"
            return Lack("switched off", name, sentence, switches)
    if template := template_modules(db, None).get(name):
        return Lack(
            "template", name, f"{module} is in {_places(db, [template])}, which fypp must generate first"
        )
    return Lack("module", name, module_not_found(name))


def _is_singled_out(db: Database, chosen: Path, rivals: Sequence[Path], user: Path) -> bool:
    beside = [path for path in rivals if path.parent == chosen.parent]
    return beside == [chosen] and chosen.parent in file_settings(db, user).include


def choice_among_copies(db: Database, name: str, user: Path) -> Lack | None:
    """Which file was taken, where others that differ from it are as near, and the settings do not say."""
    rivals = module_rivals(db, (name, user))
    unit = module_unit(db, name, user) if rivals[1:] else None
    if unit is None or _is_singled_out(db, unit.path, rivals, user):
        return None
    others = [path for path in live_rivals(db, name, user) if file_text(db, path) != file_text(db, unit.path)]
    choice = (
        f"the module `{name}` is taken from {_places(db, [unit.path])}, and not from {_places(db, others)}"
    )
    return Lack("chosen", name, f"{choice}; to change that, `exclude` it in omp-lsp.toml") if others else None
