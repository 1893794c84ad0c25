"""`omp-lsp check`"""

import stat
from argparse import Namespace
from collections import Counter

from compiler_core.results import Diagnostic, Span
from omp_lsp.cli.checkers import check_each
from omp_lsp.cli.sarif import sarif
from omp_lsp.cli.sources import Source, diagnostics, find_sources
from omp_lsp.cli.status import FAILED, SUCCEEDED, WrongCall
from omp_lsp.cli.terminal import Terminal, json_text, shown_path, write_result
from omp_lsp.faults import diagnose
from omp_lsp.files import write_atomically
from omp_lsp.fixing import BYTE_ORDER_MARK, fixed_text
from omp_lsp.text import count

_MOST_ROUNDS = 20


def run(arguments: Namespace) -> int:
    sources = find_sources(arguments.paths, arguments)
    if arguments.fix:
        with Terminal(stderr=True).progress() as bar:
            applied = sum(map(_fix, bar.track(sources, description="Fixing")))
        Terminal(stderr=True).say(f"Applied {applied} {'fix' if applied == 1 else 'fixes'}.")
    terminal = Terminal()
    found = []
    with Terminal(stderr=True).progress() as bar:
        findings = bar.track(check_each(sources, arguments), len(sources), description="Checking")
        for diagnostic in diagnostics(sources, findings):
            found.append(diagnostic)
            if arguments.format == "text":
                bar.stop()  # The two may share a terminal.
                terminal.diagnostic(diagnostic)
                bar.start()

    totals = Counter(diagnostic.severity for diagnostic in found)
    if arguments.format == "json":
        write_result(json_text([_as_json(diagnostic) for diagnostic in found]))
    elif arguments.format == "sarif":
        write_result(json_text(sarif(found)))
    else:
        outcome = ", ".join(count(total, severity) for severity, total in totals.items()) or "no problems"
        Terminal(stderr=True).say(f"Checked {count(len(sources), 'file')}: ", (outcome, "bold"), ".")
    return FAILED if totals["error"] or (arguments.strict and totals["warning"]) else SUCCEEDED


def _fix(source: Source) -> int:
    """Fixes that touch the same line are applied in turn, each to the result of the last."""
    analysis, path = source
    text = original = path.read_bytes().decode("utf-8", "surrogateescape")
    total = 0
    for _ in range(_MOST_ROUNDS):
        fixes = (
            each.fix for each in diagnose(analysis, path, with_fixes=True) if each.fix and each.fix.is_safe
        )
        text, applied = fixed_text(text, (f for f in fixes if all(e.span.path == path for e in f.edits)))
        if not applied:
            break
        total += applied
        analysis.set_buffer(path, text.removeprefix(BYTE_ORDER_MARK))
    if text != original:
        real = path.resolve()
        with real.open("r+b") as file:  # Replacing the file would get round its permissions.
            if file.read().decode("utf-8", "surrogateescape") != original:
                raise WrongCall(f"{path} changed while it was being fixed, and is left as it is")
        mode = stat.S_IMODE(real.stat().st_mode)
        write_atomically(real, text.encode("utf-8", "surrogateescape"), mode)
        real.chmod(mode)
    return total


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
