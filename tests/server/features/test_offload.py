"""The features that explain the offload, for each kind of client. `tests/ide` tests them in depth."""

import json
from urllib.parse import unquote

import pytest
from lsprotocol import types
from markdown_it import MarkdownIt
from pygls.exceptions import JsonRpcException

from tests.samples import REFUSED, SAXPY
from tests.server.editor import FULL_CAPABILITIES, span

PROGRAM = """program p
  real :: a(9)
  a = len('😀'); s = 0
  !$omp target teams distribute reduction(+: s) num_teams(len('😀|<b>`'))
  do i = 1, 9
    s = s + len('😀')*a(i)
  end do
  print *, '😀', nint(s)
end
"""
TEXT_DOCUMENT = {
    **FULL_CAPABILITIES["textDocument"],
    "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}, "disabledSupport": True},
}
UTF_16 = {**FULL_CAPABILITIES, "textDocument": TEXT_DOCUMENT, "experimental": {"commandLinks": True}}
UTF_8 = {**UTF_16, "general": {"positionEncodings": ["utf-8"]}}


async def ask(editor, method, name=None, **params):
    """An object comes back as a named tuple, and a list as it is."""
    uri = {"uri": editor.uri(name)} if name else {}
    return await editor.client.protocol.send_request_async(f"omp-lsp/{method}", uri | params)


def decoded(data, legend):
    line = column = 0
    for at in range(0, len(data), 5):
        down, right, length, kind, modifiers = data[at : at + 5]
        line, column = line + down, right + column * (not down)
        names = [name for bit, name in enumerate(legend.token_modifiers) if modifiers >> bit & 1]
        yield line, column, length, ".".join([legend.token_types[kind], *names])


async def check_hovers(editor, is_rich, width):
    hover = await editor.hover("p.f90", 3, 10)
    assert hover.range == span(3, 2, 3, 71 + width)
    tokens = MarkdownIt().parse(hover.contents.value)
    assert (
        "- `a`: `map(tofrom)`, the default for an array. Copies `36` bytes in and out."
        in hover.contents.value
    )
    inline = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in inline} <= {
        "text",
        "hardbreak",
        "code_inline",
        "strong_open",
        "strong_close",
        "link_open",
        "link_close",
    }
    assert "len('😀|<b>`')" in [part.content for part in inline]
    links = [part.attrs["href"].partition("?") for part in inline if part.type == "link_open"]
    assert [(command, json.loads(unquote(argument))) for command, _, argument in links] == [
        (f"command:omp-lsp.{command}", [{"uri": editor.uri("p.f90"), "line": 3}])
        for command in ("showDeviceIR", "showHostIR", "showDataMovement", "buildKernel")
    ] * is_rich
    on_name = await editor.hover("p.f90", 5, 20 + width)
    assert on_name.range == span(5, 20 + width, 5, 21 + width)
    assert "both copies are current" in on_name.contents.value


async def check_tokens(editor, width):
    client, document = editor.client, {"text_document": types.TextDocumentIdentifier(editor.uri("p.f90"))}
    legend = editor.capabilities.semantic_tokens_provider.legend

    async def full():
        return await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(**document))

    old = await full()
    found = list(decoded(old.data, legend))
    assert {(3, 8, 6, "keyword"), (3, 32, 9, "macro"), (5, 4, 1, "variable.reduction")} < set(found)
    assert found[-2:] == [(5, 20 + width, 1, "variable.mapped"), (5, 22 + width, 1, "variable.private")]
    in_range = types.SemanticTokensRangeParams(range=span(4, 0, 6, 0), **document)
    assert (await client.text_document_semantic_tokens_range_async(in_range)).data == old.data

    for where, text in ((span(0, 0, 0, 0), SAXPY), (span(1, 0, 1, 0), "\n"), (span(0, 0, 10, 0), "")):
        editor.type("p.f90", where, text)
        params = types.SemanticTokensDeltaParams(previous_result_id=old.result_id, **document)
        data = list(old.data)
        for edit in (await client.text_document_semantic_tokens_full_delta_async(params)).edits:
            data[edit.start : edit.start + edit.delete_count] = edit.data
        old = await full()
        assert data == list(old.data)


async def check_actions(editor, is_rich, width):
    actions = {action.title: action for action in await editor.actions("p.f90", 3)}
    assert ("Split the combined directive" in actions) == is_rich
    if is_rich:
        edits = actions["Split the combined directive"].edit.changes[editor.uri("p.f90")]
        assert [edit.range for edit in edits] == [span(3, 0, 3, 71 + width), span(6, 8, 6, 8)]
        for edit in reversed(edits):
            editor.type("p.f90", edit.range, edit.new_text)
        *_, combine = await editor.actions("p.f90", 3, only=["refactor"])
        assert combine.title == "Combine the nested directives" and combine.edit
        editor.type("p.f90", span(3, 14, 4, 0), "\n")
        *_, combine = await editor.actions("p.f90", 3, only=["refactor"])
        assert combine.disabled.reason == "it would change the meaning of `s`"
        editor.type("p.f90", span(0, 0, 99, 0), PROGRAM)
    run = actions["Run program"]
    assert (await editor.lenses("p.f90"))[-2].command == run
    if not is_rich:
        ran = await editor.execute(run.command, [{**run.arguments[0], "arch": "cpu"}])
        assert (ran["exitCode"], ran["output"].split()) == (0, ["😀", "144"])


async def check_navigation_setting(editor):
    client, document = editor.client, {"text_document": types.TextDocumentIdentifier(editor.uri("p.f90"))}

    async def answers():
        places = (types.Position(5, 4), types.Position(3, 45))
        found = [
            await client.text_document_definition_async(types.DefinitionParams(position=at, **document))
            for at in places
        ]
        symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(**document))
        hover = (await editor.hover("p.f90", 5, 4)).contents.value
        return [*map(bool, (*found, symbols)), "real" in hover, "private copy" in hover]

    assert await answers() == [True] * 5
    editor.configure({"navigation": False})
    assert await answers() == [False, True, False, False, True]
    assert not [published for published in editor.published if published.uri.endswith(".toml")]


@pytest.mark.parametrize(
    ("capabilities", "width"), [(UTF_8, 4), (UTF_16, 2), ({}, 2)], ids=["utf-8", "utf-16", "bare"]
)
async def test_each_feature_answers(start, capabilities, width):
    editor = await start(capabilities)
    assert not [diagnostic for diagnostic in await editor.open("p.f90", PROGRAM) if diagnostic.severity == 1]
    await check_hovers(editor, bool(capabilities), width)
    await check_tokens(editor, width)
    await check_actions(editor, bool(capabilities), width)
    await check_navigation_setting(editor)


async def test_the_requests_of_the_extension(editor, project):
    (project / "closed.f90").write_text(REFUSED)
    await editor.open("a.f90", SAXPY)

    for side, stage, word in [
        ("device", "pft", "y(i) ="),
        ("host", "mlir", "arith.mulf"),
        ("device", "mlir", "arith.mulf"),
        ("host", "llvm", "fmul"),
        ("device", "llvm", "fmul"),
        ("device", "asm", "fma."),
    ]:
        shown = await ask(editor, "preview", "a.f90", line=6, side=side, stage=stage)
        rows = list(zip(shown.text.splitlines(), shown.sourceLines, strict=True))
        assert {line for row, line in rows if word in row} == {6}
        assert {line for row, line in rows if "omp.target" in row or "<<Omp" in row} <= {4}
        assert (shown.kernelLine, shown.lastLine) == (4, 7)
        if stage == "mlir":
            assert shown.text == (await editor.command(f"show{side.title()}IR", "a.f90", 6))["text"]
    assert await ask(editor, "preview", "a.f90", line=1, side="host") is None
    assert "host side" in (await ask(editor, "preview", "a.f90", line=4, side="host", stage="asm")).problem
    with pytest.raises(JsonRpcException, match="side"):
        await ask(editor, "preview", "a.f90", line=4)

    moved = await ask(editor, "dataMovement", "a.f90", line=1)
    assert [(row.line, row.kind, [item.bytes for item in row.items]) for row in moved.rows][:2] == [
        (4, "to", ["4*n", "4*n"]),
        (4, "launch", [None]),
    ]
    editor.type("a.f90", span(6, 0, 6, 0), "+")
    assert (await ask(editor, "preview", "a.f90", line=4, side="device")).problem.startswith("a.f90:7: ")
    editor.type("a.f90", span(6, 0, 6, 1), "")

    with pytest.raises(JsonRpcException) as refusal:
        await editor.command("buildKernel", "closed.f90", 3)
    (note,) = refusal.value.data["notes"]
    assert (note["uri"], note["range"]["start"]) == (editor.uri("closed.f90"), {"line": 5, "character": 2})

    async def figures():
        title = (await editor.lenses("a.f90"))[2].command.title.partition(" · ")[2]
        line = (await editor.lenses("a.f90"))[2].range.start.line
        assert ("Built for gfx90a" in (await editor.hover("a.f90", line, 10)).contents.value) == bool(title)
        return title or None

    assert await figures() is None
    registers = (await editor.command("buildKernel", "a.f90", 4, arch="gfx90a"))["resources"]["registers"]
    editor.type("a.f90", span(4, 0, 4, 0), "! Moved.\ny = 0\n")
    assert await figures() == f"{registers} registers, no spills, 100% occupancy (gfx90a)"
    editor.type("a.f90", span(3, 6, 3, 6), "(8)")
    assert await figures() is None

    editor.uri = lambda name: f"untitled:{name}"
    assert await editor.open("Untitled-1", SAXPY) == []
    assert "omp.target" in (await editor.hover("Untitled-1", 4, 10)).contents.value
    show = (await editor.lenses("Untitled-1"))[0].command
    assert "omp.target" in (await editor.execute(show.command, show.arguments))["text"]


HUNGRY = """subroutine s(a, n)
real :: a(n), work(300)
!$omp target teams distribute parallel do private(work) thread_limit(32)
do i = 1, n
work = a(i)
work(int(a(i))) = 1
a(i) = work(int(a(1)))
end do
end
"""


async def test_a_built_kernels_hover_and_lens_give_its_occupancy_and_its_stack(editor):
    await editor.open("a.f90", HUNGRY)
    occupancy = (await editor.command("buildKernel", "a.f90", 2))["occupancy"]
    assert f"{occupancy['percent']}% occupancy (sm_80)" in (await editor.lenses("a.f90"))[2].command.title
    first_screen, rest = (await editor.hover("a.f90", 2, 8)).contents.value.split("**Host IR**")
    assert f"{occupancy['percent']}% occupancy (limited by {occupancy['limited_by']})" in first_screen
    assert "stack: work (1,200 bytes)" in rest
