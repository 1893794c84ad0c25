from lsprotocol import types

from tests.server.editor import FULL_CAPABILITIES

OFFERS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}, "disabledSupport": True}
CAPABILITIES = {
    **FULL_CAPABILITIES,
    "textDocument": {**FULL_CAPABILITIES["textDocument"], "codeAction": OFFERS},
}
SOURCE = """\
use physics
real :: a(99)
do i = 1, 99
  a(i) = twice(i)
end do
do i = 2, 99
  a(i) = a(i - 1)
end do
do n = 1, 9
  !$omp target
  a = a + 1
  !$omp end target
end do
print *, a
end
"""
PHYSICS = "module physics\ncontains\nfunction twice(i)\ntwice = 2*i\nend function\nend module\n"


async def test_ports_are_code_actions_and_a_command(start, project):
    (project / "physics.f90").write_text(PHYSICS)
    editor = await start(CAPABILITIES)
    await editor.open("a.f90", SOURCE)

    async def action(line, **context):
        [found] = await editor.actions("a.f90", line, only=["refactor"], **context)
        return found

    offload = await action(2)
    assert offload.title == "Offload this loop"
    assert set(offload.edit.changes) == {editor.uri("a.f90"), editor.uri("physics.f90")}
    assert "another iteration" in (await action(5)).disabled.reason
    keep = await action(8)
    assert keep.title == "Keep data on the device"
    assert "target data map(tofrom: a)" in keep.edit.changes[editor.uri("a.f90")][0].new_text

    asked = []
    editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = lambda params: (
        asked.append(params.edit) or types.ApplyWorkspaceEditResult(applied=True)
    )
    assert "omp-lsp.port" in str(await action(2, trigger_kind=types.CodeActionTriggerKind.Automatic))
    await editor.command("port", "a.f90", 2)
    assert asked == [offload.edit]
