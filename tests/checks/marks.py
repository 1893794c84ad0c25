"""Sources whose findings are marked in place, as `! expect: code, code`."""

import re

from compiler_core.analysis import Analysis
from compiler_core.rewrite.splicing import fixed_text

MARK = re.compile(r" *! expect: (.*)")


def marked(text):
    marks = ((number, MARK.search(line)) for number, line in enumerate(text.split("\n"), 1))
    return sorted((number, code) for number, mark in marks if mark for code in mark[1].split(", "))


def opened(folder, text, name):
    analysis = Analysis(folder)
    analysis.set_buffer(folder / name, MARK.sub("", text))
    return analysis


def diagnose(folder, text, name="main.f90"):
    return opened(folder, text, name).diagnostics(folder / name, with_fixes=True)


def places(diagnostics, hints=False):
    return sorted(
        {(found.span.line + 1, found.code) for found in diagnostics if hints or found.severity != "hint"}
    )


def fixed(folder, text, name="main.f90", only_safe=True):
    if only_safe:
        fixes = opened(folder, text, name).safe_fixes(folder / name)
    else:
        fixes = [found.fix for found in diagnose(folder, text, name) if found.fix]
    return fixed_text(MARK.sub("", text), fixes)[0]
