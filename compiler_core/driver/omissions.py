"""Which statements `--without MODULE` leaves out of a run.

One is left out only if nothing but those modules can be why it was refused, and if skipping it has a plain
meaning. So it is a simple statement, or an `if` that has no `else`. Any other still stops the run.
"""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.ir import Op
from compiler_core.pft import nodes as pft
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.mentions import mentions, nodes_in
from compiler_core.sema.program import unit_scope
from compiler_core.sema.scope import causes, module_not_found
from compiler_core.sema.symbols import Procedure, Unknown
from compiler_core.spec.intrinsics import FUNCTIONS, SUBROUTINES
from compiler_core.syntax.statements import Stmt


def can_be_left_out(db: Database, stand_in: Op, message: str, without: Sequence[str]) -> bool:
    blamed = set(causes(message))
    if not (stand_in.loc and blamed and blamed <= set(map(module_not_found, without))):
        return False
    return stand_in.loc.index in _can_be_skipped(db, stand_in.loc.unit)


@query
def _can_be_skipped(db: Database, unit: pft.UnitId) -> frozenset[int]:
    found = _skippable(db, unit).items()
    return frozenset(index for index, statement in found if not _may_mean_a_variable(db, unit, statement))


def _skippable(db: Database, unit: pft.UnitId) -> dict[int, Stmt]:
    found: dict[int, Stmt] = {}
    for node in nodes_in(unit_tree(db, unit).body):
        if isinstance(node, pft.Simple):
            found[node.index] = node.stmt
        elif isinstance(node, pft.IfConstruct) and len(node.branches) == 1:
            found[node.index] = node.branches[0].stmt
    return found


def _may_mean_a_variable(db: Database, unit: pft.UnitId, statement: Stmt) -> bool:
    """Without `implicit none`, an undeclared name may be the program's own, unless it is a procedure's."""
    scope = unit_scope(db, unit)
    unknown = [item for item in mentions(statement) if isinstance(scope.resolve(item.name.id), Unknown)]
    procedures = {name.id for name, role in unknown if role != "value"} - {*FUNCTIONS, *SUBROUTINES}
    return (
        bool(scope.implicit)
        and any(role == "value" for _, role in unknown)
        and all(sole_definition(db, unit, Procedure(name)) for name in procedures)
    )
