"""How each variable reaches a target region, and the rule that decides it (OpenMP 5.2, section 5.8.1).

It takes the plan of a `target` construct, and gives a `Treatment` for each variable. The first of these
decides: a clause of `target` itself; a clause that implies a map, such as `reduction` on a combined
directive; `declare target`; `defaultmap`; and the default, by which a scalar is firstprivate and anything
else is mapped `tofrom`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from compiler_core.openmp.iterators import IteratorRange, iterators_of
from compiler_core.openmp.leaves import words
from compiler_core.openmp.sharing import ConstructPlan, LeafPlan, designators, items_by_variable, listed
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Field, Index, Var, base_variable, reference, walk
from compiler_core.sema.typer import Typer
from compiler_core.syntax.directives import Clause, Word

Kind = Literal["map", "firstprivate", "private", "is_device_ptr", "has_device_addr", "declare target"]

_MAP_TYPES = ("to", "from", "tofrom", "alloc", "storage", "release", "delete")


@immutable
class MapItem:
    designator: Expr
    map_type: str
    modifiers: tuple[str, ...] = ()
    mapper: str | None = "default"
    """None inside the mapper itself."""
    is_motion: bool = False
    """It is in a `to` or `from` clause, and so may have gaps."""
    iterators: tuple[IteratorRange, ...] = ()


@immutable
class Treatment:
    variable: Variable
    kind: Kind
    rule: str = ""
    """Why, unless a clause on `target` says so."""
    items: tuple[MapItem, ...] = ()

    as_if_written: bool = False
    """Another clause implies the map, which then acts as an explicit one does."""
    is_unified: bool = False
    """The program requires that the device can use the host's memory, so a map need not copy."""

    @property
    def reason(self) -> str:
        parts = [item.designator for item in self.items if not isinstance(item.designator, Var)]
        mappers = [item.mapper for item in self.items if item.mapper not in ("default", None)]
        notes = {
            self.rule or "a clause says so": True,
            "only the components that it names": any(
                isinstance(p, Field)
                for subobject in parts
                for p in walk(subobject)
                if base_variable(p) == self.variable
            ),
            "only a section": any(
                isinstance(subobject, Index) and isinstance(subobject.base, Var) for subobject in parts
            ),
            f"through the mapper `{mappers[0] if mappers else ''}`": bool(mappers),
            "with `requires unified_shared_memory`, nothing need be copied": self.is_unified,
        }
        return "; ".join(note for note, holds in notes.items() if holds)

    @property
    def label(self) -> str:
        if self.kind != "map":
            return self.kind
        spelt = dict.fromkeys(word for item in self.items for word in (*item.modifiers, item.map_type))
        return f"map({', '.join(spelt)})"


def map_items(typer: Typer, clause: Clause, default: str) -> Iterator[MapItem]:
    """The items of a `map`, `to` or `from` clause."""
    spelt = words(clause.modifiers)
    map_type = next((word for word in spelt if word in _MAP_TYPES), default)
    modifiers = tuple(word for word in spelt if word not in (*_MAP_TYPES, "mapper"))
    named = (
        modifier for modifier in clause.modifiers if isinstance(modifier, Word) and modifier.text == "mapper"
    )
    mapper = next((name for modifier in named for name in words(modifier.args)), "default")
    iterators, typer = iterators_of(typer, clause)
    return (
        MapItem(item, map_type, modifiers, mapper, clause.name != "map", iterators)
        for item in designators(typer, clause)
    )


def category_of(variable: Variable) -> str:
    for attribute in ("pointer", "allocatable"):
        if attribute in variable.attributes:
            return attribute
    is_array = variable.rank or variable.form == "assumed-rank"
    has_parts = variable.type.is_opaque or variable.type.category in ("derived", "character")
    return "aggregate" if is_array or has_parts else "scalar"


def _mapped(variable: Variable, rule: str, map_type: str = "tofrom", *modifiers: str) -> Treatment:
    return Treatment(variable, "map", rule, (MapItem(reference(variable), map_type, modifiers),))


def _implicit(variable: Variable, target: LeafPlan) -> Treatment:
    if "declare target" in variable.attributes:
        return Treatment(variable, "declare target", "it has a copy on the device for the whole run")
    if "link" in variable.attributes:
        return _mapped(variable, "it is in a `link` clause")
    category = category_of(variable)
    for clause in target.leaf.all("defaultmap"):
        behaviour = words(clause.args)[0]
        if words(clause.modifiers) in ([], ["all"], [category]) and behaviour not in ("default", "none"):
            rule = "`defaultmap` says so"
            if behaviour == "firstprivate":
                return Treatment(variable, "firstprivate", rule)
            if behaviour == "private":
                return Treatment(variable, "private", rule)
            return (
                _mapped(variable, rule, behaviour)
                if behaviour in _MAP_TYPES
                else _mapped(variable, rule, "alloc", behaviour)
            )
    if category == "scalar" and "target" not in variable.attributes:
        return Treatment(variable, "firstprivate", "the default for a scalar")
    what = {
        "aggregate": "an array" if variable.rank else "an aggregate",
        "scalar": "a `target` variable",
        "pointer": "a pointer",
    }
    return _mapped(variable, f"the default for {what.get(category, 'an allocatable')}")


def treatments(typer: Typer, plan: ConstructPlan) -> tuple[Treatment, ...]:
    """For every variable that the `target` leaf names or that its region takes from outside."""
    target = plan.leaves[0]
    found: dict[Variable, Treatment] = {}
    for clause in target.leaf.all("map"):
        named = items_by_variable(iterators_of(typer, clause)[1], clause)
        for (variable, _), item in zip(named, map_items(typer, clause, "tofrom"), strict=True):
            if variable:
                earlier = found[variable].items if variable in found else ()
                found[variable] = Treatment(variable, "map", "", (*earlier, item))
    kinds: tuple[Literal["is_device_ptr", "has_device_addr"], ...] = ("is_device_ptr", "has_device_addr")
    for kind in kinds:
        found.update(
            {v: Treatment(v, kind) for clause in target.leaf.all(kind) for v in listed(typer, clause)}
        )
    for private in target.privates:
        found[private.variable] = Treatment(
            private.variable, "firstprivate" if private.first else "private", private.rule
        )
    for variable in (v for clause in target.leaf.all("in_reduction") for v in listed(typer, clause)):
        joined = _mapped(variable, "`in_reduction` implies it", "tofrom", "always")
        found.setdefault(variable, replace(joined, as_if_written=True))
    implied = [reduction.item for leaf in plan.leaves[1:] for reduction in leaf.reductions]
    for leaf in plan.leaves[1:]:
        for clause in leaf.leaf.all("reduction", "lastprivate", "linear"):
            rule = f"`{clause.name}` on a combined `target` implies it"
            for variable, designator in items_by_variable(typer, clause):
                if variable:
                    # Several parts of one array need one block of memory.
                    if len({item for item in implied if base_variable(item) == variable}) > 1:
                        designator = reference(variable)
                    found.setdefault(
                        variable,
                        Treatment(
                            variable, "map", rule, (MapItem(designator, "tofrom"),), as_if_written=True
                        ),
                    )
    for variable in target.shared:
        if variable not in found:
            found[variable] = _implicit(variable, target)
    is_unified = "unified_shared_memory" in typer.scope.requirements
    return tuple(
        replace(treatment, is_unified=is_unified and treatment.kind == "map") for treatment in found.values()
    )
