"""Whether the value that a loop leaves in a variable may be needed afterwards."""

from __future__ import annotations

from compiler_core.flow.access.tree import Loop
from compiler_core.pft.nodes import DoConstruct
from compiler_core.porting.nests.definitions import later_reads
from compiler_core.porting.places import name_of, placed, switched_off
from compiler_core.query import Database
from compiler_core.rewrite.sight import calls_may_reach, is_in_sight
from compiler_core.sema.symbols import Variable
from compiler_core.xref.positions import line_of, unit_extent


def is_needed_after(db: Database, loop: Loop, variable: Variable) -> bool:
    return may_be_read_unseen(db, loop, variable) or bool(
        later_reads(db, loop.head.loc.unit, loop, {variable})
    )


def may_be_read_unseen(db: Database, loop: Loop, variable: Variable) -> bool:
    """By a caller, by another procedure, under another name, or in another build."""
    unit = loop.head.loc.unit
    name = name_of(placed(db, unit)[loop.index].typer.scope, variable) or variable.name
    is_returned = variable.attributes & {"dummy", "result"} and "value" not in variable.attributes
    if is_returned or calls_may_reach(db, unit, variable) or not is_in_sight(db, unit, variable, name):
        return True
    loops = (outer for outer in placed(db, unit)[loop.index].around if isinstance(outer, DoConstruct))
    again = next((outer.index for outer in loops), loop.index)
    for span, lines in switched_off(db, unit_extent(db, unit)):
        # The code of another build is harmless if it starts by setting the variable.
        words = next((words for words in lines if name in words), None)
        is_set = not words or (words.count(name) == 1 and name in words[: 1 + (words[0] == "do")])
        if not is_set and span.line > line_of(db, unit, again):
            return True
    return False
