from compiler_core.analysis import check_arch


async def test_the_picker_learns_the_architecture_in_force_and_what_sets_it(editor):
    async def ask():
        protocol = editor.client.protocol
        return await protocol.send_request_async("omp-lsp/architectures", {"uri": editor.uri("a.f90")})

    await editor.open("a.f90", "end\n")
    found = await ask()
    assert (found.current, found.fixedBy) == ("sm_80", None)
    assert {"sm_80", "gfx90a", "cpu"} <= set(map(check_arch, found.choices))

    editor.save_outside("omp-lsp.toml", 'arch = "sm_90"\n')
    found = await ask()
    assert (found.current, found.fixedBy) == ("sm_90", editor.uri("omp-lsp.toml"))
