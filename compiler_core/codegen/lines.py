"""The source line of each line of LLVM IR and of assembly, for previews.

While a module is written, each instruction ends with a mark that holds its line, and `without_marks` splits
those off. To follow lines through optimisation, `with_line_tables` gives them to LLVM as debug information,
and `without_directives` reads them back from the assembly's `.loc` directives, which it removes.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.codegen.products import SourceLines
from compiler_core.patterns import regex

MARK = "\t"
"""Comes between an instruction and its line while a module is written. Strings have theirs escaped."""

_HEAD = """
!llvm.dbg.cu = !{{!{0}}}
!llvm.module.flags = !{{!{2}}}
!{0} = distinct !DICompileUnit(language: DW_LANG_Fortran95, file: !{1}, emissionKind: DebugDirectivesOnly)
!{1} = !DIFile(filename: "source", directory: "")
!{2} = !{{i32 2, !"Debug Info Version", i32 3}}
!{3} = !DISubroutineType(types: !{{}})
"""
_SCOPE = "distinct !DISubprogram(file: !{1}, type: !{3}, spFlags: DISPFlagDefinition, unit: !{0})"
_POSITION = regex(r"\s*\.loc\s+\d+\s+(\d+)")
_ONLY_FOR_DEBUGGERS = regex(
    r"\s*\.(file\s+\d|cfi_|section\s+\.debug_)|(\$L__|\.L)(tmp|func_begin)\d+:|\$L__func_end"
)
_INSTRUCTION = regex(r"\s+[@a-z]")
_FUNCTION_END = regex(r"-- End function")


def without_marks(text: str) -> tuple[str, SourceLines]:
    rows = [row.partition(MARK) for row in text.splitlines()]
    return "".join(f"{row}\n" for row, _, _ in rows), tuple(
        int(line) if line else None for _, _, line in rows
    )


def with_line_tables(llvm: str, lines: SourceLines) -> str:
    """A function without lines gets no table, so that where it is inlined it has the line of its call."""
    rows, scopes = llvm.splitlines(), list[str]()
    numbers = range(len(rows), len(rows) + 4)  # The module's own nodes have a row each.
    for first, last in _functions(rows):
        if any(line is not None for line in lines[first:last]):
            scope = f"!{numbers.stop + len(scopes)}"
            scopes.append(f"{scope} = {_SCOPE.format(*numbers)}")
            rows[first] = f"{rows[first].removesuffix('{')}!dbg {scope} {{"
            for at in (at for at in range(first, last) if rows[at].startswith(" ")):
                line = lines[at]
                rows[at] += f", !dbg !DILocation(line: {0 if line is None else line + 1}, scope: {scope})"
    return "\n".join([*rows, _HEAD.format(*numbers), *scopes])


def _functions(rows: list[str]) -> Iterator[tuple[int, int]]:
    return ((at, rows.index("}", at)) for at, row in enumerate(rows) if row.startswith("define "))


def without_directives(asm: str) -> tuple[str, SourceLines]:
    rows, lines, current = [], [], None
    for row in asm.splitlines():
        if position := _POSITION.match(row):
            current = int(position[1]) - 1 if int(position[1]) else None
        elif not _ONLY_FOR_DEBUGGERS.match(row):
            current = None if _FUNCTION_END.search(row) else current
            rows.append(f"{row}\n")
            lines.append(current if _INSTRUCTION.match(row) else None)
    return "".join(rows), tuple(lines)
