"""Prints a kernel's `omp.target` short enough for a hover. The result is for reading, and is not valid MLIR.

It walks the operations by the same syntax table as `printer`, and leaves out, in this order:

1. The middle of each long run of plain operations, which are those outside `omp` that have no region. They
   are never printed, since printing a long body takes as long as lowering it.
2. Type annotations, and operations that a reader can infer.
3. The middle of each long list of operands.
4. The middle of the whole, if it is still long.

A comment stands for each cut:

    omp.loop_nest (%i) = (%c1_i32) to (%n.value) inclusive step (%c1_i32) {
      %x.at = fir.array_coor %x(%shape) %i
      // ... 240 operations
      fir.store %57 to %y.at
    }
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from compiler_core.ir.names import symbol
from compiler_core.ir.nodes import Binding, Op, Region
from compiler_core.ir.operations import OPERATIONS, Fragment
from compiler_core.ir.printer import Printer, is_present, literal_text
from compiler_core.ir.types import I1
from compiler_core.patterns import regex
from compiler_core.records import mutable

WIDTH = 88
"""A hover shows about 13 lines of 90 characters at a time."""
MOST_LINES = 60
_MOST_LINES_OF_A_LIST = 3
_UNBROKEN_LIST = 40
_BREAK = regex(r"(?<=[),]) (?!=)")
"""Where a line may break within the fixed text of an operation's syntax."""
_INDENT = "  "
_UNCOUNTED = ("arith.constant", "fir.result")
_TERMINATORS = ("omp.terminator", "omp.yield", "fir.result")
_TYPE_STYLES = ("types", "first_type")


@mutable
class _Line:
    """One line, before it is wrapped."""

    indent: str
    words: list[str]
    """It may break between these, and nowhere else."""
    operations: int | None = 0
    """How many start on it or, for a comment, are left out. None if that is not known."""


def print_abridged(target: Op, function: Op, longest_run: int) -> str:
    """`function` holds the target. With a `longest_run` of 0 only the nest is shown, without counts."""
    printer = _Abridger(longest_run)
    # The maps are not shown. Printing them takes their operands' names, as in the whole module.
    for op in _maps_of(target, function):
        printer.op(op, "")
    lines = printer.lines(target, "", is_preamble=target.attributes.get("mode") == "spmd")
    if (excess := len(lines) - MOST_LINES) > 1:
        head = MOST_LINES * 2 // 3
        counts = [line.operations for line in lines[head : head + excess]]
        total = None if None in counts else sum(filter(None, counts))
        lines[head : head + excess] = [_omission(lines[head].indent, total)]
    return "\n".join(row for line in lines for row in _wrapped(line))


def _maps_of(target: Op, function: Op) -> list[Op]:
    needed, maps = set(target.uses()), []
    for op in reversed(list(function.walk())):
        if op.name.startswith("omp.map.") and op.result in needed:
            needed.update(op.uses())
            maps.append(op)
    return maps[::-1]


def _omission(indent: str, operations: int | None) -> _Line:
    return _Line(indent, ["// ..." if operations is None else f"// ... {operations} operations"], operations)


def _is_evident(op: Op) -> bool:
    """A whole number is named after its value, and a region's closing brace implies its terminator."""
    if op.name == "arith.constant":
        return op.result.hint.lstrip("c-")[:1].isdigit()
    return op.name in _TERMINATORS and not op.operands


def _attach(words: list[str], more: Sequence[str]) -> None:
    """Appends words with no blank before the first."""
    words[-1:] = [words[-1] + more[0], *more[1:]]


def _with_commas(items: Sequence[str]) -> list[str]:
    joined = ", ".join(items)
    return [joined] if len(joined) <= _UNBROKEN_LIST else [*(f"{item}," for item in items[:-1]), items[-1]]


def _wrapped(line: _Line) -> list[str]:
    hanging = line.indent + _INDENT * 2
    rows = [line.indent + line.words[0]]
    for word in line.words[1:]:
        if len(rows[-1]) + 1 + len(word) > WIDTH and word != "{":
            rows.append(hanging + word)
        else:
            rows[-1] += f" {word}"
    last_item = max((at + 1 for at, word in enumerate(line.words) if word.endswith(",")), default=0)
    if last_item and len(rows) > _MOST_LINES_OF_A_LIST:
        rows[_MOST_LINES_OF_A_LIST - 1 :] = [f"{hanging}..., {' '.join(line.words[last_item:])}"]
    return rows


class _Abridger(Printer):
    def __init__(self, longest_run: int) -> None:
        super().__init__(None)
        self._longest_run = longest_run

    def lines(self, op: Op, indent: str, is_preamble: bool) -> list[_Line]:
        """The preamble, before an SPMD kernel's loop, only unpacks arguments, so none of it is kept."""
        is_preamble = is_preamble and op.name != "omp.loop_nest"
        results = [*_with_commas([self._name(value) for value in op.results]), "="] if op.results else []
        lines = [_Line(indent, [*results, op.name], operations=1)]
        for fragment in OPERATIONS[op.name].fragments:
            is_absent = fragment.optional and not all(
                is_present(self._part(op, key)) for key in fragment.keys
            )
            if is_absent or fragment.parts[0][0].startswith(": "):
                continue
            words, line = self._words(op, fragment), lines[-1]
            _, key, style = fragment.parts[-1]
            is_clause = fragment.optional and op.name.startswith("omp.") and words[0][:1].isalpha()
            if fragment.joined:
                _attach(line.words, words)
            elif op.regions and is_clause and len(line.indent + " ".join(line.words + words)) > WIDTH:
                lines.append(_Line(indent + _INDENT * 2, words))
            else:
                line.words += words
            if key and style.endswith("region"):
                lines += self._body(self._part(op, key), indent, style == "entered_region", is_preamble)
                lines.append(_Line(indent, ["}"]))
        return lines

    def _words(self, op: Op, fragment: Fragment) -> list[str]:
        words = [""]
        for literal, key, style in fragment.parts:
            if key == "var_type":
                literal, key = "", None
            is_annotation = style in _TYPE_STYLES and literal.endswith(" : ")
            _attach(words, _BREAK.split(literal.removesuffix(" : ") if is_annotation else literal))
            if key and not is_annotation:
                _attach(words, _with_commas(self._items(op, key, style)))
        return words

    def _items(self, op: Op, key: str, style: str) -> list[str]:
        """What `_styled` would print, as a list and without types."""
        part = self._part(op, key)
        match style:
            case "typed" if isinstance(part[0], Binding):
                modifier = ["mod: task"] if key == "reduction" and "for_tasks" in op.attributes else []
                return modifier + [self._binding(binding) for binding in part]
            case "typed" | "" if isinstance(part, tuple):
                return [self._item(item) for item in part]
            case "depend":
                pairs = zip(op.attributes["depend_kinds"], part, strict=True)
                return [f"taskdepend{kind} -> {self._name(value)}" for kind, value in pairs]
            case "number" if op.result.type != I1:
                return [literal_text(part, op.result.type)]
            case "region" | "entered_region":
                return ["{"]
        return [self._styled(op, key, style, "")]

    def _binding(self, binding: Binding) -> str:
        recipe = f"{symbol(binding.recipe)} " if binding.recipe else ""
        return f"{recipe}{self._name(binding.outer)} -> {self._name(binding.inner)}"

    def _body(self, region: Region, indent: str, has_arguments: bool, is_preamble: bool) -> Iterator[_Line]:
        inner = (indent + _INDENT)[:WIDTH]  # A chain of `else if` nests without end.
        for block in region.blocks:
            if block is not region.entry:
                yield _Line(indent, [f"{self._name(block.label)}:"])
            elif has_arguments and block.arguments:
                yield _Line(indent, [f"^bb0({self._declared(block.arguments)}):"])
            for is_plain, run in groupby(block.ops, key=self._is_plain):
                if is_plain:
                    yield from self._ends(list(run), inner, 0 if is_preamble else self._longest_run)
                else:
                    yield from self._whole(list(run), inner, is_preamble)

    def _is_plain(self, op: Op) -> bool:
        """The nest alone ends at the first loop or branch of Fortran's."""
        return not (op.name.startswith("omp.") or (op.regions and self._longest_run))

    def _whole(self, ops: list[Op], indent: str, is_preamble: bool = False) -> Iterator[_Line]:
        for op in ops:
            lines = self.lines(op, indent, is_preamble)  # Even an evident one takes its name here.
            yield from () if _is_evident(op) else lines

    def _ends(self, run: list[Op], indent: str, kept: int) -> Iterator[_Line]:
        counted = [at for at, op in enumerate(run) if op.name not in _UNCOUNTED]
        if len(counted) > kept + 1 or any(op.regions for op in run):
            head, omitted = kept * 2 // 3, len(counted) - kept
            yield from self._whole(run[: counted[head - 1] + 1] if head else [], indent)
            # When only the nest is wanted, the body was not lowered in full, so a count would be wrong.
            yield _omission(indent, omitted if self._longest_run else None)
            run = run[counted[head + omitted - 1] + 1 :]
        yield from self._whole(run, indent)
