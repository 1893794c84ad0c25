"""Typed helpers that build control flow, symbols and constructs. `op` and `region` build the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal

from compiler_core.ir.nodes import Op, Value, bind
from compiler_core.ir.types import (
    INDEX,
    Array,
    Float,
    Integer,
    Logical,
    MapBounds,
    Ref,
    Type,
    element_of,
    pointee,
)
from compiler_core.ir.values import Subscript, ValueBuilder


class Builder(ValueBuilder):
    # Control flow

    def if_(self, condition: Value, results: Sequence[Type] = ()) -> AbstractContextManager[Op]:
        return self.region(self.op("fir.if", results, condition=condition))

    def else_(self, if_op: Op) -> AbstractContextManager[Op]:
        return self.region(if_op)

    def do_loop(
        self,
        lower: Subscript,
        upper: Subscript,
        step: Subscript = 1,
        carried: Sequence[Value] = (),
        hint: str = "i",
    ) -> AbstractContextManager[Op]:
        """An inclusive loop over `op.arguments[0]`. Carried values are `op.bound("iter_args")` inside it."""
        bounds = dict(zip(("lower", "upper", "step"), self._indices((lower, upper, step)), strict=True))
        types = [value.type for value in carried]
        bindings = [bind(value, hint="carried") for value in carried]
        return self.region(self.op("fir.do_loop", types, **bounds, iter_args=bindings), [Value(INDEX, hint)])

    def result(self, *values: Value) -> None:
        self.op("fir.result", values=values)

    def return_(self, *values: Value) -> None:
        self.op("func.return", values=values)

    def call(
        self, callee: str, values: Sequence[Value], returns: Type | None = None, opaque: str | None = None
    ) -> Op:
        """Declares the callee if the module lacks it. `opaque` labels host code that is not lowered."""
        self.declare(callee, [value.type for value in values], returns)
        return self.op("fir.call", [returns] if returns else [], callee=callee, values=values, opaque=opaque)

    def declare(self, symbol: str, parameters: Sequence[Type], returns: Type | None) -> None:
        if symbol not in self.module.symbols:
            self.module.add(
                self.make("func.func", symbol=symbol, private=True, parameters=parameters, returns=returns)
            )

    # Symbols

    @contextmanager
    def function(
        self,
        symbol: str,
        parameters: Sequence[Value],
        returns: Type | None = None,
        declare_target: str | None = None,
    ) -> Iterator[Op]:
        """`declare_target` is a device type: `any`, `nohost` or `host`."""
        types = [value.type for value in parameters]
        op = self.make(
            "func.func", symbol=symbol, parameters=types, returns=returns, declare_target=declare_target
        )
        with self.region(op, parameters):
            yield op
        self.module.add(op)

    def global_(
        self,
        symbol: str,
        type_: Type,
        initial: Any = None,
        constant: bool = False,
        declare_target: str | None = None,
    ) -> None:
        """Defines a global once. `initial` is as for `constant`."""
        if symbol in self.module.symbols:
            return
        op = self.make(
            "fir.global", symbol=symbol, type=type_, constant=constant, declare_target=declare_target
        )
        if initial and isinstance(type_, Array) and isinstance(type_.element, Integer | Float | Logical):
            op.attributes["elements"] = tuple(initial)
        else:
            with self.region(op):
                self.op("fir.has_value", values=self.constant(initial, type_))
        self.module.add(op)

    def privatizer(self, symbol: str, type_: Type, first: bool = False) -> str:
        """Declares once how to make a private or firstprivate variable of static size."""
        if symbol not in self.module.symbols:
            op = self.make(
                "omp.private", symbol=symbol, type=type_, sharing="firstprivate" if first else "private"
            )
            if first:
                original, copy = Value(Ref(type_), "original"), Value(Ref(type_), "copy")
                with self.region(op, (original, copy)):
                    self.store(self.load(original), copy)
                    self.yield_(copy)
            self.module.add(op)
        return symbol

    def reduction(
        self,
        symbol: str,
        type_: Type,
        identity: Callable[[Value], Value],
        combine: Callable[[Value, Value], Value],
    ) -> str:
        """Declares a reduction once. The two functions build its regions with this builder."""
        if symbol not in self.module.symbols:
            op = self.make("omp.declare_reduction", symbol=symbol, type=type_)
            with self.region(op, [Value(type_, "original")]):
                self.yield_(identity(op.arguments[0]))
            lhs, rhs = Value(type_, "lhs"), Value(type_, "rhs")
            with self.region(op, (lhs, rhs)):
                self.yield_(combine(lhs, rhs))
            self.module.add(op)
        return symbol

    # OpenMP

    def construct(self, name: str, **clauses: object) -> AbstractContextManager[Op]:
        """An operation with one region, such as `construct("omp.teams", reduction=[bind(total, recipe)])`."""
        return self.region(self.op(name, **clauses))

    def loop_nest(
        self, lower: Sequence[Value], upper: Sequence[Value], step: Sequence[Value], hints: Sequence[str]
    ) -> AbstractContextManager[Op]:
        """Inclusive loops, outermost first, over `op.arguments`. All bounds have one type."""
        collapse = len(lower) if len(lower) > 1 else None
        op = self.op("omp.loop_nest", lower=lower, upper=upper, step=step, collapse=collapse)
        return self.region(op, [Value(lower[0].type, hint) for hint in hints])

    def section(self, sections: Op) -> AbstractContextManager[Op]:
        """Its arguments repeat those of `sections`, as MLIR requires; the body may use either."""
        repeated = (*sections.bound("private"), *sections.bound("reduction"))
        return self.region(self.op("omp.section"), [bind(binding.inner).inner for binding in repeated])

    def critical(self, name: str | None = None) -> AbstractContextManager[Op]:
        if name:
            self.module.add(self.make("omp.critical.declare", symbol=name))
        return self.construct("omp.critical", lock=name)

    def atomic_update(self, address: Value, memory_order: str | None = None) -> AbstractContextManager[Op]:
        """The region yields the new value, given the old one in `op.arguments[0]`."""
        op = self.op("omp.atomic.update", address=address, memory_order=memory_order)
        return self.region(op, [Value(pointee(address.type), "old")])

    def yield_(self, *values: Value) -> None:
        self.op("omp.yield", values=values)

    def map_bounds(self, stride_in_bytes: bool = False, **bounds: Subscript) -> Value:
        """Takes `lower_bound` and `upper_bound` (from 0), `extent`, `stride` and `start_idx`."""
        values = {key: self.index(bound) for key, bound in bounds.items()}
        return self.value("omp.map.bounds", MapBounds(), "bounds", **values, stride_in_bytes=stride_in_bytes)

    def map_info(
        self,
        address: Value,
        flags: Sequence[str],
        name: str,
        capture: Literal["ByRef", "ByCopy"] = "ByRef",
        bounds: Sequence[Value] = (),
        var_ptr_ptr: Value | None = None,
        members: Sequence[tuple[Value, Sequence[int]]] = (),
        mapper: str | None = None,
        partial_map: bool = False,
    ) -> Value:
        """`flags` are MLIR's: `to`, `from`, `tofrom`, `storage`, `delete`, `always`, `implicit`, `present`,
        `close`, `return_param`. Each member comes with its path in the parent: `(0,)` for a base address."""
        held = pointee((var_ptr_ptr or address).type)
        var_type = element_of(pointee(held)) if var_ptr_ptr else held
        return self.value(
            "omp.map.info",
            (var_ptr_ptr or address).type,
            f"{name or address.hint}.{'data' if var_ptr_ptr else 'map'}",
            var_ptr=address,
            var_type=var_type,
            flags=flags or ["none"],
            capture=capture,
            var_ptr_ptr=var_ptr_ptr,
            members=[member for member, _ in members],
            member_paths=[tuple(path) for _, path in members],
            bounds=bounds,
            name=name,
            mapper=mapper,
            partial_map=partial_map,
        )
