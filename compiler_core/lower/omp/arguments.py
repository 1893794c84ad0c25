"""A kernel's arguments: how each variable, with its bounds, crosses into `omp.target`.

The region can use no value from outside. So `add` makes the maps of each variable before the operation, and
`receive` rebuilds its `Storage` from the block arguments inside. `real :: a(n)` crosses as its data and a
hidden argument `a.extent1`. Both sides go through the same steps, so they agree on the order.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import field, replace
from functools import partial
from typing import Literal

from compiler_core.ir import Binding, Unsupported, Value, bind
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import declarations
from compiler_core.lower.omp import data, maps
from compiler_core.lower.stmt import statics
from compiler_core.lower.storage import ArrayPlace, Storage, Unavailable, described_array, spilled
from compiler_core.lower.types import has_descriptor, size_of, stored_type
from compiler_core.openmp.mapping import MapItem, Treatment
from compiler_core.records import mutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import integer_value, reference

_LARGEST_BY_VALUE = 8


@mutable
class Arguments:
    """Filled outside the region. Where the host's code is not shown, placeholders stand for its values."""

    ctx: Context
    mapped: list[Binding] = field(default_factory=list)
    members: list[Binding] = field(default_factory=list)
    on_device: list[Binding] = field(default_factory=list)
    addresses: dict[Variable, Value | None] = field(default_factory=dict)
    """Inside the region. A variable that only lends its shape to private copies may have none."""
    refused: dict[Variable, Storage] = field(default_factory=dict)
    hidden: dict[Hashable, Value] = field(default_factory=dict)
    cleanup: ExitStack = field(default_factory=ExitStack)
    """For after the region."""

    @property
    def parts(self) -> dict[str, object]:
        entries = self.mapped + self.members
        return {"map_entries": entries, "has_device_addr": self.on_device, "unaliased": self._unaliased()}

    def _unaliased(self) -> dict[int, bool]:
        """The arguments that Fortran forbids to change under another name, by their positions in `parts`.
        With each, whether that also holds for the data behind its descriptors."""
        if any(
            "construct" in variable.attributes and "index" not in variable.attributes
            for variable in self.addresses
        ):
            return {}  # An associate name is another name for anything.
        positions = {entry.inner: at for at, entry in enumerate(self.mapped + self.members + self.on_device)}
        return {
            positions[address]: "target" not in variable.attributes
            for variable, address in self.addresses.items()
            if address and address in positions
            if variable.common is None and not variable.attributes & {"declare target", "link", "equivalence"}
            if "target" not in variable.attributes or has_descriptor(variable)
        }

    def add(self, treatment: Treatment) -> None:
        variable = treatment.variable
        try:
            declarations.require_supported(self.ctx, variable)
            statics.require_not_threadprivate(self.ctx, variable)
            _require_mappable(self.ctx, treatment)
            self.addresses[variable] = self._pass(treatment, stored_type(self.ctx, variable))
        except Unsupported as refusal:
            self.refused[variable] = Unavailable(refusal.message)
            return
        for key, name, choose in _hidden_bounds(variable):
            self._pass_hidden(key, name, ir.INDEX, partial(_bound, self.ctx, variable, choose))
        if "optional" in variable.attributes:
            self._pass_hidden(
                variable, f"{variable.name}.present", ir.Logical(4), partial(self.ctx.presence_of, variable)
            )

    def _pass(self, treatment: Treatment, type_: ir.Type) -> Value | None:
        ctx, variable, kind = self.ctx, treatment.variable, treatment.kind
        implicit = ("implicit",) * (bool(treatment.rule) and not treatment.as_if_written)
        if kind == "is_device_ptr" and variable.type.is_c_pointer and not variable.rank:
            return self._whole(variable, type_, ("is_device_ptr",), "ByCopy", self.mapped)
        if kind in ("is_device_ptr", "has_device_addr"):
            flags = maps.DESCRIPTOR if has_descriptor(variable) else ("literal",)
            return self._whole(variable, type_, flags, "ByRef", self.on_device)
        if kind == "private":
            described = has_descriptor(variable)
            return self._whole(variable, type_, maps.DESCRIPTOR, "ByRef", self.mapped) if described else None
        if kind == "firstprivate":
            is_number = isinstance(type_, ir.Integer | ir.Float | ir.Complex | ir.Logical)
            if (
                is_number
                and size_of(ctx, type_) <= _LARGEST_BY_VALUE
                and "optional" not in variable.attributes
            ):
                return self._whole(variable, type_, implicit or ("to",), "ByCopy", self.mapped)
            if "pointer" in variable.attributes:
                return self._whole(variable, type_, ("to", "private"), "ByRef", self.mapped)
            treatment = replace(treatment, items=(MapItem(reference(variable), "to"),))
        extra = (*implicit, *("private",) * (kind == "firstprivate"))
        for item in treatment.items:
            data.require_map_type(ctx, "target", item)
        flags = maps.merged(extra, *(maps.flags_of(ctx, item) for item in treatment.items))
        flags = maps.DESCRIPTOR if has_descriptor(variable) else flags
        entries = partial(maps.entries, ctx, variable, treatment.items, self.cleanup, extra)
        return self._enter(variable.name, type_, flags, "ByRef", self.mapped, entries)

    def _whole(
        self,
        variable: Variable,
        type_: ir.Type,
        flags: maps.Flags,
        capture: Literal["ByRef", "ByCopy"],
        group: list[Binding],
    ) -> Value:
        def entries() -> list[Value]:
            address = maps.root_address(self.ctx, variable, self.ctx.storage_of(variable))
            return [self.ctx.b.map_info(address, flags, variable.name, capture)]

        return self._enter(variable.name, type_, flags, capture, group, entries)

    def _pass_hidden(self, key: Hashable, name: str, type_: ir.Type, compute: Callable[[], Value]) -> None:
        b = self.ctx.b

        def entries() -> list[Value]:
            return [b.map_info(spilled(b, b.convert(compute(), type_), name), ("implicit",), name, "ByCopy")]

        if key not in self.hidden:
            self.hidden[key] = self._enter(name, type_, ("implicit",), "ByCopy", self.mapped, entries)

    def _enter(
        self,
        name: str,
        type_: ir.Type,
        flags: maps.Flags,
        capture: Literal["ByRef", "ByCopy"],
        group: list[Binding],
        entries: Callable[[], list[Value]],
    ) -> Value:
        b, found = self.ctx.b, None if self.ctx.detached else self.ctx.attempt(entries)
        root, *members = found or [b.map_info(b.placeholder(ir.Ref(type_)), flags, name, capture)]
        group.append(bind(root, hint=name))
        self.members += [bind(member, hint=f"{member.hint}.member") for member in members]
        return group[-1].inner

    def receive(self, ctx: Context) -> Context:
        """Goes first inside the region, with a context that has none of the host's storage."""
        b = ctx.b
        loaded = {key: b.load(address, f"{address.hint}.value") for key, address in self.hidden.items()}
        storage = dict(self.refused)
        for variable, address in self.addresses.items():
            storage[variable] = _received(ctx, variable, address, loaded)
        presence = {v: b.convert(loaded[v], ir.I1) for v in self.addresses if v in loaded}
        return replace(ctx, storage=storage, presence=presence)


def _require_mappable(ctx: Context, treatment: Treatment) -> None:
    variable = treatment.variable
    if variable.type.category == "procedure":
        ctx.refuse(f"`{variable.name}` may hold a procedure of the host, which a device cannot call")
    if variable.form == "assumed-rank":
        ctx.refuse(f"`{variable.name}` has assumed rank, so a target region can use it only in `select rank`")


def _bound(ctx: Context, variable: Variable, choose: Callable[[ArrayPlace], Value]) -> Value:
    place = ctx.storage_of(variable)
    assert isinstance(place, ArrayPlace)
    return choose(place)


def bound_keys(variable: Variable, dimension: int) -> tuple[Hashable, Hashable]:
    """Of a lower bound and an extent. Arrays declared together with the same bounds share them."""
    bounds = variable.dims[dimension]
    return (variable.owner, "lower", bounds.lower), (variable.owner, "extent", bounds)


def _hidden_bounds(variable: Variable) -> list[tuple[Hashable, str, Callable[[ArrayPlace], Value]]]:
    """The bounds were fixed on entry to the procedure, and the variables in them may have changed since."""
    found: list[tuple[Hashable, str, Callable[[ArrayPlace], Value]]] = []
    for n, bounds in enumerate(() if has_descriptor(variable) else variable.dims):
        lower, extent = bound_keys(variable, n)
        if integer_value(bounds.lower) is None:
            found.append((lower, f"{variable.name}.lb{n + 1}", partial(_pick, "lowers", n)))
        if bounds.upper and None in (integer_value(bounds.lower), integer_value(bounds.upper)):
            found.append((extent, f"{variable.name}.extent{n + 1}", partial(_pick, "extents", n)))
    return found


def _pick(which: str, dimension: int, place: ArrayPlace) -> Value:
    return (place.lowers if which == "lowers" else place.extents)[dimension]


def _received(
    ctx: Context, variable: Variable, address: Value | None, hidden: dict[Hashable, Value]
) -> Storage:
    b = ctx.b
    address = address or b.placeholder(ir.Ref(stored_type(ctx, variable)))
    if variable.is_indirect or not variable.rank:
        return declarations.stored_at(ctx, variable, address)
    declared = [integer_value(bounds.lower) for bounds in variable.dims]
    if has_descriptor(variable):
        known = None if None in declared else [b.index(lower or 0) for lower in declared]
        box = b.load(address, f"{variable.name}.box")
        return described_array(b, box, known, "contiguous" in variable.attributes, variable.name)
    lowers, extents = [], []
    for n, (lower, bounds) in enumerate(zip(declared, variable.dims, strict=True)):
        lower_key, extent_key = bound_keys(variable, n)
        upper = integer_value(bounds.upper)
        lowers.append(hidden.get(lower_key) or b.index(lower or 0))
        fixed = 0 if upper is None or lower is None else max(upper - lower + 1, 0)
        extents.append(hidden.get(extent_key) or b.index(fixed))
    return declarations.stored_at(ctx, variable, address, (lowers, extents))
