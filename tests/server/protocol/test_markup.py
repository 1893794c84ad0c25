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
