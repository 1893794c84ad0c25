"""Follows each address back to its variable, and notes what the code does with each variable.

An address that comes from a descriptor or from the caller has no known variable, and is always checked. A
local variable whose address goes nowhere else needs fewer checks, or none.
"""

from __future__ import annotations

from dataclasses import field

from compiler_core.ir import Module, Op, Value
from compiler_core.ir import types as t
from compiler_core.records import unique

_PARTS = {"fir.array_coor": "base", "fir.coordinate_of": "base", "fir.convert": "value"}
_DESCRIBING = {"fir.box_addr": "value", "fir.embox": "base", "fir.rebox": "base", "fir.load": "address"}
_ACCESSES = ("fir.load", "fir.store", "omp.atomic.read", "omp.atomic.write", "omp.atomic.update")
_AROUND = ("omp.teams", "omp.parallel", "omp.loop_nest")
SCALARS = t.Integer | t.Float | t.Complex | t.Logical


@unique
class Variable:
    maker: Op
    """The `fir.alloca` or `fir.global`, or the construct that binds it."""
    group: str = ""
    """The clause that binds it."""
    around: tuple[Op, ...] = ()
    """The teams, parallel regions and shared loops that it lies in."""
    starts_set: bool = False
    escapes: bool = False
    """Its address goes where it cannot be followed."""
    is_shared: bool = False
    """Several teams or threads use it."""
    is_written: bool = False
    is_plain: bool = True
    """Each access is of the whole scalar, or of one element."""
    loops: set[Op | None] = field(default_factory=set)
    """For each use, the outermost shared loop between the variable and it."""
    changed_in: set[Op | None] = field(default_factory=set)
    """The same, for the uses that may write it."""


class Origins:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.definitions: dict[Value, Op] = {}
        self.variables: dict[Value, Variable] = {}
        self.accessed: set[Value] = set()
        """The addresses at or below which something is loaded or stored."""
        self.stored_to: dict[Value, Value] = {}
        """Where each value is stored, if it is."""
        self.repacking: set[Op] = set()
        """The two `fir.if` that copy an argument with gaps in and out again."""
        self._counters: dict[Value, tuple[int, int]] = {}
        self.globals: dict[str, Variable] = {}
        for op in module.symbols.values():
            if op.name == "func.func":
                self._visit(op, ())

    def name(self, address: Value) -> str:
        """As the source has it, but without the last subscripts."""
        return self._path(address).removesuffix("(...)")

    def _path(self, address: Value) -> str:
        op = self.definitions.get(address)
        key = op and (_PARTS.get(op.name) or _DESCRIBING.get(op.name))
        own = address.hint.partition(".")[0]
        if not (op and key and isinstance(op.operand(key).type, t.Address | t.Box)):
            return own
        base = self._path(op.operand(key))
        if op.name == "fir.coordinate_of":
            return f"{base}%{op.attributes['field']}"
        if op.name == "fir.array_coor":
            return base + "(...)" * bool(base and own)
        return base or own

    def element(self, address: Value) -> Op | None:
        """The `fir.array_coor` of the user's subscripts that gives the address."""
        op = self.definitions.get(address)
        return op if op and op.name == "fir.array_coor" and address.hint.endswith(".at") else None

    def limits(self, value: Value) -> tuple[int, int] | None:
        """The least and the greatest that an integer can be, if loops with constant bounds decide that."""
        op = self.definitions.get(value)
        if isinstance(value.constant, int):
            return value.constant, value.constant
        if op is None or value in self._counters:
            return self._counters.get(value)
        if op.name == "fir.convert" and op.operand("value").type in (t.I32, t.I64, t.INDEX):
            return self.limits(op.operand("value")) if value.type in (t.I32, t.I64, t.INDEX) else None
        if op.name in ("arith.addi", "arith.subi") and isinstance(step := op.operand("rhs").constant, int):
            known, step = self.limits(op.operand("lhs")), step if op.name == "arith.addi" else -step
            return known and (known[0] + step, known[1] + step)
        return None

    def _note_counter(self, loop: Op) -> None:
        """A `do` loop begins by storing its counter, which nothing in it may then change."""
        ends = [loop.operand(key).constant for key in ("lower", "upper")]
        if isinstance(ends[0], int) and isinstance(ends[1], int):
            self._counters[loop.arguments[0]] = limits = min(ends[0], ends[1]), max(ends[0], ends[1])
            first, store, *_ = *loop.body.entry.ops, loop
            is_stored = store.name == "fir.store" and first.results == store.operands["value"]
            if is_stored and first.name == "fir.convert" and first.operand("value") is loop.arguments[0]:
                variable = self.variables.get(store.operand("address"))
                loads = (op for op in loop.walk() if op.name == "fir.load")
                for load in loads if variable and variable.maker.name != "fir.global" else ():
                    if load.operand("address") is store.operand("address"):
                        self._counters[load.result] = limits

    def _visit(self, op: Op, around: tuple[Op, ...]) -> None:
        self.definitions.update(dict.fromkeys(op.results, op))
        self._note_uses(op, around)
        if op.name == "fir.alloca":
            self.variables[op.result] = Variable(op, around=around)
        elif op.name == "fir.address_of":
            name = op.attributes["symbol"]
            self.variables[op.result] = self.globals.setdefault(name, Variable(self._module.symbols[name]))
        if not op.regions:
            return
        around = () if op.name == "omp.target" else (*around, op) if op.name in _AROUND else around
        self._bind(op, around)
        if op.name == "fir.do_loop":
            self._note_counter(op)
        for region in op.regions:
            for inner in region.ops():
                self._visit(inner, around)
        if op.name == "fir.if":
            self._note_repacking(op)

    def _note_repacking(self, choice: Op) -> None:
        """`choice` may be the one that frees such a copy, after a loop that copies it out."""
        ops = [*choice.regions[0].ops()]
        for free in (op for op in ops if op.name == "fir.freemem"):
            made = self.definitions.get(free.operand("address"))
            if made and made.name == "fir.convert":
                made = self.definitions.get(made.operand("value"))
            if made and made.name == "fir.if" and any(op.name == "fir.do_loop" for op in ops):
                allocations = (op for op in made.regions[0].ops() if op.name == "fir.allocmem")
                if any(op.result.hint == "packed" for op in allocations):
                    self.repacking |= {made, choice}

    def _bind(self, op: Op, around: tuple[Op, ...]) -> None:
        for binding in op.bound("private"):
            is_first = bool(self._module.symbols[str(binding.recipe)].regions)
            self.variables[binding.inner] = Variable(op, "private", around, is_first)
        for binding in op.bound("reduction"):
            self.variables[binding.inner] = Variable(op, "reduction", around, True)
        for binding in op.bound("map_entries"):
            if self.definitions[binding.outer].attributes["capture"] == "ByCopy":
                self.variables[binding.inner] = Variable(op, "map_entries", around, True)

    def _note_uses(self, op: Op, around: tuple[Op, ...]) -> None:
        is_access = op.name in _ACCESSES
        if is_access:
            self._note_access(op.operand("address"))
        if op.name == "fir.store":
            self.stored_to[op.operand("value")] = op.operand("address")
        originals = [binding.outer for binding in op.bound("private")]
        for value in op.uses():
            if (variable := self.variables.get(value)) is None:
                continue
            if value in originals and not self._is_copied(op, value):
                continue
            between = around[len(variable.around) :]
            variable.is_shared |= any(outer.name != "omp.loop_nest" for outer in between)
            loop = next((outer for outer in between if outer.name == "omp.loop_nest"), None)
            variable.loops.add(loop)
            if op.name != "fir.load" and op.name not in _PARTS:
                variable.changed_in.add(loop)
            if op.name in _PARTS and isinstance(op.result.type, t.Address):
                self.variables[op.result] = variable
                is_element = op.name == "fir.array_coor" and self.element(op.result) is op
                variable.is_plain &= is_element and self._is_root(value)
            elif op.name in _ACCESSES[:2] and value is op.operand("address"):
                variable.is_written |= op.name == "fir.store"
                variable.is_plain &= isinstance(t.pointee(value.type), SCALARS)
            elif value not in originals:
                variable.escapes = True

    def _is_root(self, address: Value) -> bool:
        return address not in self.definitions or self.definitions[address].name == "fir.alloca"

    def _is_copied(self, op: Op, original: Value) -> bool:
        recipes = (binding.recipe for binding in op.bound("private") if binding.outer is original)
        return any(self._module.symbols[str(recipe)].regions for recipe in recipes)

    def _note_access(self, address: Value) -> None:
        while address not in self.accessed:
            self.accessed.add(address)
            op = self.definitions.get(address)
            if op and op.name in _PARTS:
                address = op.operand(_PARTS[op.name])
