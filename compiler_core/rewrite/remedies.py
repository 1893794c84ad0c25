"""What a rule proposes as a fix, in terms of statements and clauses. `fixes` turns it into edits.

A `Remedy` holds no line numbers, so it can be cached with its finding.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from compiler_core.flow.access.tree import Mapping
from compiler_core.pft.location import Loc, spelling
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.syntax.directives import Clause, Word


@immutable
class Change:
    kind: Literal["replace", "add clause", "directive before", "directive after"]
    loc: Loc
    text: str
    """Between backquotes, the user's own names, whose letter case is kept."""


@immutable
class Remedy:
    title: str
    changes: tuple[Change, ...]
    is_safe: bool = True
    """It can be applied without a look at the code."""


@immutable
class Privatisation:
    """A remedy that takes a pass over the procedure, so it is worked out only when a fix is asked for."""

    loc: Loc
    variables: tuple[Variable, ...]


def _plain(text: str) -> str:
    return text.replace("`", "")


def add_clause(loc: Loc, clause: str, is_safe: bool = True) -> Remedy:
    return Remedy(f"Add {_plain(clause)}", (Change("add clause", loc, clause),), is_safe)


def add_directive(loc: Loc, directive: str, is_safe: bool = True, after: bool = False) -> Remedy:
    change = Change("directive after" if after else "directive before", loc, directive)
    return Remedy(f"Insert {_plain(directive)}", (change,), is_safe)


def move_item(db: Database, item: Loc, clause: Clause, opening: str, is_safe: bool = True) -> Remedy | None:
    """Takes an item out of its clause, and puts it in one that starts with `opening`, such as `map(to: `."""
    spans = [(argument.start, argument.end) for argument in clause.args]
    if (item.start, item.end) not in spans:
        return None
    new = f"{opening}`{spelling(db, item)}`)"
    at = spans.index((item.start, item.end or 0))
    if len(spans) == 1:
        changes: tuple[Change, ...] = (
            Change("replace", replace(item, start=clause.start, end=item.start), opening),
        )
    else:
        start, end = (item.start, spans[at + 1][0]) if at + 1 < len(spans) else (spans[at - 1][1], item.end)
        changes = Change("replace", replace(item, start=start, end=end), ""), Change("add clause", item, new)
    return Remedy(f"Change to {_plain(new)}", changes, is_safe)


def retype(db: Database, mapping: Mapping, map_type: str, *added: str) -> Remedy | None:
    clause = mapping.clause
    if clause is None or any(
        not isinstance(modifier, Word) or modifier.args for modifier in clause.modifiers
    ):
        return None
    spelt = ", ".join(dict.fromkeys((*added, *mapping.modifiers, map_type)))
    return move_item(db, mapping.access.loc, clause, f"map({spelt}: ")
