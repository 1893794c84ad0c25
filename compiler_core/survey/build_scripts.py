"""The values that a project's makefiles and scripts give to macros. They are only read, never run.

It finds `-DNX=100`, and also `-DNX=$(NX)` or `-DNX=${NX}` if the same file sets that variable to plain text.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.files import read_text
from compiler_core.project.listing import listing
from compiler_core.query import Database

_SCRIPT = regex(r"(?:gnu)?makefile.*|make\..*|cmakelists\.txt|.*\.(?:mk|cmake|sh)", re.IGNORECASE)
_PLAIN = r"""[\w.+-]++(?![$({"'])"""


def _value(written: str, script: str) -> str | None:
    if variable := re.fullmatch(r"\$[({](\w+)[)}]", written):
        setting = rf"^[ \t]*(?:{variable[1]}[ \t]*[?:]?=[ \t]*|(?i:set)\({variable[1]}[ \t]+)({_PLAIN})"
        return found[1] if (found := re.search(setting, script, re.MULTILINE)) else None
    return written


def values_in_scripts(db: Database, macros: Iterable[str]) -> dict[str, Path]:
    """For each macro that they mention, its commonest `NAME=VALUE`, with a script that has it."""
    names = "|".join(map(re.escape, sorted(set(macros))))
    flag = re.compile(rf"-D({names})=(\$[({{]\w+[)}}]|{_PLAIN})")
    scripts = listing(db, None).by_name.items() if names else ()
    votes: Counter[tuple[str, str]] = Counter()
    places: dict[tuple[str, str], Path] = {}
    for path in (Path(path) for name, paths in scripts if _SCRIPT.fullmatch(name) for path in paths):
        script = re.sub(r"(?m)^[ \t]*#.*", "", read_text(path) or "")
        for name, written in flag.findall(script):
            if value := _value(written, script):
                votes[name, value] += 1
                places.setdefault((name, value), path)
    best: dict[str, str] = {}
    for (name, value), _ in votes.most_common():
        best.setdefault(name, value)
    return {f"{name}={value}": places[name, value] for name, value in best.items()}
