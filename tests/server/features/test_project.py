import tomllib

from tests.server.editor import codes, until

SKIPPED = "subroutine s(a)\n#ifdef {0}\n!$omp target map(a)\na = 1\n!$omp end target\n#endif\nend\n"


async def test_the_quick_fix_writes_the_configuration_and_then_adds_to_it(editor):
    toml = editor.project / "omp-lsp.toml"
    assert codes(await editor.open("a.F90", SKIPPED.format("GPU"))) == [("inactive-target", 2)]
    [action] = await editor.actions("a.F90", 2, only=["quickfix"])
    # The test's client takes any action that has a command for a bare command, and makes text of that.
    assert "'omp-lsp.init'" in action.command and action.title == "Write omp-lsp.toml, with GPU defined"
    await editor.command("init", "a.F90", 2)
    assert tomllib.loads(toml.read_text())["extra_defines"] == ["GPU"]
    await until(lambda: not editor.published[-1].diagnostics)

    await editor.open("b.F90", SKIPPED.format("MORE"))
    [action] = await editor.actions("b.F90", 2, only=["quickfix"])
    [edit] = action.edit.changes[toml.as_uri()]
    line, column = toml.read_text().splitlines()[edit.range.start.line], edit.range.start.character
    assert line[:column] + edit.new_text == 'extra_defines = ["MORE", '
    assert (await editor.command("init", "b.F90", 0))["written"] is False


async def test_the_editor_learns_the_configurations_and_what_is_missing(editor):
    async def ask():
        return await editor.client.protocol.send_request_async(
            "omp-lsp/project", {"uri": editor.uri("a.F90")}
        )

    editor.save_outside("omp-lsp.toml", '[configurations.cpu]\n[configurations.gpu]\ndefines = ["GPU"]')
    await editor.open("a.F90", SKIPPED.format("GPU").replace("(a)\n#", "(a)\nuse hdf5\n#"))
    found = await ask()
    assert (found.configuration, found.configurations) == ("cpu", ["cpu", "gpu"])
    assert "define `GPU`" in found.unseen[0] and "`hdf5`" in found.unseen[1]
    await until(lambda: editor.client.messages)

    assert await editor.after("a.F90", editor.configure, {"configuration": "gpu"}) == []
    assert (await ask()).configuration == "gpu"
    assert ["`hdf5`" in told.message for told in editor.client.messages] == [True]
