"""Writes the directives of the kernels that `layout` divides a compute construct into.

One kernel takes the construct's data clauses itself, and several get a data region around them. Each also
maps the scalars that OpenACC keeps on the device, since OpenMP would pass those by value.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import passed_by, unit_flow
from compiler_core.pft.nodes import DoConstruct, OmpConstruct, Simple
from compiler_core.porting.openacc.data import DATA_CLAUSES, MAPPING, condition, data_region, maps
from compiler_core.porting.openacc.drafts import Draft, joined
from compiler_core.porting.openacc.layout import Launch, Layout
from compiler_core.porting.openacc.loops import Loops, SharedLoop
from compiler_core.porting.openacc.queues import order_of
from compiler_core.porting.openacc.regions import Nodes, Region, is_scalar
from compiler_core.porting.openacc.rewriting import proofs, rewritten
from compiler_core.porting.openacc.sharing import Copy, Sharing, copied_by, hoisted
from compiler_core.porting.openacc.structure import Construct, constructs
from compiler_core.porting.places import whole_lines
from compiler_core.porting.writer import clause
from compiler_core.sema.mentions import Statement, nodes_in
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import bound_variables
from compiler_core.syntax.openacc import AccClause, AccDirective, designator_key
from compiler_core.syntax.statements import Do
from compiler_core.xref.positions import line_of

_NOT_COPIED_AROUND = ("construct", "optional", "pointer")


class Launches:
    def __init__(self, draft: Draft, construct: Construct) -> None:
        self._proofs = proofs(Region(draft.build, construct))
        self._draft, self._region, self._directive = (
            draft,
            Region(draft.build, construct),
            construct.directive,
        )
        self._loops = Loops(self._region)
        self._rewrites: dict[int, list[str]] = {}
        """The clauses of each statement that is to become loops, by its line."""
        self._order = order_of(draft, self._directive)
        self._is_split = False
        self._texts: dict[int, list[str]] = {}
        """What takes the place of the directive that starts on each line."""

    def write(self) -> None:
        region, layout = self._region, Layout(self._region, self._loops, self._proofs)
        launches = layout.launches() if region.kind else []
        if not region.kind:
            self._orphan()
        elif not launches:
            self._whole(layout.suits_teams())
        elif (loop := launches[0].loop) and not (launches[1:] or launches[0].is_conditional):
            self._at_loop(loop, *self._order.before, self._loop_kernel(loop))
        else:
            self._split(launches)
        for directive in region.construct.directives:
            if directive.name != "atomic":
                self._draft.translate(directive, *self._texts.get(directive.first, ()))
        for line, clauses in self._rewrites.items():
            port = rewritten(region.build, line, clauses)[0]
            self._draft.other_edits += port.edits
            self._draft.remarks += port.remarks

    def _split(self, launches: list[Launch]) -> None:
        region, draft, self._is_split = self._region, self._draft, True
        opening, closing = data_region(draft, self._with_implied_copies(launches), ())
        self._texts[self._directive.first] = opening
        for launch in launches:
            if launch.loop:
                self._at_loop(launch.loop, self._loop_kernel(launch.loop))
            elif launch.is_rewritten:
                self._rewrite(launch.nodes[0])
            else:
                lines = region.lines_of(launch.nodes)
                draft.above(lines[0], self._block_kernel(launch.nodes, with_teams=False))
                draft.below(lines[-1], "end target", like=region.first_line(launch.nodes[0]))
        if launches[0].is_rewritten and self._opens_construct(launches[0].nodes[0], closing):
            draft.statement_above(region.first_line(launches[0].nodes[0]), "continue")
        self._close(closing)

    def _opens_construct(self, node: Statement, closing: list[str]) -> bool:
        """Whether it starts a data region, which would end with the `block` that it becomes."""
        region, after = self._region, self._region.build.statement_after
        starts = [outer.directive.first for outer in region.construct.around]
        starts += (region.first_line(outer) for outer in region.around if isinstance(outer, OmpConstruct))
        starts += [self._directive.first] * ("end target data" in closing)
        return any(after(line) == after(region.first_line(node)) for line in starts)

    def _with_implied_copies(self, launches: list[Launch]) -> AccDirective:
        """Arrays that no clause names would otherwise be copied for each launch."""
        region, directive = self._region, self._directive
        if "present" in map(str.lower, region.visible_items("default")):
            return directive
        listed = (item for other in region.build.directives for item in other.items(*DATA_CLAUSES))
        partly_present = {designator_key(item) for item in listed if "(" in item}
        own = (item for part in region.construct.directives for item in part.items("private", "firstprivate"))
        named = {*region.in_data_clauses, *region.named(own)}
        named.update(
            variable for launch in launches if launch.loop for variable in launch.loop.sharing.copies
        )
        uses = [region.uses(launch.nodes) for launch in launches for _ in range(1 + launch.is_conditional)]
        written, added = region.written(region.nodes), []
        for array in (variable for variable in region.uses(region.nodes) if variable.rank):
            is_plain = array.type.category != "derived" and array.form != "assumed-size"
            is_free = not (array in named or array.name in partly_present or region.is_resident(array))
            is_reused = sum(array in used for used in uses) > 1
            if is_plain and is_free and is_reused and array.attributes.isdisjoint(_NOT_COPIED_AROUND):
                added.append(AccClause("copy" if array in written else "copyin", region.spelt([array])[0]))
        return replace(directive, clauses=(*directive.clauses, *added))

    def _whole(self, with_teams: bool) -> None:
        kernel = self._block_kernel(self._region.nodes, with_teams)
        self._texts.setdefault(self._directive.first, [])[:0] = [*self._order.before, kernel]
        self._close(["end target teams" if with_teams else "end target"])

    def _close(self, texts: list[str]) -> None:
        region = self._region
        if region.construct.end:
            self._texts[region.construct.end.first] = texts
        elif texts:
            self._draft.below(region.lines_of(region.nodes)[-1], *texts, like=self._directive.first)

    def _orphan(self) -> None:
        """In a `routine`, gang loops go to the threads of the one team that calls it."""
        region = self._region
        shared = self._loops.outermost(region.nodes, with_teams=False)
        for variable in hoisted(region, region.nodes, [loop.node for loop in shared]):
            if not region.is_gang_private(variable):
                message = f"`{variable.name}` is private to this loop; make it a local variable"
                raise region.build.refusal(self._directive.first, message)
        for loop in shared:
            self._at_loop(loop, joined("parallel do", loop.clauses(region)))

    def _at_loop(self, loop: SharedLoop, *texts: str) -> None:
        region, directive = self._region, self._loops.directive(loop.node)
        if directive.name:
            self._texts.setdefault(directive.first, []).extend(texts)
        else:
            self._draft.above(
                whole_lines(region.db, region.unit, loop.node.index, loop.node.index)[0], *texts
            )
        for inner in loop.inner:
            self._at_loop(inner, joined("parallel do", inner.clauses(region)))

    def _loop_kernel(self, loop: SharedLoop) -> str:
        region, sharing = self._region, loop.sharing
        named, used = (*sharing.variables(region), *region.counters(loop.nest)), region.uses([loop.node])
        own = self._own_copies()
        sharing.copies |= {
            variable: own[variable] for variable in own if variable in used and variable not in named
        }
        name = "target teams distribute" + " parallel do" * (not loop.inner)
        copied = [variable for variable, copy in sharing.copies.items() if copy != "lastprivate"]
        return joined(name, loop.clauses(region), self._launch_clauses([loop.node], copied))

    def _rewrite(self, node: Statement) -> None:
        line = self._region.first_line(node)
        kernel = self._proofs[line]
        assert not isinstance(kernel, str)
        self._rewrites[line] = self._launch_clauses([node], self._region.named(kernel.nest.private))

    def _launch_clauses(self, nodes: Nodes, copied: Collection[Variable]) -> list[str]:
        data = self._data(nodes, copied)
        return [*self._sizes(), *data, *condition(self._directive, "target: "), *self._order.clauses]

    def _own_copies(self) -> dict[Variable, Copy]:
        """The `private` of a combined construct belongs to its loop."""
        region, directive = self._region, self._directive
        private = {} if directive.name.endswith("loop") else copied_by(region, directive)
        return private | copied_by(region, directive, "firstprivate")

    def _block_kernel(self, nodes: Nodes, with_teams: bool) -> str:
        region, used = self._region, self._region.uses(nodes)
        shared = self._loops.outermost(nodes, with_teams)
        for loop in shared:
            leaves = ["distribute"] * with_teams + ["parallel do"] * (not loop.inner)
            if loop.inner:  # The teams have the reduction.
                loop.sharing.reductions = {}
            self._at_loop(loop, joined(" ".join(leaves), loop.clauses(region)))
        sharing = Sharing(hoisted(region, nodes, [loop.node for loop in shared]))
        sharing.copies |= {
            variable: copy for variable, copy in self._own_copies().items() if variable in used
        }
        lines = region.lines_of(nodes) if self._is_split else region.construct.lines
        elsewhere = region.set_in_other_builds(lines)
        inner = [variable for variable in used if self._is_private_throughout(variable, nodes, shared)]
        written = [variable for variable in (*region.written(nodes), *elsewhere) if variable not in inner]
        exposed = {*region.exposed(region.flow(nodes), written), *elsewhere}
        for variable in filter(region.is_gang_private, written):
            if (
                with_teams or "target" in variable.attributes
            ):  # `target` alone copies any other scalar itself.
                sharing.copies.setdefault(variable, "firstprivate" if variable in exposed else "private")
        if with_teams:
            sharing.reductions = dict(
                zip(region.spelt(region.reductions), region.reductions.values(), strict=True)
            )
        self._explain(nodes, shared, with_teams)
        data = self._data(nodes, [*sharing.copies, *inner], elsewhere)
        name, sizes = ("target teams", self._sizes()) if with_teams else ("target", [])
        return joined(
            name, sharing.clauses(region), sizes, data, condition(self._directive), self._order.clauses
        )

    def _is_private_throughout(self, variable: Variable, nodes: Nodes, shared: list[SharedLoop]) -> bool:
        """Whether only loops that have their own copy use a scalar."""
        copying = [loop.node for loop in shared if loop.sharing.copies.get(variable) == "private"]
        uses = self._region.uses(nodes)[variable]
        return is_scalar(variable) and all(
            any(node.index <= use.at <= node.last for node in copying) for use in uses
        )

    def _explain(self, nodes: Nodes, shared: list[SharedLoop], with_teams: bool) -> None:
        """Says what OpenACC might have run on the whole device, and this kernel does not."""
        region, draft = self._region, self._draft
        if shared and not with_teams:
            message = "one team runs this loop, because it cannot be parted from the statements around it"
            draft.remark(region.first_line(shared[0].node), message)
        inside = {node.index for loop in shared for node in nodes_in([loop.node])}
        for node in (node for node in nodes_in(nodes) if node.index not in inside):
            proof = self._proofs.get(region.first_line(node), "")
            inseparable = "it cannot be parted from the statements around it"
            reason = proof or self._loops.obstacles.get(node.index) if isinstance(proof, str) else inseparable
            if isinstance(node, DoConstruct) and reason:
                draft.remark(region.first_line(node), f"this loop runs in order: {reason}")
            elif (
                isinstance(node, Simple)
                and region.kind == "kernels"
                and node in nodes
                and self._is_on_arrays(node)
            ):
                because = f": {reason}" if reason else ""
                draft.remark(
                    region.first_line(node), f"one thread runs this statement on whole arrays{because}"
                )

    def _is_on_arrays(self, node: Statement) -> bool:
        made = (use.access for uses in self._region.uses([node]).values() for use in uses)
        return any(subscript.form in ("whole", "range") for access in made for subscript in access.subscripts)

    def _sizes(self) -> list[str]:
        found = []
        # With `num_workers` alone, each worker would have an unknown number of lanes.
        for name, factors in (
            ("num_teams", ("num_gangs",)),
            ("thread_limit", ("num_workers", "vector_length")),
        ):
            items = self._directive.items(*factors) if self._directive.all(factors[-1]) else []
            texts = (f"`{item}`" if item.isalnum() or not items[1:] else f"(`{item}`)" for item in items)
            found += [f"{name}({'*'.join(texts)})"] * bool(items)
        return found

    def _data(
        self, nodes: Nodes, copied: Collection[Variable], elsewhere: Collection[Variable] = ()
    ) -> list[str]:
        """`copied` are private to the kernel, and `elsewhere` are set in other builds."""
        region, directive = self._region, self._directive
        used, written = region.uses(nodes), (*region.written(nodes), *elsewhere)
        pointers = [
            variable for variable in region.named(region.visible_items("deviceptr")) if variable in used
        ]
        named, found = {*copied, *pointers, *region.counters(nodes)}, []
        if not self._is_split:
            found = maps(self._draft, directive, {name.lower() for name in region.spelt(copied)})
            named.update(region.named(directive.items(*MAPPING)))
        others = [variable for variable in dict.fromkeys((*used, *written)) if variable not in named]
        scalars = [
            variable
            for variable in filter(is_scalar, others)
            if not (region.is_resident(variable) or region.is_gang_private(variable))
        ]
        read = (variable for variable in scalars if variable not in written and self._may_differ(variable))
        found += clause("map(to: ", region.spelt(read))
        found += clause("map(tofrom: ", region.spelt(variable for variable in scalars if variable in written))
        # OpenMP cannot map an assumed-size array by itself.
        items = {
            variable: item
            for item in region.visible_items(*DATA_CLAUSES)
            for variable in region.named([item])
        }
        found += clause(
            "map(alloc: ",
            (items[array] for array in others if array.form == "assumed-size" and array in items),
        )
        name = (
            "has_device_addr" if region.build.writer.supports("has_device_addr clause") else "is_device_ptr"
        )
        return found + clause(f"{name}(", region.spelt(pointers))

    def _may_differ(self, scalar: Variable) -> bool:
        """Whether the device may hold a later value than the host's."""
        region = self._region
        if (
            scalar in region.in_data_clauses
            or scalar in region.written(region.nodes)
            or region.may_be_present(scalar)
        ):
            return True
        if self._order.queued:
            # A deferred map may read the scalar after it has changed or its procedure has returned.
            return self._is_set_by_a_kernel(scalar)
        arrays = (symbol for symbol in region.scope.symbols.values() if isinstance(symbol, Variable))
        if any(scalar in bound_variables(array) for array in arrays) or scalar.attributes & {
            "value",
            "construct",
        }:
            return False
        if scalar.owner.unit != region.unit or scalar.common or "dummy" in scalar.attributes:
            return True
        if scalar in region.counters(region.around) or scalar in region.counters(region.nodes):
            return False
        steps = (step for step, _ in tree.steps(unit_flow(region.db, region.unit).body))
        return any(given.place.root == scalar for step in steps for given in passed_by(step))

    def _is_set_by_a_kernel(self, scalar: Variable) -> bool:
        """One of this procedure, which may not have copied it back yet."""
        db, unit = self._region.db, self._region.unit
        kernels = [own.lines for own in constructs(self._region.build) if own.directive.compute]
        for step, context in tree.steps(unit_flow(db, unit).body):
            if any(own.place.root == scalar and own.mode != "read" for own in accesses(db, unit, step)):
                line = line_of(db, unit, step.index)
                is_counter = isinstance(step.stmt, Do)
                if not is_counter and (tree.is_on_device(context) or any(line in own for own in kernels)):
                    return True
        return False
