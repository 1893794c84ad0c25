import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types
from markdown_it import MarkdownIt

from compiler_core.analysis import Analysis
from compiler_core.project.options import KEYS, Settings
from omp_lsp.common.text import split_lines
from omp_lsp.features.hover import describe
from omp_lsp.protocol.markup import Markdown
from omp_lsp.scheduling.documents import Document, Encoding
from tests.samples import SAXPY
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


@pytest.mark.parametrize(
    "text", ["a*b*c_d_", "[x](command:y)", "<b>&amp;", "`", "``` ![i](u)", "a\\", "$(zap)"]
)
def test_users_text_stays_text_in_markdown(text):
    markup, parser = Markdown(), MarkdownIt()
    for written, kind in ((markup.text(text), "text"), (markup.code(text), "code_inline")):
        [inline] = parser.parseInline(written)
        assert [(token.type, token.content) for token in inline.children] == [(kind, text)]
    [fence] = parser.parse(markup.block(f"```\n{text}", "mlir"))
    assert fence.content == f"```\n{text}\n"


@settings(derandomize=True, deadline=None)
@given(st.text("`\\[]()*<> a", min_size=1, max_size=20))
def test_a_message_becomes_only_text_and_code(text):
    [inline] = MarkdownIt().parseInline(Markdown().message(f"the `a*b` of {text}"))
    assert [token.content for token in inline.children[:2]] == ["the ", "a*b"]
    assert {token.type for token in inline.children} == {"text", "code_inline"}


@settings(derandomize=True, deadline=None)
@given(st.text("`\\|[]*<>& a\n", min_size=1, max_size=12).filter(str.strip))
def test_a_table_cell_stays_text(text):
    markup = Markdown()
    table = markup.table(["a", "b"], [[markup.code(text), markup.text(text)]], figures=1)
    cells = [each.children for each in MarkdownIt().enable("table").parse(table) if each.type == "inline"][2:]
    shown = " ".join(text.split())
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("code_inline", shown)],
        [("text", shown)],
    ]


def test_a_fault_of_our_own_leaves_the_hover_its_summary(tmp_path, monkeypatch):
    (path := tmp_path / "a.f90").write_text(SAXPY)
    analysis = Analysis(tmp_path)
    monkeypatch.setattr(analysis, "excerpt", lambda *_: 1 / 0)
    first, *_, last = describe(Markdown(), analysis, *analysis.regions(path))
    assert first.startswith("**SPMD kernel** in `saxpy`")
    assert last.startswith("- line 5: internal error in omp-lsp: ZeroDivisionError")


def test_the_extension_offers_the_settings_of_the_configuration_file():
    package = json.loads((Path(__file__).parents[2] / "vscode-extension/package.json").read_text())
    offered = package["contributes"]["configuration"]["properties"]
    del offered["omp-lsp.serverPath"], offered["omp-lsp.navigation"]
    defaults = json.loads(json.dumps({f"omp-lsp.{key}": getattr(Settings(), key) for key in KEYS}))
    assert {name: setting["default"] for name, setting in offered.items()} == defaults
