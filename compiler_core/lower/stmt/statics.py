"""Variables that last for the whole run, and those that share storage by `common` or `equivalence`.

Shared storage is an array of words, and each variable in it is an address at its offset.
"""

from __future__ import annotations

from compiler_core.ir import Builder, Module, Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import declarations, lifetime
from compiler_core.lower.mangling import entity_symbol
from compiler_core.lower.stmt import initial_values
from compiler_core.lower.storage import Storage
from compiler_core.lower.types import stored_type
from compiler_core.openmp.declared import variable_device_type
from compiler_core.sema.declared_at import c_name_of, declaration_of
from compiler_core.sema.storage_areas import Area, storage_areas
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    constant_shape,
)


def _device_type(ctx: Context, variable: Variable) -> str | None:
    """A device procedure's own saved variables are on the device with it."""
    if "declare target" in variable.attributes or ("link" in variable.attributes and variable.common is None):
        return variable_device_type(ctx.db, variable)
    return (
        "any"
        if ctx.side == "device" and variable.owner.unit == ctx.unit and variable.common is None
        else None
    )


def area_of(ctx: Context, variable: Variable) -> Area:
    area = storage_areas(ctx.db, variable.owner.unit).get(variable.name)
    if area is None or area.problem:
        ctx.refuse(area.problem if area else f"the storage that `{variable.name}` shares is unknown")
    return area


def require_not_threadprivate(ctx: Context, variable: Variable) -> None:
    if "threadprivate" in variable.attributes:
        ctx.refuse(f"`{variable.name}` is threadprivate, which is not supported in device code")


def _address(ctx: Context, variable: Variable, symbol: str, type_: ir.Type) -> Value:
    """Of a global or, if it is threadprivate, of the running thread's copy."""
    address = ctx.b.address_of(symbol, type_, variable.name if variable.common is None else "")
    if "link" in variable.attributes and "declare_target" in ctx.b.module.symbols[symbol].attributes:
        ctx.b.module.symbols[symbol].attributes["link"] = True
    if "threadprivate" not in variable.attributes:
        return address
    return ctx.b.value("omp.threadprivate", address.type, address.hint, address=address)


def _words(area: Area) -> ir.Array:
    return ir.Array((max(-(-area.size // 8), 1),), ir.I64)


def _in_area(ctx: Context, variable: Variable, area: Area, words: Value) -> Storage:
    b, offset = ctx.b, next(at for member, at in area.offsets.items() if member.name == variable.name)
    if offset:
        words = b.array_coor(
            b.convert(words, ir.Ref(ir.Array((None,), ir.I8))), b.shape([area.size], [0]), [offset]
        )
    address = b.value("fir.convert", ir.Ref(stored_type(ctx, variable)), variable.name, value=words)
    return declarations.stored_at(ctx, variable, address)


def in_local_area(ctx: Context, variable: Variable) -> Storage:
    area = area_of(ctx, variable)
    if (first := next(iter(area.offsets))) not in ctx.areas:
        is_wide = any(member.type.kind > 8 for member in area.offsets)
        words = ir.Array((-(-area.size // 16),), ir.Integer(128)) if is_wide else _words(area)
        ctx.areas[first] = ctx.b.alloca(words, "equivalence")
    storage = _in_area(ctx, variable, area, ctx.areas[first])
    lifetime.default_initialise(ctx, variable.type, storage)
    return storage


def define_area(ctx: Context, variable: Variable) -> str:
    """Gives the global's symbol."""
    area = area_of(ctx, variable)
    if area.common is None:
        symbol = entity_symbol(ctx.db, variable.owner, "E", f"{next(iter(area.offsets)).name}.equivalence")
    else:
        symbol = f"{area.common}_" if area.common else "__BLNK__"
    if (key := (variable.owner, symbol)) not in ctx.defined_areas:
        # It is built apart and then joined, since the procedure may also see the block through a module.
        view = Builder(Module())
        view.loc = ctx.b.loc
        view.global_(
            symbol,
            _words(area),
            initial_values.of_area(ctx, area),
            declare_target=_device_type(ctx, variable),
        )
        view.module.symbols[symbol].attributes.update({"common": True} if area.common is not None else {})
        if area.common and (c_name := c_name_of(ctx.db, variable.owner, f"/{area.common}/")):
            view.module.symbols[symbol].attributes["c_name"] = c_name
        ctx.b.module.add(view.module.symbols[symbol])
        ctx.defined_areas.add(key)
    return symbol


def global_(ctx: Context, variable: Variable) -> Storage:
    if ctx.side == "device" or ctx.in_target:
        require_not_threadprivate(ctx, variable)
    is_unified = "unified_shared_memory" in ctx.typer.scope.requirements
    if ctx.side == "device" and "link" in variable.attributes and (is_unified or variable.common is not None):
        ctx.refuse(
            f"a device procedure cannot use `link` for `{variable.name}`, in a common block or unified memory"
        )
    if ctx.side == "device" and _device_type(ctx, variable) == "host":
        ctx.refuse(f"`{variable.name}` has `device_type(host)`, so it has no copy on the device")
    if ctx.side == "device" and not _device_type(ctx, variable):
        ctx.refuse(f"`{variable.name}` has no copy on the device; name it in a `declare target` directive")
    if variable.common is not None or "equivalence" in variable.attributes:
        area = area_of(ctx, variable)
        return _in_area(
            ctx, variable, area, _address(ctx, variable, define_area(ctx, variable), _words(area))
        )
    type_ = stored_type(ctx, variable)
    if not variable.is_indirect and (constant_shape(variable) is None or isinstance(type_, ir.Box)):
        declarations.declared_bounds(ctx, variable)
        ctx.refuse(f"the size of `{variable.name}` is unknown")
    symbol = entity_symbol(ctx.db, variable.owner, "E", variable.name)
    try:
        initial = initial_values.of_variable(ctx, variable)
        ctx.b.global_(symbol, type_, initial, declare_target=_device_type(ctx, variable))
        if "bind" in variable.attributes and (c_name := c_name_of(ctx.db, variable.owner, variable.name)):
            ctx.b.module.symbols[symbol].attributes["c_name"] = c_name
    except Unsupported as refusal:
        if ctx.side == "device":
            raise
        # A preview can do with a declaration, which claims no value.
        ctx.collected.problems.append(
            (declaration_of(ctx.db, variable.owner, variable.name), refusal.message)
        )
        ctx.b.module.add(ctx.b.make("fir.global", symbol=symbol, type=type_))
    return declarations.stored_at(ctx, variable, _address(ctx, variable, symbol, type_))
