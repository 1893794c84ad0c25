"""The checks of the host's code: its accesses, the lives of its variables, and the tasks that it waits for.

Each thread has a list of the calls in progress and of the live variables that could be mapped. `push` adds to
it, and `pop` cuts it back and forgets those variables.
"""

from __future__ import annotations

from compiler_core.ir import Module, Op, Value
from compiler_core.ir import types as t
from compiler_core.ir.operations import Trait, has_trait
from compiler_core.ir.passes.checks.rewriter import Rewriter
from compiler_core.ir.passes.checks.sites import Site, Sites, Use

_DEFERRABLE = ("omp.target", "omp.target_enter_data", "omp.target_exit_data", "omp.target_update")
_WAITS = frozenset(
    f"omp.{name}"
    for name in [
        "taskwait",
        "barrier",
        "taskgroup",
        "taskloop",
        "parallel",
        "teams",
        "wsloop",
        "single",
        "sections",
        "workshare",
    ]
)


def passed_scalars(target: Op, definitions: dict[Value, Op]) -> list[tuple[Site, Value, Op]]:
    """The user's scalars that a kernel gets by value: a site that both sides share, the copy and its map."""
    found = []
    for binding in target.bound("map_entries"):
        info = definitions[binding.outer]
        name, flags = info.attributes.get("name", "."), info.attributes["flags"]
        if info.attributes["capture"] == "ByCopy" and "." not in name:
            site = Site(target.loc, name=name, storage="implicit" if "implicit" in flags else "firstprivate")
            found.append((site, binding.inner, info))
    return found


class HostRewriter(Rewriter):
    side = "host"

    def __init__(self, module: Module, sites: Sites, main: str) -> None:
        super().__init__(module, sites)
        self._main = module.symbols[main]
        self._depths: dict[Op, Value] = {}
        """How long the list was when each region began, if that has variables."""
        self._privates: list[Value] = []
        """Those of the wrappers around the next loop."""

    def is_watched(self, address: Value) -> bool:
        variable = self.origins.variables.get(address)
        if variable is None:
            return True
        marks = variable.maker.attributes
        return "constant" not in marks and (variable.escapes or "declare_target" in marks)

    def enter(self, op: Op) -> None:
        self._privates += [binding.inner for key in ("private", "reduction") for binding in op.bound(key)]
        if has_trait(op.name, Trait.WRAPPER) or op.name == "omp.sections":
            return
        privates, self._privates = [*filter(self.is_watched, self._privates)], []
        allocas = (inner for region in op.regions for inner in region.ops() if inner.name == "fir.alloca")
        if privates or any(self.is_watched(alloca.result) for alloca in allocas):
            self._depths[op] = self.hook("depth")
        for address in privates:
            self._begin_life(address)
        if op is self._main:
            self._list_static_arrays()

    def leave(self, op: Op, exit_: Op) -> None:
        if op in self._depths and op is not self._main:
            self.hook("pop", self._depths[op], self.here())

    def _list_static_arrays(self) -> None:
        for symbol, variable in self.origins.globals.items():
            type_ = variable.maker.attributes.get("type")
            if (
                variable.escapes
                and isinstance(type_, t.Array)
                and "constant" not in variable.maker.attributes
            ):
                name = symbol.rpartition("E")[2].partition(".")[0]
                self._begin_life(self.b.address_of(symbol, type_, name))

    def _begin_life(self, address: Value) -> None:
        self.hook("push", address, self.bytes_of(address), self.here(self.origins.name(address)))

    def operation(self, op: Op) -> None:
        if op.name == "fir.freemem":
            self.hook("host_free", op.operand("address"), self.here(self.origins.name(op.operand("address"))))
        if op.name == "fir.do_loop" and any(map(_may_move_data, op.walk())):
            self.seen = set()
        outer, self.is_repacking = self.is_repacking, self.is_repacking or op in self.origins.repacking
        super().operation(op)
        self.is_repacking = outer
        if op.name == "fir.alloca" and self.is_watched(op.result):
            self._begin_life(op.result)
        elif op.name == "fir.allocmem":
            self.hook("host_allocate", op.result, self.bytes_of(op.result))
        elif self.seen and any(map(_may_move_data, op.walk())):
            self.seen = set()

    def construct(self, op: Op) -> None:
        if self.is_wrapped:
            self.keep(op)
            return
        for binding in op.bound("reduction"):
            if self.is_watched(binding.outer):
                self.access(binding.outer, Use.READ)
                self.access(binding.outer, Use.WRITE)
        is_deferred = op.name in _DEFERRABLE and "nowait" in op.attributes
        is_task = is_deferred or "depend" in op.operands
        if is_task:
            self.hook("begin_task", self.here(), int(is_deferred))
            for kind, address in zip(
                op.attributes.get("depend_kinds", ()), op.operands.get("depend", ()), strict=True
            ):
                self.hook("depend", address, int(kind != "in"))
            if op.name not in _DEFERRABLE:
                self.hook("end_task")
        if op.name == "omp.target":
            self._target(op)
        else:
            self.keep(op)
        if is_task and op.name in _DEFERRABLE:
            self.hook("end_task")
        elif op.name in _WAITS and not is_task and "nowait" not in op.attributes:
            self.hook("wait")

    def _target(self, op: Op) -> None:
        for site, _, info in passed_scalars(op, self.origins.definitions):
            self.hook("pass_scalar", info.operand("var_ptr"), self.sites.number(site))
        may_stay = {"if_expr", "device"} & op.operands.keys() or "ancestor" in op.attributes
        if may_stay or "omp_set_default_device" in self.source.symbols:
            self.keep(op)
        else:
            self.b.append(op)


def _may_move_data(op: Op) -> bool:
    return op.name in ("fir.call", "func.call_indirect") or op.name.startswith("omp.")
