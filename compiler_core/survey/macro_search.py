"""Finds the fewest macros under which a project shows the most target regions, with the fewest errors.

Conditions depend on each other through headers and `#else`, so nothing is deduced: each candidate is tried
by reading the files with it. The search is greedy, in two rounds:

1. The candidates are the switches of hidden regions, and the score is the number of regions.
2. The candidates turn on skipped definitions of the names that the regions' files, or the modules that they
   use, lack. The score is how few such troubles remain, as long as no region is lost.

Then each macro that makes no difference any more is dropped.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from compiler_core.checks.registry import FORTRAN_RULES
from compiler_core.patterns import regex
from compiler_core.pft.outline import file_units
from compiler_core.project.file_search import saved_bytes
from compiler_core.project.index import module_rivals
from compiler_core.project.listing import listing
from compiler_core.project.quick_scan import defined_names
from compiler_core.project.settings import command_line
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.missing import lacks, used_modules
from compiler_core.sema.module_search import live_rivals, module_unit
from compiler_core.sema.program import unit_scope
from compiler_core.sema.scope import Lack
from compiler_core.sema.symbols import Unknown
from compiler_core.source.branches import Switch, as_defines
from compiler_core.source.hidden_targets import REGION
from compiler_core.source.inactive import switches_for, switches_for_macros
from compiler_core.source.macros import NAME, macros_asked_for
from compiler_core.source.reader import SourceFile, read_with, source_file

Defines = tuple[str, ...]

_MOST_CANDIDATES = 24
"""In one step, those that most places ask for. The rest get their turn in later steps."""
_MOST_STEPS = 32
_FEW = 0.05
_UNDECLARED = regex(r"`([\w$]+)` (?:is not declared|has no type)")


def offloading_files(db: Database) -> list[Path]:
    """Those that have OpenMP's sentinel and the word `target`, in their own text or in what they include."""
    found = listing(db, None)
    by_name = {name.lower(): paths for name, paths in found.by_name.items()}
    words = (b"$omp", b"target")

    def words_in(path: str) -> frozenset[bytes]:
        text = saved_bytes(db, Path(path)).lower()
        own = frozenset(word for word in words if word in text)
        return own.union(
            *map(words_in_header, defined_names(text, "included") if len(own) < len(words) else ())
        )

    headers: dict[str, frozenset[bytes]] = {}

    def words_in_header(name: str) -> frozenset[bytes]:
        if name not in headers:
            headers[name] = frozenset()  # A header may include itself.
            headers[name] = headers[name].union(*map(words_in, by_name.get(name, ())))
        return headers[name]

    return [Path(path) for path in found.fortran if len(words_in(path)) == len(words)]


def _regions(source: SourceFile) -> list[int]:
    """Their lines."""
    statements = source.scanned.statements
    return [
        line for line, statement in statements if statement.kind == "omp" and REGION.match(statement.text)
    ]


def _name(define: str) -> str:
    return define.partition("=")[0]


def _climb(
    start: Defines,
    candidates: Callable[[Defines], Iterable[Switch]],
    score: Callable[[Defines], tuple[int, ...]],
) -> Defines:
    chosen, useless = start, set[Defines]()
    for _ in range(_MOST_STEPS):
        taken = set(map(_name, chosen))
        asked = Counter(filter(None, map(as_defines, candidates(chosen))))
        fresh = [
            more
            for more, _ in asked.most_common()
            if more not in useless and taken.isdisjoint(map(_name, more))
        ]
        scores = {more: score(chosen + more) for more in fresh[:_MOST_CANDIDATES]}
        if not scores:
            break
        now, best = score(chosen), max(scores, key=lambda more: (scores[more], -len(more)))
        useless.update(more for more in scores if scores[more] <= now)
        chosen += best if scores[best] > now else ()
    return chosen


def _module_folders(db: Database, files: list[Path]) -> tuple[Path, ...]:
    """For each module that ties, the rival's folder from which the files clearly take most other modules."""
    uses = [(name, path, module_unit(db, name, path)) for path in files for name in used_modules(db, path)]
    votes = Counter(
        home.parent
        for home in {
            unit.path for name, path, unit in uses if unit and not module_rivals(db, (name, path))[1:]
        }
    )
    folders: set[Path] = set()
    for name, path, unit in uses:
        ranked = sorted(
            (votes[rival.parent], rival.parent) for rival in live_rivals(db, name, path) if not unit
        )
        if ranked[1:] and ranked[-1][0] > ranked[-2][0]:
            folders.add(ranked[-1][1])
    return tuple(sorted(folders, key=lambda folder: (-votes[folder], folder)))


class _Troubles(NamedTuple):
    switched_off_modules: int
    syntax_errors: int
    """Mending one may show other errors, in the construct that it hid."""
    errors: int
    unknown_names: int
    switches: list[Switch]
    macros: list[str]
    """Those that seem to need a value."""


class Found(NamedTuple):
    defines: Defines
    folders: tuple[Path, ...]
    """Include folders that decide between copies of a module."""
    regions: int
    regions_before: int
    needed: tuple[str, ...]
    """Macros that need a value, which the source does not tell."""
    files: tuple[Path, ...]
    """Those that have target directives, or could."""


class MacroSearch:
    """It changes the database's `-D` flags, and leaves them as it has chosen them."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._flags = command_line(db, None)
        self._files = offloading_files(db)
        self._plain = {path: source_file(db, path) for path in self._files}
        self._words = {path: set(NAME.findall(source.text.content)) for path, source in self._plain.items()}
        self._includes: dict[Path, set[Path]] = {path: set() for path in self._files}
        self._readings: dict[tuple[Path, Defines], SourceFile] = {}
        self._troubles = cache(self._find_troubles)

    def run(self, values_of: Callable[[Iterable[str]], Defines]) -> Found:
        """`values_of` gives definitions for some of the macros that need a value."""
        defines = _climb((), self._hidden_regions, self._reach)
        defines = _climb(defines, lambda defines: self._troubles(defines).switches, self._score)
        for define in values_of(self._troubles(defines).macros):
            defines += (define,) * (self._score((*defines, define)) > self._score(defines))
        for define in defines * 2:  # Dropping one of a pair leaves the other idle.
            fewer = tuple(other for other in defines if other != define)
            defines = fewer if self._is_as_good(fewer, defines) else defines
        needed = tuple(dict.fromkeys(self._troubles(defines).macros))
        self._define(defines)
        folders = _module_folders(self._db, self._needed_files(defines))
        self._define(defines, folders)
        return Found(defines, folders, self._regions(defines), self._regions(()), needed, tuple(self._files))

    def _is_as_good(self, fewer: Defines, defines: Defines) -> bool:
        """A few regions are not worth as many errors: those lie in a variant that needs more than macros."""
        lost = self._worth(defines) - self._worth(fewer)
        if lost > _FEW * self._worth(defines):
            return False
        if lost > 0:
            return self._troubles(defines).errors - self._troubles(fewer).errors >= lost
        return self._score(fewer) >= self._score(defines)

    def _read(self, path: Path, defines: Defines) -> SourceFile:
        """A file is read again only for the macros that it or its includes name."""
        key = (path, tuple(define for define in defines if _name(define) in self._words[path]))
        if key not in self._readings:
            self._readings[key] = read_with(self._db, self._plain[path], key[1])
            for included in filter(None, self._readings[key].scanned.includes.values()):
                if included.path not in self._includes[path]:
                    self._includes[path].add(included.path)
                    self._words[path].update(NAME.findall(included.text))
            return self._read(path, defines)
        return self._readings[key]

    def _regions(self, defines: Defines) -> int:
        return sum(len(_regions(self._read(path, defines))) for path in self._files)

    def _worth(self, defines: Defines) -> int:
        """The lines that have regions. Those of an included file share one, and are less use to the editor.

        A line that is lost counts double, so that no variant is traded for a slightly larger one.
        """
        worth = 0
        for path, source in self._plain.items():
            lines = set(_regions(self._read(path, defines)))
            worth += len(lines) - len(set(_regions(source)) - lines)
        return worth

    def _reach(self, defines: Defines) -> tuple[int, int]:
        return self._worth(defines), self._regions(defines)

    def _hidden_regions(self, defines: Defines) -> Iterator[Switch]:
        for path in self._files:
            for hidden in self._read(path, defines).scanned.hidden_targets.items:
                yield from hidden.switches if hidden.is_region else ()

    def _score(self, defines: Defines) -> tuple[int, ...]:
        troubles = self._troubles(defines)
        return (
            *self._reach(defines),
            -troubles.switched_off_modules,
            -troubles.syntax_errors,
            -troubles.errors,
            -troubles.unknown_names,
        )

    def _define(self, defines: Defines, folders: tuple[Path, ...] = ()) -> None:
        added = {"defines": defines, "include": folders}
        command_line.set(self._db, None, {key: (*self._flags[key], *added[key]) for key in added})

    def _needed_files(self, defines: Defines) -> list[Path]:
        """Those with regions, and the modules that they use."""
        files = [path for path in self._files if _regions(self._read(path, defines))]
        seen = set(files)
        for path in files:
            for name in used_modules(self._db, path):
                if (unit := module_unit(self._db, name, path)) and unit.path not in seen:
                    seen.add(unit.path)
                    files.append(unit.path)
        return files

    def _find_troubles(self, defines: Defines) -> _Troubles:
        db = self._db
        self._define(defines)
        sources = [source_file(db, path) for path in self._needed_files(defines)]
        found: list[tuple[str, str]] = []
        unknown: list[str] = []
        switches: list[Switch] = []
        switched_off: set[Lack] = set()
        for source in sources:
            found += (
                (error.code, error.message) for error in source.diagnostics if error.severity == "error"
            )
            for unit in file_units(db, source.path):
                found += (
                    (code, error.message)
                    for code, rule in FORTRAN_RULES.items()
                    for error in rule.check(db, unit)
                )
                unknown += (
                    name
                    for name, symbol in unit_scope(db, unit).symbols.items()
                    if isinstance(symbol, Unknown)
                )
            switches += switches_for_macros(source)
            switched_off.update(lack for lack in lacks(db, source.path) if lack.switches)
        switches += sorted((switch for lack in switched_off for switch in lack.switches), key=str)
        errors, syntax_errors = (
            [message for _, message in found],
            sum(code == "syntax-error" for code, _ in found),
        )
        if lacking := {*unknown, *_UNDECLARED.findall(" ".join(errors))}:
            names = "|".join(map(re.escape, sorted(lacking)))
            constant = re.compile(rf"^[^!]*\bparameter\b[^!]*\b(?:{names})\s*=", re.IGNORECASE)
            switches += (switch for source in sources for switch in switches_for(source, constant))
        macros = [macro for message in errors for macro in macros_asked_for(message)]
        return _Troubles(len(switched_off), syntax_errors, len(errors), len(set(unknown)), switches, macros)
