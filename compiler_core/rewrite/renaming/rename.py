"""Renames a name in all its uses, or refuses.

Every occurrence of the old name must either resolve to the target or be something else for certain. Then the
new name must not capture or be captured: wherever one of the two is written, the other must be out of scope.
Last come the likely uses in text that is not analysed, and the lengths of the changed lines.
"""

from __future__ import annotations

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate, origins
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.project.files import workspace_root
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal, Span
from compiler_core.rewrite.renaming.obstacles import check_lengths, check_macros, check_unread, refusal
from compiler_core.rewrite.renaming.unread import Unread
from compiler_core.sema.program import is_builtin
from compiler_core.sema.symbols import (
    Constant,
    Generic,
    IntrinsicProcedure,
    Namelist,
    Procedure,
    Unknown,
    Variable,
)
from compiler_core.source.reader import source_file
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.expressions import Keyword, Name
from compiler_core.syntax.statements import Opener
from compiler_core.xref import members
from compiler_core.xref.declarations import unit_occurrences
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.resolution import Meaning, meaning, module_named, named
from compiler_core.xref.sites import Site, sites
from compiler_core.xref.uses import (
    Position,
    files_to_search,
    is_dummy,
    is_local,
    is_within,
    is_written_in,
    named_in,
    occurrence_at,
    units_to_search,
)

_NAME = regex(r"[A-Za-z][A-Za-z0-9_]{0,62}")
_IN_TYPES = ("member", "own member")


class Replacement(NamedTuple):
    span: Span
    text: str
    doubt: str | None
    """Where it lies, if that is text which the analysis leaves out."""


def renamable(db: Database, at: Position) -> tuple[Occurrence, Meaning]:
    """Refuses what no new name could mend."""
    origin = occurrence_at(db, at)
    if origin is None:
        raise Refusal(Note(Span(*at, at.line, at.column), "there is no name here"))
    target = meaning(db, origin)
    if why := _why_fixed(db, origin.name, target):
        raise refusal(db, origin.loc, f"`{origin.name}` {why}")
    return origin, target


def _why_fixed(db: Database, name: str, target: Meaning) -> str | None:
    symbol, place = target
    if place is None or is_builtin(place.unit) or isinstance(symbol, IntrinsicProcedure):
        return "is not declared in the workspace"
    if place not in (use.loc for use in named_in(db, place.unit, name)):
        return "is another name for something, given by a `use` statement"
    site = sites(db, place.unit)[place.index]
    if isinstance(symbol, Procedure) and not symbol.indirect and not (symbol.unit and symbol.unit.host):
        return "is not a module procedure or an internal one, so other code may depend on its name"
    is_entry = isinstance(site.stmt, decl.Header) and site.stmt.kind == "entry" and not is_dummy(target)
    if isinstance(symbol, Unknown) or is_entry:
        return "is declared in a way that is not supported"
    if isinstance(symbol, Namelist):
        return "is a namelist, which data files name"
    if _is_in_shared_type(db, site):
        return "is part of a `sequence` or `bind(c)` type, which must match its other definitions"
    is_procedure = isinstance(symbol, Procedure) and symbol.unit == place.unit
    if (is_procedure or is_dummy(target)) and _is_separate(db, place.unit):
        return "must match a separate interface"
    if is_dummy(target) and (site.scope.owner.construct is not None or _is_bound(db, place.unit)):
        return "may have to match the argument of another procedure"
    return None


def _is_in_shared_type(db: Database, site: Site) -> bool:
    name = site.stmt.name.id if isinstance(site.stmt, decl.TypeStart) else site.record
    for other in sites(db, site.scope.owner.unit).values() if name else ():
        line = other.stmt
        is_own = other.record == name or (isinstance(line, decl.TypeStart) and line.name.id == name)
        attributes = line.attributes if is_own and isinstance(line, decl.TypeStart | decl.Declaration) else ()
        if any(attribute.name in ("sequence", "bind") for attribute in attributes):
            return True
    return False


def _is_separate(db: Database, unit: UnitId) -> bool:
    header = sites(db, unit).get(0)
    attributes = header.stmt.attributes if header and isinstance(header.stmt, decl.Header) else ()
    return unit_kind(db, unit) == "procedure" or any(attribute.name == "module" for attribute in attributes)


def _is_bound(db: Database, unit: UnitId) -> bool:
    uses = named_in(db, unit.host, unit.name) if unit.host else ()
    return any(use.site.is_binding for use in uses)


def rename(db: Database, at: Position, new: str, can_ask: bool = False) -> list[Replacement]:
    """Unless it `can_ask` the user, a replacement that is in doubt is refused."""
    origin, target = renamable(db, at)
    old = origin.name
    if not _NAME.fullmatch(new):
        raise refusal(db, origin.loc, "a name is a letter and then up to 62 letters, digits and underscores")
    units = units_to_search(db, origin, target, old)
    uses = []
    for unit in units:
        written = named_in(db, unit, old)
        if written and target.place and _is_twin(db, unit, target.place.unit):
            raise refusal(db, written[0].loc, f"this other version of `{unit.names[0]}` has `{old}` too")
        own = [use for use in written if meaning(db, use).place == target.place]
        for use in written:
            if meaning(db, use).place != target.place and not _is_something_else(db, use, target):
                raise refusal(db, use.loc, f"it is not certain what this `{old}` means")
        check_unread(db, unit, old, must_be_whole=is_local(db, target) or bool(own))
        uses += own
    if new.lower() != old:
        _check_capture(db, origin, target, new.lower())
    for use in uses:
        if why := _why_not(db, use, target, new.lower()):
            raise refusal(db, use.loc, why)
    spans = sorted({locate(db, use.loc) for use in uses})
    doubts = _unread_uses(db, origin, target, new)
    if doubts and not can_ask:
        span = min(doubts)
        raise Refusal(
            Note(span, f"`{old}` is {doubts[span]}, and this editor cannot ask you to confirm a change there")
        )
    spans = sorted({*spans, *doubts})
    check_lengths(db, spans, len(new) - len(old))
    return [Replacement(span, new, doubts.get(span)) for span in spans]


def _unread_uses(db: Database, origin: Occurrence, target: Meaning, new: str) -> dict[Span, str]:
    old, doubts = origin.name, dict[Span, str]()
    analysed = dict.fromkeys(files_to_search(db, origin, target, old))
    for path in dict.fromkeys((*analysed, *files_to_search(db, origin, target, old, excluded=True))):
        unread = Unread(db, path, target, is_excluded=path not in analysed)
        doubts.update(unread.uses(old))
        check_macros(db, path, old, new)
        if is_local(db, target) and new.lower() != old:
            for span, where in unread.uses(new.lower()):
                raise Refusal(Note(span, f"`{new}` is already {where}"))
    return doubts


def _is_twin(db: Database, unit: UnitId, home: UnitId) -> bool:
    """A build may choose between files that define the same module, for the same users."""
    is_namesake = unit.path != home.path and unit.names[0] == home.names[0]
    return is_namesake and module_named(db, home.names[0], home) is not None


def _is_member(db: Database, target: Meaning) -> bool:
    return bool(target.place and sites(db, target.place.unit)[target.place.index].record)


def _is_something_else(db: Database, use: Occurrence, target: Meaning) -> bool:
    """For certain, of a name that does not lead to the target."""
    found = meaning(db, use)
    if use.role == "keyword":
        if found.place or not (is_dummy(target) or _is_member(db, target)):
            return True
        callee = use.base
        return isinstance(callee, Name) and isinstance(
            named(db, use.site.scope, callee.id, is_call=True).symbol, IntrinsicProcedure
        )
    is_outside = is_dummy(target) and target.place and not is_within(use.loc.unit, target.place.unit)
    if (is_outside and use.role != "passed") or (use.role in _IN_TYPES) != _is_member(db, target):
        return True
    if isinstance(found.symbol, Generic):
        return False  # It may merge with the target.
    is_procedure = isinstance(found.symbol, IntrinsicProcedure | Procedure)
    return found.place is not None or (is_procedure and not use.site.scope.unseen_for(use.name))


def _check_capture(db: Database, origin: Occurrence, target: Meaning, new: str) -> None:
    """Where the new name is written already, the target must be out of sight."""
    is_global = target.symbol is None  # A module or a program.
    if is_global and module_named(db, new, origin.loc.unit):
        raise refusal(db, origin.loc, f"there is already a module `{new}`")
    for unit in units_to_search(db, origin, target, new):
        for site in sites(db, unit).values() if is_written_in(db, unit, new) else ():
            is_label = isinstance(site.stmt, Opener) and site.stmt.name == new
            if is_label and named(db, site.scope, origin.name).place == target.place:
                raise refusal(db, site.loc(), f"`{new}` already names this construct")
        for use in named_in(db, unit, new):
            if use.role != "alias" and meaning(db, use._replace(name=origin.name)).place == target.place:
                raise refusal(db, use.loc, f"`{new}` already means something here")


def _why_not(db: Database, use: Occurrence, target: Meaning, new: str) -> str | None:
    site, symbol = use.site, target.symbol
    span = locate(db, use.loc)
    if (
        origins(db, use.loc)
        or source_file(db, span.path).lines[span.line][span.column : span.end_column].lower() != use.name
    ):
        return f"this `{use.name}` is in a macro or an included file, or is split"
    if not span.path.is_relative_to(workspace_root(db)):
        return "this file is outside the workspace"
    if site.is_binding and use.role == "own member":
        return "this is a type-bound procedure, which other types may override"
    if isinstance(meaning(db, use).symbol, Generic):
        return "this is a generic name, which other modules may extend"
    if isinstance(site.stmt, decl.Namelist):
        return "this is in a namelist, so data files name it"
    if _sets_c_name(site, use, symbol):
        return "`bind(c)` makes this name known to C; give it a `name=` first"
    if new == use.name or use.role == "keyword":
        return None
    if use.role in _IN_TYPES:
        typer = members.typer_at(db, site)
        record = members.record_of(typer, use.base) if use.base else typer.record_named(site.record)
        is_taken = members.member_of(typer, record, new)
        return f"the type already has a `{new}`" if is_taken else None
    others = (
        other
        for other in unit_occurrences(db, use.loc.unit).get(new, ())
        if other.role not in (*_IN_TYPES, "keyword")
    )
    if site.inner.lookup(new) or site.scope.lookup(new) or any(others):
        return f"`{new}` already means something here"
    implicit = site.scope.implicit
    is_implied = (
        use.loc == target.place
        and isinstance(symbol, Variable | Constant | Procedure)
        and not _has_type(db, use, symbol)
    )
    if is_implied and implicit.get(new[0]) != implicit.get(use.name[0]):
        return f"`{use.name}` has its type from its first letter, which `{new}` would change"
    if use.role != "remote" and target.place and _may_be_hidden(use, target.place):
        return f"a module that was not found may also have a `{use.name}`"
    return None


def _has_type(db: Database, declaration: Occurrence, symbol: Variable | Constant | Procedure) -> bool:
    line = declaration.site.stmt
    if isinstance(line, decl.Header):
        is_result = line.kind == "function" and declaration.name in (
            name.id for name in (line.name, line.result) if name
        )
        if not is_result:
            return isinstance(symbol, Procedure)
        result = line.result.id if line.result else declaration.name
        lines = (use.site.stmt for use in named_in(db, declaration.loc.unit, result))
        is_typed = any(isinstance(statement, decl.Declaration) and statement.type for statement in lines)
        return bool(line.type or is_typed or result != declaration.name)
    return declaration.role == "alias" or (isinstance(line, decl.Declaration) and line.type is not None)


def _may_be_hidden(use: Occurrence, place: Loc) -> bool:
    scope = use.site.scope
    unseen = scope.unseen_for(use.name)
    is_from_host = use.name not in scope.symbols and use.loc.unit != place.unit and use.role != "header"
    return bool(unseen and is_from_host and scope.host and unseen not in scope.host.unseen)


def _sets_c_name(site: Site, use: Occurrence, symbol: object) -> bool:
    line = site.stmt
    if isinstance(line, decl.Header):
        attributes = line.attributes if use.role == "header" else ()
    else:
        is_entity = isinstance(line, decl.Declaration) and isinstance(symbol, Variable)
        attributes = line.attributes if is_entity and isinstance(line, decl.Declaration) else ()
    return any(
        attribute.name == "bind" and not any(isinstance(arg, Keyword) for arg in attribute.args)
        for attribute in attributes
    )
