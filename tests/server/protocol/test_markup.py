import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from omp_lsp.protocol.markup import Markdown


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
    cells = [token.children for token in MarkdownIt().enable("table").parse(table) if token.type == "inline"][
        2:
    ]
    shown = " ".join(text.split())
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("code_inline", shown)],
        [("text", shown)],
    ]
