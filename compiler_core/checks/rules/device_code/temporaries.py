"""The expressions for which a compiler makes a temporary array, on the heap as a rule.

| Expression | Why |
|---|---|
| `[x, y, z]` | The values are not constant, so they are gathered somewhere |
| `call f(q(i, :))`, if `f` needs contiguous storage | The section is copied in and out |
| `call f(2*v)`, `call f(a(list))` | The value has no storage of its own |
| `a(2:n) = a(1:n - 1)` | The right side is saved before the left is changed |

A section of an assumed-shape array may have gaps or not, which is tested at run time, and is not reported.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.affine import Interval, affine, difference, is_less
from compiler_core.flow.access.expressions import plain
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema import calls, typed
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Generic, IntrinsicProcedure, Procedure, Symbol, Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.statements import Assignment, Call, Io, action_of
from compiler_core.syntax.tree import Node, walk

_CONSTRUCTED = "this array constructor is built in a temporary", "assign the elements one by one"
_COPIED = (
    "this section has gaps, and the procedure needs contiguous storage, so it is copied to a temporary",
    "pass the whole array and the subscripts, or make the dummy assumed-shape",
)
_EVALUATED = (
    "this argument is an array expression, whose value needs a temporary",
    "assign it to a private array first",
)
_OVERLAPPING = (
    "the two sides overlap, so the right one is copied to a temporary",
    "write a loop in the safe order",
)


class Temporary(NamedTuple):
    statement: int
    start: int
    end: int
    why: str
    advice: str


@query
def temporaries(db: Database, unit: UnitId) -> tuple[Temporary, ...]:
    """The first of each statement, on the host too."""
    return tuple(gathered(unit_typer(db, unit), unit_tree(db, unit).body, _first_in))


def _first_in(node: Statement, typer: Typer) -> Iterator[Temporary]:
    statement = statement_of(node)
    if statement and not isinstance(action_of(statement), Directive | Io):
        for expr, (why, advice) in _needed_by(statement, typer):
            yield Temporary(node.index, expr.start, expr.end, why, advice)
            return


def _needed_by(statement: Node, typer: Typer) -> Iterator[tuple[syntax.Expr, tuple[str, str]]]:
    for part in (statement,) if _is_arithmetic(statement, typer) else walk(statement):
        if type(part) is syntax.ArrayConstructor:
            if isinstance(value := typer.expr(part), typed.ArrayConstructor) and _is_variable(value):
                yield part, _CONSTRUCTED
        elif type(part) is Call:
            called = part.procedure
            if isinstance(called, syntax.Name) and isinstance(
                typer.scope.lookup(called.id), IntrinsicProcedure
            ):
                return  # The call itself is the finding, as with the shape in `c_f_pointer`.
            yield from _arguments(typer, calls.subroutine(typer, part.procedure, part.args), part.args)
        elif type(part) is syntax.Apply and _may_be_function(typer, part.base):
            yield from _arguments(typer, typer.expr(part), part.args)
        elif type(part) is Assignment and _has_range(part.target) and _overlaps(typer, part):
            yield part.target, _OVERLAPPING


def _is_arithmetic(statement: Node, typer: Typer) -> bool:
    """Whether it assigns without a constructor or a call. Most statements do, and need no `walk`."""
    if type(statement) is not Assignment:
        return False
    pending = [statement.target, statement.value]
    for part in pending:
        if type(part) is syntax.Chain:
            pending += part.operands
        elif type(part) is syntax.Paren:
            pending.append(part.inner)
        elif (
            type(part) is syntax.Apply
            and type(part.base) is syntax.Name
            and not _may_be_function(typer, part.base)
        ):
            pending += part.args
        elif type(part) is not syntax.Name and type(part) is not syntax.Constant:
            return False
    return True


def _is_variable(constructor: typed.ArrayConstructor) -> bool:
    read = (part.variable for part in typed.walk(constructor) if isinstance(part, typed.Var))
    counters = {item.index for item in constructor.items if isinstance(item, typed.ImpliedDo)}
    return any(variable not in counters for variable in read)


def _may_be_function(typer: Typer, base: syntax.Expr) -> bool:
    if not isinstance(base, syntax.Name):
        return isinstance(base, syntax.Component)
    symbol = typer.scope.lookup(base.id)
    return isinstance(symbol, Procedure | Generic) or (isinstance(symbol, Variable) and not symbol.dims)


def _arguments(
    typer: Typer, call: typed.Expr, written: tuple[syntax.Expr, ...]
) -> Iterator[tuple[syntax.Expr, tuple[str, str]]]:
    if not isinstance(call, typed.Call) or (call.signature and "elemental" in call.signature.prefixes):
        return
    dummies = call.signature.dummies if call.signature else (None,) * len(call.arguments)
    for actual, dummy in zip(call.arguments, dummies, strict=False):
        if actual and actual.rank and (reason := _copied_because(actual, dummy)):
            yield from ((node, reason) for node in map(plain, written) if typer.expr(node) == actual)


def _copied_because(actual: typed.Expr, dummy: Symbol | None) -> tuple[str, str] | None:
    if isinstance(actual, typed.ArrayConstructor):
        return _CONSTRUCTED if _is_variable(actual) else None
    if typed.base_variable(actual) is None:
        return _EVALUATED if isinstance(actual, typed.Unary | typed.Binary | typed.IntrinsicCall) else None
    subscripts = actual.subscripts if isinstance(actual, typed.Index) else ()
    if any(isinstance(subscript, typed.Expr) and subscript.rank for subscript in subscripts):
        return _EVALUATED
    needs_contiguous = not isinstance(dummy, Variable) or (
        dummy.form in ("explicit", "assumed-size") or "contiguous" in dummy.attributes
    )
    return _COPIED if needs_contiguous and _has_gaps(actual) else None


def _interval(triplet: typed.Triplet, declared: Interval) -> Interval:
    lower = affine(triplet.lower, {}) if triplet.lower else declared.lower
    return Interval(lower, affine(triplet.upper, {}) if triplet.upper else declared.upper)


def _declared(array: typed.Expr) -> list[Interval]:
    entity = typed.named_entity(array)
    return [Interval(affine(dim.lower, {}), affine(dim.upper, {})) for dim in (entity.dims if entity else ())]


def _has_gaps(section: typed.Expr) -> bool:
    """Provably, unless an array has only one element in a dimension."""
    if isinstance(section, typed.Field | typed.ComplexPart):
        return section.base.rank > 0
    if not isinstance(section, typed.Index):
        return False
    if isinstance(section.base, typed.Field) and section.base.base.rank:
        return True
    is_partial = False
    for subscript, declared in zip(section.subscripts, _declared(section.base), strict=False):
        if not isinstance(subscript, typed.Triplet):
            is_partial |= declared.extent != 1
            continue
        taken = _interval(subscript, declared)
        if taken.extent != 1 and (is_partial or typed.integer_value(subscript.stride) not in (None, 1)):
            return True
        is_partial |= is_less(declared.lower, taken.lower) or is_less(taken.upper, declared.upper)
    return False


def _has_range(target: syntax.Expr) -> bool:
    return isinstance(target, syntax.Apply) and any(
        type(argument) is syntax.Triplet for argument in target.args
    )


def _overlaps(typer: Typer, assignment: Assignment) -> bool:
    """Whether the value reads the target's own section, shifted by less than its length."""
    target = typer.expr(assignment.target)
    if not isinstance(target, typed.Index):
        return False
    for read in typed.walk(typer.expr(assignment.value)):
        if isinstance(read, typed.Index) and read.base == target.base and read != target:
            triples = zip(target.subscripts, read.subscripts, _declared(target.base), strict=False)
            if all(
                mine == theirs or _is_shifted(mine, theirs, declared) for mine, theirs, declared in triples
            ):
                return True
    return False


def _is_shifted(mine: object, theirs: object, declared: Interval) -> bool:
    if (
        not (isinstance(mine, typed.Triplet) and isinstance(theirs, typed.Triplet))
        or mine.stride
        or theirs.stride
    ):
        return False
    first, second = _interval(mine, declared), _interval(theirs, declared)
    shift = difference(first.lower, second.lower)
    return bool(shift) and (first.extent is None or abs(shift or 0) < first.extent)
