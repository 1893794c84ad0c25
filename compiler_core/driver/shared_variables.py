"""The common blocks and `bind(c)` variables of a program, which linked code can name too.

The linker joins each with the library's variable of that name, as it would for another compiler's object.
So the storage is the library's, and the program only declares it. A variable that needs more than storage
stays the program's own, and is refused if the library has a second one.
"""

from __future__ import annotations

from collections.abc import Container, Iterator

from compiler_core.ir import Module, Op, Value
from compiler_core.ir.sizes import layout_of
from compiler_core.pft.location import Loc

_WITHOUT_VALUE = ("fir.global", "fir.zero_bits", "fir.convert", "fir.has_value")


class SharedVariables:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.names = {
            symbol: op.attributes.get("c_name", symbol)
            for symbol, op in module.symbols.items()
            if op.attributes.keys() & {"c_name", "common"}
        }
        """The linker's name for each symbol."""
        self._uses: dict[str, Op] = {}
        copied = set[Value]()
        for op in module.walk() if self.names else ():
            if op.name == "fir.address_of" and op.attributes["symbol"] in self.names:
                self._uses.setdefault(op.attributes["symbol"], op)
            elif op.name == "omp.threadprivate":
                copied.update(op.uses())
        self._kept = {
            symbol: reason
            for symbol in self.names
            if (
                reason := _why_kept(
                    module.symbols[symbol], symbol in self._uses and self._uses[symbol].result in copied
                )
            )
        }

    def sizes(self) -> dict[str, int]:
        """Of those that the library is to hold, by the linker's names."""
        return {
            name: layout_of(self._module.symbols[symbol].attributes["type"]).size
            for symbol, name in self.names.items()
            if symbol not in self._kept
        }

    def clashes(self, defined: Container[str]) -> Iterator[tuple[Loc, str]]:
        for symbol, reason in self._kept.items():
            name, use = self.names[symbol], self._uses.get(symbol)
            if name in defined and use and use.loc:
                yield use.loc, f"linked code also has `{name}`, but cannot share it, because it {reason}"

    def hand_over(self) -> dict[str, str]:
        """Leaves those that the library holds only declared, and gives their names."""
        given = {symbol: name for symbol, name in self.names.items() if symbol not in self._kept}
        for symbol in given:
            declared = {"symbol": symbol, "type": self._module.symbols[symbol].attributes["type"]}
            self._module.symbols[symbol] = Op("fir.global", attributes=declared)
        return given


def _why_kept(definition: Op, is_threadprivate: bool) -> str | None:
    if is_threadprivate:
        return "is threadprivate"
    if "declare_target" in definition.attributes:
        return "is in a `declare target` directive"
    values = (op.attributes.get("value", True) for op in definition.walk() if op.name not in _WITHOUT_VALUE)
    has_value = any(values) or any(definition.attributes.get("elements", ()))
    return "has an initial value in the program" if has_value else None
