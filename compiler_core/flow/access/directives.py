"""What the clauses of a directive map, list and read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.flow.access.expressions import Reader
from compiler_core.flow.access.tree import Access, Mapping, Subscript
from compiler_core.openmp.mapping import Treatment, map_items
from compiler_core.openmp.sharing import listed
from compiler_core.pft.location import Loc
from compiler_core.sema.declarative import declared_mapper
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import reference
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Clause, Directive
from compiler_core.syntax.expressions import Expr

_MOVING = ("map", "to", "from")
_DEFAULT_MAP_TYPE = {"target enter data": "to", "target exit data": "from"}


def _entire(reader: Reader, variable: Variable, loc: Loc) -> Access:
    place, subscripts = reader.entire(variable)
    return Access(place, "read", loc, subscripts)


def _somewhere(access: Access) -> Access:
    return replace(access, subscripts=(Subscript(None, None, form="some"),) * len(access.subscripts))


def _items(reader: Reader, clause: Clause) -> Iterator[Access]:
    for item in clause.args:
        if isinstance(item, Expr):
            if access := reader.access(item, "read"):
                yield access
                continue
            for variable in listed(reader.typer, replace(clause, args=(item,))):
                # A common block, or a component that is not understood.
                whole = _entire(reader, variable, reader.loc(item))
                if not variable.common:
                    reader.events.append(replace(whole, mode="escape"))
                yield whole


def _has_mapper(reader: Reader, access: Access, mapper: str | None) -> bool:
    """Whether a mapper may decide what is mapped, for the item itself or for a component."""
    if access.place.entity.type.category not in ("derived", "unknown"):
        return False
    name = mapper or "default"
    symbol = reader.typer.scope.lookup(f"mapper({name})")
    return name != "default" or bool(symbol or declared_mapper(reader.typer, name, access.place.entity.type))


def _lose_aliases(reader: Reader, directive: Directive, treatments: Sequence[Treatment], loc: Loc) -> None:
    """An associate name is mapped or copied apart from the rest of its place, which has only one state."""
    scope, aliases = reader.typer.scope, reader.around.aliases
    moving = (each for each in directive.clauses if each.name in _MOVING) if aliases else ()
    named = [*(v for each in moving for v in listed(reader.typer, each)), *(t.variable for t in treatments)]
    copied = {each.variable for each in treatments if each.kind != "map"}
    visible = {*named, *(each for each in aliases if scope.lookup(each.name) == each)}
    for variable in (each for each in named if each in aliases):
        whole = _entire(reader, variable, loc)
        has_rival = any(reader.entire(each)[0] == whole.place for each in visible - {variable})
        if variable in copied or (has_rival and not whole.is_whole):
            reader.events.append(replace(whole, mode="escape"))


def mappings(reader: Reader, directive: Directive, treatments: Sequence[Treatment]) -> Iterator[Mapping]:
    for clause in directive.clauses:
        if clause.name in _MOVING and clause.args:
            default = _DEFAULT_MAP_TYPE.get(directive.name, "tofrom") if clause.name == "map" else clause.name
            how = next(map_items(reader.typer, replace(clause, args=clause.args[:1]), default))
            for access in _items(reader, clause):
                if "iterator" in how.modifiers:
                    access = _somewhere(access)
                yield Mapping(
                    access, how.map_type, how.modifiers, clause, _has_mapper(reader, access, how.mapper)
                )
    loc = Loc(reader.around.unit, reader.index, directive.start, directive.end)
    _lose_aliases(reader, directive, treatments, loc)
    for each in treatments:
        if each.rule and each.kind == "map":
            access, item = _entire(reader, each.variable, loc), each.items[0]
            # A reduction maps only the section that it names.
            if item.designator != reference(each.variable):
                access = _somewhere(access)
            yield Mapping(access, item.map_type, item.modifiers, None, _has_mapper(reader, access, None))


def clause_items(reader: Reader, directive: Directive) -> Iterator[tuple[Clause, Access]]:
    """Expressions in clauses are read."""
    for clause in directive.clauses:
        shape = CLAUSES[clause.name].shape
        if shape == "variables" and clause.name not in _MOVING:
            yield from ((clause, access) for access in _items(reader, clause))
        elif shape in ("expressions", "schedule") and clause.name != "doacross":
            for each in clause.args:
                if isinstance(each, Expr):
                    reader.read(each)
