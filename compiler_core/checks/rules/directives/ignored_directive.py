"""A comment that was meant as a directive: its sentinel is wrong, or the line before lacks `&`.

The compiler says nothing, and the loop runs on the host, or without some of its clauses. Sentinels are
checked in files that have a target directive, working or not.

```fortran
subroutine example(a)
  real :: a(10)
  ! $omp target update to(a)  ! expect: ignored-directive
end subroutine
```

Write `!$omp`, in column 1 in fixed form. To switch a directive off on purpose, write `!!$omp`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from compiler_core.patterns import regex
from compiler_core.results import Diagnostic, Edit, Fix, Note, Span
from compiler_core.source.file import SourceFile
from compiler_core.source.model import Statement
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.parser import parse

CODE = "ignored-directive"

_SWITCHED_OFF = ("declare mapper", "requires")
"""Programs keep these as options, behind a blank."""
_IN_COLUMN_1 = "in fixed form, a directive starts in column 1"
_SLIPS = (
    r"[ \t]+\$[ \t]*omp|\$[ \t]+omp|\$?omp\$|[#%&@s]?omp|"
    r"\$(?:opm|mop|0mp|om|mp|op|ompp|oomp|omo|openmp|\$omp)"
)
_SENTINELS = {
    False: regex(rf"[ \t]*(!(?:{_SLIPS})(?=[ \t&])|!\$omp(?=[a-z])|\$!omp)(.*)", re.IGNORECASE),
    True: regex(
        rf"(?:|[ \t]{{1,4}}|[ \t]{{6,}})((?:^[c*]|!)(?:{_SLIPS})(?=[ \t&])|(?<=[ \t])!\$omp)(.*)",
        re.IGNORECASE,
    ),
}
_START = r"(?:[ \t]+\$|\$(?!omp[ &])|[#%&@s]?omp)"
_LIKELY = {
    False: regex(f"!{_START}", re.IGNORECASE),
    True: regex(rf"\n(?:[!c*]{_START}|[ \t]+!(?:\$|{_START}))", re.IGNORECASE),
}
"""These start with a literal, so that they search a whole file quickly."""


def _is_directive(rest: str, previous: str) -> bool:
    text = rest.partition("!")[0].strip()
    if previous.lstrip().lower().startswith("!$omp") and previous.partition("!$")[2].partition("!")[
        0
    ].rstrip().endswith("&"):
        return bool(text)
    opening = text.removesuffix("&").rstrip(" ,")
    if text.endswith("&") and opening.count("(") > opening.count(")"):
        opening = re.sub(r"\w+\s*\([^)]*$|\w+\s*\([^(]*\(.*$", "", opening)
    parsed = parse(Statement(opening, kind="omp"))
    return isinstance(parsed, Directive) and parsed.name not in _SWITCHED_OFF


def check_file(source: SourceFile) -> Iterator[Diagnostic]:
    """Some compilers take an indented sentinel in fixed form, so all of those make one finding."""
    found = list(_comments(source))
    # Host code switches its directives off in every way imaginable.
    meant = (source.lines[diagnostic.span.line] for diagnostic in found)
    directives = (statement.text for statement in source.statements if statement.kind == "omp")
    if not found or not any("target" in text.lower() for texts in (meant, directives) for text in texts):
        return
    indented = [diagnostic for diagnostic in found if diagnostic.message.endswith(_IN_COLUMN_1)]
    yield from (diagnostic for diagnostic in found if not diagnostic.message.endswith(_IN_COLUMN_1))
    if indented:
        edits = tuple(edit for diagnostic in indented if diagnostic.fix for edit in diagnostic.fix.edits)
        notes = tuple(Note(diagnostic.span, "this one too") for diagnostic in indented[1:4])
        yield replace(
            indented[0], related=notes, fix=Fix("Move the sentinels to column 1", edits, is_safe=False)
        )


def _comments(source: SourceFile) -> Iterator[Diagnostic]:
    content, fixed = "\n" + source.text.content, source.context.fixed
    line, position = -1, 0
    for likely in _LIKELY[fixed].finditer(content):
        line, position = line + content.count("\n", position, likely.end()), likely.end()
        match = _SENTINELS[fixed].match(source.lines[line])
        if match and _is_directive(match[2], source.lines[line - 1] if line else ""):
            span = Span(source.path, line, match.start(1), line, match.end(1))
            sentinel = "!$OMP" if match[1][1:].isupper() else "!$omp"
            spaced = sentinel + " " * (match[2][:1] not in " \t&")
            edit = Edit(replace(span, column=0) if fixed else span, spaced)
            advice = f"write `{sentinel}` and a blank, or `!{sentinel}` to switch it off"
            advice = _IN_COLUMN_1 if match[1].lower() == "!$omp" and fixed else advice
            message = f"OpenMP takes this line for a comment; {advice}"
            # It may have been switched off on purpose.
            yield Diagnostic(
                span, "warning", CODE, message, fix=Fix(f"Write {sentinel}", (edit,), is_safe=False)
            )


def with_fix(source: SourceFile, diagnostic: Diagnostic) -> Diagnostic:
    """The reader finds a continuation line that continues nothing."""
    if diagnostic.code != CODE:
        return diagnostic
    line = diagnostic.span.line
    before = [at for at, start in enumerate(source.scanned.statements.lines) if start < line][-1:]
    if not before or source.statements[before[0]].kind != "omp":
        return diagnostic
    end = source.span(before[0])
    if source.origins(before[0]) or end.end_line != line - 1:
        return diagnostic
    edit = Edit(replace(end, line=end.end_line, column=end.end_column), " &")
    return replace(diagnostic, fix=Fix("Add & to the line before", (edit,), is_safe=True))
