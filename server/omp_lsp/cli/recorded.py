"""What `omp-lsp run` says and writes after a run: a crash, the checker's findings, and the transfers."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compiler_core.analysis import Analysis
from compiler_core.results import Diagnostic, Note
from compiler_core.runtime.process import Job, Outcome
from compiler_core.runtime.recording import RunRecord, Transfer
from omp_lsp.cli.formats import Report, as_json
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import Terminal, json_text, shown_path
from omp_lsp.common.text import count, printable

_MOST_HINTS_SHOWN = 10


def validate(arguments: Namespace) -> None:
    """The files are written now too, so that a bad path costs no run, and no old result passes for new."""
    if arguments.findings and not arguments.check:
        raise WrongCall("--findings needs --check")
    if arguments.check and arguments.device == "cuda":
        raise WrongCall("--check runs on the cpu device; leave out --device cuda")
    for path in filter(None, (arguments.findings, arguments.transfers)):
        if path.exists() and any(map(path.samefile, filter(Path.exists, arguments.files))):
            raise WrongCall(f"{path} is the program's source, and would be overwritten")
        _write(path, [])


def write_findings(findings: Sequence[Diagnostic], arguments: Namespace) -> None:
    if arguments.findings:
        _write(arguments.findings, [as_json(Report(finding, [])) for finding in findings])


def report(analysis: Analysis, job: Job, record: RunRecord, outcome: Outcome, arguments: Namespace) -> bool:
    """Gives whether the checker found an error or a warning."""
    terminal = Terminal(stderr=True)
    findings = analysis.run_findings(job.program, record)
    write_findings(findings, arguments)
    if arguments.transfers:
        _write(arguments.transfers, [_as_row(analysis.root, transfer) for transfer in record.transfers])
    if record.counts:
        _print(terminal, findings, sum(transfer.launches for transfer in record.transfers))
    if outcome.crash:
        terminal.complain(outcome.crash)
    if outcome.crashed_rank is not None and (
        place := analysis.last_place(job.program, record, outcome.crashed_rank)
    ):
        terminal.notes([place], "note")
    return any(finding.severity != "hint" for finding in findings)


def _print(terminal: Terminal, findings: Sequence[Diagnostic], launches: int) -> None:
    wasted = [finding for finding in findings if finding.code == "wasted-transfer"]
    hidden = wasted[_MOST_HINTS_SHOWN:]
    for finding in findings:
        if finding not in hidden:
            fix = (
                [Note(finding.fix.edits[0].span, f"a possible fix: {finding.fix.title}")]
                if finding.fix
                else []
            )
            terminal.diagnostic(replace(finding, related=(*finding.related, *fix)))
    totals = Counter(finding.severity for finding in findings)
    found = ", ".join(count(totals[kind], kind) for kind in ("error", "warning", "hint") if totals[kind])
    rest = f"; --findings also has the {len(hidden)} smallest wasted transfers" * bool(hidden)
    nothing = "no problems" if launches else "no problems, but saw no kernel finish"
    terminal.say(f"omp-lsp: the checked run found {found or nothing}{rest}")


def _as_row(root: Path, transfer: Transfer) -> dict[str, object]:
    figures = transfer._asdict()
    at = figures.pop("at")
    return {"path": shown_path((root / at.file).resolve()), "line": at.line, **figures}


def _write(path: Path, rows: list[dict[str, object]]) -> None:
    path.write_bytes(printable(json_text(rows)).encode())
