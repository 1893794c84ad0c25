"""The lists of `read`, `write` and `print`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, looping
from compiler_core.lower.expr.trees import Addressed
from compiler_core.lower.io import services
from compiler_core.lower.storage import Register, extent_between
from compiler_core.lower.types import record_of, scalar_type
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Field, Var, scalar
from compiler_core.sema.types import Type
from compiler_core.spec.services import CATEGORIES
from compiler_core.syntax import expressions as syntax


def components_of(ctx: Context, type_: Type) -> Sequence[Variable]:
    """Those that are transferred in the place of a value of a derived type."""
    record = record_of(ctx, type_)
    generics = (f"{way}({form})" for way in ("read", "write") for form in ("formatted", "unformatted"))
    if any(name in dict(record.generics) or ctx.typer.scope.lookup(name) for name in generics):
        ctx.refuse("defined input and output is not supported")
    if type_.polymorphic or any(component.is_indirect for component in record.components):
        ctx.refuse(f"{type_} cannot be an item: it is polymorphic, or has pointers or allocatables")
    return record.components


@immutable
class Items:
    ctx: Context
    way: str
    """`read` or `write`."""
    send: Callable[[Type, services.Span], object]
    """Takes adjacent items of an intrinsic type."""

    def transfer(self, nodes: Sequence[syntax.Expr]) -> None:
        for node in nodes:
            if isinstance(node, syntax.ImpliedDo):
                self._loop(node)
            else:
                what, categories = f"an item to {self.way}", " ".join((*CATEGORIES, "derived"))
                item = self.ctx.typer.expr(node)
                self._item(services.checked(self.ctx, item, what, categories, None, self.way == "read"))

    def _item(self, item: Expr) -> None:
        ctx, type_ = self.ctx, item.type
        if type_.category == "derived":
            services.each_element(ctx, item, self._components)
            return
        scalar_type(ctx, type_)  # Refuses the kinds that nothing lowers.
        services.each_span(ctx, item, lambda span: self.send(type_, span))

    def _components(self, item: Expr) -> None:
        components = components_of(self.ctx, item.type)
        whole = Addressed(item.type, 0, designators.address(self.ctx, item))
        for component in components:
            self._item(Field(component.type, component.rank, whole, component))

    def _loop(self, node: syntax.ImpliedDo) -> None:
        ctx, b, typer = self.ctx, self.ctx.b, self.ctx.typer
        counter = services.checked(ctx, typer.expr(node.variable), "a loop's counter", "integer", 0, True)
        assert isinstance(counter, Var)
        given = [typer.integer(e) if e else scalar(counter.type, 1) for e in (node.low, node.high, node.step)]
        first, last, step = (ctx.value(typer.converted(limit, counter.type)) for limit in given)
        name = counter.variable.name
        if isinstance(ctx.storage_of(counter.variable), Register):
            ctx.refuse(f"`{name}` already counts an enclosing loop")
        address = designators.address(ctx, counter)
        with looping.counting(ctx, (first, last, step), name, as_blocks=False) as value:
            b.store(value, address)
            self.transfer(node.items)
        trips = extent_between(b, first, last, step)
        b.store(b.arithmetic("+", b.arithmetic("*", trips, step), first), address)
