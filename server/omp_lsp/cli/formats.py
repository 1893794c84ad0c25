"""What `check` reports, and its forms for scripts: JSON, and the workflow commands of GitHub Actions."""

from dataclasses import replace
from typing import NamedTuple

from compiler_core.results import Diagnostic, Span
from omp_lsp.cli.baseline import repository_path
from omp_lsp.cli.terminal import shown_path

_COMMANDS = {"error": "error", "warning": "warning", "hint": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


class Report(NamedTuple):
    diagnostic: Diagnostic
    configurations: list[str]
    """Those that have it. Empty if the project names none."""

    @property
    def labelled(self) -> Diagnostic:
        """With the configurations in its message."""
        names = f" (in {', '.join(self.configurations)})" if self.configurations else ""
        return replace(self.diagnostic, message=self.diagnostic.message + names)


def as_json(report: Report) -> dict[str, object]:
    diagnostic = report.diagnostic
    return {
        **_place(diagnostic.span),
        "end_line": diagnostic.span.end_line + 1,
        "end_column": diagnostic.span.end_column + 1,
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "related": [{**_place(note.span), "message": note.message} for note in diagnostic.related],
        **({"configurations": report.configurations} if report.configurations else {}),
    }


def _place(span: Span) -> dict[str, object]:
    return {"path": shown_path(span.path), "line": span.line + 1, "column": span.column + 1}


def as_annotation(diagnostic: Diagnostic) -> str:
    span = diagnostic.span
    properties = {"file": repository_path(span.path), "line": span.line + 1, "endLine": span.end_line + 1}
    if span.line == span.end_line:  # GitHub takes columns only within one line.
        properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
    properties["title"] = f"omp-lsp {diagnostic.code}"
    notes = (
        f"{repository_path(note.span.path)}:{note.span.line + 1}: {note.message}"
        for note in diagnostic.related
    )
    head = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    message = "\n".join((diagnostic.message, *notes)).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[diagnostic.severity]} {head}::{message}\n"
