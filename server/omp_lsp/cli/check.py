"""`omp-lsp check`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import reduce
from itertools import groupby
from operator import and_

from compiler_core.analysis import Checked
from compiler_core.results import Coverage, Diagnostic
from compiler_core.survey.blind_spots import BlindSpots
from omp_lsp.cli.baseline import Baseline
from omp_lsp.cli.checkers import check_each
from omp_lsp.cli.formats import Report, as_annotation, as_json
from omp_lsp.cli.sources import Source, readable_sources, report_blind_spots
from omp_lsp.cli.status import FAILED, SUCCEEDED, WRONG_CALL
from omp_lsp.cli.terminal import Progress, Terminal, json_text, write_result
from omp_lsp.common.faults import explain_file_error
from omp_lsp.common.text import count

_ONLY_IF_IN_ALL = ("inactive-target", "unused-ignore")
"""They say that something is idle, which it is not if any configuration uses it."""

_File = list[tuple[Source, Checked]]
"""One file, in each configuration."""


def run(arguments: Namespace) -> int:
    baseline = Baseline(arguments.baseline, arguments.write_baseline)
    sources, unread = readable_sources(arguments, in_all_configurations=True)
    unwritten = 0
    if arguments.fix:
        from omp_lsp.cli.fix import fix_all

        unwritten = fix_all(sources)
    reports, files = _check(sources, baseline, arguments)
    spots = [reduce(and_, (checked.blind_spots for _, checked in file)) for file in files]
    unread += _report_unreadable_includes(spots)
    is_partial = report_blind_spots(sources, arguments.paths, spots)

    totals = Counter(report.diagnostic.severity for report in reports)
    if arguments.format == "json":
        write_result(json_text(list(map(as_json, reports))))
    elif arguments.format == "sarif":
        from omp_lsp.cli.sarif import sarif  # It loads every rule, which a result from the cache spares.

        write_result(json_text(sarif([report.labelled for report in reports])))
    elif arguments.format == "github":
        write_result("".join(as_annotation(report.labelled) for report in reports))
    if arguments.format in ("text", "github"):
        nothing = "no new problems" if baseline.accepted else "no problems"
        outcome = ", ".join(count(total, severity) for severity, total in totals.items()) or nothing
        outcome += " in what could be read" * (is_partial or any(file.includes for file in spots))
        names = dict.fromkeys(filter(None, (source.analysis.configuration for source in sources)))
        scope = count(len(files), "file") + f" in {', '.join(names)}" * bool(names)
        rest = f" Could not read {count(unread, 'other path')}." if unread else ""
        Terminal(stderr=True).say(f"Checked {scope}: ", (outcome, "bold"), f".{rest}")
    _report_coverage([checked.coverage for file in files for _, checked in file], arguments)
    _finish_baseline(baseline, sources, arguments, is_whole=not unread)
    if unread or unwritten:
        return WRONG_CALL
    return FAILED if totals["error"] or (arguments.strict and totals["warning"]) else SUCCEEDED


def _report_unreadable_includes(files: Sequence[BlindSpots]) -> int:
    """Gives their number. A missing one is no error."""
    errors = {
        explain_file_error(error) for file in files for error in file.includes if isinstance(error, OSError)
    }
    for error in sorted(errors):
        Terminal(stderr=True).complain(error)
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


def _finish_baseline(
    baseline: Baseline, sources: Sequence[Source], arguments: Namespace, is_whole: bool
) -> None:
    terminal, accepted = Terminal(stderr=True), count(baseline.accepted.total(), "finding")
    if arguments.write_baseline and not is_whole:
        terminal.complain(f"{arguments.write_baseline} is not written, since it would lack what was not read")
    elif arguments.write_baseline:
        baseline.write()
        terminal.say(f"Recorded {accepted} in {arguments.write_baseline}.")
    elif arguments.baseline:
        gone = baseline.gone(source.path for source in sources)
        advice = f" It also lists {gone:,} that did not appear; --write-baseline renews it." * bool(gone)
        terminal.say(f"The baseline hides {accepted}.{advice}")


def _findings(file: _File, arguments: Namespace) -> Iterator[tuple[Diagnostic, str | None]]:
    """Each with a configuration that has it."""
    idle = Counter((found.span, found.code) for _, checked in file for found in checked.diagnostics)
    for source, checked in file:
        for found in (*checked.diagnostics, *(checked.coverage.unchecked if arguments.unchecked else ())):
            if found.code not in _ONLY_IF_IN_ALL or idle[found.span, found.code] >= len(file):
                yield found, source.analysis.configuration


def _check(
    sources: Sequence[Source], baseline: Baseline, arguments: Namespace
) -> tuple[list[Report], list[_File]]:
    """Also gives each file's own results. Text is printed as it is found."""
    terminal, bar = Terminal(), Progress(Terminal(stderr=True), "Checking", len(sources))
    seen: dict[object, Report] = {}
    reports: list[Report] = []
    files: list[_File] = []

    def report(findings: Iterable[tuple[Diagnostic, str | None]]) -> None:
        """A finding comes once, however many files and configurations it concerns."""
        fresh = []
        for found, configuration in findings:
            key = (found.span, found.code, found.message)
            if key not in seen:
                fresh.append(seen.setdefault(key, Report(found, [])))
            if configuration and configuration not in seen[key].configurations:
                seen[key].configurations.append(configuration)
        for new in (new for new in fresh if not baseline.accepts(new.diagnostic)):
            reports.append(new)
            if arguments.format == "text":
                terminal.diagnostic(new.labelled)

    with bar, closing(check_each(sources, arguments)) as results:
        for analysis in dict.fromkeys(source.analysis for source in sources):
            report((mistake, None) for mistake in analysis.configuration_diagnostics())
        for _, group in groupby(sources, key=lambda source: source.path):
            files.append([(source, next(results)) for source in group])
            bar.advance(len(files[-1]))
            report(_findings(files[-1], arguments))
        next(results, None)
    return reports, files
