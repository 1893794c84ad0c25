"""Sources in which `«name»` marks each place that should be reported."""

import re

from compiler_core.analysis import Analysis

CODES = ("syntax-error", "undeclared-name", "undefined-macro", "internal-error", "limit-exceeded")


def lines_of(source):
    return source.replace("; ", "\n") + "\n"


def found_in(analysis, path):
    return [finding for finding in analysis.diagnostics(path) if finding.code in CODES]


def analyse(folder, source, name="a.f90"):
    analysis = Analysis(folder)
    analysis.set_buffer(folder / name, re.sub("[«»]", "", lines_of(source)))
    return analysis, folder / name


def messages(folder, source):
    return [finding.message for finding in found_in(*analyse(folder, source))]


def check_marks(folder, source, name="a.f90", code="undeclared-name"):
    analysis, path = analyse(folder, source, name)
    lines = analysis.text(path).split("\n")
    for finding in reversed(found_in(analysis, path)):
        assert finding.code == code, finding
        line, start, end = lines[finding.span.line], finding.span.column, finding.span.end_column
        lines[finding.span.line] = f"{line[:start]}«{line[start:end]}»{line[end:]}"
    assert "\n".join(lines) == lines_of(source)
