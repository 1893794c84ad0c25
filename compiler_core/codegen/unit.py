"""The LLVM module being written: its functions, globals and metadata, and the analyses that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field

from compiler_core.codegen.aliasing import AliasAnalysis, AliasSet
from compiler_core.codegen.call_effects import CallEffects
from compiler_core.codegen.lines import MARK, without_marks
from compiler_core.codegen.llvm_types import LlvmTypes
from compiler_core.codegen.products import HostRequest, SourceLines, SourcePosition
from compiler_core.codegen.subscripts import without_overflow
from compiler_core.codegen.targets import TEAM_BYTES_SYMBOL, TEAM_SPACE, Target
from compiler_core.codegen.writer import NULL, Operand, Writer, constant_struct, i32, i64
from compiler_core.ir import Module, Op, Value
from compiler_core.ir.names import Names, quote, symbol
from compiler_core.pft.location import Loc
from compiler_core.records import immutable
from compiler_core.sema.layout_rules import aligned
from compiler_core.spec.services import PREFIX


@immutable
class Naming:
    regions: Mapping[Op, str]
    """The symbol of each `omp.target`."""
    position: Callable[[Loc], SourcePosition]
    line: Callable[[Loc], int | None] | None = None
    """The line in the previewed file, if the source of each instruction is wanted."""
    stops: Mapping[Op, str | None] = field(default_factory=dict)
    """The host's calls that a run cannot make: what each says as it stops it, or None if it is left out."""
    defined_elsewhere: frozenset[str] = frozenset()
    """The host's procedures that this module only declares, and another part of the program defines."""


class TranslationUnit:
    def __init__(self, module: Module, target: Target, naming: Naming) -> None:
        self._naming = naming
        self.stops, self.defined_elsewhere = naming.stops, naming.defined_elsewhere
        self.module = module
        self.target = target
        self.types = LlvmTypes(target)
        self.calls = CallEffects(module)
        self.aliasing = AliasAnalysis(module)
        ops = list(module.walk())
        self.maps = {op.result: op for op in ops if op.name.startswith("omp.map.")}
        self.globals = {op.result: op.attributes["symbol"] for op in ops if op.name == "fir.address_of"}
        self.without_overflow = without_overflow(ops)
        self.exported: dict[str, int] = {}
        """The variables that the host and the device exchange, with their sizes."""
        self.regions: list[str] = []
        self.requests: list[HostRequest] = []
        self._constants: dict[Operand, Operand] = {}
        self.pending: list[Callable[[], None]] = []
        """Functions that are called but not yet written."""
        self._names = Names()
        self._claimed: set[str] = set()
        self._globals: list[str] = []
        self._pinned: list[str] = []
        """Where IEEE flags and modes count, a variable must stay even if it is never set or never read."""
        self._functions: dict[str, str] = {}
        self._callees: dict[str, str] = {}
        self._metadata: dict[str, str] = {}
        self._tags: dict[AliasSet, str] = {}
        self._team_bytes = 0
        self._scratch: dict[int, Callable[[Writer], Operand]] = {}

    def finish_functions(self) -> None:
        while self.pending:
            self.pending.pop(0)()

    def text(self) -> tuple[str, SourceLines]:
        self.finish_functions()
        if self.target.triple:
            head = f'target triple = "{self.target.triple}"'
        elif self.target.is_host:
            head = "; The host's side"
        else:
            head = f"@{TEAM_BYTES_SYMBOL} = constant i64 {self._team_bytes}"
        declarations = [text for name, text in self._callees.items() if name not in self._functions]
        nodes = [f"{number} = {node}" for node, number in self._metadata.items()]
        if self._pinned:
            table = f"[{len(self._pinned)} x ptr] [{', '.join(self._pinned)}]"
            declarations.append(f'@llvm.compiler.used = appending global {table}, section "llvm.metadata"')
        parts = (
            head + "\n",
            "\n".join((*self.types.definitions, *self._globals)) + "\n",
            *self._functions.values(),
            *declarations,
            *nodes,
        )
        text = "\n".join(parts) + "\n"
        return without_marks(text) if self._naming.line else (text, ())

    def mark(self, loc: Loc | None) -> str:
        line = self._naming.line(loc) if loc and self._naming.line else None
        return "" if line is None else f"{MARK}{line}"

    def claim(self, name: str) -> bool:
        """True the first time, when the caller is to define the name."""
        first = name not in self._claimed
        self._claimed.add(name)
        return first

    def fresh(self, hint: str) -> str:
        return self._names.fresh(hint)

    @contextmanager
    def function(
        self, name: str, returns: str = "void", linkage: str = "internal", is_cold: bool = False
    ) -> Iterator[Writer]:
        writer = Writer(name, self._callees, self.target.stack_space)
        self._functions[name] = ""
        yield writer
        attributes = "nounwind" if self.target.is_host else "convergent nounwind"
        attributes += " cold minsize optsize" * is_cold if writer.is_optimised else " noinline optnone"
        self._functions[name] = writer.text(f"{linkage} {returns} {symbol(name)}", attributes)

    def define_global(self, name: str, linkage: str, initial: Operand, constant: bool = False) -> None:
        space = f"addrspace({self.target.global_space}) " if self.target.global_space else ""
        kind = "constant" if constant else "global"
        if not constant and f"{PREFIX}set_ieee_state" in self.module.symbols:
            self._pinned.append(f"ptr {symbol(name)}")
        self._globals.append(f"{symbol(name)} = {linkage} {space}{kind} {initial}, align 16")

    def declare_global(self, name: str) -> None:
        self._globals.append(f"{symbol(name)} = external global i8")

    def constant(self, hint: str, value: Operand) -> Operand:
        """The address of a constant, which equal ones share."""
        if value not in self._constants:
            name = self.fresh(f"constant.{hint}")
            self.define_global(name, "private unnamed_addr", value, constant=True)
            self._constants[value] = self.global_address(name)
        return self._constants[value]

    def table(self, hint: str, items: Sequence[Operand]) -> Operand:
        if not items:
            return NULL
        return self.constant(
            hint, Operand(f"[{len(items)} x {items[0].type}]", f"[{', '.join(map(str, items))}]")
        )

    def string(self, text: str) -> Operand:
        data = text.encode("utf-8", "surrogateescape") + b"\0"
        return self.constant("text", Operand(f"[{len(data)} x i8]", "c" + quote(data)))

    def _node(self, *items: str) -> str:
        return self._metadata.setdefault(f"!{{{', '.join(items)}}}", f"!{len(self._metadata)}")

    def without_unrolling(self) -> str:
        """What ends the branch back of a loop that is to be unrolled only if its count is constant."""
        hint = self._node('!"llvm.loop.unroll.runtime.disable"')
        number = f"!{len(self._metadata)}"
        self._metadata[f"distinct !{{{number}, {hint}}}"] = number
        return f", !llvm.loop {number}"

    def access_notes(self, address: Value) -> str:
        """What ends a load or store. Each alias set is a type of its own to LLVM's alias analysis."""
        alias_set = self.aliasing.alias_sets.get(address)
        if alias_set is None:
            return ""
        if alias_set not in self._tags:
            type_ = self._node("!" + quote(self.fresh(alias_set.name)), self._node('!"mapped"'))
            self._tags[alias_set] = f", !tbaa {self._node(type_, type_, 'i64 0')}"
        return self._tags[alias_set] + ("" if alias_set.is_written else ", !invariant.load !{}")

    def name_of(self, target: Op) -> str:
        return self._naming.regions[target]

    def position(self, loc: Loc | None) -> SourcePosition:
        return self._naming.position(loc) if loc else SourcePosition("unknown", 0)

    def ident(self, loc: Loc | None) -> Operand:
        """LLVM's `ident_t`, by which the runtime knows where it is called."""
        at = self.position(loc)
        source = self.string(f";{at.file};unknown;{at.line};0;;")
        return self.constant("ident", constant_struct(i32(0), i32(2), i32(0), i32(0), source))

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
