"""`omp-lsp check`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence

from compiler_core.results import Coverage, Diagnostic, Span
from omp_lsp.cli.checkers import check_each
from omp_lsp.cli.fix import fix_all
from omp_lsp.cli.sarif import sarif
from omp_lsp.cli.sources import Checked, Source, diagnostics, readable_sources
from omp_lsp.cli.status import FAILED, SUCCEEDED, WRONG_CALL
from omp_lsp.cli.terminal import Terminal, json_text, shown_path, write_result
from omp_lsp.common.faults import explain_file_error
from omp_lsp.common.text import count

_MOST_NAMED = 5


def run(arguments: Namespace) -> int:
    sources, unread = readable_sources(arguments)
    unwritten = fix_all(sources) if arguments.fix else 0
    found, files = _check(sources, arguments)
    includes = [include for file in files for include in file.unread_includes]
    unread += _report_includes(includes)

    totals = Counter(diagnostic.severity for diagnostic in found)
    if arguments.format == "json":
        write_result(json_text([_as_json(diagnostic) for diagnostic in found]))
    elif arguments.format == "sarif":
        write_result(json_text(sarif(found)))
    else:
        outcome = ", ".join(count(total, severity) for severity, total in totals.items()) or "no problems"
        outcome += " in what could be read" * bool(includes)
        rest = f" Could not read {count(unread, 'other path')}." if unread else ""
        Terminal(stderr=True).say(f"Checked {count(len(sources), 'file')}: ", (outcome, "bold"), f".{rest}")
    _report_coverage([file.coverage for file in files], arguments)
    if unread or unwritten:
        return WRONG_CALL
    return FAILED if totals["error"] or (arguments.strict and totals["warning"]) else SUCCEEDED


def _report_includes(includes: Sequence[str | OSError]) -> int:
    """Gives the number of those that are there but cannot be read. A missing one is no error."""
    terminal = Terminal(stderr=True)
    errors = sorted({explain_file_error(error) for error in includes if isinstance(error, OSError)})
    for error in errors:
        terminal.complain(error)
    if missing := sorted({name for name in includes if isinstance(name, str)}):
        names = ", ".join(f"`{name}`" for name in missing[:_MOST_NAMED])
        names += " and others that `omp-lsp doctor` lists" * (len(missing) > _MOST_NAMED)
        terminal.complain(f"did not find or check {count(len(missing), 'included file')}: {names}", "warning")
    return len(errors)


def _report_coverage(coverages: list[Coverage], arguments: Namespace) -> None:
    arrays = {array for coverage in coverages for array in coverage.arrays}
    lost = {array for coverage in coverages for array in coverage.lost}
    doubtful = {array for coverage in coverages for array in coverage.doubtful}
    if doubtful or (arrays and arguments.format == "text"):
        followed = count(len(arrays - lost), "mapped array")
        partly = f" ({len(doubtful - lost):,} on only some paths)" * bool(doubtful - lost)
        advice = "; --unchecked says where and why" * bool(doubtful and not arguments.unchecked)
        Terminal(stderr=True).say(
            f"Followed {followed}{partly}, and lost track of {len(lost) or 'none'}{advice}."
        )


def _check(sources: Sequence[Source], arguments: Namespace) -> tuple[list[Diagnostic], list[Checked]]:
    """Also gives each file's own result. Text is printed as it is found."""
    files: list[Checked] = []
    terminal, bar = Terminal(), Terminal(stderr=True).progress()
    task = bar.add_task("Checking", total=len(sources))

    def findings() -> Iterator[Sequence[Diagnostic]]:
        # Not `bar.track`, which gives up counting once it finds the bar stopped.
        for checked in check_each(sources, arguments):
            bar.advance(task)
            files.append(checked)
            yield [*checked.diagnostics, *(checked.coverage.unchecked if arguments.unchecked else ())]

    found = []
    with bar:
        for diagnostic in diagnostics(sources, findings()):
            found.append(diagnostic)
            if arguments.format == "text":
                bar.stop()  # The two may share a terminal.
                terminal.diagnostic(diagnostic)
                bar.start()
    return found, files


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
