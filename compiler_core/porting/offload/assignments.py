"""Turns an array assignment into loops, and offloads those.

    u(2:n) = v(1:n - 1) + c          block
                                       integer :: i
                                       !$omp target teams distribute parallel do ...
                                       do i = 2, n
                                         u(i) = v(i - 1) + c

The loops mean what the assignment does if no iteration depends on another, and that is proved as for any
nest. From OpenMP 6.0 on, `workdistribute` leaves the statement as it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from compiler_core.checks.trial import applied
from compiler_core.flow.access.affine import Affine, affine, difference
from compiler_core.flow.access.expressions import names_in
from compiler_core.pft.location import Loc, locate, origins, spelling
from compiler_core.porting.nests.parallel import Promise
from compiler_core.porting.nests.storage import is_elemental, reallocated_by
from compiler_core.porting.offload.kernels import CONSTRUCT, Kernel, in_block, kernel_for
from compiler_core.porting.outcome import Port
from compiler_core.porting.places import Placed, as_written, comments_on, placed, refusal, whole_lines
from compiler_core.porting.writer import writer_for
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal
from compiler_core.sema import typed
from compiler_core.sema.mentions import statement_of
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import unit_usage
from compiler_core.spec.intrinsics import INQUIRIES
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment
from compiler_core.syntax.tree import children
from compiler_core.xref.positions import line_of


class _Bound(NamedTuple):
    text: str
    value: Affine | None


class _Range(NamedTuple):
    lower: _Bound
    upper: _Bound


def is_array_assignment(statement: Placed) -> bool:
    action = statement_of(statement.node)
    return isinstance(action, Assignment) and statement.typer.expr(action.target).rank > 0


def offloaded(db: Database, statement: Placed, data: Sequence[str] | None = None) -> tuple[Port, Kernel]:
    unit, index = statement.loc.unit, statement.node.index
    if statement.node.label is not None or origins(db, statement.loc):
        raise refusal(db, statement.loc, "this has a label or a macro, which loops in its place would lose")
    writer, lines = writer_for(db, unit.path), whole_lines(db, unit, index, index)
    loops, top = _Loops(db, statement), lines[0]
    margin, step = writer.indent(top) + writer.step, writer.step
    heads = [writer.statement(text, top, margin + step * at) for at, text in enumerate(loops.heads())]
    ends = [writer.statement(writer.end_do, top, margin + step * at) for at in reversed(range(len(heads)))]
    rows = [*heads, writer.statement(loops.body(), top, margin + step * len(heads)), *ends]
    declared = [f"integer :: {', '.join(loops.counters)}"]

    serial, place = (
        writer.replacing(top, lines[-1], in_block(writer, top, declared, rows)),
        locate(db, statement.loc),
    )
    with applied(db, {unit.path: [serial]}):
        outer = next(own for own in placed(db, unit).values() if line_of(db, unit, own.node.index) == top + 2)
        try:
            kernel = kernel_for(db, outer, Promise(private=frozenset(loops.counters)), (), data=data)
        except Refusal as obstacle:
            raise Refusal(Note(place, obstacle.notes[0].message)) from None
    shift = serial.text.count("\n") + 1 - len(lines)
    others = tuple(
        replace(
            edit, span=replace(edit.span, line=edit.span.line - shift, end_line=edit.span.end_line - shift)
        )
        if edit.span.path == unit.path and edit.span.line > top
        else edit
        for edit in kernel.edits
    )
    if writer.supports("workdistribute"):
        name, maps = "target teams workdistribute", kernel.directive.partition(" map(")
        opening = name + "".join(maps[1:]) if data is None else " ".join((name, *data))
        edits = writer.before(top, opening), writer.after(lines[-1], f"end {name}", like=top)
        return Port((*edits, *others)), kernel
    assert kernel.directive.startswith(CONSTRUCT)
    comments = [writer.indent(top) + comment for comment in comments_on(db, unit, lines)]
    block = in_block(writer, top, declared, [writer.directive(kernel.directive, top, margin), *rows])
    return Port((writer.replacing(top, lines[-1], comments + block), *others)), kernel


class _Loops:
    """The loops run over the left side's subscripts."""

    def __init__(self, db: Database, statement: Placed) -> None:
        assignment = statement_of(statement.node)
        assert isinstance(assignment, Assignment)
        self._db, self._statement, self._typer, self._assignment = db, statement, statement.typer, assignment
        self._require_fixed_shape()
        self._ranges = list(self._ranges_of(assignment.target))
        names = (letter + str(number or "") for number in count() for letter in "ijklm")
        used = names_in(assignment)
        self.counters = [next(name for name in names if name not in used) for _ in self._ranges]

    def heads(self) -> list[str]:
        pairs = reversed(list(zip(self.counters, self._ranges, strict=True)))
        return [f"do {counter} = {lower.text}, {upper.text}" for counter, (lower, upper) in pairs]

    def body(self) -> str:
        return f"{self._element(self._assignment.target)} = {self._element(self._assignment.value)}"

    def _loc(self, start: int, end: int) -> Loc:
        return Loc(self._statement.loc.unit, self._statement.node.index, start, end)

    def _text(self, node: syntax.Expr) -> str:
        return f"`{as_written(self._db, self._loc(node.start, node.end))}`"

    def _refusal(self, node: syntax.Expr, message: str) -> Refusal:
        return refusal(self._db, self._loc(node.start, node.end), message)

    def _require_fixed_shape(self) -> None:
        if entity := reallocated_by(self._typer, self._assignment):
            message = f"this may allocate `{entity.name}` anew; if it never does, add `(:)`"
            raise self._refusal(self._assignment.target, message)

    def _subscripts(self, node: syntax.Expr) -> tuple[syntax.Expr, list[syntax.Expr | None]]:
        """The array of a section, and its subscripts. None is the whole of a dimension."""
        base = node.base if isinstance(node, syntax.Apply) else node
        value = self._typer.expr(base)
        entity = typed.named_entity(value)
        if entity is None or entity.rank != value.rank:
            raise self._refusal(node, "this array cannot be taken element by element")
        return base, list(node.args) if isinstance(node, syntax.Apply) else [None] * value.rank

    def _ranges_of(self, node: syntax.Expr) -> Iterator[_Range]:
        base, subscripts = self._subscripts(node)
        for at, subscript in enumerate(subscripts):
            if subscript is None or isinstance(subscript, syntax.Triplet):
                low, high, stride = (
                    (subscript.low, subscript.high, subscript.stride) if subscript else (None,) * 3
                )
                if stride:
                    raise self._refusal(stride, "a section with a stride is not turned into a loop")
                yield _Range(self._bound(low, base, at, "lbound"), self._bound(high, base, at, "ubound"))
            elif self._typer.expr(subscript).rank:
                raise self._refusal(subscript, "a vector subscript is not turned into a loop")

    def _bound(self, given: syntax.Expr | None, base: syntax.Expr, at: int, inquiry: str) -> _Bound:
        if given:
            return _Bound(self._text(given), affine(self._typer.integer(given), {}))
        array = typed.named_entity(self._typer.expr(base))
        assert array
        lower = None if array.is_indirect or "construct" in array.attributes else array.dims[at].lower
        is_from_one = typed.integer_value(lower) == 1
        value = typed.integer_value(lower if inquiry == "lbound" else array.dims[at].upper)
        if value is not None and inquiry == "lbound" and (is_from_one or array.form == "assumed-shape"):
            return _Bound(str(value), Affine(value))
        # A declared bound is a named constant as a rule, which may differ in another build.
        name = "size" if is_from_one else inquiry
        used = (variable.name for variable in unit_usage(self._db, self._statement.loc.unit).variables)
        if isinstance(self._typer.scope.lookup(name), Variable) or name in used:
            raise self._refusal(base, f"its loop needs the intrinsic `{name}`, which a variable hides")
        return _Bound(f"{name}({self._text(base)}, {at + 1})", None)

    def _element(self, node: syntax.Expr) -> str:
        value = self._typer.expr(node.value if isinstance(node, syntax.Keyword) else node)
        if not value.rank:
            self._require_cheap(node, value)
            return self._text(node)
        is_call = isinstance(node, syntax.Apply) and isinstance(
            value, typed.IntrinsicCall | typed.Call | typed.Unary
        )
        if is_call and not is_elemental(value):
            raise self._refusal(node, "this function is not elemental")
        if is_call or isinstance(node, syntax.Chain | syntax.Unary | syntax.Paren | syntax.Keyword):
            parts = [part for part in children(node)[is_call:] if isinstance(part, syntax.Expr)]
            starts = [node.start, *(part.end for part in parts)]
            stops = [*(part.start for part in parts), node.end]
            glue = [f"`{spelling(self._db, self._loc(*gap))}`" for gap in zip(starts, stops, strict=True)]
            return glue[0] + "".join(
                self._element(part) + after for part, after in zip(parts, glue[1:], strict=True)
            )
        base, subscripts = self._subscripts(node)
        moving = iter(zip(self.counters, self._ranges, self._ranges_of(node), strict=True))
        written = (
            _shifted(*next(moving)) if own is None or isinstance(own, syntax.Triplet) else self._element(own)
            for own in subscripts
        )
        return f"{self._text(base)}({', '.join(written)})"

    def _require_cheap(self, node: syntax.Expr, value: typed.Expr) -> None:
        """A scalar is computed again for every element."""
        for part in typed.walk(value):
            is_inquiry = isinstance(part, typed.IntrinsicCall) and part.name in INQUIRIES
            is_reducing = isinstance(part, typed.IntrinsicCall) and any(
                own and own.rank for own in part.arguments
            )
            if isinstance(part, typed.Call) or (is_reducing and not is_inquiry):
                raise self._refusal(node, "this would be computed for every element; keep it in a variable")


def _shifted(counter: str, left: _Range, own: _Range) -> str:
    if own.lower.text == left.lower.text:
        return counter
    offset = difference(own.lower.value, left.lower.value)
    if offset is None:
        return f"{counter} - {_operand(left.lower.text)} + {_operand(own.lower.text)}"
    return f"{counter} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else counter


def _operand(text: str) -> str:
    return f"({text})" if "+" in text or "-" in text else text
