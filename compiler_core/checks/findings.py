"""What a rule gives. It holds no line numbers, so it outlives edits elsewhere in the file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from compiler_core.flow.access.tree import Access
from compiler_core.pft.location import Loc, spelling
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.rewrite.remedies import Privatisation, Remedy

Related = tuple[tuple[Loc, str], ...]


@immutable
class Finding:
    loc: Loc
    message: str
    related: Related = ()
    code: str = ""
    """Needed only if it is not that of the rule."""
    once: str = ""
    """Of the findings in a file that have the same code and the same word here, only one is shown."""
    remedy: Remedy | Privatisation | None = None
    is_habit: bool = False
    """Working code often does this throughout. A file with many such findings gets them as hints."""
    is_hint: bool = False
    """It may well be no mistake, so it is a hint whatever its rule's severity."""

    @property
    def files(self) -> set[Path]:
        return {self.loc.unit.path, *(loc.unit.path for loc, _ in self.related)}


def chain(trail: Sequence[Loc], what: str) -> Related:
    """Notes for the calls that lead to the last place, and for that place."""
    calls = ((call, f"`{inner.unit.name}` is called here") for call, inner in pairwise(trail))
    return (*calls, (trail[-1], what))


def through(
    trail: Sequence[Loc], message: str, related: Related = (), remedy: Remedy | None = None, subject: str = ""
) -> Finding:
    """A finding at the end of a chain of calls. It is shown at the last place in the first one's file."""
    shown = next(loc for loc in reversed(trail) if loc.unit.path == trail[0].unit.path)
    notes = (*chain(trail, "it happens here"), *related)
    kept = tuple(dict.fromkeys(note for note in notes if note[0] != shown))
    return Finding(shown, message, kept, once=f"{trail[-1]} {subject}", remedy=remedy)


def local_name(db: Database, access: Access) -> str:
    """What a directive beside the access calls its variable, which `use` or `associate` may have renamed."""
    written = re.match(r"[\w$]+", spelling(db, access.loc))
    is_given = not access.inside or "dummy" in access.inside[1].root.attributes
    return written[0].lower() if written and is_given else access.place.root.name
