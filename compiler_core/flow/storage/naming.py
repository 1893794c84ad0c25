"""Finds the path and the view of what a statement names."""

from __future__ import annotations

from compiler_core.flow.access.affine import Affine, Box, Interval, symbol
from compiler_core.flow.access.tree import Access, Names, Place, Subscript
from compiler_core.flow.storage.paths import Indirection, Part, Parts, Path, Root, scope_key
from compiler_core.flow.storage.views import View
from compiler_core.openmp.leaves import base_name
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database, query
from compiler_core.sema.program import Semantics, scope_by_name, unit_typer
from compiler_core.sema.storage_areas import equivalence_sets
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import integer_value
from compiler_core.sema.types import RecordRef
from compiler_core.syntax.expressions import Apply

_DEEPEST_FINALIZED = 3
"""In components. A type may hold an allocatable of itself."""


def _indirection(variable: Variable) -> Indirection:
    return "pointer" if "pointer" in variable.attributes else "allocatable" if variable.is_indirect else ""


def parts_of(components: tuple[Variable, ...]) -> Parts:
    """`x%parent%a` is `x%a`."""
    return tuple(
        Part(part.name, _indirection(part)) for part in components if "parent" not in part.attributes
    )


@query
def _equivalenced(db: Database, unit: UnitId) -> dict[str, tuple[Variable, bool]]:
    """For each name, the variable that stands for its class, and whether all in the class start together."""
    typer = unit_typer(db, unit)
    classes: dict[str, tuple[Variable, ...]] = {}
    shifted: set[str] = set()
    for objects in equivalence_sets(db, unit):
        joined: dict[Variable, None] = {}
        for item in objects:
            variable = typer.scope.resolve(base_name(item) or "")
            if isinstance(variable, Variable):
                joined.update(dict.fromkeys(classes.get(variable.name, (variable,))))
                given = (
                    [integer_value(typer.expr(arg)) for arg in item.args] if isinstance(item, Apply) else []
                )
                if given and given != [integer_value(bounds.lower) for bounds in variable.dims]:
                    shifted.add(variable.name)
        classes.update(dict.fromkeys((member.name for member in joined), tuple(joined)))
    return {
        name: (
            next((member for member in members if member.is_static), members[0]),
            shifted.isdisjoint(member.name for member in members),
        )
        for name, members in classes.items()
    }


@query
def _is_finalized(db: Database, key: tuple[RecordRef, int]) -> bool:
    """The key also has the depth of the component."""
    record, depth = Semantics(db).record(key[0]), key[1] + 1
    if record is None or record.finals or depth == _DEEPEST_FINALIZED:
        return bool(record and record.finals)
    held = (part.type.record for part in record.components if "pointer" not in part.attributes)
    return any(_is_finalized(db, (inner, depth)) for inner in (record.parent, *held) if inner)


def root_of(db: Database, variable: Variable) -> Root:
    unit, attributes = variable.owner.unit, variable.attributes
    if "equivalence" in attributes and (found := _equivalenced(db, unit).get(variable.name)):
        variable, attributes = found[0], found[0].attributes
    indirection = _indirection(variable)
    is_resident = "declare target" in attributes and not indirection
    if variable.common is not None:
        members = scope_by_name(db, unit).commons.get(variable.common, ())
        position = members.index(variable.name) if variable.name in members else variable.name
        return Root(f"/{variable.common}/", str(position), "static", indirection, -1, is_resident)
    block = -1 if variable.owner.construct is None else max(variable.owner.construct, -1)
    has_value = variable.initial is not None or "data" in attributes
    root = Root(
        scope_key(unit),
        variable.name,
        "local",
        indirection,
        block,
        is_resident,
        has_value,
        variable.type.record is not None and _is_finalized(db, (variable.type.record, 0)),
    )
    if "result" in attributes:
        return root._replace(role="result")
    if "dummy" in attributes and "value" not in attributes:
        return root._replace(role="output" if attributes & {"intent(out)", "intent(inout)"} else "dummy")
    kind = unit_kind(db, unit)
    if kind in ("module", "submodule") and "bind" in attributes:
        return root._replace(scope=f"/{root.scope}/", role="static")
    is_static = kind in ("module", "submodule") or ((variable.is_static or has_value) and kind != "program")
    return root._replace(role="static") if is_static else root


class Namer:
    """For one procedure. A bound that depends on a variable in `varying` is of no use outside its
    statement."""

    def __init__(self, db: Database, unit: UnitId, varying: Names, changing: Names) -> None:
        self._db, self._unit, self._varying, self._changing = db, unit, varying, changing
        self._roots: dict[Variable, Root] = {}

    def path(self, place: Place) -> Path:
        root = self._roots.get(place.root) or self._roots.setdefault(
            place.root, root_of(self._db, place.root)
        )
        return Path(root).then(parts_of(place.path)) if place.path else Path(root)

    def invariant(self, value: Affine | None) -> Affine | None:
        return None if value and value.terms and value.names & self._varying else value

    def view(self, access: Access, swept: Box) -> View:
        """`swept` is what the access touches in the loops around it, with a range for every subscript."""
        if not access.subscripts:
            return self._shared(access.place, View())
        outer = access.place.rank - access.place.entity.rank
        elements, own = access.subscripts[:outer], access.subscripts[outer:]
        chosen = [subscript for subscript in elements if subscript.form != "whole"]
        fixed = [
            subscript for subscript in chosen if _is_constant_index(subscript) or self._is_named(subscript)
        ]
        named = [subscript for subscript in own if self._is_named(subscript)]
        view = View(
            tuple(Interval(self.invariant(ends.lower), self.invariant(ends.upper)) for ends in swept[outer:]),
            all(subscript.form == "whole" for subscript in own),
            tag=",".join(str(subscript.lower) for subscript in (fixed if fixed == chosen else []) + named),
            is_piece=bool(chosen) or any(map(self._varies, own)),
        )
        return self._shared(access.place, view)

    def _is_named(self, subscript: Subscript) -> bool:
        """Whether it is a variable that names one part for good, as the number of a field or a tracer
        does."""
        if (
            subscript.form != "index"
            or len(subscript.names) != 1
            or not subscript.names.isdisjoint(self._changing)
        ):
            return False
        [name] = subscript.names
        variable = (
            scope_by_name(self._db, self._unit).lookup(name) if subscript.lower == symbol(name) else None
        )
        return (
            isinstance(variable, Variable)
            and "dummy" not in variable.attributes
            and variable.owner.unit != self._unit
        )

    def _varies(self, subscript: Subscript) -> bool:
        is_chosen = subscript.form == "index" and not _is_constant_index(subscript)
        return is_chosen or not self._varying.isdisjoint(subscript.names)

    def _shared(self, place: Place, view: View) -> View:
        """Each variable of an `equivalence` has subscripts of its own."""
        root = place.root
        found = "equivalence" in root.attributes and _equivalenced(self._db, root.owner.unit).get(root.name)
        if not found:
            return view
        return View((), view.is_whole and found[1], False, "" if found[1] else root.name, view.is_piece)


def _is_constant_index(subscript: Subscript) -> bool:
    return subscript.form == "index" and subscript.lower is not None and not subscript.lower.terms


def subscripts_tag(subscripts: tuple[Subscript, ...]) -> str:
    """A tag for the part that they choose."""
    chosen = (subscript for subscript in subscripts if subscript.form != "whole")
    return ",".join(
        str(Interval(subscript.lower, subscript.upper))
        if subscript.lower
        else "+".join(sorted(subscript.names))
        for subscript in chosen
    )
