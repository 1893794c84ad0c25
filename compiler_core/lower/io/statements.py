"""I/O statements: a call that begins one and gives a handle, a call for each part, and one that ends it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

from compiler_core.ir import Label, Value
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, scalars
from compiler_core.lower.io import formats, namelists, services
from compiler_core.lower.io.items import Items
from compiler_core.lower.io.services import Span, checked
from compiler_core.lower.io.specifiers import SPECIFIERS, by_keyword
from compiler_core.lower.stmt import control
from compiler_core.lower.storage import spilled
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database, query
from compiler_core.sema.symbols import Namelist
from compiler_core.sema.typed import Const
from compiler_core.sema.types import Type
from compiler_core.spec.services import CHOICES, INPUT_UNIT, NO_UNIT, OUTPUT_UNIT, Condition
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import Format, Io

Controls = Mapping[str, syntax.Expr]

_WAYS = {"read": "read", "write": "write", "print": "write"}
_INSTEAD_OF_UNIT = {"open": "newunit", "inquire": "file"}


@query
def format_statements(db: Database, unit: UnitId) -> dict[int, str]:
    """By label, with a character for each byte."""
    labelled = ((line.label, parse(line)) for line in unit_statements(db, unit) if line.label)
    return {
        label: found.text.encode("utf-8", "surrogateescape").decode("latin-1")
        for label, found in labelled
        if isinstance(found, Format)
    }


def _label(ctx: Context, node: syntax.Expr) -> int:
    if not (isinstance(node, syntax.Constant) and node.category == "integer"):
        ctx.refuse("a label is expected")
    return int(node.value)


def _constant_format(ctx: Context, text: str) -> Span:
    try:
        formats.parse(text)
    except formats.BadFormat as error:
        ctx.refuse(str(error))
    return services.literal(ctx, text)


def _format(ctx: Context, node: syntax.Expr, cleanup: ExitStack) -> Span:
    if isinstance(node, syntax.Constant) and node.category == "integer":
        text = format_statements(ctx.db, ctx.unit).get(label := _label(ctx, node))
        return _constant_format(ctx, text or ctx.refuse(f"no `format` statement has the label {label}"))
    given = checked(ctx, ctx.typer.expr(node), "a format", "character", None)
    if isinstance(given, Const):
        return _constant_format(ctx, "".join(map(str, given.values)))
    return services.span(ctx, given, cleanup)


def _unit_number(ctx: Context, node: syntax.Expr) -> Value:
    return ctx.value(checked(ctx, ctx.typer.expr(node), "a unit", "integer"))


def _begin_file_statement(ctx: Context, keyword: str, controls: Controls) -> Value:
    other = _INSTEAD_OF_UNIT.get(keyword)
    if ("unit" in controls) == (other in controls):
        ctx.refuse(f"`{keyword}` needs {f'either `{other}=` or ' if other else ''}a unit")
    unit = _unit_number(ctx, controls["unit"]) if "unit" in controls else NO_UNIT
    handle = services.call(ctx, f"begin_{keyword}", unit, hint="io")
    if "newunit" in controls:
        services.call(ctx, "specify_number", handle, services.literal(ctx, "newunit"), 1)
    return handle


def _namelist(ctx: Context, node: Io, controls: Controls) -> Namelist | None:
    group = namelists.group_named(ctx, controls.get("nml") or controls.get("fmt"))
    if "nml" in controls and group is None:
        ctx.valid(ctx.typer.expr(controls["nml"]))
        ctx.refuse("`nml=` needs the name of a namelist")
    if group and (node.items or controls.keys() >= {"nml", "fmt"}):
        ctx.refuse("a namelist takes the place of both the format and the items")
    return group


def _begin_transfer(
    ctx: Context, way: str, controls: Controls, group: Namelist | None, cleanup: ExitStack
) -> Value:
    node, format_ = controls.get("unit"), controls.get("fmt")
    form = "list" if isinstance(format_, syntax.Star) else "formatted" if format_ else "unformatted"
    form = "namelist" if group else form
    if "rec" in controls and (form in ("list", "namelist") or controls.keys() & {"advance", "end", "pos"}):
        ctx.refuse("`rec=` cannot go with `*`, a namelist, `advance=`, `end=` or `pos=`")
    if form != "formatted" and (needing := controls.keys() & {"advance", "eor", "size"}):
        ctx.refuse(f"`{min(needing)}=` needs a format")
    unit: Value | int
    internal = None
    if node is None or isinstance(node, syntax.Star):
        unit = INPUT_UNIT if way == "read" else OUTPUT_UNIT
    elif (file := ctx.typer.expr(node)).type.category != "character":
        unit = _unit_number(ctx, node)
    elif form == "unformatted" or "advance" in controls:
        ctx.refuse("an internal file needs a format or `*`, and cannot take `advance=`")
    elif way == "read":
        text = services.span(ctx, file, cleanup)
        unit = services.call(ctx, "internal_input", text, text.element_bytes, text.elements, hint="unit")
    else:
        checked(ctx, file, "an internal file", "character", None, changes=True)
        internal = services.span(ctx, file, cleanup, changes=True)
        unit = services.call(ctx, "internal_output", internal.element_bytes, internal.elements, hint="unit")
    text_of_format = [_format(ctx, format_, cleanup)] if format_ and form == "formatted" else []
    name_of_group = [services.literal(ctx, group.name)] if group else []
    handle = services.call(ctx, f"begin_{form}_{way}", unit, *text_of_format, *name_of_group, hint="io")
    if internal:
        cleanup.callback(services.call, ctx, "copy_internal", handle, internal)
    return handle


def _specify(ctx: Context, handle: Value, key: str, category: str, node: syntax.Expr) -> None:
    given, keyword = checked(ctx, ctx.typer.expr(node), f"`{key}=`", category), services.literal(ctx, key)
    if category == "integer":
        services.call(ctx, "specify_number", handle, keyword, ctx.value(given))
        return
    if key in CHOICES and isinstance(given, Const) and str(given.value).rstrip().lower() not in CHOICES[key]:
        ctx.refuse(f"`{key}=` supports only {', '.join(map(repr, CHOICES[key]))}")
    services.call(ctx, "specify_text", handle, keyword, services.scalar_span(ctx, given))


def _report(ctx: Context, handle: Value, key: str, category: str, node: syntax.Expr) -> None:
    variable = checked(ctx, ctx.typer.expr(node), f"`{key}=`", category, changes=True)
    services.call(ctx, "report", handle, services.literal(ctx, key), services.scalar_span(ctx, variable))


def _end(ctx: Context, handle: Value, controls: Controls) -> None:
    labels = {
        condition: control.label(ctx, _label(ctx, controls[name.lower()]))
        for name, condition in Condition.__members__.items()
        if name.lower() in controls
    }
    handled = sum(Condition if "iostat" in controls else labels)
    arisen = services.call(ctx, "end_io", handle, handled, hint="condition")
    for condition, label in labels.items():
        following = Label("next")
        ctx.b.cond_br(ctx.b.compare("==", arisen, int(condition)), label, following)
        ctx.b.place(following)


def _send(ctx: Context, handle: Value, way: str, type_: Type, span: Span) -> None:
    detail = span.elements if type_.category == "character" else type_.kind
    services.call(ctx, f"{way}_{type_.category}", handle, span, detail)


def _inquire_length(ctx: Context, node: Io, controls: Controls) -> None:
    if len(controls) > 1:
        ctx.refuse("`iolength=` cannot go with another specifier")
    variable = checked(ctx, ctx.typer.expr(controls["iolength"]), "`iolength=`", "integer", changes=True)
    b, total = ctx.b, spilled(ctx.b, ctx.b.index(0), "iolength")

    def count(_: Type, span: Span) -> None:
        b.store(b.arithmetic("+", b.load(total), arrays.size(ctx, span[1:])), total)

    Items(ctx, "write", count).transfer(node.items)
    scalars.store(ctx, b.load(total), designators.address(ctx, variable))


def io_statement(ctx: Context, node: Io) -> None:
    controls, way = by_keyword(ctx, node), _WAYS.get(node.keyword)
    if "iolength" in controls:
        _inquire_length(ctx, node, controls)
        return
    if node.items and not way:
        ctx.refuse(f"`{node.keyword}` takes no items")
    group = _namelist(ctx, node, controls)
    rows = [(key, SPECIFIERS[node.keyword][key], value) for key, value in controls.items()]
    with ExitStack() as cleanup:
        if way:
            handle = _begin_transfer(ctx, way, controls, group, cleanup)
        else:
            handle = _begin_file_statement(ctx, node.keyword, controls)
        for key, row, value in rows:
            if row.is_given:
                _specify(ctx, handle, key, row.category, value)
        if way and group:
            namelists.transfer(ctx, handle, group, way)
        elif way:
            Items(ctx, way, partial(_send, ctx, handle, way)).transfer(node.items)
    for key, row, value in rows:
        if row.is_reported:
            _report(ctx, handle, key, row.category, value)
    _end(ctx, handle, controls)
