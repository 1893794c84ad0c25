"""Diagnostics as SARIF 2.1.0, for code scanning."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from compiler_core import __version__
from compiler_core.checks.reference import description, documentation, summary
from compiler_core.project.files import read_text
from compiler_core.results import Diagnostic, Fix, Span
from omp_lsp.cli.baseline import Identity, identity, repository_path

_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}

Json = dict[str, object]


def sarif(diagnostics: Sequence[Diagnostic]) -> Json:
    codes = sorted({diagnostic.code for diagnostic in diagnostics})
    driver = {"name": "omp-lsp", "version": __version__, "rules": [_rule(code) for code in codes]}
    seen: Counter[Identity] = Counter()
    results = []
    for diagnostic in diagnostics:
        seen[found := identity(diagnostic)] += 1
        results.append(
            _result(diagnostic, codes.index(diagnostic.code), f"{found.fingerprint}:{seen[found]}")
        )
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _rule(code: str) -> Json:
    text = documentation(code)
    return {
        "id": code,
        "shortDescription": {"text": summary(code)},
        "fullDescription": {"text": description(code)},
        "help": {"text": text, "markdown": text},
    }


def _result(diagnostic: Diagnostic, rule: int, fingerprint: str) -> Json:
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
        "partialFingerprints": {"ompLspFinding/v1": fingerprint},
        **({"fixes": [_fix(diagnostic.fix)]} if diagnostic.fix else {}),
    }


def _message(text: str) -> Json:
    """Brackets would start a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]")}


def _fix(fix: Fix) -> Json:
    replacements: dict[Path, list[Json]] = {}
    for edit in fix.edits:
        text = edit.text.replace("\n", "\r\n") if "\r\n" in (read_text(edit.span.path) or "") else edit.text
        replacement: Json = {"deletedRegion": _region(edit.span), "insertedContent": {"text": text}}
        replacements.setdefault(edit.span.path, []).append(replacement)
    changes = [
        {"artifactLocation": _artifact(path), "replacements": edits} for path, edits in replacements.items()
    ]
    return {
        "description": _message(fix.title),
        "artifactChanges": changes,
        "properties": {"safe": fix.is_safe},
    }


def _artifact(file: Path) -> Json:
    path = Path(repository_path(file))
    return {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")}


def _region(span: Span) -> Json:
    ends = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    return {name: number + 1 for name, number in ends.items()}


def _location(span: Span) -> Json:
    return {"physicalLocation": {"artifactLocation": _artifact(span.path), "region": _region(span)}}
