"""Works out how to call a kernel: its `Signature`, from its plan and its IR.

The IR gives each argument's type and layout. The plan adds what the IR leaves to the host: which way data
moves, and the declared bounds. Those become formulas, so `real :: a(0:n)` has the shape `["a.extent1"]`, and
that hidden argument is computed as `["+", "n", 1]`.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce

from compiler_core.codegen import entries
from compiler_core.codegen.llvm_types import REAL_KINDS, descriptor_attribute, type_code
from compiler_core.codegen.products import DeviceCode, KernelCode, MemoryNeed
from compiler_core.codegen.signature import Datum, Direction, Formula, Launch, Need, Signature, distinct
from compiler_core.codegen.targets import MAX_THREADS, USUAL_THREADS
from compiler_core.ir import Module, Op
from compiler_core.ir import types as t
from compiler_core.ir.sizes import layout_of
from compiler_core.lower.modules import Linked
from compiler_core.lower.omp.arguments import bound_keys
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import DeviceConstruct, device_constructs
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.query import Database
from compiler_core.sema import typed
from compiler_core.sema.layout_rules import aligned
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Bounds, Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax.expressions import Expr as Syntax

_HIDDEN = regex(r"(\w+)\.(lb|extent|present)(\d*)")


def signature(db: Database, kernel: DeviceConstruct, linked: Linked, code: DeviceCode) -> Signature:
    plan, [emitted] = unit_plans(db, kernel.unit).kernels[kernel.index], code.kernels
    typer = Typer(unit_typer(db, kernel.unit).program, plan.scope)
    target = linked.targets[Loc(kernel.unit, kernel.index)]
    indices = [other.index for other in device_constructs(db, kernel.unit) if other.is_kernel]
    symbols = linked.module.symbols
    return {
        "short_name": distinct([kernel.unit.name or "main"] * len(indices))[indices.index(kernel.index)],
        "arguments": _arguments(plan, linked.module, target, emitted),
        "globals": [_global(symbols[name]) for name in code.variables if name in symbols],
        "launch": _launch(typer, plan, emitted, 64 if code.arch.startswith("gfx9") else 32),
    }


def _arguments(plan: KernelPlan, module: Module, target: Op, emitted: KernelCode) -> list[Datum]:
    maps = {op.result: op for op in module.walk() if op.name == "omp.map.info"}
    passed = entries.roots(maps, (*target.bound("map_entries"), *target.bound("has_device_addr")))
    found: list[Datum] = []
    types = (t.INDEX, *(t.pointee(entry.inner.type) for entry, _ in passed))
    for argument, type_ in zip(emitted.arguments, types, strict=True):
        found.append(_datum(argument.name, type_))
        found[-1].update({"type": argument.type, "passing": argument.passing, "direction": "in"})
    found[0].update({"element": "type(c_ptr)", "direction": "none"})

    waiting = _treatments(plan)
    variables = {treatment.variable for treatment in waiting}
    hidden: dict[Hashable, str] = {}
    declared: list[tuple[Datum, Variable]] = []
    for datum, name in zip(found[1:], distinct(datum["name"] for datum in found[1:]), strict=True):
        if parts := _HIDDEN.fullmatch(datum["name"]):
            # The hidden arguments of a variable follow it, if it is passed itself.
            namesakes = [variable for variable in variables if variable.name == parts[1]]
            variable = next((v for _, v in reversed(declared) if v in namesakes), namesakes[0])
            key, datum["computed_as"] = _hidden(variable, parts[2], int(parts[3] or 0) - 1)
            hidden[key] = name
        else:
            treatment = next(other for other in waiting if other.variable.name == datum["name"])
            waiting.remove(treatment)
            datum["direction"] = "in" if datum["passing"] == "value" else _direction(treatment)
            declared.append((datum, treatment.variable))
    for datum, variable in declared:
        _add_declaration(datum, variable, hidden)
    return found


def _treatments(plan: KernelPlan) -> list[Treatment]:
    """Of all that may be an argument, in the order of the arguments."""
    passed = [other for other in plan.treatments if other.kind not in ("declare target", "private")]
    leaves = (leaf for construct in plan.target.walk() for leaf in construct.leaves)
    copied = dict.fromkeys(private.variable for leaf in leaves for private in leaf.privates)
    copied |= dict.fromkeys(other.variable for other in plan.treatments if other.kind == "private")
    known = {other.variable for other in passed}
    return passed + [Treatment(variable, "private") for variable in copied if variable not in known]


def _direction(treatment: Treatment) -> Direction:
    if treatment.kind != "map":
        return "private" if treatment.kind in ("private", "firstprivate") else "resident"
    types = {item.map_type for item in treatment.items}
    if types == {"to"}:
        return "in"
    if types == {"from"}:
        # The rest of a variable must outlast the copying of a part.
        return "out" if all(isinstance(item.designator, typed.Var) for item in treatment.items) else "inout"
    return "inout" if types & {"to", "from", "tofrom"} else "resident"


def _hidden(variable: Variable, kind: str, dimension: int) -> tuple[Hashable, Formula]:
    if kind == "present":
        return variable, ["present", variable.name]
    lower, extent = bound_keys(variable, dimension)
    bounds = variable.dims[dimension]
    return (lower, _formula(bounds.lower)) if kind == "lb" else (extent, _extent(bounds))


def _add_declaration(datum: Datum, variable: Variable, hidden: dict[Hashable, str]) -> None:
    if "optional" in variable.attributes:
        datum["optional"] = True
    if "contiguous" in variable.attributes:
        datum["contiguous"] = True
    if variable.is_indirect or len(variable.dims) != datum["rank"]:
        return
    for n, bounds in enumerate(variable.dims):
        lower, extent = bound_keys(variable, n)
        datum["lower_bounds"][n] = hidden.get(lower) or (_formula(bounds.lower) if bounds.lower else 1)
        datum["shape"][n] = hidden.get(extent) or _extent(bounds)


def _global(definition: Op) -> Datum:
    symbol = definition.attributes["symbol"]
    found = _datum(re.split("[A-Z]", symbol)[-1] or symbol, definition.attributes["type"])
    found.update({"symbol": symbol, "direction": "resident"})
    return found


def _datum(name: str, type_: t.Type) -> Datum:
    held = t.pointee(type_) if isinstance(type_, t.Box) else type_
    element, rank = t.element_of(held), t.rank_of(held)
    is_known = t.has_static_size(element) and not (isinstance(element, t.Untyped) or _is_opaque(element))
    found: Datum = {
        "name": name,
        "passing": "descriptor" if isinstance(type_, t.Box) else "pointer",
        "element": _spelling(element),
        "element_bytes": layout_of(element).size if is_known else None,
        "rank": rank,
        "shape": [*held.extents] if isinstance(held, t.Array) else [],
        "lower_bounds": [None] * rank,
    }
    if isinstance(type_, t.Box):
        found["descriptor"] = {
            "bytes": layout_of(type_).size,
            "type": type_code(element),
            "attribute": descriptor_attribute(type_),
        }
        if isinstance(type_, t.Class):
            found["descriptor"]["dynamic_type"] = t.type_id(element)
    if isinstance(element, t.RecordType) and element.fields and found["element"] != "type(c_ptr)":
        found["components"] = list(_components(element.fields))
    return found


def _is_opaque(element: t.Type) -> bool:
    return isinstance(element, t.RecordType) and element.fields is None


def _components(fields: Sequence[tuple[str, t.Type]]) -> Iterator[Datum]:
    end = 0
    for name, type_ in fields:
        layout, component = layout_of(type_), _datum(name, type_)
        component["offset"] = aligned(end, layout.alignment)
        end = component["offset"] + layout.size
        if not name.startswith("padding."):
            yield component


def _spelling(element: t.Type) -> str:
    match element:
        case t.Integer(bits):
            return f"integer({bits // 8})"
        case t.Float(bits):
            return f"real({REAL_KINDS.get(bits, bits // 8)})"
        case t.Complex(part):
            return _spelling(part).replace("real", "complex")
        case t.Logical(kind):
            return f"logical({kind})"
        case t.Char(length):
            return f"character({'*' if length is None else length})"
        case t.RecordType(name):
            return f"type({name.rpartition('T')[2]})"
    return "type(*)" if isinstance(element, t.Untyped) else "type(c_ptr)"


def _formula(expr: typed.Expr | None) -> Formula:
    if expr is None or expr.rank or expr.type.category != "integer":
        return None
    match expr:
        case typed.Var():
            return expr.variable.name
        case typed.Unary(operator="-"):
            return _operation("-", 0, _formula(expr.operand))
        case typed.Unary():
            return _formula(expr.operand)
        case typed.Binary(operator="+" | "-" | "*" | "/"):
            return _operation(expr.operator, _formula(expr.left), _formula(expr.right))
        case typed.IntrinsicCall(name="min" | "max"):
            return _operation(expr.name, *map(_formula, filter(None, expr.arguments)))
        case typed.IntrinsicCall(name="int"):
            return _formula(expr.arguments[0])
        case typed.IntrinsicCall(name="size", arguments=(typed.Var() as array, dimension, *_)):
            return _operation("size", array.variable.name, *[_formula(dimension)] * bool(dimension))
    return typed.integer_value(expr)


def _operation(operator: str, *operands: Formula) -> Formula:
    match operator, *operands:
        case _ if None in operands:
            return None
        case "+" | "-", int(left), int(right):
            return left + right if operator == "+" else left - right
        case ("+" | "-", only, 0) | ("*" | "/", only, 1) | ("*", 1, only) | ("min", only):
            return only
    return [operator, *operands]


def _count(lower: Formula, upper: Formula, step: Formula = 1) -> Formula:
    """It is below 0 for some empty ranges."""
    if isinstance(lower, int) and isinstance(step, int):
        return _operation("/", _operation("+", upper, step - lower), step)
    return _operation("/", _operation("+", _operation("-", upper, lower), step), step)


def _extent(bounds: Bounds) -> Formula:
    count = _count(_formula(bounds.lower), _formula(bounds.upper))
    return max(count, 0) if isinstance(count, int) else count


def _launch(typer: Typer, plan: KernelPlan, emitted: KernelCode, warp: int) -> Launch:
    clauses = [(clause.name, clause.value) for clause in plan.host_clauses]
    own = plan.target.leaves[0].leaf.all("thread_limit")
    clauses += [(clause.name, clause.args[0]) for clause in own if isinstance(clause.args[0], Syntax)]
    values = {name: _formula(typer.expr(value)) for name, value in clauses}
    has_teams = any("teams" in construct.names for construct in plan.target.walk())
    num_teams = values.pop("num_teams", 0 if has_teams else 1)
    limit = _operation("min", *values.values()) if values else 0

    loops = plan.host_loops.nest.shared if plan.host_loops else ()
    counts = [_operation("/", _count(*map(_formula, loop.limits)), loop.tile or 1) for loop in loops]
    iterations = reduce(lambda left, right: _operation("*", left, right), counts) if counts else None

    workers = max(USUAL_THREADS, emitted.threads_wanted or 0)
    workers = min([value for value in values.values() if isinstance(value, int) and value > 0] or [workers])
    threads = workers = 1 if emitted.threads_wanted is None else min(workers, MAX_THREADS)
    if emitted.execution == "generic":
        threads = min(workers, MAX_THREADS - 1) // warp * warp + 1
    return {
        "threads": threads,
        "iterations": iterations,
        "iterations_per_team": workers if emitted.spreads_trips else 1,
        "num_teams": num_teams,
        "thread_limit": limit,
        "num_threads": emitted.threads_wanted,
        "spreads_iterations": emitted.spreads_trips,
        "calls_host": emitted.calls_host,
        "heap": list(map(_need, emitted.memory.heap)),
        "stack": list(map(_need, emitted.memory.stack)),
        "stack_is_unbounded": emitted.memory.is_stack_unbounded,
    }


def _need(need: MemoryNeed) -> Need:
    return {"name": need.name, "bytes": need.size, "for_team": need.is_for_team}
