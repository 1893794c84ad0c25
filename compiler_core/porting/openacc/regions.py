"""The statements of a compute construct, and which copy of each variable OpenACC gives them.

A variable is either the device's one copy, or private to each gang. An array or a derived type is the first
unless a clause says otherwise. A scalar is the first in `kernels`, in a visible data clause and in a
reduction, and otherwise the second (OpenACC 3.4, section 2.6.2).
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import passed_by, unit_flow
from compiler_core.flow.access.tree import Access, Choice, Loop, Place
from compiler_core.openmp.sharing import listed
from compiler_core.patterns import regex
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import last_index, nested_in
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import specification, unit_tree
from compiler_core.porting.nests.definitions import definitions
from compiler_core.porting.openacc.data import DATA_CLAUSES
from compiler_core.porting.openacc.drafts import Build, Untranslatable, names_in
from compiler_core.porting.openacc.structure import Construct, loop_after
from compiler_core.porting.places import name_of, placed, spelt, whole_lines
from compiler_core.project.index import may_be_included
from compiler_core.records import NamedTuple
from compiler_core.rewrite.proofs import kept_extreme
from compiler_core.sema.mentions import Statement, nodes_in, statement_of
from compiler_core.sema.symbols import Unknown, Variable
from compiler_core.source.literals import mask
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.openacc import AccDirective, designator_key, openacc_directives
from compiler_core.xref.positions import last_line_of, line_of, unit_extent

Nodes = Sequence[Statement]

_SETS_A_NAME = regex(r"(?:^[\s\d]*|[);]\s*)([a-z]\w*)\s*=(?!=)(.*)|\bcall\b(.*)", re.IGNORECASE)


class Use(NamedTuple):
    at: int
    access: Access


def is_scalar(variable: Variable) -> bool:
    is_plain = (
        variable.type.category not in ("derived", "character", "procedure") and not variable.type.is_opaque
    )
    return is_plain and not (variable.rank or variable.is_indirect or variable.form == "assumed-rank")


def _indices(nodes: Nodes) -> range:
    return range(nodes[0].index, last_index(nodes[-1]) + 1) if nodes else range(0)


def _flow_within(body: tree.Body, indices: range) -> Iterator[tree.Node]:
    """The outermost nodes among these statements."""
    for node in body:
        if node.index in indices:
            yield node
        elif node.index < indices.start and isinstance(node, Choice | Loop | tree.Region):
            for frame in node.arms if isinstance(node, Choice) else (node,):
                yield from _flow_within(frame.body, indices)


class Region:
    """A compute construct, or a loop directive that stands outside any."""

    def __init__(self, build: Build, construct: Construct) -> None:
        self.build, self.db, self.construct, self.directive = build, build.db, construct, construct.directive
        self.kind = self.directive.compute
        first = build.statement_after(self.directive.first)
        site = placed(self.db, first.unit).get(first.index) if first else None
        self.scope = (site.typer if site else build.typer_at(self.directive.first)).scope
        self.unit = self.scope.owner.unit
        around = (
            [node for node in site.around if self.first_line(node) < self.directive.first] if site else []
        )
        siblings = nested_in(around[-1]) if around else unit_tree(self.db, self.unit).body
        self.nodes = [node for node in siblings if site and self.first_line(node) in construct.lines]
        self.around = around
        self._require_known_statements()
        self.loops: dict[int, AccDirective] = {}
        """By the index of the `do` statement."""
        for directive in construct.directives:
            if directive.name.endswith("loop") and not directive.is_end:
                loop = loop_after(build, directive)
                if not loop or loop[0].index in self.loops:
                    raise build.refusal(directive.first, "a `do` loop must follow this directive")
                self.loops[loop[0].index] = directive

    def _require_known_statements(self) -> None:
        build, last = self.build, self.construct.last
        if not specification(self.db, self.unit).header and may_be_included(self.db, build.path):
            raise build.refusal(
                self.directive.first, "its variables are declared by the file that includes this"
            )
        after = self.last_line(self.nodes[-1]) + 1 if self.nodes else self.directive.first
        following = build.statement_after(after)
        if after > last + 1 or (following and line_of(self.db, following.unit, following.index) <= last):
            raise build.refusal(self.directive.first, "this construct starts and ends in different blocks")
        for node in nodes_in(self.nodes):
            action = stmt.action_of(statement_of(node))
            if isinstance(node, pft.BrokenConstruct) or isinstance(action, stmt.BadStatement):
                raise build.refusal(
                    self.first_line(node), "this statement of the construct has a syntax error"
                )
            if isinstance(action, stmt.Assignment) and isinstance(action.target, Name):
                symbol = placed(self.db, self.unit)[node.index].typer.scope.resolve(action.target.id)
                if isinstance(symbol, Unknown):
                    raise build.refusal(self.first_line(node), f"this may need a clause, but {symbol.reason}")

    def lines_of(self, nodes: Nodes) -> range:
        """With the directives of the first and the last. Raises `Refusal` unless they are whole."""
        last = last_index(nodes[-1])
        lines = whole_lines(self.db, self.unit, nodes[0].index, last)
        around = placed(self.db, self.unit)[nodes[-1].index].around
        if any(isinstance(outer, pft.DoConstruct) and outer.last == last for outer in around):
            raise self.build.refusal(lines[-1], "this statement ends an outer loop too")
        first, stop, after = lines.start, lines.stop, self.build.statement_after
        for inner in self.construct.inner:
            if not inner.is_end and inner.first < first and after(inner.first) == after(first):
                first = inner.first
            if inner.is_end and inner.first >= lines.stop and after(inner.first) == after(lines.stop):
                stop = inner.last + 1
        return range(first, stop)

    def first_line(self, node: Statement) -> int:
        return line_of(self.db, self.unit, node.index)

    def last_line(self, node: Statement) -> int:
        return last_line_of(self.db, self.unit, last_index(node))

    def spelt(self, variables: Iterable[Variable]) -> list[str]:
        return [spelt(self.db, self.scope, Place(variable)) or variable.name for variable in variables]

    def named(self, items: Iterable[str]) -> list[Variable]:
        """The variables that list items are, or are part of."""
        found = []
        for key in map(designator_key, items):
            name = key.partition("%")[0]
            found += self.scope.common_block(name.strip("/")) if "/" in name else [self.scope.resolve(name)]
        return [symbol for symbol in dict.fromkeys(found) if isinstance(symbol, Variable)]

    def flow(self, nodes: Nodes) -> tree.Body:
        return tuple(_flow_within(unit_flow(self.db, self.unit).body, _indices(nodes)))

    @cached_property
    def _uses(self) -> list[Use]:
        """Without those that no clause could reach: of a `block`'s variables, or by a callee's name."""
        found = []
        for step, _ in tree.steps(self.flow(self.nodes)):
            passed = (Access(given.place, "read", given.loc) for given in passed_by(step))
            made = list(accesses(self.db, self.unit, step))
            places = {access.place for access in made}
            for access in (*made, *(access for access in passed if access.place not in places)):
                root = access.place.root
                if not (access.inside and access.inside[1].root == root) and self._can_name(root):
                    found.append(Use(step.index, access))
        return found

    def _can_name(self, variable: Variable) -> bool:
        return name_of(self.scope, variable) is not None

    def uses(self, nodes: Nodes) -> dict[Variable, list[Use]]:
        indices, found = _indices(nodes), dict[Variable, list[Use]]()
        for use in self._uses:
            if use.at in indices:
                found.setdefault(use.access.place.root, []).append(use)
        return found

    def counters(self, nodes: Nodes) -> set[Variable]:
        """Both models make them private."""
        controls = (node.stmt.control for node in nodes_in(nodes) if isinstance(node, pft.DoConstruct))
        return set(
            self.named(control.variable.id for control in controls if isinstance(control, stmt.Bounds))
        )

    def written(self, nodes: Nodes) -> list[Variable]:
        counters = self.counters(nodes)
        return [
            variable
            for variable, uses in self.uses(nodes).items()
            if variable not in counters and any(use.access.mode != "read" for use in uses)
        ]

    def exposed(self, body: tree.Body, variables: Iterable[Variable]) -> set[Variable]:
        """Those whose earlier values the statements may read."""
        return {place.root for place in definitions(self.db, self.unit, body, set(variables)).exposed}

    def accumulation(self, nodes: Nodes, variable: Variable) -> str:
        """The operator, if the statements do nothing with a variable but reduce into it.

        That may be by a loop's clause, or for a scalar by statements of a reduction's form.
        """
        extremes: dict[Loc, str] = {}
        for node, _ in tree.walk(self.flow(nodes)) if is_scalar(variable) else ():
            operator, made = kept_extreme(self.db, node, variable) if isinstance(node, Choice) else ("", [])
            extremes |= dict.fromkeys((access.loc for access in made), operator)
        reducing = [
            (_indices([node]), given.modifier)
            for node in nodes_in(nodes)
            if node.index in self.loops
            for given in self.loops[node.index].all("reduction")
            if variable in self.named(item for item in given.items if "(" not in item)
        ]
        operators = set()
        for at, access in self.uses(nodes).get(variable, ()):
            own = (access.operator or extremes.get(access.loc, "")) if is_scalar(variable) else ""
            operators.add(next((operator for indices, operator in reducing if at in indices), own))
        return operators.pop() if len(operators) == 1 else ""

    def set_in_other_builds(self, lines: range) -> list[Variable]:
        """The scalars that lines which the preprocessor skips assign, or pass to a subroutine."""
        found: list[Variable] = []
        for number in (number for number in lines if not self.build.is_active(number)):
            for match in _SETS_A_NAME.finditer(mask(self.build.source.lines[number])[0]):
                name, names = (match[1] or "").lower(), names_in(match[2] or match[3] or "")
                scalars = self.named([name] if name else sorted(names & self.scope.visible_names()))
                if name and not (scalars or self.scope.lookup(name)):
                    message = f"another build sets `{name}` here, and only that build declares it"
                    raise Untranslatable(self.build.note(number, f"{message}; port with its macros"))
                found += (
                    variable
                    for variable in scalars
                    if is_scalar(variable) and "intent(in)" not in variable.attributes
                )
        return list(dict.fromkeys(found))

    @cached_property
    def atomics(self) -> set[Variable]:
        """What `atomic` protects, as opposed to what captures its value."""
        found: set[Variable] = set()
        simple = [node for node in nodes_in(self.nodes) if isinstance(node, pft.Simple)]
        for directive in self.construct.inner:
            if directive.name == "atomic" and not directive.is_end:
                after = [node for node in simple if self.first_line(node) > directive.first]
                for variable, uses in self.uses(after[: 2 if directive.all("capture") else 1]).items():
                    modes = {use.access.mode for use in uses}
                    if "write" in modes and ("read" in modes or directive.all("write")):
                        found.add(variable)
        return found

    def _visible_directives(self) -> list[AccDirective]:
        declaring = (
            found
            for found in self.build.directives
            if found.name == "declare"
            and self.build.typer_at(found.first).scope.owner.unit in (self.unit, self.unit.host)
        )
        return [*declaring, *(outer.directive for outer in self.construct.around), self.directive]

    def visible_items(self, *names: str) -> list[str]:
        """Of the data clauses on the construct, around it and in a `declare`."""
        return [item for directive in self._visible_directives() for item in directive.items(*names)]

    @cached_property
    def in_data_clauses(self) -> set[Variable]:
        """Those of a `data` construct that is in OpenMP already count too."""
        typer = self.build.typer_at(self.directive.first)
        ported = (node.stmt.clauses for node in self.around if isinstance(node, pft.OmpConstruct))
        mapped = (listed(typer, given) for clauses in ported for given in clauses if given.name == "map")
        return {
            *self.named(self.visible_items(*DATA_CLAUSES)),
            *(v for variables in mapped for v in variables),
        }

    @cached_property
    def gang_private(self) -> list[Variable]:
        """By a clause. The `private` of a combined construct belongs to its loop."""
        is_combined = self.directive.name.endswith("loop")
        return self.named(self.directive.items("firstprivate", *["private"] * (not is_combined)))

    @cached_property
    def reductions(self) -> dict[Variable, str]:
        """The construct's own, and what its loops only accumulate into."""
        own = self.directive.all("reduction")
        found = {variable: given.modifier for given in own for variable in self.named(given.items)}
        parts = self.construct.directives
        private = self.named(item for part in parts for item in part.items("private", "firstprivate"))
        for node in (node for node in nodes_in(self.nodes) if node.index in self.loops):
            directive = self.loops[node.index]
            # Compilers find a reduction that no clause names, and programs rely on that.
            is_parallel = self.kind == "parallel" and not directive.all("seq")
            for variable in self.written([node]) if is_parallel else self.named(directive.items("reduction")):
                is_open = variable not in (*found, *private, *self.atomics)
                if is_open and (operator := self.accumulation(self.nodes, variable)):
                    found[variable] = operator
        return found

    def is_local(self, variable: Variable) -> bool:
        """It lasts for one call of the procedure, and no caller sees it."""
        is_passed = variable.attributes & {"dummy", "result"} and "value" not in variable.attributes
        return variable.owner.unit == self.unit and not (variable.is_static or is_passed)

    def is_resident(self, variable: Variable) -> bool:
        """Whether it has a copy on the device for the whole run, by a directive of either model."""
        home = variable.owner.unit
        if not variable.attributes.isdisjoint(("declare target", "link")):
            return True
        if unit_kind(self.db, home) not in ("module", "submodule") and not variable.is_static:
            return False
        extent = unit_extent(self.db, home)
        return any(
            found.name == "declare"
            and extent.line <= found.first <= extent.end_line
            and variable.name
            in map(designator_key, found.items("create", "copyin", "device_resident", "link"))
            for found in openacc_directives(self.db, home.path)
        )

    def may_be_present(self, scalar: Variable) -> bool:
        """Whether some directive in the file may give it a copy on the device."""
        names = (*DATA_CLAUSES, "device", "self", "host")
        items = (item for directive in self.build.directives for item in directive.items(*names))
        return self.is_resident(scalar) or scalar.name in map(designator_key, items)

    def is_gang_private(self, variable: Variable) -> bool:
        if variable in self.gang_private:
            return True
        if not self.kind:
            return self.is_local(variable)
        is_shared = variable in self.in_data_clauses or variable in self.reductions
        return (
            is_scalar(variable) and self.kind != "kernels" and not (is_shared or self.is_resident(variable))
        )
