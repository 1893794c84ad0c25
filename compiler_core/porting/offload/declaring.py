"""`declare target` for the procedures that a kernel calls, and for the module variables that those use.

Such a variable then has a copy on the device for the whole run, which only `always` maps bring up to date. A
kernel that is there already would go on using that copy unawares, so it stands in the way. A `link` clause
would spare us that, but with flang 22 a procedure then reads zeros.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Place
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId, last_index
from compiler_core.pft.outline import file_units
from compiler_core.pft.units import specification
from compiler_core.porting.nests.contents import Reach
from compiler_core.porting.places import refusal, spelt
from compiler_core.porting.writer import writer_for
from compiler_core.query import Database
from compiler_core.results import Edit
from compiler_core.rewrite.other_builds import guard_at
from compiler_core.rewrite.style import is_include_line
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable
from compiler_core.source.reader import source_file
from compiler_core.syntax import declarations as decl
from compiler_core.xref.positions import line_of
from compiler_core.xref.search import files_with

_LEADING = (decl.Use, decl.Import, decl.Implicit, decl.ImplicitNone)


def declarations(db: Database, reach: Reach) -> Iterator[Edit]:
    for unit in reach.callees:
        if device_type(db, unit) == "host":
            raise refusal(db, Loc(unit, 0), f"`{unit.name}` has `device_type(host)`")
        if device_type(db, unit) is None:
            nodes = specification(db, unit).declarations
            leading = [node.index for node in nodes if isinstance(node.stmt, _LEADING)]
            ends = [0, *map(last_index, nodes)]
            yield _after(db, unit, [end for end in ends if end >= max(leading, default=0)], "declare target")
    for variable, use in reach.globals.items():
        if variable.attributes & {"equivalence", "pointer"}:
            raise refusal(
                db, use.loc, f"`{variable.name}` cannot be `declare target`; pass it as an argument"
            )
        if not variable.attributes & {"declare target", "link"}:
            _require_no_kernels(db, variable, use.loc)
            module = variable.owner.unit
            name = spelt(db, unit_scope(db, module), Place(variable))
            last = [last_index(node) for node in specification(db, module).declarations[-1:]]
            yield _after(db, module, last, f"declare target(`{name}`)")


def _require_no_kernels(db: Database, variable: Variable, where: Loc) -> None:
    units = (unit for path in files_with(db, variable.name) for unit in file_units(db, path))
    for unit in (unit for unit in units if device_constructs(db, unit)):
        for region, _ in unit_flow(db, unit).regions:
            mapped = [mapping.access.place.root for mapping in region.mappings]
            if variable in (*mapped, *(treatment.variable for treatment in region.treatments)):
                message = (
                    f"`declare target` for `{variable.name}` would change how `{unit.name or 'main'}` maps it"
                )
                raise refusal(db, where, f"{message}; pass it as an argument")


def _after(db: Database, unit: UnitId, indices: Sequence[int], directive: str) -> Edit:
    """After the first of these statements that ends its line, or after the `#endif` that follows it."""
    source, first = source_file(db, unit.path), line_of(db, unit, 0)
    own = guard_at(db, unit.path, first)
    starts = source.scanned.statements.lines
    for index in indices:
        span = locate(db, Loc(unit, index))
        if span.line == first and is_include_line(source.lines[first]):
            raise refusal(db, Loc(unit, 0), f"`{unit.name}` needs a `declare target` in an included file")
        following = next((start for start in starts if start > span.line), len(source.lines))
        if source.lines[span.end_line][span.end_column :].strip()[:1] == ";":
            continue
        like = span.line if index or following == len(source.lines) else following
        if guard_at(db, unit.path, span.end_line) == own:
            return writer_for(db, unit.path).after(span.end_line, directive, like=like)
        for line in range(span.end_line + 1, following + 1):
            is_code = not source.lines[line].lstrip().startswith("#")
            if is_code and guard_at(db, unit.path, line) == own:
                return writer_for(db, unit.path).after(line - 1, directive, like=like)
    raise refusal(db, Loc(unit, 0), f"`{unit.name}` has no line for a `declare target`")
