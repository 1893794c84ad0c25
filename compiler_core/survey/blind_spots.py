"""What was not seen in some files, as a few sentences that say how to mend it.

Wording a result from the cache must not load the parser, so `blind_spots` imports that itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from compiler_core.project.includes import unread_includes
from compiler_core.project.settings import file_settings
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.source.branches import Switches, advice, fewest_macros
from compiler_core.spec.compilers import COMPILERS

if TYPE_CHECKING:
    from compiler_core.sema.scope import Lack
    from compiler_core.source.reader import SourceFile

_MOST_NAMED = 5
_MOST_SENTENCES = 3
_SEE_DOCTOR = "that `omp-lsp doctor` lists"


@immutable
class BlindSpots:
    """Those of one file."""

    switched_off: tuple[tuple[int, Switches], ...] = ()
    """The line of each target region that other macros would give, and how to turn it on."""
    modules: tuple[Lack, ...] = ()
    includes: tuple[str | OSError, ...] = ()
    """The name of each that was not found, and the error of each that cannot be read."""
    unknown_compilers: tuple[str, ...] = ()
    """Those of `compilers` of which the table lists no features."""

    def __and__(self, other: BlindSpots) -> BlindSpots:
        """For one file in two configurations. A region that either of them has was seen."""
        lines = {line for line, _ in other.switched_off}
        return BlindSpots(
            tuple(region for region in self.switched_off if region[0] in lines),
            self.modules + other.modules,
            self.includes + other.includes,
            self.unknown_compilers + other.unknown_compilers,
        )


def _lines_read_again(source: SourceFile) -> set[int]:
    """A file may include itself with another macro, to get a copy of its procedures for the device."""
    if not any(included and included.path == source.path for included in source.scanned.includes.values()):
        return set()
    starts = (layout.fragments[0] for layout in source.scanned.layouts if not isinstance(layout, int))
    return {start.line for start in starts if start.inclusion and start.inclusion.path == source.path}


def blind_spots(db: Database, path: Path) -> BlindSpots:
    from compiler_core.sema.missing import lacks
    from compiler_core.source.reader import source_file

    source = source_file(db, path)
    scanned, seen = source.scanned, _lines_read_again(source)
    return BlindSpots(
        tuple(
            (line, hidden.switches)
            for line, hidden in scanned.hidden_targets
            if hidden.is_region and line not in seen
        ),
        tuple(lack for lack in lacks(db, path) if lack.kind != "file"),
        tuple(unread_includes(db, path, scanned.includes)),
        tuple(name for name in file_settings(db, path).compilers if not COMPILERS[name].lacks),
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _names(names: Collection[str], rest: str = f"others {_SEE_DOCTOR}") -> str:
    listed = ", ".join(f"`{name}`" for name in sorted(names)[:_MOST_NAMED])
    return listed + f" and {rest}" * (len(names) > _MOST_NAMED)


def about_regions(files: Iterable[BlindSpots], most: int) -> Iterator[str]:
    regions = [switches for file in files for _, switches in file.switched_off]
    best = fewest_macros(regions)[:most]
    for switch, number in best:
        verb = "is" if number == 1 else "are"
        yield f"{_count(number, 'target region')} {verb} switched off; {advice(switch)}"
    if rest := len(regions) - sum(number for _, number in best):
        yield f"other macros {_SEE_DOCTOR} switch off {_count(rest, 'more target region')}"


def sentences(files: Collection[BlindSpots], templates: Collection[Path] = ()) -> list[str]:
    """A few, however many files there are."""
    said = list(about_regions(files, _MOST_SENTENCES))
    found = dict.fromkeys(lack for file in files for lack in file.modules)
    if modules := {lack.name for lack in found if lack.kind == "module"}:
        cure = "where a kernel or a check needs one, a small stub that declares the names in use cures that"
        said.append(f"did not find {_count(len(modules), 'module')}: {_names(modules)}; {cure}")
    doubts = sorted({lack.sentence for lack in found if lack.kind != "module"})
    said += doubts[:_MOST_SENTENCES]
    if doubts[_MOST_SENTENCES:]:
        said.append(
            f"there is doubt about {_count(len(doubts) - _MOST_SENTENCES, 'more module')} {_SEE_DOCTOR}"
        )
    if includes := {name for file in files for name in file.includes if isinstance(name, str)}:
        cure = "add their folders to `extra_include`"
        said.append(
            f"did not find or check {_count(len(includes), 'included file')}: {_names(includes)}; {cure}"
        )
    if templates:
        names = _names({path.name for path in templates}, "others")
        said.append(
            f"did not read {_count(len(templates), 'template')}: {names}; generate them with fypp first"
        )
    if compilers := {name for file in files for name in file.unknown_compilers}:
        said.append(
            f"did not check what {_names(compilers)} can compile, since omp-lsp has no table for that"
        )
    return said
