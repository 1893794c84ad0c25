"""The names that `use` statements and unread `include` lines bring into a scope."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from compiler_core.pft.nodes import UnitId
from compiler_core.project.includes import BUILT_IN_INCLUDES
from compiler_core.sema.declaration_table import DeclarationTable
from compiler_core.sema.scope import Exports, Program, UnseenNames, missing_file, presumed, unseen_name
from compiler_core.sema.symbols import Generic, Record, Symbol
from compiler_core.syntax.declarations import Use
from compiler_core.syntax.expressions import Name

_INCLUDED = {file: Use(Name(name, 0, 0), "intrinsic", False, ()) for file, name in BUILT_IN_INCLUDES.items()}


def merged(old: Symbol | None, new: Symbol) -> Symbol:
    """Generics of one name add up; for anything else the newer meaning wins."""
    if isinstance(old, Generic) and isinstance(new, Generic):
        added = tuple(specific for specific in new.specifics if specific not in old.specifics)
        return Generic(new.name, old.specifics + added, new.record or old.record)
    if isinstance(old, Record) and isinstance(new, Generic):
        return Generic(new.name, new.specifics, new.record or old)
    if isinstance(old, Generic) and isinstance(new, Record):
        return Generic(old.name, old.specifics, new)
    return new


def _absorb(symbols: dict[str, Symbol], incoming: Mapping[str, Symbol]) -> None:
    both = {name: merged(symbols[name], incoming[name]) for name in symbols.keys() & incoming.keys()}
    symbols.update(incoming)
    symbols.update(both)


def imported(program: Program, table: DeclarationTable, user: UnitId) -> Exports:
    symbols: dict[str, Symbol] = {}
    unseen = [
        missing_file(name, may_redeclare=True) for name in table.includes if name.lower() not in _INCLUDED
    ]
    requirements: set[str] = set()
    uses = [_INCLUDED[name] for name in map(str.lower, table.includes) if name in _INCLUDED] + table.uses
    # A rename in any `use` of a module hides the original name from them all.
    listed: dict[str, set[str]] = defaultdict(set)
    for use in uses:
        listed[use.module.id].update(item.remote.id for item in use.items)
    for use in uses:
        module = program.exports(use, user)
        requirements |= module.requirements
        if not use.only:
            renamed = listed[use.module.id]
            visible = (
                {n: s for n, s in module.symbols.items() if n not in renamed} if renamed else module.symbols
            )
            _absorb(symbols, visible)
            unseen += module.unseen
        else:
            _absorb(symbols, {name: module.symbols[name] for name in module.declaratives})
        for item in use.items:
            name = item.remote.id
            symbol = (
                module.symbols.get(name)
                or presumed(module.unseen, name)
                or unseen_name(
                    name, module.unseen or [UnseenNames(f"the module `{use.module.id}` does not export it")]
                )
            )
            _absorb(symbols, {item.local.id: symbol})
    return Exports(symbols, tuple(dict.fromkeys(unseen)), frozenset(requirements))
