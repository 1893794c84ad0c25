"""Lowers one procedure for one side, as a memoised query, so that an edit lowers only what it touches.

`procedure` binds every variable on entry, lowers the body, and then removes what was not used.
`kernels_alone` lowers target regions without the code around them. That is the device filter: host code is
never built for the device, so no pass has to take it out, and placeholders stand for the host's values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import field, replace
from functools import partial

from compiler_core.ir import Label, Module, Op, Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.ir.passes.cleanup import clean_up
from compiler_core.ir.passes.placeholders import take_placeholders_as_arguments
from compiler_core.lower import convention, expressions, statements
from compiler_core.lower.context import Collected, Context, Dispatch, RetractingBuilder, Switch
from compiler_core.lower.expr import calls, declarations, designators, lifetime, procedure_values
from compiler_core.lower.intrinsics import ieee_modes
from compiler_core.lower.mangling import entry_symbol, procedure_symbol
from compiler_core.lower.omp import target
from compiler_core.lower.stmt import selecting, statics, variables
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Storage,
    Unavailable,
    dereference,
    described_array,
    is_global,
    spilled,
)
from compiler_core.lower.types import has_descriptor, has_finaliser, parameter_type, stored_type
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import Simple, UnitId
from compiler_core.pft.outline import contained
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import mutable, unique
from compiler_core.results import Side
from compiler_core.sema.declared_at import declaration_of
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.program import entry_signatures, unit_signature, unit_typer
from compiler_core.sema.storage_areas import storage_areas
from compiler_core.sema.symbols import Signature, Symbol, Variable
from compiler_core.sema.types import DUMMIES, Owner, RecordRef
from compiler_core.sema.usage import unit_usage
from compiler_core.syntax.declarations import Header
from compiler_core.syntax.statements import Action, action_of

_REQUIREMENTS = {"reverse_offload", "unified_address", "unified_shared_memory", "dynamic_allocators"}
_NO_SIGNATURE = Signature((), None, frozenset(), None)
_DISPATCH = Dispatch(
    expressions.value,
    expressions.elements,
    expressions.place,
    calls.emit,
    statements.statement,
    statements.body,
)


@unique
class Lowered:
    module: Module
    """The function, and the globals, recipes and declarations that it uses."""
    function: Op
    problems: tuple[tuple[Loc, str], ...]
    callees: tuple[UnitId, ...]
    targets: dict[int, Op]
    """By the index of the directive."""
    stand_ins: dict[Op, tuple[Loc, str]]
    warnings: tuple[tuple[Loc, str], ...]
    switches: tuple[Switch, ...]
    dynamic_types: tuple[RecordRef, ...]


def start(db: Database, unit: UnitId, side: Side) -> Context:
    builder = RetractingBuilder(Module(device=side == "device"))
    builder.loc = Loc(unit, 0)
    return Context(db, builder, unit, side, unit_typer(db, unit), _DISPATCH, Collected())


def finish(ctx: Context, function: Op, *others: Op) -> Lowered:
    found = ctx.collected
    problems = tuple(dict.fromkeys(found.problems))
    module = clean_up(ctx.b.module, function, *others)
    module.requirements = _REQUIREMENTS & ctx.typer.scope.requirements
    module.only_for_nvidia = set(found.only_for_nvidia)
    return Lowered(
        module,
        function,
        problems,
        tuple(found.callees),
        found.targets,
        found.stand_ins,
        tuple(dict.fromkeys(found.warnings)),
        tuple(found.switches),
        tuple(found.dynamic_types),
    )


@mutable
class _Parameters:
    """Those that cannot be lowered get an opaque address, and are refused where they are used."""

    values: list[Value]
    of: dict[Variable, Value]
    returns: ir.Type | None
    result: Variable | None = None
    refusals: list[Unsupported] = field(default_factory=list)


def _parameters(ctx: Context, signature: Signature) -> _Parameters:
    found = _Parameters([], {}, None, signature.result)
    captured = convention.captures(ctx.db, ctx.unit)

    def refused(symbol: Symbol, refusal: Unsupported) -> None:
        owner = symbol.owner if isinstance(symbol, Variable) else Owner(ctx.unit)
        found.refusals.append(Unsupported(declaration_of(ctx.db, owner, symbol.name), refusal.message))

    for symbol in (*signature.dummies, *captured):
        try:
            (variable,) = convention.data_dummies(ctx, replace(signature, dummies=(symbol,)))
            type_ = (convention.capture_type if variable in captured else parameter_type)(ctx, variable)
            found.of[variable] = Value(type_, variable.name)
            found.values.append(found.of[variable])
        except Unsupported as refusal:
            refused(symbol, refusal)
            found.values.append(Value(ir.Ref(ir.I8), symbol.name))
    try:
        found.returns = convention.result_type(ctx, signature)
    except Unsupported as refusal:
        assert signature.result
        refused(signature.result, refusal)
    return found


def _enter(ctx: Context, parameters: _Parameters, cleanup: ExitStack) -> Context:
    captured = convention.captures(ctx.db, ctx.unit)
    optional = {v: argument for v, argument in parameters.of.items() if "optional" in v.attributes}
    ctx = replace(ctx, presence={v: ctx.b.is_present(argument) for v, argument in optional.items()})

    def storage(inner: Context, variable: Variable) -> Storage:
        argument = parameters.of.get(variable)
        if variable in captured:
            convention.capture_type(inner, variable)
            assert argument is not None
            if variable in optional and (variable.rank or has_descriptor(variable)):
                argument = variables.present_or_empty(ctx, argument, ctx.presence[variable])
            if variable.rank and not variable.is_indirect:
                return described_array(ctx.b, argument, None, variable.form == "explicit", variable.name)
            return declarations.stored_at(inner, variable, argument)
        if "result" in variable.attributes and len(results) > 1 and variable in results:
            return _shared_result(inner, variable, results)
        if "dummy" not in variable.attributes:
            return variables.own(cleanup, inner, variable)
        if argument is None:
            return _not_passed(inner, variable, cleanup)
        return variables.dummy(inner, variable, argument, cleanup)

    results = _results(ctx, parameters)

    usage = unit_usage(ctx.db, ctx.unit)
    passed_on = [
        v
        for callee in (*usage.internal_callees, *_closed_over(ctx))
        for v in convention.captures(ctx.db, callee)
    ]
    outside_constructs = (
        v for v in usage.variables if v.owner.construct in (None, DUMMIES) or v.owner.unit != ctx.unit
    )
    closures = map(convention.closure_variable, _closed_over(ctx))
    needed = [*parameters.of, *results, *outside_constructs, *passed_on, *closures, *_finalised(ctx)]
    ctx = variables.bind_all(ctx, needed, storage)
    return replace(ctx, originals=ctx.storage, shared=frozenset(filter(is_global, ctx.storage)))


def _results(ctx: Context, parameters: _Parameters) -> list[Variable]:
    """Of a function and its entries, starting with the one that is running."""
    signatures = unit_signature(ctx.db, ctx.unit), *entry_signatures(ctx.db, ctx.unit).values()
    results = parameters.result, *(signature.result for signature in signatures if signature)
    return list(dict.fromkeys(filter(None, results)))


def _shared_result(ctx: Context, variable: Variable, results: Sequence[Variable]) -> Storage:
    """They are one variable if they are declared alike. Otherwise they are numbers that share storage."""
    first = results[0]
    if len({(result.type, result.dims, result.is_indirect) for result in results}) == 1:
        return ctx.storage_of(first) if variable != first else variables.local(ctx, first, None, ExitStack())
    if any(
        result.rank or result.is_indirect or result.type.category in ("character", "derived")
        for result in results
    ):
        ctx.refuse(f"the result `{variable.name}` is unlike that of another entry")
    largest = (
        ir.Complex(ir.Float(128)) if any(result.type.kind > 8 for result in results) else ir.Complex(ir.F64)
    )
    room = (
        ctx.b.alloca(largest, "results")
        if variable == first
        else designators.storage_address(ctx, ctx.storage_of(first))
    )
    return Cell(ctx.b.convert(room, ir.Ref(stored_type(ctx, variable))))


def _not_passed(ctx: Context, dummy: Variable, cleanup: ExitStack) -> Storage:
    """A dummy of another entry. No statement that runs may use it, but bounds may read it on entry."""
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    held = ir.pointee(type_) if isinstance(type_, ir.Ref) else None
    if isinstance(type_, ir.Box):
        nothing = b.empty_box(type_)
    elif isinstance(held, ir.Integer | ir.Box):
        nothing = spilled(b, b.empty_box(held) if isinstance(held, ir.Box) else b.zero(held), dummy.name)
    else:
        nothing = b.zero(type_)
    plain = replace(dummy, attributes=dummy.attributes - {"intent(out)", "optional"})
    return variables.dummy(ctx, plain, nothing, cleanup)


def _finalised(ctx: Context) -> Iterator[Variable]:
    """A local variable is finalised even if no statement uses it."""
    for symbol in ctx.typer.scope.symbols.values():
        is_local = (
            isinstance(symbol, Variable) and symbol.owner == ctx.typer.scope.owner and not symbol.is_static
        )
        if isinstance(symbol, Variable) and is_local and symbol.type.record and not symbol.is_indirect:
            with suppress(Unsupported):
                yield from [symbol] * has_finaliser(ctx, symbol.type)


def _closed_over(ctx: Context) -> list[UnitId]:
    inner = contained(ctx.db, ctx.unit)
    return convention.closed_over(ctx.db, ctx.unit, [ctx.unit, *inner]) if inner else []


def _make_closures(ctx: Context) -> Context:
    def make(procedure: UnitId, inner: Context, variable: Variable) -> Storage:
        cell = ctx.storage_of(variable)
        assert isinstance(cell, Cell)
        ctx.b.store(procedure_values.closure(ctx, procedure), cell.address)
        return cell

    made = ctx
    for procedure in _closed_over(ctx):
        made = variables.bind_all(made, [convention.closure_variable(procedure)], partial(make, procedure))
    return replace(made, originals=made.storage)


def _returns_early(db: Database, unit: UnitId) -> bool:
    written = (statement_of(node) for node in nodes_in(unit_tree(db, unit).body))
    actions = (action_of(statement) for statement in written)
    return any(isinstance(action, Action) and action.keyword == "return" for action in actions)


def _return(ctx: Context, result: Variable | None, type_: ir.Type | None) -> None:
    def load() -> Value:
        assert result is not None
        storage = ctx.storage_of(result)
        assert isinstance(storage, Cell | ArrayPlace | Indirect)
        if isinstance(type_, ir.Box) and not isinstance(storage, Indirect):
            place, storage = storage, Indirect(ctx.b.alloca(type_, "result"), contiguous=True)
            lifetime.allocate_like(ctx, None, storage, place)
            lifetime.copy_bytes(ctx, place, dereference(ctx.b, storage))
        return ctx.b.load(storage.base if isinstance(storage, ArrayPlace) else storage.address)

    if not (result and type_):
        ctx.b.return_()
        return
    is_refused = isinstance(ctx.storage.get(result), Unavailable)
    with ctx.b.at(declaration_of(ctx.db, result.owner, result.name) if is_refused else ctx.b.loc):
        ctx.b.return_(ctx.attempt_value(type_, load))


def _function(ctx: Context, symbol: str, signature: Signature, entry: str = "") -> Op:
    """Each `entry` has a function of its own, with the whole body."""
    db, unit, tree = ctx.db, ctx.unit, unit_tree(ctx.db, ctx.unit)
    parameters, result = _parameters(ctx, signature), signature.result
    with ctx.b.function(
        symbol, parameters.values, parameters.returns, device_type(db, unit) or ctx.device_type
    ) as function:
        with ExitStack() as cleanup:
            ieee_modes.enter_procedure(ctx, tree.body, cleanup)
            for refusal in parameters.refusals:
                with ctx.b.at(refusal.loc):
                    ctx.opaque(refusal)
            ctx = _make_closures(_enter(replace(ctx, areas={}), parameters, cleanup))
            way = convention.alternate_return(unit)
            if any(
                map(
                    convention.has_alternate_returns,
                    (signature, unit_signature(db, unit) or signature, *entry_signatures(db, unit).values()),
                )
            ):
                ctx = ctx.binding({way: Cell(spilled(ctx.b, ctx.b.zero(ir.I32), way.name))})
            result = way if convention.has_alternate_returns(signature) else result
            ctx = replace(ctx, leave=Label("return") if _returns_early(db, unit) else None)
            # An entry among the declarations starts at the first statement.
            late = (node.stmt for node in tree.body if isinstance(node, Simple) and entry)
            if any(isinstance(header, Header) and header.name and header.name.id == entry for header in late):
                ctx = replace(ctx, entry=(entry, label := Label(entry)))
                ctx.b.br(label)
            ctx.body(tree.body, tree.end_label)
            if ctx.leave:
                ctx.b.place(ctx.leave)
        _return(ctx, result, parameters.returns)
    return function


@query
def procedure(db: Database, key: tuple[UnitId, Side]) -> Lowered:
    unit, ctx = key[0], start(db, *key)
    for problem in unit_tree(db, unit).problems:
        ctx.collected.problems.append(
            (ctx.at(problem.index), statements.unparsed(problem.code, problem.message))
        )
    function = _function(ctx, procedure_symbol(db, unit), unit_signature(db, unit) or _NO_SIGNATURE)
    entries = entry_signatures(db, unit)
    others = [
        _function(ctx, entry_symbol(db, unit, name), signature, name)
        for name, signature in entries.items()
        if not device_constructs(db, unit)  # A kernel can be in only one function.
    ]
    return finish(ctx, function, *others)


@query
def initialised_blocks(db: Database, unit: UnitId) -> Lowered:
    """The common blocks to which the unit gives values."""
    ctx = start(db, unit, "host")
    with ctx.b.function("", ()) as function:
        for area in storage_areas(db, unit).values():
            given = (
                variable for variable in area.offsets if variable.initial or "data" in variable.attributes
            )
            if area.common is not None and (variable := next(given, None)):
                lifetime.at_declaration(ctx, variable, partial(statics.define_area, ctx, variable))
    return finish(ctx, function, *(op for op in ctx.b.module.symbols.values() if op.name == "fir.global"))


@query
def kernels_alone(db: Database, key: tuple[UnitId, Side, tuple[int, ...]]) -> Lowered:
    """A function of only the target regions at these statements, without the host code around them."""
    unit, side, indexes = key
    return _alone(start(db, unit, side), indexes)


@query
def host_sketch(db: Database, key: tuple[UnitId, int]) -> Lowered:
    """The launch and the nest of one kernel. It is for reading only."""
    return _alone(replace(start(db, key[0], "host"), sketched=True), key[1:])


def _alone(ctx: Context, indexes: tuple[int, ...]) -> Lowered:
    db, unit, side = ctx.db, ctx.unit, ctx.side
    signature = unit_signature(db, unit) or _NO_SIGNATURE
    parameters = _parameters(ctx, signature) if side == "host" else _Parameters([], {}, None)
    with ctx.b.function(procedure_symbol(db, unit), parameters.values) as function:
        # Nothing closes the stack: the variables' end is among the host code that is left out.
        ctx = _enter(ctx, parameters, ExitStack()) if side == "host" else replace(ctx, detached=True)
        for index in indexes:
            with ctx.b.at(ctx.at(index)):
                body = unit_tree(db, unit).body if side == "host" else ()
                target.region(selecting.around(ctx, body, index), index)
    if side == "device":
        take_placeholders_as_arguments(function)
    return finish(ctx, function)


@query
def resident_variables(db: Database, key: tuple[UnitId, Side]) -> tuple[Op, ...]:
    """The globals of the unit's `declare target` variables, which exist even if nothing uses them."""
    ctx = start(db, *key)
    own = (
        symbol
        for symbol in ctx.typer.scope.symbols.values()
        if isinstance(symbol, Variable) and symbol.owner.unit == ctx.unit
    )
    with ctx.b.function("", ()):
        variables.bind_all(
            ctx, (variable for variable in own if "declare target" in variable.attributes), statics.global_
        )
    return tuple(op for op in ctx.b.module.symbols.values() if op.name == "fir.global")
