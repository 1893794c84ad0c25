import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from omp_lsp.common.text import split_lines
from omp_lsp.scheduling.documents import Document, Encoding
from tests.server.editor import span

AWKWARD = st.text("a é😀\n\r\f\u2028", max_size=20)


@settings(derandomize=True, deadline=None)
@given(
    AWKWARD, AWKWARD, AWKWARD, AWKWARD, st.sampled_from([("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2)])
)
def test_an_edit_replaces_exactly_its_range(before, old, after, new, encoding):
    name, codec, unit = encoding
    before, old = before + "|", old + "|"  # No position lies inside a CRLF.

    def end_of(text):
        lines = re.split("\r\n|\r|\n", text)
        return len(lines) - 1, len(lines[-1].encode(codec)) // unit

    change = types.TextDocumentContentChangePartial(span(*end_of(before), *end_of(before + old)), new)
    params = types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, "uri"), [change])
    document = Document("uri", Path("a.f90"), 1, split_lines(before + old + after))
    assert document.edited(params, Encoding(name)).text == before + new + after
