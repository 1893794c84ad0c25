"""What is left of OpenACC in a file once its constructs and calls have been drafted."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from compiler_core.patterns import regex
from compiler_core.pft.location import locate
from compiler_core.porting.openacc.drafts import Build, Draft
from compiler_core.porting.openacc.routines import LIBRARY_NAME, library_names
from compiler_core.results import Edit, Note
from compiler_core.rewrite.all_branches import Guard, all_lines
from compiler_core.source.literals import mask
from compiler_core.syntax.openacc import openacc_directives
from compiler_core.xref.sites import sites_at

MODULE = regex(
    r"""\s*(?:use\b(?:[\s,]|::|intrinsic)*openacc\b|#?\s*include\s*["'<]openacc_lib\.h)""", re.IGNORECASE
)
_SENTINEL = regex(r"\s*[!c*]\$acc", re.IGNORECASE)
_UNREAD = {
    regex(r"\s*!@acc\b", re.IGNORECASE): "only OpenACC builds compile this line; `!$` is OpenMP's mark",
    regex(
        r"\s*#\s*define\b.*(?:\b_OPENACC\b|(?i:\$acc))"
    ): "OpenACC in a macro's definition is not translated",
}


def library_lines(lines: list[str]) -> list[int]:
    """Those that seem to name something of the library, other than its module."""
    return [line for line, text in enumerate(lines) if LIBRARY_NAME.search(text) and not MODULE.match(text)]


def unread(build: Build) -> Iterator[Note]:
    """For OpenACC in conditional lines, macros and included files."""
    for line, text in enumerate(build.writer.lines):
        yield from (build.note(line, message) for pattern, message in _UNREAD.items() if pattern.match(text))
    included = (line for line in all_lines(build.db, build.path) if line.included_under is not None)
    for number in dict.fromkeys(line.number for line in included if _SENTINEL.match(line.text or "")):
        yield build.note(number, "this file has OpenACC directives, and is not ported from here")


def skipped(build: Build, seen: Collection[int]) -> tuple[list[Note], list[Note]]:
    """What no build has turned on: that which is left undone, and remarks on what needs nothing."""
    lines = {
        directive.first for directive in openacc_directives(build.db, build.path) if not directive.is_end
    }
    lines.update(line for line in library_lines(build.writer.lines) if library_names(build, line))
    undone, dead = [], dict[Guard, int]()
    for line in sorted(lines.difference(seen)):
        guard = build.guards.get(line, frozenset())
        if any(conditions == ("if0",) or "_OPENMP" in "".join(conditions) for conditions in guard):
            dead.setdefault(guard, line)
        else:
            message = "the preprocessor skips this line; port again with the macros that turn it on"
            undone.append(build.note(line, message))
    message = "no OpenMP build compiles this branch, so it is left as it is"
    return undone, [build.note(line, message) for line in dead.values()]


def module_uses(
    build: Build, covered: Collection[int], twinned: Collection[int]
) -> tuple[list[Edit], list[Note]]:
    """`use openacc` goes once all that needs it is `covered`. `twinned` lines have a branch for OpenMP."""
    lines, edits, notes = build.writer.lines, [], []
    left = {line for line in library_lines(lines) if line not in covered and library_names(build, line)}
    for line in (line for line, text in enumerate(lines) if MODULE.match(text) and line not in twinned):
        extents = (locate(build.db, site.loc()) for site in sites_at(build.db, build.path, line))
        own = range(line, 1 + next((extent.end_line for extent in extents if extent.line == line), line))
        code = mask(lines[own[-1]])[0]
        is_guarded = any("_OPENACC" in "".join(conditions) for conditions in build.guards.get(line, ()))
        if not (build.keep or left.difference(own, twinned) or ";" in code or code.rstrip().endswith("&")):
            draft = Draft(build, own)
            draft.replace(own, [], filter(None, [lines[own[-1]][len(code) :]]))
            edits += draft.edits
        elif not (build.keep and is_guarded):
            notes.append(build.note(line, "this stays, though an OpenMP build may lack OpenACC's library"))
    return edits, notes
