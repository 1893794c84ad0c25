"""The words and notes that the findings about races have in common."""

from __future__ import annotations

from compiler_core.checks.findings import Finding, Related, chain, through
from compiler_core.flow.access.effects import trail
from compiler_core.flow.parallel.races import Race
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Remedy


def members(race: Race) -> str:
    return {"teams": "teams", "parallel": "threads"}.get(race.among.name, "SIMD lanes")


def race_finding(db: Database, race: Race, message: str, remedy: Remedy | None = None) -> Finding:
    place = race.write.access.place
    notes: Related = ((race.among.region.loc, f"these {members(race)} share `{place.root.name}`"),)
    if race.other:
        done = "read" if race.other.access.mode == "read" else "written"
        notes += chain(trail(db, race.other.access), f"`{place}` is {done} here")
    return through(trail(db, race.write.access), message, notes, remedy, str(place))
