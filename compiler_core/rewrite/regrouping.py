"""Splits a combined directive into a nest of directives, and combines such a nest.

    !$omp target teams loop reduction(+: s)     <->     !$omp target map(tofrom: s)
                                                        !$omp teams loop reduction(+: s)

The new directives are put together from the text of the old clauses, so the user's spelling stays. They are
then parsed, and `equivalence` compares their plans with those of the old ones. Any difference is a refusal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.leaves import base_name, split, words
from compiler_core.openmp.mapping import treatments
from compiler_core.openmp.sharing import ConstructPlan
from compiler_core.pft.location import locate
from compiler_core.pft.nodes import OmpConstruct
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Edit
from compiler_core.rewrite.directive_layout import CannotRewrite, DirectiveLayout
from compiler_core.rewrite.equivalence import SAID_BY_ANOTHER, SHARING, DirectiveText, difference
from compiler_core.sema.symbols import Unknown
from compiler_core.sema.usage import variables_in
from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Argument, Clause, Directive
from compiler_core.syntax.expressions import Apply, Expr
from compiler_core.syntax.parser import parse
from compiler_core.syntax.tree import walk
from compiler_core.xref.members import typer_at
from compiler_core.xref.sites import Site, sites, statements_at

# Only what compilers took before OpenMP 6.0.
_JOINS = {
    "target": ("teams", "parallel", "simd"),
    "teams": ("distribute", "loop"),
    "parallel": ("do", "loop"),
}
_COPIED = ("firstprivate", "lastprivate", "linear", "reduction")


class Rewrite(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    refusal: str = ""
    """Why there are no edits."""


def regroupings(db: Database, path: Path, line: int) -> Iterator[Rewrite]:
    """For the directive on this line."""
    for loc in statements_at(db, path, line)[:1]:
        is_here = unit_statements(db, loc.unit)[loc.index].kind == "omp" and line <= locate(db, loc).end_line
        if is_here and (plan := unit_plans(db, loc.unit).constructs.get(loc.index)):
            rewriter = _Rewriter(db, sites(db, loc.unit)[loc.index], plan)
            if rewriter.separable:
                yield _attempted("Split the combined directive", rewriter.split)
            if rewriter.nest[1:]:
                yield _attempted("Combine the nested directives", rewriter.combine)


def _attempted(title: str, edits: Callable[[], tuple[Edit, ...]]) -> Rewrite:
    try:
        return Rewrite(title, edits())
    except CannotRewrite as refusal:
        return Rewrite(title, (), str(refusal))


def _joins(pair: tuple[str, str]) -> bool:
    return pair[1] in _JOINS.get(pair[0], ())


def _with_items(written: DirectiveText, whole: Clause, items: Sequence[Argument]) -> str:
    text = written.text
    if len(items) == len(whole.args):
        return written.of(whole)
    listed = ", ".join(map(written.of, items))
    return text[whole.start : whole.args[0].start] + listed + text[whole.args[-1].end : whole.end]


class _Rewriter:
    def __init__(self, db: Database, site: Site, plan: ConstructPlan) -> None:
        self._db, self._unit, self._plan, self._typer = db, site.scope.owner.unit, plan, typer_at(db, site)
        self.separable = len(list(takewhile(_joins, pairwise(plan.node.stmt.leaves))))
        """How many of the leading leaves can stand alone."""
        self.nest = [node := plan.node]
        while len(node.body) == 1 and isinstance(inner := node.body[0], OmpConstruct):
            if not _joins((node.stmt.leaves[-1], inner.stmt.leaves[0])):
                break
            self.nest.append(node := inner)

    def _written(self, node: OmpConstruct) -> DirectiveText:
        if node.end and node.end.clauses:
            raise CannotRewrite("its end directive has a clause")
        written = DirectiveText(node.stmt, unit_statements(self._db, self._unit)[node.index].text)
        if not written.text.lower().startswith(node.stmt.leaves[0]):
            raise CannotRewrite("it is a metadirective")
        for clause in (clause for clause in node.stmt.clauses if clause.name in (*SHARING, "map")):
            for name in filter(None, map(base_name, clause.args)):
                if not name.startswith("/") and isinstance(found := self._typer.scope.resolve(name), Unknown):
                    raise CannotRewrite(found.reason)
        return written

    def _edits(
        self, layout: DirectiveLayout, old: Sequence[OmpConstruct], texts: list[str]
    ) -> tuple[Edit, ...]:
        statement, new = unit_statements(self._db, self._unit)[old[0].index], []
        for text in texts:
            directive = parse(statement._replace(text=text))
            if not isinstance(directive, Directive):
                raise CannotRewrite(f"`{text}` is not a directive")
            new.append(DirectiveText(directive, text))
        if problem := difference(self._typer, list(map(self._written, old)), new, old[-1]):
            raise CannotRewrite(problem)
        closers = [written.directive.name for written in reversed(new)]
        is_open = association(old[-1].stmt.leaves) == "loop" and not any(construct.end for construct in old)
        return layout.edits(texts, closers[is_open:])

    def split(self) -> tuple[Edit, ...]:
        node = self._plan.node
        written, layout, names = (
            self._written(node),
            DirectiveLayout(self._db, self._unit, [node]),
            node.stmt.leaves,
        )
        groups = [*((name,) for name in names[: self.separable]), names[self.separable :]]
        whole = {clause.start: clause for clause in node.stmt.clauses}
        dealt: list[dict[int, Clause]] = [{} for _ in groups]
        for at, leaf in enumerate(split(node, "unknown")):
            at = min(at, self.separable)
            for clause in leaf.clauses:
                other = SAID_BY_ANOTHER.get((leaf.name, clause.name))
                is_said = other in names and not words(clause.modifiers)
                is_empty = not clause.args and whole[clause.start].args
                if not (is_said or is_empty or CLAUSES[clause.name].leaves.isdisjoint(groups[at])):
                    dealt[at][clause.start] = clause
        dealt[-1] |= {start: clause for start, clause in whole.items() if clause.name == "bind"}
        for start, clause in whole.items():
            is_repeated = sum(start in clauses for clauses in dealt) > 1
            if clause.name == "if" and is_repeated and any(isinstance(node, Apply) for node in walk(clause)):
                raise CannotRewrite("the condition of `if` would be evaluated twice")
        texts = []
        for at, (group, clauses) in enumerate(zip(groups, dealt, strict=True)):
            own = [_with_items(written, whole[start], c.args) for start, c in sorted(clauses.items())]
            implied = self._maps(written) if group == ("target",) else self._shared(written, dealt[at:])
            extra = [f"{layout.cased(opening)}{', '.join(items)})" for opening, items in implied if items]
            texts.append(" ".join((layout.cased(" ".join(group)), *own, *extra)))
        return self._edits(layout, [node], texts)

    def _maps(self, written: DirectiveText) -> Iterator[tuple[str, list[str]]]:
        """A combined `target` maps what its other leaves copy out."""
        implied = {
            treatment.variable.name
            for treatment in treatments(self._typer, self._plan)
            if treatment.as_if_written
        }
        clauses = (clause for clause in written.directive.clauses if clause.name in _COPIED[1:])
        items = (item for clause in clauses for item in clause.args if base_name(item) in implied)
        yield "map(tofrom: ", list(dict.fromkeys(map(written.of, items)))

    def _shared(
        self, written: DirectiveText, dealt: list[dict[int, Clause]]
    ) -> Iterator[tuple[str, list[str]]]:
        """Under a `default` clause, what the inner directives' clauses use has to be listed."""
        own, inner = dealt[0].values(), [clause for clauses in dealt[1:] for clause in clauses.values()]
        if any(clause.name == "default" and words(clause.args) != ["shared"] for clause in own):
            listed = {base_name(item) for clause in own if clause.name in SHARING for item in clause.args}
            private = {
                base_name(item) for clause in inner if clause.name == "private" for item in clause.args
            }
            used = (item for clause in inner if clause.name != "private" for item in clause.args)
            names = (
                v.name
                for argument in used
                if isinstance(argument, Expr)
                for v in variables_in(self._typer, argument)
            )
            yield "shared(", [name for name in dict.fromkeys(names) if name not in listed | private]

    def combine(self) -> tuple[Edit, ...]:
        nest, layout = list(map(self._written, self.nest)), DirectiveLayout(self._db, self._unit, self.nest)
        leaves = [leaf for written in nest for leaf in written.directive.leaves]
        clauses = [(written, clause) for written in nest for clause in written.directive.clauses]
        copied = {
            base_name(item)
            for _, clause in clauses
            if clause.name in ("private", *_COPIED)
            for item in clause.args
        }
        texts: dict[str, str] = {}
        seen: set[tuple[str, ...]] = set()
        for written, clause in clauses:
            spelt = [written.of(clause)]
            if clause.name == "if" and not clause.modifiers:
                meant = (leaf for leaf in written.directive.leaves if leaf in CLAUSES["if"].leaves)
                spelt = [layout.cased(f"if({leaf}: ") + spelt[0].partition("(")[2] for leaf in meant]
            elif clause.name in SHARING:
                keys = {
                    (clause.name, *words(clause.modifiers), _key(written.of(argument))): argument
                    for argument in clause.args
                }
                items = [
                    item
                    for key, item in keys.items()
                    if key not in seen and not (clause.name == "shared" and base_name(item) in copied)
                ]
                seen.update(keys)
                spelt = [_with_items(written, clause, items)] if items else []
            texts |= {_key(text): text for text in spelt}
        return self._edits(layout, self.nest, [" ".join((layout.cased(" ".join(leaves)), *texts.values()))])


def _key(text: str) -> str:
    return "".join(text.lower().split())
