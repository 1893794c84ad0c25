"""The intrinsic subroutines that the host serves, and the usual extensions among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, scalars
from compiler_core.lower.intrinsics.rules import presence
from compiler_core.lower.io import services
from compiler_core.records import NamedTuple
from compiler_core.sema.arguments import in_dummy_order
from compiler_core.sema.calls import actuals_of
from compiler_core.sema.typed import Expr
from compiler_core.syntax.expressions import Expr as Syntax

_NANOSECONDS, _MILLISECONDS = 10**9, 10**3


class _Dummy(NamedTuple):
    name: str
    categories: str
    rank: int | None = 0
    changes: bool = True
    optional: bool = True
    elements: int = 0
    """How many of a vector's elements are used, which tells the service their kind."""


def _input(name: str, categories: str, optional: bool = False) -> _Dummy:
    return _Dummy(name, categories, changes=False, optional=optional)


def _elements_used(ctx: Context, size: Value, dummy: _Dummy) -> Value:
    if size.constant is not None and size.constant < dummy.elements:
        ctx.refuse(f"`{dummy.name}` needs at least {dummy.elements} elements")
    return ctx.b.binary("arith.minsi", size, dummy.elements)


def _pass_on(service: str, ctx: Context, dummies: Sequence[_Dummy], *arguments: Expr | None) -> None:
    """For a service that takes the subroutine's own arguments."""
    operands: list[services.Span | Value] = []
    with ExitStack() as cleanup:
        for dummy, given in zip(dummies, arguments, strict=True):
            if given is None:
                operands.append(services.absent(ctx))
            elif not (dummy.changes or dummy.rank or dummy.categories in ("character", "logical")):
                operands.append(ctx.value(given))
            else:
                span = services.span(ctx, given, cleanup, dummy.changes)
                if is_present := presence(ctx, given):
                    null = ctx.b.zero(span.address.type)
                    span = span._replace(address=ctx.b.select(is_present, span.address, null))
                if dummy.elements:
                    span = span._replace(elements=_elements_used(ctx, span.elements, dummy))
                operands.append(span)
        services.call(ctx, service, *operands)


def _set(ctx: Context, variable: Expr, value: Value) -> None:
    with ExitStack() as stack:
        if is_present := presence(ctx, variable):
            stack.enter_context(ctx.b.if_(is_present))
        scalars.store(ctx, value, designators.address(ctx, variable))


def _system_clock(ctx: Context, count: Expr | None, rate: Expr | None, largest: Expr | None) -> None:
    """The smallest kind among the arguments decides how fine the clock is, as in gfortran."""
    kind = min([8, *(given.type.kind for given in (count, rate, largest) if given)])
    if kind < 4:
        ctx.refuse("`system_clock` needs arguments of kind 4 or more")
    limits = _NANOSECONDS if kind == 8 else _MILLISECONDS, 2 ** (8 * kind - 1) - 1
    if count:
        _set(ctx, count, services.call(ctx, "system_clock", *limits))
    for variable, limit in zip((rate, largest), limits, strict=True):
        if variable:
            _set(ctx, variable, ctx.b.number(limit, ir.I64))


def cpu_seconds(ctx: Context) -> Value:
    return ctx.b.arithmetic("/", ctx.b.convert(services.call(ctx, "cpu_nanoseconds"), ir.F64), _NANOSECONDS)


def _cpu_time(ctx: Context, time: Expr) -> None:
    _set(ctx, time, cpu_seconds(ctx))


def _random_number(ctx: Context, harvest: Expr) -> None:
    services.each_span(
        ctx, harvest, lambda span: services.call(ctx, "random_number", span, harvest.type.kind)
    )


def _random_init(ctx: Context, repeatable: Expr, _: Expr) -> None:
    services.call(ctx, "random_init", ctx.value(repeatable))


def _exit(ctx: Context, status: Expr | None) -> None:
    services.call(ctx, "stop", ctx.value(status) if status else 0, True)


def _flush(ctx: Context, unit: Expr | None) -> None:
    if unit:
        services.call(ctx, "flush_unit", ctx.value(unit))
    else:
        services.call(ctx, "flush_all")


class _Subroutine(NamedTuple):
    dummies: Sequence[_Dummy]
    lower: Callable[..., None]


def _served(service: str, *dummies: _Dummy) -> _Subroutine:
    return _Subroutine(dummies, lambda ctx, *given: _pass_on(service, ctx, dummies, *given))


_integer, _text = partial(_Dummy, categories="integer"), partial(_Dummy, categories="character")
_OUTCOME = _integer("length"), _integer("status")
_ARGUMENT = _served("get_command_argument", _input("number", "integer"), _text("value"), *_OUTCOME)
_VARIABLE = _served(
    "get_environment_variable",
    *(_input("name", "character"), _text("value"), *_OUTCOME, _input("trim_name", "logical", optional=True)),
)
_COMMAND = _input("command", "character")

_SUBROUTINES = {
    "system_clock": _Subroutine(
        (_integer("count"), _Dummy("count_rate", "integer real"), _integer("count_max")), _system_clock
    ),
    "cpu_time": _Subroutine([_Dummy("time", "real", optional=False)], _cpu_time),
    "date_and_time": _served(
        "date_and_time", _text("date"), _text("time"), _text("zone"), _integer("values", rank=1, elements=8)
    ),
    "random_number": _Subroutine([_Dummy("harvest", "real", None, optional=False)], _random_number),
    "random_seed": _served(
        "random_seed", _integer("size"), _integer("put", rank=1, changes=False), _integer("get", rank=1)
    ),
    "random_init": _Subroutine(
        (_input("repeatable", "logical"), _input("image_distinct", "logical")), _random_init
    ),
    "get_command": _served("get_command", _text("command"), *_OUTCOME),
    **dict.fromkeys(("get_command_argument", "getarg"), _ARGUMENT),
    **dict.fromkeys(("get_environment_variable", "getenv"), _VARIABLE),
    "exit": _Subroutine([_input("status", "integer", optional=True)], _exit),
    "abort": _served("abort"),
    "flush": _Subroutine([_input("unit", "integer", optional=True)], _flush),
    "execute_command_line": _served(
        "execute_command_line",
        *(_COMMAND, _input("wait", "logical", optional=True)),
        *(_integer("exitstat"), _integer("cmdstat"), _text("cmdmsg")),
    ),
    "system": _served("system", _COMMAND, _integer("status")),
    "srand": _served("srand", _input("seed", "integer")),
    "second": _Subroutine([_Dummy("time", "real", optional=False)], _cpu_time),
    "sleep": _served("sleep", _input("seconds", "integer")),
}
NAMES = frozenset(_SUBROUTINES)


def call(ctx: Context, name: str, args: Sequence[Syntax]) -> None:
    dummies, lower = _SUBROUTINES[name]
    names = [dummy.name for dummy in dummies]
    arguments = in_dummy_order(names, actuals_of(ctx.typer, args))
    if arguments is None:
        ctx.refuse(
            f"`{name}` supports {'only the arguments ' + ', '.join(names) if names else 'no argument'}"
        )
    for dummy, given in zip(dummies, arguments, strict=True):
        what = f"`{dummy.name}` of `{name}`"
        if given:
            services.checked(ctx, given, what, dummy.categories, dummy.rank, dummy.changes)
        elif not dummy.optional:
            ctx.refuse(f"{what} is missing")
    lower(ctx, *arguments)
