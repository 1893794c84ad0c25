"""Diagnostics as SARIF 2.1.0, for code scanning."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from compiler_core import __version__
from compiler_core.checks.reference import documentation, summary
from compiler_core.results import Diagnostic, Span
from omp_lsp.cli.terminal import shown_path

_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}

Json = dict[str, object]


def sarif(diagnostics: Sequence[Diagnostic]) -> Json:
    codes = sorted({diagnostic.code for diagnostic in diagnostics})
    driver = {"name": "omp-lsp", "version": __version__, "rules": [_rule(code) for code in codes]}
    results = [_result(diagnostic, codes.index(diagnostic.code)) for diagnostic in diagnostics]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _rule(code: str) -> Json:
    text = documentation(code)
    return {"id": code, "shortDescription": {"text": summary(code)}, "help": {"text": text, "markdown": text}}


def _result(diagnostic: Diagnostic, rule: int) -> Json:
    notes = enumerate(diagnostic.related, 1)
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": rule,
        "level": _LEVELS[diagnostic.severity],
        "message": _message(diagnostic.message),
        "locations": [_location(diagnostic.span)],
        "relatedLocations": [
            {"id": n, **_location(note.span), "message": _message(note.message)} for n, note in notes
        ],
    }


def _message(text: str) -> Json:
    """Brackets would start a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]")}


def _location(span: Span) -> Json:
    path = Path(shown_path(span.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    ends = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    region = {name: number + 1 for name, number in ends.items()}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
