"""From the numbers in an event to places and names in the source."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from compiler_core.checks.findings import Related
from compiler_core.codegen.products import CheckPlan, SourcePosition
from compiler_core.ir.passes.checks.sites import Site, unpack_subscripts
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.runtime.checker.events import Event
from compiler_core.runtime.checker.native.layout import Alarm

_PACKAGE = Path(__file__).parents[3]
_MOST_CALLS = 12
_COMPONENT = r"\s*(?:\([^%]*\))?\s*%\s*"
_ASSIGNS = regex(r"(?<![=<>/])=(?![=>])")


@immutable
class Places:
    db: Database
    plan: CheckPlan

    def site(self, number: int) -> Site:
        return self.plan.sites[number]

    def accessor(self, event: Event) -> Site:
        """The host's call of MPI may be given the device's copy."""
        site = self.site(event.site)
        return site._replace(
            on_device=site.on_device or event.alarm in (Alarm.BAD_ON_DEVICE, Alarm.NOT_ON_DEVICE)
        )

    def is_users(self, number: int) -> bool:
        """Some statements become calls of Fortran routines of ours."""
        loc = self.site(number).loc
        return loc is not None and not loc.unit.path.is_relative_to(_PACKAGE)

    def of_site(self, number: int) -> Loc | None:
        site = self.site(number)
        if site.loc is None or not self.is_users(number):
            return None
        loc, statements = site.loc, unit_statements(self.db, site.loc.unit)
        if statements[loc.index].kind == "omp" and "atomic" in self.text(loc) and site.name:
            loc = Loc(loc.unit, statements.indices[statements.position(loc.index) + 1])
        return self.narrowed(loc, site.name, after_assignment=site.action == "read")

    def of_event(self, event: Event) -> Loc | None:
        if not event.site:
            return self.directive(event.directive, event.name)
        return next(filter(None, map(self.of_site, (event.site, *reversed(event.calls)))), None)

    def directive(self, position: SourcePosition | None, name: str = "") -> Loc | None:
        loc = self.plan.directives.get(position) if position else None
        return loc and self.narrowed(loc, name)

    def text(self, loc: Loc) -> str:
        """Of the whole statement."""
        return spelling(self.db, Loc(loc.unit, loc.index)).lower()

    def narrowed(self, loc: Loc, name: str, after_assignment: bool = False) -> Loc:
        """To where the statement names the variable, if it does."""
        text, parts = self.text(loc), [*map(re.escape, re.findall(r"[\w$]+", name))]
        patterns = (rf"(?<![\w%]){_COMPONENT.join(path)}(?!\w)" for path in (parts, parts[:1]) if path)
        found = next(filter(None, ([*re.finditer(pattern, text)] for pattern in patterns)), [])
        assigns = _ASSIGNS.search(text) if after_assignment else None
        found.sort(key=lambda match: bool(assigns and match.start() < assigns.start()))
        return replace(loc, start=found[0].start(), end=found[0].end()) if found else loc

    def variable(self, event: Event) -> str:
        """Without backquotes or subscripts."""
        own = self.site(event.site).name if self.is_users(event.site) else ""
        return own or event.name or (event.history.name if event.history else "")

    def element(self, event: Event) -> str:
        site, name = self.site(event.site), self.variable(event)
        if not name:
            return "data"
        if site.rank and self.is_users(event.site):
            return f"`{name}({', '.join(map(str, unpack_subscripts(site.rank, *event.subscripts)))})`"
        if site.element_bytes:
            return f"element {event.subscripts[0] // site.element_bytes + 1:,} of `{name}`"
        return f"`{name}`"

    def calls(self, event: Event) -> Related:
        """The innermost first."""
        shown = [call for call in dict.fromkeys(reversed(event.calls)) if self.is_users(call)]
        own = self.of_event(event)
        notes = ((self.of_site(call), self.site(call).name) for call in shown[:_MOST_CALLS])
        return tuple(
            (loc, f"`{name}` is called here" if name else "it is called here")
            for loc, name in notes
            if loc and loc != own
        )


def notes(*pairs: tuple[Loc | None, str]) -> Related:
    return tuple((loc, text) for loc, text in pairs if loc)
