"""The directives that map and move data without running a kernel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from compiler_core.ir import Binding, Value, bind
from compiler_core.lower.context import Context
from compiler_core.lower.expr import declarations
from compiler_core.lower.omp import clauses, maps
from compiler_core.lower.storage import ArrayPlace, Storage
from compiler_core.openmp.leaves import Leaf
from compiler_core.openmp.mapping import MapItem, map_items
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import base_variable
from compiler_core.spec.names import ClauseName

MOTIONS = {
    "target enter data": "omp.target_enter_data",
    "target exit data": "omp.target_exit_data",
    "target update": "omp.target_update",
}
_STRUCTURED = ("tofrom", "to", "from", "alloc", "storage")
_MAP_TYPES = {
    "target": _STRUCTURED,
    "target data": _STRUCTURED,
    "target enter data": ("to", "alloc", "storage"),
    "target exit data": ("from", "release", "delete", "storage"),
    "target update": ("to", "from"),
}
"""What each directive allows, its default first."""


def require_map_type(ctx: Context, directive: str, item: MapItem) -> None:
    if item.map_type not in _MAP_TYPES[directive]:
        ctx.refuse(f"`{directive}` cannot have the map type `{item.map_type}`")


def _by_variable(ctx: Context, leaf: Leaf, name: ClauseName) -> dict[Variable, list[MapItem]]:
    found: dict[Variable, list[MapItem]] = {}
    default = name if name in ("to", "from") else _MAP_TYPES[leaf.name][0]
    for item in (
        found_item for clause in leaf.all(name) for found_item in map_items(ctx.typer, clause, default)
    ):
        require_map_type(ctx, leaf.name, item)
        # A named constant is the same on every device.
        if variable := base_variable(ctx.valid(item.designator)):
            found.setdefault(variable, []).append(item)
    return found


def _require_host(ctx: Context, leaf: Leaf) -> None:
    if ctx.side == "device":
        ctx.refuse(f"`{leaf.name}` cannot run on a device")


def _on_exit(data: maps.Flags) -> maps.Flags:
    """The host's descriptor must not get the device's address back."""
    return ("delete", "storage") if "delete" in data else ("storage",)


def motion(ctx: Context, leaf: Leaf) -> None:
    _require_host(ctx, leaf)
    operation = MOTIONS[leaf.name]
    parts = clauses.parts_of(ctx, operation, leaf, -1)
    groups: list[list[Value]]
    cleanup = ExitStack()
    if leaf.name == "target update":
        # MLIR allows a variable to move only one way in an operation.
        listed = (_by_variable(ctx, leaf, name).items() for name in ("to", "from"))
        groups = [[maps.moved(ctx, v, item, cleanup) for v, items in way for item in items] for way in listed]
    else:
        for_descriptors = _on_exit if leaf.name == "target exit data" else lambda _: maps.DESCRIPTOR
        pairs = _by_variable(ctx, leaf, "map").items()
        groups = [
            [
                entry
                for v, items in pairs
                for entry in maps.entries(ctx, v, items, cleanup, (), for_descriptors)
            ]
        ]
    for entries in filter(None, groups):
        ctx.b.op(operation, **parts, map_entries=entries)
    cleanup.close()


def _device_addresses(ctx: Context, leaf: Leaf, name: ClauseName) -> dict[Variable, list[Binding]]:
    found = {}
    for variable, items in _by_variable(ctx, leaf, name).items():
        bare = [replace(item, map_type="return_param", mapper=None) for item in items]
        root, *members = maps.entries(ctx, variable, bare)
        found[variable] = [bind(root, hint=variable.name), *map(bind, members)]
    return found


def _at_device_address(ctx: Context, variable: Variable, address: Value) -> Storage:
    original = ctx.storage_of(variable)
    bounds = (original.lowers, original.extents) if isinstance(original, ArrayPlace) else None
    return declarations.stored_at(ctx, variable, address, bounds)


@contextmanager
def region(ctx: Context, leaf: Leaf, index: int) -> Iterator[Context]:
    _require_host(ctx, leaf)
    parts = clauses.parts_of(ctx, "omp.target_data", leaf, index)
    for clause in leaf.all("private", "firstprivate", "default", "in_reduction"):
        ctx.refuse(f"`{clause.name}` on `target data` is not supported")
    cleanup, mapped = ExitStack(), _by_variable(ctx, leaf, "map").items()
    entries = [entry for pair in mapped for entry in maps.entries(ctx, *pair, cleanup)]
    addresses, named = (_device_addresses(ctx, leaf, name) for name in ("use_device_addr", "use_device_ptr"))
    # For anything but a C pointer, `use_device_ptr` is the old spelling of `use_device_addr`.
    pointers = {v: bound for v, bound in named.items() if v.type.is_c_pointer and not v.rank}
    addresses |= {v: bound for v, bound in named.items() if v not in pointers}
    if not (entries or addresses or pointers):
        yield ctx
        return
    for key, group in (("use_device_addr", addresses), ("use_device_ptr", pointers)):
        parts[key] = [binding for bound in group.values() for binding in bound]
    with cleanup, ctx.b.construct("omp.target_data", **parts, map_entries=entries):
        yield ctx.binding(
            {v: _at_device_address(ctx, v, bound[0].inner) for v, bound in (addresses | pointers).items()}
        )
