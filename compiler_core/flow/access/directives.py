"""What the clauses of a directive map, list and read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.flow.access.expressions import Reader
from compiler_core.flow.access.tree import Access, MappedPart, Mapping, Subscript
from compiler_core.openmp.mapping import MapItem, Treatment, map_items
from compiler_core.openmp.sharing import listed
from compiler_core.pft.location import Loc
from compiler_core.sema import typed
from compiler_core.sema.declarative import declared_mapper
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import Type
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Clause, Directive
from compiler_core.syntax.expressions import Expr

_DEEPEST_MAPPER = 4
"""In components. The mapper of a linked list would go on for ever."""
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


def _decayed(outer: str, inner: str) -> str:
    """The map type of an item in a mapper, given the clause's (OpenMP 5.2, table 5.3)."""
    if outer in ("release", "delete") or inner == "tofrom":
        return outer
    return inner if outer in (inner, "tofrom") else "alloc"


def _components(designator: typed.Expr) -> tuple[Variable, ...]:
    if isinstance(designator, typed.Field):
        return *_components(designator.base), designator.component
    return _components(designator.base) if isinstance(designator, typed.Index) else ()


def _is_partial(designator: typed.Expr) -> bool:
    """`v%data(1:v%count)` is the usual way to say all of it."""
    parts = designator.subscripts if isinstance(designator, typed.Index) else ()
    return any(not isinstance(part, typed.Triplet) or isinstance(part.upper, typed.Const) for part in parts)


def _mapped_parts(typer: Typer, type_: Type, mapper: str | None, whole: MappedPart) -> list[MappedPart]:
    """What the mappers of a type and of its components make of a map. It is empty if there are none."""
    record = typer.record_of(type_) if len(whole.path) < _DEEPEST_MAPPER else None
    if record is None:
        return []
    if declared := mapper and declared_mapper(typer, mapper, type_):
        found = []
        for item in (
            item for clause in declared.clauses for item in map_items(declared.typer, clause, "tofrom")
        ):
            inner = _components(item.designator)
            section_by = mapper if mapper and _is_partial(item.designator) else ""
            part = MappedPart(whole.path + inner, _decayed(whole.map_type, item.map_type), section_by)
            nested = item.mapper if inner else None
            found += _mapped_parts(declared.typer, item.designator.type, nested, part) or [part]
        return found
    held = (part for part in record.components if "pointer" not in part.attributes and part.type.record)
    inside = [
        found
        for part in (held if typer.scope.lookup("mapper(default)") else ())
        for found in _mapped_parts(typer, part.type, "default", whole._replace(path=(*whole.path, part)))
    ]
    return [whole, *inside] if inside else []


def _mapping(reader: Reader, access: Access, item: MapItem, clause: Clause | None) -> Mapping:
    parts = _mapped_parts(reader.typer, access.place.entity.type, item.mapper, MappedPart((), item.map_type))
    return Mapping(access, item.map_type, item.modifiers, clause, tuple(parts))


def mappings(reader: Reader, directive: Directive, treatments: Sequence[Treatment]) -> Iterator[Mapping]:
    for clause in directive.clauses:
        if clause.name in _MOVING and clause.args:
            default = _DEFAULT_MAP_TYPE.get(directive.name, "tofrom") if clause.name == "map" else clause.name
            how = next(map_items(reader.typer, replace(clause, args=clause.args[:1]), default))
            for access in _items(reader, clause):
                if "iterator" in how.modifiers:
                    access = _somewhere(access)
                yield _mapping(reader, access, how, clause)
    loc = Loc(reader.around.unit, reader.index, directive.start, directive.end)
    for treatment in treatments:
        if treatment.rule and treatment.kind == "map":
            access, item = _entire(reader, treatment.variable, loc), treatment.items[0]
            # A reduction maps only the section that it names.
            if item.designator != typed.reference(treatment.variable):
                access = _somewhere(access)
            yield _mapping(reader, access, item, None)


def clause_items(reader: Reader, directive: Directive) -> Iterator[tuple[Clause, Access]]:
    """Expressions in clauses are read."""
    for clause in directive.clauses:
        shape = CLAUSES[clause.name].shape
        if shape == "variables" and clause.name not in _MOVING:
            yield from ((clause, access) for access in _items(reader, clause))
        elif shape in ("expressions", "schedule") and clause.name != "doacross":
            for argument in clause.args:
                if isinstance(argument, Expr):
                    reader.read(argument)
