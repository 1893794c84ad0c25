"""The checks of what a kernel keeps for itself: private copies, local variables and scalars passed by value.

Most of them are used by one thread alone, and by name. Such a variable can only be read before it is set,
which a *flag* beside it shows, with one for each element. LLVM then removes nearly all of those checks. Any
other variable is declared to the checker, and watched like mapped data.

A private variable that only one shared loop uses is unset again in each iteration, since any iteration could
be a thread's first. That does not hold if another variable can tell the iteration that it is not.
"""

from __future__ import annotations

from compiler_core.ir import Module, Op, Value
from compiler_core.ir import types as t
from compiler_core.ir.operations import Trait, has_trait
from compiler_core.ir.passes.checks.host import passed_scalars
from compiler_core.ir.passes.checks.origins import SCALARS, Variable
from compiler_core.ir.passes.checks.rewriter import TEMPORARIES, Rewriter
from compiler_core.ir.passes.checks.sites import Site, Sites, Storage
from compiler_core.ir.sizes import layout_of

_LARGEST_RESET = 4096
"""Bytes. A larger variable costs too much to unset in every iteration."""


class LocalsRewriter(Rewriter):
    side = "device"

    def __init__(self, module: Module, sites: Sites) -> None:
        super().__init__(module, sites)
        self.kernel: Op | None = None
        self._flags: dict[Value, Value] = {}
        self._stale: dict[Value, Value] = {}
        """For each scalar that is passed and only read, its site if the host's value is stale, or else 0."""
        self._passed: dict[Variable, Site] = {}
        self._resets: dict[Op | None, list[Value]] = {}
        self._remembering = {
            loop
            for variable in self.origins.variables.values()
            if None in variable.changed_in and not variable.is_shared
            for loop in variable.changed_in
            if loop
        }
        """The loops that change a thread's variable which is also set outside them."""
        self._waiting: list[Value] = []
        """The variables of wrappers, which exist only inside the loop."""
        self.is_first: Value | None = None
        """Says whether the loop at hand has yet to run an iteration."""

    def is_watched(self, address: Value) -> bool:
        variable = self.origins.variables.get(address)
        if variable is None:
            return True
        if variable.maker.name == "fir.global":
            return "constant" not in variable.maker.attributes
        if variable.escapes:
            return True
        if variable.starts_set:
            return variable.is_written and (variable.is_shared or variable.group == "map_entries")
        return variable.is_shared or not variable.is_plain

    def describe(self, site: Site, address: Value | None) -> Site:
        site = site._replace(on_device=True, kernel=self.kernel.loc if self.kernel else None)
        variable = self.origins.variables.get(address) if address else None
        if variable is None:
            return site
        storage: Storage = "private" if variable.group else "local"
        if variable.maker.name == "fir.global":
            storage = "saved" if "F" in variable.maker.attributes["symbol"] else ""
        elif variable in self._passed:
            storage = self._passed[variable].storage
        elif variable.maker.name == "fir.alloca" and self.kernel:
            storage = "private"
        return site._replace(storage=storage, owner=variable.maker.loc)

    # Declaring

    def receive(self, target: Op) -> None:
        for site, copy, _ in passed_scalars(target, self.origins.definitions):
            self._passed[self.origins.variables[copy]] = site
            if self.is_watched(copy):
                self.hook("receive_scalar", copy, self.bytes_of(copy), self.sites.number(site))
            else:
                self._stale[copy] = self.hook("is_stale", self.sites.number(site))
        for binding in target.bound("map_entries"):
            variable = self.origins.variables.get(binding.inner)
            if variable and variable not in self._passed and self.is_watched(binding.inner):
                self._unset(binding.inner)

    def give_back(self, target: Op) -> None:
        for site, copy, _ in passed_scalars(target, self.origins.definitions):
            if site.storage == "implicit" and self.is_watched(copy):
                self.hook("lose_scalar", copy, self.bytes_of(copy), self.sites.number(site))

    def declare_bound(self, op: Op) -> None:
        """At the start of one of its regions."""
        bound = [binding.inner for key in ("private", "reduction") for binding in op.bound(key)]
        if has_trait(op.name, Trait.WRAPPER) or op.name == "omp.sections":
            self._waiting += bound
        elif op.name in ("omp.loop_nest", "omp.section"):
            self._begin_iteration(op)
        else:
            for address in bound:
                self._declare(address)

    def end_loop(self) -> None:
        self._waiting = []

    def _begin_iteration(self, op: Op) -> None:
        waiting, b = self._waiting, self.b
        self._waiting = [] if op.name == "omp.loop_nest" else waiting
        if waiting and self.is_first:
            with b.if_(b.load(self.is_first)):
                b.store(b.number(0, t.I1), self.is_first)
                for address in waiting:
                    self._declare(address)
        for address in self._resets.get(op, ()):
            self._unset(address)

    def _declare(self, address: Value) -> None:
        variable, type_ = self.origins.variables[address], t.pointee(address.type)
        is_small = t.has_static_size(type_) and layout_of(type_).size <= _LARGEST_RESET
        if not (self.is_watched(address) or variable.starts_set or address.hint in TEMPORARIES):
            if is_small and isinstance(t.element_of(type_), SCALARS):
                flags = t.Array(type_.extents, t.I8) if isinstance(type_, t.Array) else t.I8
                self._flags[address] = self.b.alloca(flags, f"{address.hint}.is_set")
            else:
                variable.is_plain = False
        self._unset(address)
        is_reset = is_small and len(variable.loops) == 1 and not (variable.starts_set or variable.is_shared)
        if is_reset and not (variable.loops & self._remembering or self._may_carry_state(variable.maker)):
            self._resets.setdefault(next(iter(variable.loops)), []).append(address)

    def _may_carry_state(self, construct: Op) -> bool:
        """A firstprivate variable that changes can tell an iteration that an earlier one has set the rest."""
        copies = (self.origins.variables[binding.inner] for binding in construct.bound("private"))
        return any(copy.starts_set and copy.is_written for copy in copies)

    def _unset(self, address: Value) -> None:
        variable = self.origins.variables[address]
        if address in self._flags:
            self.b.store(self.b.zero(t.pointee(self._flags[address].type)), self._flags[address])
        elif self.is_watched(address):
            of_kernel = variable.maker.name == "omp.target"
            words = address, self.bytes_of(address), int(variable.starts_set), int(of_kernel)
            self.hook("declare", *self.thread(), *words)

    # Using

    def operation(self, op: Op) -> None:
        if op.name == "fir.freemem":
            self.hook("device_free", op.operand("address"))
        super().operation(op)
        if op.name == "fir.alloca":
            self._declare(op.result)
        elif op.name == "fir.allocmem":
            self.hook("declare", *self.thread(), op.result, self.bytes_of(op.result), 0, 0)
        elif op.name == "fir.address_of" and isinstance(op.result.type, t.Ref):
            self.hook("declare_static", op.result, self.bytes_of(op.result))
        elif op.name == "fir.array_coor" and op.result not in self._flags:
            self._flag_element(op, None)

    def subscripted(self, op: Op) -> Value | None:
        are_within = super().subscripted(op)
        self._flag_element(op, are_within)
        return are_within

    def _flag_element(self, op: Op, are_within: Value | None) -> None:
        if (flags := self._flags.get(op.operand("base"))) is None:
            return
        b, indices = self.b, op.operands["indices"]
        if are_within:
            firsts = (lower for lower, _ in self.bounds(op))
            pairs = zip(indices, firsts, strict=True)
            indices = tuple(b.select(are_within, b.index(index), first) for index, first in pairs)
        self._flags[op.result] = b.array_coor(flags, op.operand("shape"), indices)

    def load(self, op: Op) -> None:
        address, b = op.operand("address"), self.b
        is_new = address not in self.seen and not self.only_copies(op)
        if is_new and (address in self._flags or address in self._stale):
            self.seen.add(address)
            is_flagged = address in self._flags
            mark = b.load(self._flags[address]) if is_flagged else self._stale[address]
            with b.if_(b.compare("==" if is_flagged else "/=", mark, 0)):
                rank, subscripts = self.subscripts(address)
                site = self.site(Site(b.loc, "read", self.origins.name(address), rank), address)
                self.hook("read_unset", site, *subscripts, 0 if is_flagged else mark)
        super().load(op)

    def store(self, op: Op) -> None:
        address, value = op.operand("address"), op.operand("value")
        if address in self._flags:
            self.b.store(self.b.number(1, t.I8), self._flags[address])
        elif isinstance(value.type, t.Box) and self.is_watched(address):
            site = self.site(Site(self.b.loc, "write", self.origins.name(address)), address)
            self.hook("point", *self.thread(), address, site, value)
        super().store(op)
