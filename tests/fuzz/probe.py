"""Takes any text through the analysis, and raises for whatever a user must never see.

The folder is empty. The text may include `a.h`.
"""

from contextlib import suppress

from compiler_core.analysis import Analysis
from compiler_core.results import Refusal
from compiler_core.source.reader import source_file

HEADER = "#ifndef N\n#define N 4\n#define F(a, ...) (a + __VA_ARGS__)\n#endif\n      integer k\n"


def reading(path, text):
    """The preprocessor, the parsers, the outline and the tree."""
    fresh, edited = Analysis(path.parent), Analysis(path.parent)
    for analysis in (fresh, edited):
        analysis.set_buffer(path.with_name("a.h"), HEADER)
    edited.set_buffer(path, text[: len(text) // 2] + text[len(text) // 2 + 7 :])
    source_file(edited.db, path)
    for analysis in (fresh, edited):
        analysis.set_buffer(path, text)
    file, patched = source_file(fresh.db, path), source_file(edited.db, path)
    assert patched.statements == file.statements, "an edit gives other statements"
    assert patched.diagnostics == file.diagnostics, "an edit gives other diagnostics"
    fresh.pft(path)
    return fresh


def checking(path, text):
    """Also the rules, and the lowering of kernels and their launches."""
    analysis = reading(path, text)
    for found in analysis.diagnostics(path, with_fixes=True):
        assert found.code != "internal-error", found.message
        span = found.span
        assert (0, 0) <= (span.line, span.column) <= (span.end_line, span.end_column), "a span is reversed"
        assert span.end_line < len(source_file(analysis.db, path).lines), "a span is past the end"
    analysis.ide.file_symbols(path)
    analysis.ide.folds(path)
    with suppress(Refusal):
        if analysis.kernels(path):
            analysis.mlir(path, "host")
