import pytest
from pygls.exceptions import JsonRpcException

from omp_lsp.scheduling.documents import path_of
from tests.server.editor import codes, span, until
from tests.server.wire import position

SUM = """\
subroutine s(x, total)
  real :: x(99)
  !$omp target teams loop map(total)
  do i = 1, 99
    total = total + x(i)
  end do
end subroutine
"""


async def test_a_quick_fix_clears_its_diagnostic(editor):
    assert codes(await editor.open("a.f90", SUM)) == [("missing-reduction", 4)]
    assert not await editor.actions("a.f90", 4, only=["refactor"])
    [action] = await editor.actions("a.f90", 4, only=["quickfix"])
    [edit] = action.edit.changes[editor.uri("a.f90")]
    assert (action.title, edit.range) == ("Add reduction(+: total)", span(2, 36, 2, 36))
    assert await editor.edit("a.f90", edit.range, edit.new_text) == []


async def test_a_finding_leads_to_its_explanation_and_can_be_silenced(editor, project):
    [found] = await editor.open("a.f90", SUM)
    linked = path_of(found.code_description.href)
    assert linked.read_text().startswith("## missing-reduction") and not linked.is_relative_to(project)
    _, explain, ignore, turn_off = await editor.actions("a.f90", 4, [found], only=["quickfix"])
    assert (explain.title, turn_off.title) == (
        "Explain missing-reduction",
        "Turn missing-reduction off in omp-lsp.toml",
    )
    await editor.command("explain", "a.f90", 4, code=found.code)
    assert editor.client.shown_documents[-1].uri == found.code_description.href
    with pytest.raises(JsonRpcException, match="code"):
        await editor.command("explain", "a.f90", 4, code="../x")

    [edit] = ignore.edit.changes[editor.uri("a.f90")]
    assert await editor.edit("a.f90", edit.range, edit.new_text) == []
    assert await editor.edit("a.f90", span(4, 0, 5, 0), "") == [found]
    await editor.command("turnOff", "a.f90", 4, code=found.code)
    assert (project / "omp-lsp.toml").read_text() == '[rules]\nmissing-reduction = "off"\n'
    await until(lambda: not editor.latest("a.f90"))


async def test_turning_a_rule_off_keeps_the_rest_of_the_file_and_its_link(editor, project):
    (real := project / "shared.toml").write_bytes(b"\xef\xbb\xbf[rules]  # mine\r\n")
    real.chmod(0o640)
    (project / "omp-lsp.toml").symlink_to(real)
    await editor.command("turnOff", "a.f90", 0, code="data-race")
    assert real.read_bytes() == b'\xef\xbb\xbf[rules]  # mine\r\ndata-race = "off"\r\n'
    assert (project / "omp-lsp.toml").is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_a_client_may_lack_literal_actions_and_know_more_than_we_do(connect, project):
    wire, uri = connect(), (project / "a.f90").as_uri()
    newer = {
        "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
        "completion": {"insertTextMode": 9, "completionItemKind": {"valueSet": [99]}},
        "hover": {"contentFormat": ["asciidoc", "plaintext"]},
    }
    workspace = {"applyEdit": True, "symbol": {"symbolKind": {"valueSet": [99]}}}
    assert wire.ask("initialize", capabilities={"textDocument": newer, "workspace": workspace})["result"]
    wire.open(uri, SUM)
    document, at = {"uri": uri}, position(4, 4)
    assert (
        wire.ask("textDocument/hover", textDocument=document, position=at)["result"]["contents"]["kind"]
        == "plaintext"
    )

    context = {"diagnostics": wire.diagnostics(uri)}
    actions = wire.ask(
        "textDocument/codeAction", textDocument=document, range={"start": at, "end": at}, context=context
    )
    assert all(isinstance(action["command"], str) and "edit" not in action for action in actions["result"])
    fix = actions["result"][0]
    for _ in range(2):
        wire.ask("workspace/executeCommand", command=fix["command"], arguments=fix["arguments"])
        wire.change(uri, (0, 0), (0, 0), "\n")
    [applied] = [request["params"] for request in wire.requests if request["method"] == "workspace/applyEdit"]
    assert applied["edit"]["changes"][uri][0]["newText"] == " reduction(+: total)"
