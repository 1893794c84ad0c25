"""Whether a device can run a loop's statements, and the flow tree shows all that they do.

Statements are allowed by their kind, so one that nobody thought of is refused. The procedures that the loop
calls are held to the same list, to any depth.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import callee_of, is_library, why_unknown
from compiler_core.flow.access.effects import accesses, effects_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Invocation, Place, Step
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import entry_names, specification, unit_tree
from compiler_core.porting.nests.storage import has_final, has_fixed_size
from compiler_core.porting.places import Placed, placed_in, refusal, switched_off
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal, Span
from compiler_core.sema import typed
from compiler_core.sema.call_graph import is_recursive
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.mentions import statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Procedure, Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import Type
from compiler_core.sema.usage import unit_usage
from compiler_core.spec.names import AttributeName
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.tree import Node, children, walk
from compiler_core.xref.positions import extent_of, unit_extent

_PLAIN = (
    stmt.Assignment, stmt.Call, stmt.Jump, stmt.Goto, stmt.Do, stmt.IfThen, stmt.Else, stmt.Where,
    stmt.ElseWhere, stmt.WhereStatement, stmt.Forall, stmt.ForallStatement, stmt.Associate, stmt.BlockStart,
    stmt.Format,
)  # fmt: skip
_SPECIAL: frozenset[AttributeName] = frozenset(
    {"volatile", "threadprivate", "codimension", "cray pointee", "device", "managed"}
)
_WIDEST_KIND = 8


class Reach(NamedTuple):
    """What a loop needs on the device beside its own statements."""

    callees: tuple[UnitId, ...]
    globals: dict[Variable, Access]
    """Those that the callees name themselves, each with its first use."""


def reach_of(db: Database, loop: Placed, body: tree.Body) -> Reach:
    """`body` is the loop in the flow tree. Raises `Refusal` for the first statement that is in the way."""
    unit, node = loop.loc.unit, loop.node
    _refuse_other_builds(db, extent_of(db, unit, node.index, pft.last_index(node)))
    callees = dict.fromkeys(_vetted(db, unit, placed_in(loop.typer, (node,), loop.around), body))
    found: dict[Variable, Access] = {}
    pending = list(callees)
    for callee in pending:
        _refuse_procedure(db, callee)
        flow = unit_flow(db, callee).body
        statements = placed_in(unit_typer(db, callee), unit_tree(db, callee).body, ())
        added = dict.fromkeys(
            inner for inner in _vetted(db, callee, statements, flow) if inner not in callees
        )
        callees |= added
        pending += added
        for access in _outside_uses(db, callee, flow):
            found.setdefault(access.place.root, access)
    return Reach(tuple(callees), found)


def _refuse_other_builds(db: Database, extent: Span) -> None:
    for span, _ in switched_off(db, extent):
        raise Refusal(
            Note(span, "the preprocessor skips this line, so what it does in another build is unknown")
        )


def _refuse_procedure(db: Database, unit: UnitId) -> None:
    if is_recursive(db, unit):
        raise refusal(db, Loc(unit, 0), f"`{unit.name}` is recursive, and a device's stack is small")
    if entry_names(db, unit) or specification(db, unit).broken:
        raise refusal(db, Loc(unit, 0), f"`{unit.name}` has an `entry` or an error, so it cannot be followed")
    _refuse_other_builds(db, unit_extent(db, unit))


def _outside_uses(db: Database, unit: UnitId, body: tree.Body) -> Iterator[Access]:
    for access in _uses(db, unit, body):
        root = access.place.root
        if root.common is not None:
            raise refusal(db, access.loc, f"`{root.name}` is in a common block; pass it as an argument")
        if root.owner.unit == unit:
            if root.is_static and access.mode == "write":
                raise refusal(db, access.loc, f"`{root.name}` is saved, so all iterations would share it")
            if "dummy" not in root.attributes and has_final(unit_typer(db, unit), root.type):
                raise refusal(
                    db, access.loc, f"`{root.name}` has a final procedure, which cannot be followed"
                )
        elif unit_kind(db, root.owner.unit) in ("module", "submodule"):
            yield access
        elif not unit.host or unit_kind(db, unit.host) != "module":
            message = f"`{unit.name}` takes `{root.name}` from its host; pass it as an argument"
            raise refusal(db, access.loc, message)


def _uses(db: Database, unit: UnitId, body: tree.Body) -> Iterator[Access]:
    """After the accesses come the variables that only a declared bound or an inquiry names."""
    for step, _ in tree.steps(body):
        yield from accesses(db, unit, step)
        for call in _calls(step):
            yield from (argument.access for argument in call.arguments if argument and argument.access)
    for variable in unit_usage(db, unit).variables:
        if not (variable.rank and constant_shape(variable)):
            yield Access(Place(variable), "read", Loc(unit, 0))


def _calls(step: Step) -> Iterator[Invocation]:
    return (event for event in step.events if isinstance(event, Invocation))


def _vetted(db: Database, unit: UnitId, statements: Iterable[Placed], body: tree.Body) -> Iterator[UnitId]:
    """The procedures that the statements call."""
    steps: dict[int, list[Step]] = {}
    for step, _ in tree.steps(body):
        steps.setdefault(step.index, []).append(step)
    for statement in statements:
        own = steps.get(statement.node.index, [])
        calls = [call for step in own for call in _calls(step)]
        if why := _fault(statement, calls):
            raise refusal(db, statement.loc, why)
        for call in calls:
            yield _callee(db, unit, call)
        for access in (event for step in own for event in step.events if isinstance(event, Access)):
            if access.mode not in ("read", "write"):
                raise refusal(db, access.loc, f"what happens to `{access.place}` here cannot be followed")


def _callee(db: Database, unit: UnitId, call: Invocation) -> UnitId:
    callee = None if call.is_indirect or is_library(call) else callee_of(db, unit, call.procedure)
    called = effects_of(db, unit, call) if callee else None
    if callee is None or called is None:
        why = "which may give other results on a device" if is_library(call) else why_unknown(db, unit, call)
        raise refusal(db, call.loc, f"this calls `{spelling(db, call.loc)}`, {why}")
    for effect in called.summary.effects if call.is_function else ():
        # The flow tree takes the values of integers to outlast an expression.
        if effect.mode != "read" and effect.place.entity.type.category == "integer" and not effect.place.rank:
            raise refusal(db, call.loc, f"the function `{call.name}` changes `{effect.place}`")
    return callee


def _fault(statement: Placed, calls: list[Invocation]) -> str:
    node, typer = statement.node, statement.typer
    whole = statement_of(node)
    action = stmt.action_of(whole)
    match action:
        case None | stmt.Action("continue" | "return") | stmt.Select("case") | stmt.Case("case"):
            pass
        case Directive(leaves=("simd",) | ("atomic",)):
            return ""
        case Directive():
            return f"the `{action.name}` directive would end up inside a kernel"
        case stmt.Io(keyword) | stmt.Action(keyword):
            return f"the `{keyword}` statement belongs on the host"
        case stmt.Allocate():
            return "the `allocate` statement belongs on the host"
        case stmt.Call(syntax.Name(name)) if not calls or calls[-1].is_function:
            return f"the intrinsic `{name}` belongs on the host"
        case _ if isinstance(node, pft.BrokenConstruct) or not isinstance(action, _PLAIN):
            return "this statement cannot be followed in a kernel"
    control = action.control if isinstance(action, stmt.Do | stmt.Forall | stmt.ForallStatement) else None
    if isinstance(control, stmt.Concurrent):
        typer = concurrent_typer(typer, control, node.index)
    known = {call.procedure for call in calls}
    for written in _expressions(whole):
        if any(isinstance(part, syntax.Coindexed) for part in walk(written)):
            return "a device cannot reach other images"
        for part in typed.walk(typer.expr(written)):
            if why := _value_fault(part, known):
                return why
    assignment = action.action if isinstance(action, stmt.WhereStatement | stmt.ForallStatement) else action
    return _assignment_fault(typer, assignment) if isinstance(assignment, stmt.Assignment) else ""


def _expressions(node: Node | None) -> Iterator[syntax.Expr]:
    """The outermost ones that have a value."""
    match node:
        case stmt.Call(args=parts):
            inner: Iterable[Node] = parts
        case stmt.Association(selector=selector):
            inner = (selector,)
        case stmt.Concurrent(ranges=ranges, mask=mask):
            inner = (*ranges, mask) if mask else ranges
        case syntax.Keyword() | syntax.Triplet():
            inner = children(node)
        case _ if isinstance(node, syntax.Expr):
            yield node
            return
        case _:
            inner = children(node) if node else ()
    for child in inner:
        yield from _expressions(child)


def _value_fault(value: typed.Expr, known: set[Procedure | None]) -> str:
    variable = value.variable if isinstance(value, typed.Var) else None
    if isinstance(value, typed.Invalid):
        return value.type.reason or "an expression here is not understood"
    if isinstance(value, typed.Call) and value.procedure not in known:
        return f"this calls `{value.procedure.name}` from an operator, a mask or a statement function"
    if isinstance(value, typed.ProcedureValue):
        return "a procedure is passed here, and a device cannot call it through its address"
    if variable and (special := variable.attributes & _SPECIAL):
        return f"`{variable.name}` is {min(special)}"
    if value.type.polymorphic and variable:
        return f"`{variable.name}` is polymorphic, and compilers do not map such variables alike"
    if not isinstance(value, typed.Const) and not _suits_a_device(value.type):
        what = "strings" if value.type.category == "character" else f"`{value.type}`"
        return f"this works with {what}, which GPUs mostly lack"
    return ""


def _suits_a_device(type_: Type) -> bool:
    return type_.category != "character" and type_.kind <= _WIDEST_KIND


def _assignment_fault(typer: Typer, assignment: stmt.Assignment) -> str:
    target, value = typer.expr(assignment.target), typer.expr(assignment.value)
    entity = typed.named_entity(target)
    if entity and "allocatable" in entity.attributes and value.rank:
        return f"this assignment may allocate `{entity.name}` anew; give it subscripts, as in `(:)`"
    if (
        target.type.is_numeric and value.type.is_numeric
    ) or target.type.category == value.type.category == "logical":
        return ""
    record = typer.record_of(target.type)
    is_plain = record and not (record.generics or record.finals) and has_fixed_size(typer, target.type)
    is_copy = is_plain and target.type == value.type and not typer.scope.lookup("assignment(=)")
    return "" if is_copy else "this assignment may call a procedure, or allocate"
