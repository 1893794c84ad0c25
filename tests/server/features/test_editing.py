"""The wiring of what `tests/ide` tests in depth."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.samples import NEEDS_MACRO
from tests.server.editor import FULL_CAPABILITIES, codes, span

WITH_EMOJI = "module m\n  character :: c = '😀'; real :: a(9)\nend module\n"
USER = """subroutine s(k)
  use m
  !$omp target
  print *, '😀', a(k)
  !$omp end target
#if 0
  😀
#endif
  call s(1)
end subroutine
"""
RICH = {
    **FULL_CAPABILITIES,
    "general": {"positionEncodings": ["utf-8"]},
    "textDocument": {
        **FULL_CAPABILITIES["textDocument"],
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["refactor"]}}},
        "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": True}}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
}


CLIENTS = {"utf-8": (RICH, 4), "utf-16": ({**RICH, "general": {}}, 2), "bare": ({}, 2)}


@pytest.mark.parametrize(("capabilities", "width"), CLIENTS.values(), ids=CLIENTS)
async def test_each_feature_answers(start, project, capabilities, width):
    (project / "m.f90").write_text(WITH_EMOJI)
    editor = await start(capabilities)
    client, uri = editor.client, editor.uri("a.F90")
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "fortran", 1, USER))
    )
    document = {"text_document": types.TextDocumentIdentifier(uri)}
    use, declared = span(3, 15 + width, 3, 16 + width), span(1, 31 + width, 1, 32 + width)
    at = {**document, "position": use.start}

    found = await client.text_document_definition_async(types.DefinitionParams(**at))
    assert found == types.Location(editor.uri("m.f90"), declared)
    params = types.ReferenceParams(context=types.ReferenceContext(False), **at)
    assert list(await client.text_document_references_async(params)) == [types.Location(uri, use)]
    (highlight,) = await client.text_document_document_highlight_async(types.DocumentHighlightParams(**at))
    assert highlight.range == use

    assert await client.text_document_prepare_rename_async(types.PrepareRenameParams(**at)) == use
    edit = await client.text_document_rename_async(types.RenameParams(new_name="b", **at))
    assert {file: [edit.range for edit in edits] for file, edits in edit.changes.items()} == {
        uri: [use],
        editor.uri("m.f90"): [declared],
    }
    with pytest.raises(JsonRpcException, match="already means something"):
        await client.text_document_rename_async(types.RenameParams(new_name="k", **at))

    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(**document))
    assert [symbol.name for symbol in symbols] == (["s"] if capabilities else ["s", "s: target"])
    (kernel,) = await client.workspace_symbol_async(types.WorkspaceSymbolParams("target"))
    assert kernel.location == types.Location(uri, span(2, 8, 2, 14))
    folds = await client.text_document_folding_range_async(types.FoldingRangeParams(**document))
    assert [(fold.start_line, fold.end_line) for fold in folds] == [(0, 8), (2, 3)]

    hover = await editor.hover("a.F90", 3, use.start.character)
    assert (
        hover.range == use
        and "real :: a(9)" in hover.contents.value
        and "map(tofrom)" in hover.contents.value
    )
    items = await client.text_document_completion_async(types.CompletionParams(**at))
    assert {"a", "c", "k"} <= {item.label for item in items}
    in_call = {**document, "position": types.Position(8, 9)}
    (form,) = (
        await client.text_document_signature_help_async(types.SignatureHelpParams(**in_call))
    ).signatures
    assert (form.label, form.parameters[0].label) == ("s(k)", (2, 3) if capabilities else "k")

    hints = await client.text_document_inlay_hint_async(
        types.InlayHintParams(range=span(0, 0, 9, 0), **document)
    )
    assert [(hint.label, hint.position.character) for hint in hints] == [
        ("map(tofrom: a)", 14),
        ("firstprivate(k)", 14),
    ]
    actions = await editor.actions("a.F90", 2, only=["refactor"])
    written = [edit.new_text for action in actions for edit in action.edit.changes[uri]]
    assert written == ([" map(tofrom: a) firstprivate(k)"] if capabilities else [])
    tokens = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(**document))
    assert list(tokens.data)[-5:] == [2, 0, 2 + width, 0, 0]

    on_call = types.CallHierarchyPrepareParams(position=types.Position(8, 7), **document)
    (item,) = await client.text_document_prepare_call_hierarchy_async(on_call)
    (caller,) = await client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item))
    (callee,) = await client.call_hierarchy_outgoing_calls_async(types.CallHierarchyOutgoingCallsParams(item))
    assert caller.from_ == callee.to == item
    assert list(caller.from_ranges) == list(callee.from_ranges) == [span(8, 7, 8, 8)]


async def test_settings_that_come_after_the_server_has_stopped_waiting_still_apply(editor):
    await editor.open("a.f90", WITH_EMOJI)
    is_ready = asyncio.Event()

    async def slowly(params):
        await is_ready.wait()
        return [{"defines": ["_SIZE=2"]} for _ in params.items]

    editor.client.protocol.fm.features[types.WORKSPACE_CONFIGURATION] = slowly
    editor.configure(None)
    assert codes(await editor.open("b.F90", NEEDS_MACRO)) == [("undefined-macro", 2)]
    assert await editor.after("b.F90", is_ready.set) == []


@pytest.mark.parametrize("honours", [True, False])
async def test_a_rename_asks_about_openacc_or_is_refused(start, honours):
    workspace = {"workspaceEdit": {"documentChanges": True, "changeAnnotationSupport": {}}}
    editor = await start(
        {"workspace": workspace, "textDocument": {"rename": {"honorsChangeAnnotations": honours}}}
    )
    await editor.open("a.f90", "real x\n!$acc update self(x)\nend\n")
    document = types.TextDocumentIdentifier(editor.uri("a.f90"))
    params = types.RenameParams(text_document=document, position=types.Position(0, 5), new_name="y")
    if not honours:
        with pytest.raises(JsonRpcException, match="cannot ask"):
            await editor.client.text_document_rename_async(params)
        return
    edit = await editor.client.text_document_rename_async(params)
    [(sure, unsure)] = [change.edits for change in edit.document_changes]
    assert (sure.range, unsure.range) == (span(0, 5, 0, 6), span(1, 18, 1, 19))
    assert not hasattr(sure, "annotation_id")
    assert edit.change_annotations[unsure.annotation_id].needs_confirmation
