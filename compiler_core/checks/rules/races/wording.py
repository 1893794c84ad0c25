"""The words and notes that the findings about races have in common."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.checks.findings import Finding, Related, chain
from compiler_core.flow.access.effects import trail
from compiler_core.flow.access.tree import Access
from compiler_core.flow.parallel.races import Race
from compiler_core.pft.location import spelling
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Remedy


def members(race: Race) -> str:
    return {"teams": "teams", "parallel": "threads"}.get(race.among.name, "SIMD lanes")


def spelt(db: Database, access: Access) -> str:
    """As it is written, or for an access inside a called procedure, as the kernel would write it."""
    written = spelling(db, access.loc)
    if not access.inside or "(" in written:
        return written
    parts = (str(subscript.lower) if subscript.form == "index" else ":" for subscript in access.subscripts)
    return f"{access.place}({', '.join(parts)})"


def at_kernel(
    db: Database, access: Access, message: str, notes: Related = (), remedy: Remedy | None = None
) -> Finding:
    """A finding in the kernel's own statement, with the calls that lead on to the access as notes."""
    first, *deeper = way = trail(db, access)
    related = (*chain(way, "it happens here"), *notes)
    kept = tuple(dict.fromkeys(note for note in related if note[0] != first))
    # A global variable that a procedure uses as scratch is one mistake, however many kernels call it.
    is_global = access.inside is not None and access.inside[1].root == access.place.root
    return Finding(
        first,
        message,
        kept,
        once=f"{deeper[-1] if deeper and is_global else first} {access.place}",
        remedy=remedy,
    )


def race_finding(db: Database, race: Race, message: str, remedy: Remedy | None = None) -> Finding:
    place = race.write.access.place
    notes: Related = ((race.among.region.loc, f"these {members(race)} share `{place.root.name}`"),)
    if race.other:
        done = "read" if race.other.access.mode == "read" else "written"
        notes += chain(trail(db, race.other.access), f"`{place}` is {done} here")
    notes += tuple((site.access.loc, f"`{site.access.place}` is shared too") for site in race.also)
    return replace(at_kernel(db, race.write.access, message, notes, remedy), is_hint=not race.is_certain)
