"""The LLVM module being written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from compiler_core.codegen.layout import Layout, aligned
from compiler_core.codegen.sharing import CallGraph
from compiler_core.codegen.targets import TEAM_BYTES_SYMBOL, TEAM_SPACE, Target
from compiler_core.codegen.writer import Operand, Writer, i64
from compiler_core.ir import Module
from compiler_core.ir.names import Names, symbol


class Unit:
    def __init__(self, module: Module, target: Target) -> None:
        self.module = module
        self.target = target
        self.layout = Layout(target)
        self.calls = CallGraph(module)
        self.exported: list[str] = []
        self.pending: list[Callable[[], None]] = []
        """Functions that are called but not yet written."""
        self._names = Names()
        self._claimed: set[str] = set()
        self._globals: list[str] = []
        self._functions: dict[str, str] = {}
        self._callees: dict[str, str] = {}
        self._team_bytes = 0
        self._scratch: dict[int, Callable[[Writer], Operand]] = {}

    def text(self) -> str:
        while self.pending:
            self.pending.pop(0)()
        if self.target.triple:
            head = f'target triple = "{self.target.triple}"'
        else:
            head = f"@{TEAM_BYTES_SYMBOL} = constant i64 {self._team_bytes}"
        declarations = [text for name, text in self._callees.items() if name not in self._functions]
        parts = head + "\n", "\n".join(self._globals) + "\n", *self._functions.values(), *declarations
        return "\n".join(parts) + "\n"

    def claim(self, name: str) -> bool:
        """True the first time, when the caller is to define the name."""
        first = name not in self._claimed
        self._claimed.add(name)
        return first

    def fresh(self, hint: str) -> str:
        return self._names.fresh(hint)

    @contextmanager
    def function(self, name: str, returns: str = "void", linkage: str = "internal") -> Iterator[Writer]:
        writer = Writer(self._callees, self.target.stack_space)
        self._functions[name] = ""
        yield writer
        self._functions[name] = writer.text(f"{linkage} {returns} {symbol(name)}")

    def define_global(self, name: str, linkage: str, initial: Operand, constant: bool = False) -> None:
        space = f"addrspace({self.target.global_space}) " if self.target.global_space else ""
        kind = "constant" if constant else "global"
        self._globals.append(f"{symbol(name)} = {linkage} {space}{kind} {initial}, align 16")

    def global_address(self, name: str) -> Operand:
        return _generic(name, self.target.global_space)

    def team_variable(self, hint: str, size: int) -> Callable[[Writer], Operand]:
        """Reserves memory that a team's threads share. The result gives its address in any function."""
        name = self.fresh(f"team.{hint}")
        if self.target.is_gpu:
            space = f"addrspace({TEAM_SPACE})"
            self._globals.append(f"@{name} = internal {space} global [{size} x i8] undef, align 16")
            return lambda _: _generic(name, TEAM_SPACE)
        offset, self._team_bytes = self._team_bytes, aligned(self._team_bytes + size, 16)
        return lambda out: out.offset("i8", out.call("ptr", "__omp_lsp_team_memory"), i64(offset), hint=name)

    def reduction_scratch(self, size: int) -> Callable[[Writer], Operand]:
        """Team memory for one value a warp. Reductions never overlap, so those of one size share it."""
        if size not in self._scratch:
            self._scratch[size] = self.team_variable("partials", size * self.target.max_warps)
        return self._scratch[size]


def _generic(name: str, space: int) -> Operand:
    return Operand(
        "ptr", f"addrspacecast (ptr addrspace({space}) {symbol(name)} to ptr)" if space else symbol(name)
    )
