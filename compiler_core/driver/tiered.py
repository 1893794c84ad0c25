"""Decides in which form each function of a large side starts, and orders its pieces.

Writing a piece only to learn its key would take longer than loading it. So the cache keeps notes on each
program: for each piece its key and imports, with a digest of all that it was written from. They also say
which functions were hot, and which were caught unoptimised in a long call.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import field
from typing import Literal

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.driver.objects import Compilers, Order, machine_identity
from compiler_core.driver.pieces import SplitModule
from compiler_core.ir.names import symbol
from compiler_core.project import store
from compiler_core.records import NamedTuple, mutable

_Form = Literal["quick", "optimised"]


class Ordered(NamedTuple):
    imports: dict[str, str]
    compiling: Future[bytes]
    is_optimised: bool


class _Recipe(NamedTuple):
    sources: tuple[str, ...]
    digest: bytes
    key: str
    imports: dict[str, str]


@mutable
class _Notes:
    recipes: dict[tuple[str, _Form], _Recipe] = field(default_factory=dict)
    hot: set[str] = field(default_factory=set)
    caught: set[str] = field(default_factory=set)


class TieredCode:
    """Making it orders the pieces that a run starts with, and `wait` returns when they are compiled."""

    def __init__(
        self,
        module: SplitModule,
        entries: Iterable[str],
        spare: Iterable[str],
        compilers: Compilers,
        name: str,
    ) -> None:
        """What is reached only through the `spare` functions is compiled when it is first called.
        `name` tells the program from others in the cache."""
        self.module, self.compilers = module, compilers
        self._name = store.key("pieces", name, str(module.is_host), machine_identity())
        self._notes: _Notes = pickle.loads(saved) if (saved := store.load(self._name)) else _Notes()
        self._is_noted = True
        self.optimised: set[str] = set()
        self.runtime = compilers.submit(Order("optimised", "", module.is_host))
        needed = module.reached(map(symbol, entries), map(symbol, spare), self._named_by)
        longest_first = sorted(needed, key=lambda name: -len(module.functions[name].body))
        self.first = {name: self.order_first(name) for name in longest_first}
        self.base = compilers.submit(Order("base", module.base().text))

    def wait(self) -> None:
        for compiling in (self.runtime, self.base, *(ordered.compiling for ordered in self.first.values())):
            compiling.result()
        self.save_notes()

    def was_hot(self, name: str) -> bool:
        return name in self._notes.hot

    def order_first(self, name: str) -> Ordered:
        function = self.module.functions[name]
        if "optnone" not in function.attributes and (
            name in self.module.only_optimised
            or name in self._notes.caught
            or (name == symbol(MAIN_SYMBOL) and function.has_plain_nest)
            or (self.was_hot(name) and self.compilers.finished(self._recipe(name, "optimised")[0].key))
        ):
            return self.order_optimised(name)
        return self._order(name, "quick")

    def order_optimised(self, name: str) -> Ordered:
        self.optimised.add(name)
        self._is_noted &= self.was_hot(name)
        self._notes.hot.add(name)
        return self._order(name, "optimised")

    def save_notes(self, caught: Iterable[str] = ()) -> None:
        notes, functions = self._notes, self.module.functions
        if (new := set(caught) - notes.caught) or not self._is_noted:
            notes.caught |= new
            recipes = {key: recipe for key, recipe in notes.recipes.items() if key[0] in functions}
            store.save(self._name, pickle.dumps(_Notes(recipes, notes.hot, notes.caught)))
            self._is_noted = True

    def _order(self, name: str, form: _Form) -> Ordered:
        recipe, order = self._recipe(name, form)
        found = self.compilers.finished(recipe.key)
        return Ordered(
            recipe.imports,
            found or self.compilers.submit(order or self._write(name, form)[1]),
            form == "optimised",
        )

    def _named_by(self, name: str) -> Iterable[str]:
        recipe = self._known(name, "quick")
        return recipe.sources if recipe else self.module.functions[name].references

    def _known(self, name: str, form: _Form) -> _Recipe | None:
        recipe = self._notes.recipes.get((name, form))
        return recipe if recipe and recipe.digest == self.module.digest(recipe.sources) else None

    def _recipe(self, name: str, form: _Form) -> tuple[_Recipe, Order | None]:
        return (known, None) if (known := self._known(name, form)) else self._write(name, form)

    def _write(self, name: str, form: _Form) -> tuple[_Recipe, Order]:
        piece = self.module.quick(name) if form == "quick" else self.module.optimised(name)
        order = Order(form, piece.text, self.module.is_host)
        recipe = _Recipe(piece.sources, self.module.digest(piece.sources), order.key, piece.imports)
        self._notes.recipes[name, form], self._is_noted = recipe, False
        return recipe, order
