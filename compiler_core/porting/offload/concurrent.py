"""`do concurrent`: what it promises, and the plain loops that take its place under a directive.

Before OpenMP 6.0 no directive applies to a `do concurrent`. It becomes one loop for each counter, the one of
the first subscript innermost so that neighbouring threads read neighbouring memory, and its mask an `if`.
"""

from __future__ import annotations

from statistics import fmean

from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.porting.nests.parallel import ParallelNest, Promise
from compiler_core.porting.places import Placed, as_written, comments_on, placed, refusal, whole_lines
from compiler_core.porting.writer import Writer, clause
from compiler_core.query import Database
from compiler_core.sema.mentions import Statement, nodes_in
from compiler_core.sema.symbols import Variable
from compiler_core.source.forms import FREE_LIMIT
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Expr, TypeSpec

_NO_COUNTER = frozenset(
    {"intent(in)", "protected", "pointer", "allocatable", "threadprivate", "declare target"}
)


def header_of(node: Statement) -> stmt.Concurrent | None:
    control = node.stmt.control if isinstance(node, pft.DoConstruct) else None
    return control if isinstance(control, stmt.Concurrent) else None


def promised(db: Database, loop: Placed, header: stmt.Concurrent) -> tuple[Promise, list[str]]:
    """With the clauses that say the same as its locality."""
    local = [name for part in header.locality if part.kind == "local" for name in part.names]
    reduced = [part for part in header.locality if part.kind == "reduce"]
    clauses = clause("private(", (_text(db, loop, name) for name in local))
    for part in reduced:
        clauses += clause(f"reduction({part.operator}: ", (_text(db, loop, name) for name in part.names))
    names = (
        frozenset(name.id for name in local),
        frozenset(name.id for part in reduced for name in part.names),
    )
    return Promise(len(header.ranges), *names, len(header.ranges)), clauses


def require_same_locality(db: Database, loop: Placed, nest: ParallelNest) -> None:
    """OpenMP's copies belong to a thread, and start and end with the kernel."""
    last = {name.lower() for name in nest.lastprivate}
    for node in nodes_in((loop.node,)):
        header = header_of(node)
        for part in header.locality if header else ():
            names = {name.id for name in part.names}
            differing = names & (nest.changed if part.kind == "local_init" else last)
            if differing and part.kind in ("local", "local_init"):
                message = f"OpenMP has no clause for what `{part.kind}` does with `{min(differing)}` here"
                raise refusal(db, Loc(loop.loc.unit, node.index), message)


def _text(db: Database, loop: Placed, part: Expr | TypeSpec) -> str:
    return as_written(db, Loc(loop.loc.unit, loop.node.index, part.start, part.end))


class PlainLoops:
    """Rewrites the headers among a nest's collapsed loops."""

    def __init__(self, db: Database, writer: Writer, nest: ParallelNest, skipped: int = 0) -> None:
        """The first `skipped` counters of the first header stay outside the kernel."""
        self._db, self._writer, self._nest, self._skipped = db, writer, nest, skipped
        statements = placed(db, nest.loops[0].head.loc.unit)
        loops = (statements[index] for index in dict.fromkeys(loop.index for loop in nest.loops))
        self.headers = [(loop, header) for loop in loops if (header := header_of(loop.node))]

    def declarations(self) -> list[str]:
        """For a `block` around the nest: of the counters that a header declares, or that stay on the host."""
        found = []
        for loop, header in self.headers:
            names = ", ".join(f"`{_text(self._db, loop, bounds.variable)}`" for bounds in header.ranges)
            if isinstance(header.type, TypeSpec):
                found.append(f"`{_text(self._db, loop, header.type)}` :: {names}")
            else:
                self._require_free_counters(loop, header)
                for bounds in header.ranges[: self._skipped] if loop is self.headers[0][0] else ():
                    type_ = loop.typer.expr(bounds.variable).type
                    is_default = type_ == loop.typer.scope.kinds.type("integer")
                    kind = "" if is_default else f"({type_.kind})"
                    found.append(f"integer{kind} :: `{_text(self._db, loop, bounds.variable)}`")
        return found

    def _require_free_counters(self, loop: Placed, header: stmt.Concurrent) -> None:
        controls = (outer.stmt.control for outer in loop.around if isinstance(outer, pft.DoConstruct))
        active = {control.variable.id for control in controls if isinstance(control, stmt.Bounds)}
        for name in (bounds.variable.id for bounds in header.ranges):
            variable = loop.typer.scope.resolve(name)
            is_free = isinstance(variable, Variable) and not variable.attributes & _NO_COUNTER
            if name in active or not is_free:
                raise refusal(
                    self._db, loop.loc, f"`{name}` cannot count a plain loop here; rename the counter"
                )

    def rows(self, lines: range, shift: str, directive: str) -> list[str]:
        """The nest's lines as they are to be, with the directive, and moved right by `shift`."""
        rows = {line: [self._writer.lines[line]] for line in lines}
        shifts = dict.fromkeys(lines, shift)
        above: list[str] = []
        for loop, header in self.headers:
            node, unit = loop.node, loop.loc.unit
            assert isinstance(node, pft.DoConstruct)
            if node.stmt.terminal is not None or node.end_label is not None:
                raise refusal(self._db, loop.loc, "this `do concurrent` ends at a label")
            top, bottom = (whole_lines(self._db, unit, index, index) for index in (node.index, node.last))
            opening, closing = self._statements(loop, node, header)
            margin = self._writer.indent(top[0]) + shifts[top[0]]
            for own, statements in ((top, opening), (bottom, closing)):
                comments = [margin + comment for comment in comments_on(self._db, unit, own)]
                written = [
                    self._writer.statement(text, own[0], margin + self._writer.step * depth)
                    for depth, text in statements
                ]
                above += comments * (own[0] == lines[0])
                rows |= {line: [] for line in own} | {own[0]: comments * (own[0] != lines[0]) + written}
                shifts |= dict.fromkeys(own, "")
            for line in range(top.stop, bottom.start):
                shifts[line] += self._writer.step * (len(opening) - 1)
        found = [self._moved(row, shifts[line]) for line in lines for row in rows[line]]
        margin = self._writer.indent(lines[0]) + shift + self._writer.step * self._skipped
        found.insert(self._skipped, self._writer.directive(directive, lines[0], margin))
        return above + found

    def _moved(self, row: str, shift: str) -> str:
        is_movable = not self._writer.is_fixed and row[:1].isspace() and row.strip()
        return shift + row if is_movable and len(shift + row) <= FREE_LIMIT else row

    def _statements(
        self, loop: Placed, node: pft.DoConstruct, header: stmt.Concurrent
    ) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
        """Those that open and those that close, each with its depth. `cycle` needs the name innermost."""
        collapsed = sum(own.index == node.index for own in self._nest.loops)
        outside = self._skipped if node.index == self._nest.loops[0].index else 0
        ranges = list(header.ranges)
        if outside + collapsed == len(ranges):
            ranges[outside:] = sorted(
                ranges[outside:], key=lambda bounds: -self._dimension(bounds.variable.id)
            )
        pairs = []
        for bounds in ranges:
            limits = (bounds.low, bounds.high, bounds.step)
            counter, *ends = (
                f"`{_text(self._db, loop, part)}`" for part in (bounds.variable, *limits) if part
            )
            name = node.stmt.name if bounds is ranges[-1] else None
            start, end = (f"`{name}`: ", f" `{name}`") if name else ("", "")
            pairs.append((f"{start}do {counter} = {', '.join(ends)}", f"{self._writer.end_do}{end}"))
        if header.mask:
            pairs.append((f"if (`{_text(self._db, loop, header.mask)}`) then", "end if"))
        opening, closing = (list(enumerate(texts)) for texts in zip(*pairs, strict=True))
        return opening, closing[::-1]

    def _dimension(self, counter: str) -> float:
        """The one that it indexes, on average."""
        subscripts = (
            enumerate(site.access.subscripts) for site in self._nest.shared if site.access.place.rank > 1
        )
        return fmean([at for own in subscripts for at, subscript in own if counter in subscript.names] or [0])
