"""Where a procedure's device constructs are, from its tree alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.openmp.leaves import words
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import OmpConstruct, Simple, UnitId, nested_in
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.sema.mentions import Statement
from compiler_core.syntax.directives import Clause, Directive


@immutable
class DeviceConstruct:
    """A target region or a data directive."""

    unit: UnitId
    index: int
    last: int
    directive: Directive
    enclosing: DeviceConstruct | None
    """The innermost target region around it."""

    @property
    def is_region(self) -> bool:
        return self.directive.leaves[0] == "target"

    @property
    def is_kernel(self) -> bool:
        return self.is_region and self.enclosing is None and ancestor_clause(self.directive) is None

    @property
    def outermost(self) -> DeviceConstruct:
        return self.enclosing.outermost if self.enclosing else self

    @property
    def name_loc(self) -> Loc:
        return Loc(self.unit, self.index, self.directive.start, self.directive.end)


def ancestor_clause(directive: Directive) -> Clause | None:
    """The `device(ancestor: ...)` clause that makes a target region run on the host."""
    device = directive.clause("device")
    return device if device and "ancestor" in words(device.modifiers) else None


def _find(
    unit: UnitId, body: Iterable[Statement], enclosing: DeviceConstruct | None
) -> Iterator[DeviceConstruct]:
    for node in [child for child in body if type(child) is not Simple or type(child.stmt) is Directive]:
        inner = enclosing
        if isinstance(node, OmpConstruct | Simple) and isinstance(directive := node.stmt, Directive):
            is_simple = isinstance(node, Simple)
            if (
                directive.name.startswith("target")
                and not directive.is_end
                and not (is_simple and directive.leaves[0] == "target")
            ):
                last = node.index if isinstance(node, Simple) else node.last
                found = DeviceConstruct(unit, node.index, last, directive, enclosing)
                yield found
                inner = found if found.is_region else enclosing
        yield from _find(unit, nested_in(node), inner)


@query
def device_constructs(db: Database, unit: UnitId) -> tuple[DeviceConstruct, ...]:
    return tuple(_find(unit, unit_tree(db, unit).body, None))
