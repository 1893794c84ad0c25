"""`omp-lsp check`"""

from argparse import Namespace
from collections import Counter

from compiler_core.results import Diagnostic, Span
from omp_lsp.cli.sources import diagnostics, find_sources
from omp_lsp.cli.status import FAILED, SUCCEEDED
from omp_lsp.cli.terminal import Terminal, json_text, shown_path, write_result
from omp_lsp.text import count


def run(arguments: Namespace) -> int:
    sources = find_sources(arguments.paths, arguments)
    terminal = Terminal()
    found = []
    for diagnostic in diagnostics(sources):
        found.append(diagnostic)
        if arguments.format == "text":
            terminal.diagnostic(diagnostic)

    totals = Counter(diagnostic.severity for diagnostic in found)
    if arguments.format == "json":
        write_result(json_text([_as_json(diagnostic) for diagnostic in found]))
    else:
        outcome = ", ".join(count(total, severity) for severity, total in totals.items()) or "no problems"
        Terminal(stderr=True).say(f"Checked {count(len(sources), 'file')}: ", (outcome, "bold"), ".")
    return FAILED if totals["error"] or (arguments.strict and totals["warning"]) else SUCCEEDED


def _as_json(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        **_place(diagnostic.span),
        "end_line": diagnostic.span.end_line + 1,
        "end_column": diagnostic.span.end_column + 1,
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "related": [{**_place(note.span), "message": note.message} for note in diagnostic.related],
    }


def _place(span: Span) -> dict[str, object]:
    return {"path": shown_path(span.path), "line": span.line + 1, "column": span.column + 1}
