from pathlib import Path

import pytest

from compiler_core.results import Diagnostic, Edit, Fix, Note, Span
from omp_lsp.common.text import split_lines
from omp_lsp.scheduling.last_run import LastRun

PATH = Path("/a.f90")
TEXT = "real a(9)\n!$omp target\na = 1\n!$omp end target\nprint *, a(2)\nend\n"
FINDING = Diagnostic(
    Span(PATH, 4, 9, 4, 13),
    "warning",
    "stale-host-read",
    "",
    (Note(Span(PATH, 2, 0, 2, 1), ""),),
    Fix("Map it", (Edit(Span(PATH, 1, 12, 1, 12), " map(a)"),), False),
)


@pytest.mark.parametrize(
    ("text", "lines", "marked", "has_fix"),
    [
        ("\n\n" + TEXT + "\n", (3, 4, 6), "a(2)", True),
        (TEXT.replace("print *,", "  write(*, *)"), (1, 2, 4), "a(2)", True),
        (TEXT.replace("a(2)", "a(2), 7"), (1, 2, 4), "a(2)", True),
        (TEXT.replace("a(2)", "b"), (1, 2, 4), "b", True),
        (TEXT.replace("a = 1\n", "x = 0\na = 1\n").replace("end\n", "x = 1\nend\n"), (1, 3, 5), "a(2)", True),
        (TEXT.replace("target\na", "target map(a)\na"), (1, 2, 4), "a(2)", False),
        (TEXT.replace("print *, a(2)\n", ""), (1, 2, 4), "end", True),
        ("", (0, 0, 0), "", False),
    ],
)
def test_findings_and_counts_stay_with_their_statements(text, lines, marked, has_fix):
    run = LastRun(PATH, {PATH: split_lines(TEXT)}, ((PATH, 1, None),), (FINDING,))
    run = run.following(PATH, split_lines(text))
    [found], [(_, directive, _)] = run.findings, run.transfers
    assert (directive, found.related[0].span.line, found.span.line) == lines
    assert text.split("\n")[found.span.line][found.span.column : found.span.end_column] == marked
    assert bool(found.fix) == has_fix
    assert not has_fix or found.fix.edits[0].span == Span(PATH, directive, 12, directive, 12)
