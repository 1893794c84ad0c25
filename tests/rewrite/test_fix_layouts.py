"""However a program is laid out, its safe fixes give the statements that they give for its plain text."""

import random
import re

import pytest

from compiler_core.analysis import Analysis
from compiler_core.rewrite.splicing import fixed_text
from compiler_core.source.reader import source_file

DECLARATIONS = "program p; implicit none; integer i, s, t, a(99), b(99); a = 1; b = 2; s = 0; t = 0; "
PRINT_RESULTS = "; print *, s, sum(a), sum(b); end"
COMBINED = "target teams distribute parallel do"
PROGRAMS = [
    f"@{COMBINED} map(to: a, b); do i = 1, 99; t = a(i); s = s + t; b(i) = t; end do; @end {COMBINED}",
    f"@{COMBINED} map(to: b); do i = 1, 99; b(i) = a(i); end do",
    "@target teams map(from: b); @parallel do; do i = 1, 99; b(i) = i; end do; @end parallel do; "
    "@end target teams",
    "@target; @parallel do; do i = 1, 99; t = a(i); b(i) = t; end do; a(1) = t; @end target",
    f"@target data map(to: a) map(b); a = 5; @{COMBINED}; do i = 1, 99; b(i) = a(i); end do; "
    f"@end {COMBINED}; "
    "s = b(3); @end target data",
    f"s = 3; @{COMBINED} private(t, s); do i = 1, 99; t = a(i); b(i) = t + s; end do",
]


class Layout:
    def __init__(self, seed):
        self.random = random.Random(seed)
        choices = (self.random.random() < 0.5 for _ in range(6))
        self.is_fixed, self.is_upper, self.is_numbered, self.has_twins, self.is_guarded, self.has_rival = (
            choices
        )
        self.is_numbered &= self.is_fixed
        self.name = "a.F" if self.is_fixed else "a.F90"
        self.line_end = self.random.choice(["\n", "\r\n"])
        self.indent = " " * 6 if self.is_fixed else self.random.choice(["", "  ", "\t"])
        self.sentinel = self.random.choice(["c$", "!$", "*$"]) if self.is_fixed else self.indent + "!$"

    def text(self, program):
        lines = []
        for statement in program.split("; "):
            lines += self.random.choice([[], [], [], [""], ["! a note on s, t and b"]])
            lines += self._directive(statement[1:]) if statement[0] == "@" else [self.indent + statement]
        lines = [line.upper() if self.is_upper and line[:1] != "#" else line for line in lines]
        if self.is_numbered:
            lines = [line if line[:1] in "#" else f"{line:72}{at:08}" for at, line in enumerate(lines)]
        return self.line_end.join(lines) + self.random.choice(["", self.line_end])

    def _directive(self, text):
        lines = self._rows(text)
        is_loop = text.startswith(COMBINED)
        if is_loop and self.is_guarded and self.has_rival:
            lines = ["#ifndef SMALL", *lines, "#else", *self._rows(text + " num_teams(2)"), "#endif"]
        if self.has_twins and is_loop:
            return [f"{self.sentinel}acc parallel loop", *lines]
        return (
            [*lines, f"{self.sentinel}acc end parallel loop"]
            if self.has_twins and COMBINED in text
            else lines
        )

    def _rows(self, text):
        rows = [""]
        for word in text.split():
            rows += [""] if rows[-1] and (self.random.random() < 0.2 or len(rows[-1]) > 50) else []
            rows[-1] += " " + word
        lines = []
        for at, row in enumerate(rows):
            mark = "&" if at and (self.is_fixed or self.random.random() < 0.5) else ""
            more = " &" if at + 1 < len(rows) and not self.is_fixed else ""
            comment = " ! why" if len(row) < 50 and self.random.random() < 0.2 else ""
            lines.append(f"{self.sentinel}omp{mark}{row}{more}{comment}")
        return lines


def fixed_fully(path, text):
    """The text, and its statements without their blanks and letter case."""
    analysis, applied = Analysis(path.parent), True
    while applied:
        analysis.set_buffer(path, text)
        text, applied = fixed_text(text, analysis.safe_fixes(path))
    assert all(found.severity != "error" for found in analysis.diagnostics(path))
    return text, ["".join(line.text.lower().split()) for line in source_file(analysis.db, path).statements]


@pytest.mark.parametrize("seed", range(120))
def test_the_layout_changes_no_fix_and_no_fix_harms_the_layout(tmp_path, seed):
    program, layout = DECLARATIONS + PROGRAMS[seed % len(PROGRAMS)] + PRINT_RESULTS, Layout(seed)
    plain = program.replace("@", "!$omp ").replace("; ", "\n")
    mended, wanted = fixed_fully(tmp_path / "plain.f90", plain)
    assert mended != plain

    before = layout.text(program)
    after, statements = fixed_fully(tmp_path / layout.name, before)
    if "#else" in before:
        assert after == before
        return
    assert statements == wanted
    assert set(re.findall(r"\r\n|\r|\n", after)) == {layout.line_end}
    assert after.lower().count("! why") == before.lower().count("! why")
    assert re.findall(r"(?m)^.{72}(\d{8})\r?$", after) == re.findall(r"\d{8}", before)
    assert not re.search(r"(?is)\$acc parallel loop.*target update to|update from.*\$acc end", after)
