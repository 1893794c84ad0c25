"""Sources whose findings are marked in place, as `! expect: code, code`."""

import re

from compiler_core.analysis import Analysis
from omp_lsp.fixing import fixed_text

MARK = re.compile(r" *! expect: (.*)")


def marked(text):
    marks = ((number, MARK.search(line)) for number, line in enumerate(text.split("\n"), 1))
    return sorted((number, code) for number, mark in marks if mark for code in mark[1].split(", "))


def diagnose(folder, text, name="main.f90"):
    analysis = Analysis(folder)
    analysis.set_buffer(folder / name, MARK.sub("", text))
    return analysis.diagnostics(folder / name, with_fixes=True)


def places(diagnostics, hints=False):
    return sorted(
        {(each.span.line + 1, each.code) for each in diagnostics if hints or each.severity != "hint"}
    )


def fixed(folder, text, name="main.f90", only_safe=True):
    fixes = [
        each.fix for each in diagnose(folder, text, name) if each.fix and (each.fix.is_safe or not only_safe)
    ]
    return fixed_text(MARK.sub("", text), fixes)[0]
