import asyncio
from types import SimpleNamespace

from omp_lsp.features import workspace_check
from omp_lsp.scheduling.workspace import Snapshot
from omp_lsp.workers import overview
from omp_lsp.workers.child import ChildFailure
from tests.samples import NESTED, REFUSED
from tests.server.editor import PATIENCE_SECONDS, codes, span, until

KINDS = "module kinds\ninteger, parameter :: wp = 8\nend module\n"
TWICE = """subroutine twice(x)
use kinds
real(wp) :: x(9)
!$omp target
x = 2*x
!$omp end target
end
"""
HIDDEN = "subroutine s(a)\n#ifdef USE_GPU\n!$omp target map(a)\na = 1\n!$omp end target\n#endif\nend\n"


async def test_closed_files_have_findings_and_kernels_that_follow_edits_and_the_disk(start, project):
    async def listed(is_wanted=lambda kernels: True):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                found = await editor.client.protocol.send_request_async("omp-lsp/kernels", {})
                kernels = {kernel.uri.rpartition("/")[2]: kernel for kernel in found.kernels}
                if not found.isSearching and is_wanted(kernels):
                    return kernels, found.unseen
                await asyncio.sleep(0.05)

    files = {"kinds.f90": KINDS, "twice.f90": TWICE, "nested.f90": NESTED, "refused.f90": REFUSED}
    files |= {"hidden.F90": HIDDEN, "host.f90": "x = (1 +\nend\n"}
    files |= {"old.f": "c$omp target\n      x = 1\nc$omp end target\n      end\n"}
    for name, text in files.items():
        (project / name).write_text(text)
    editor = await start(settings={"checkWorkspace": True})
    assert (await editor.client.protocol.send_request_async("omp-lsp/kernels", {})).isSearching
    kernels, unseen = await listed()
    assert {name: bool(kernel.obstacle) for name, kernel in kernels.items()} == {
        "nested.f90": True,
        "old.f": False,
        "refused.f90": True,
        "twice.f90": False,
    }
    assert unseen == ["1 target region is switched off; define `USE_GPU`"]
    assert kernels["nested.f90"].findings.warnings == 1
    assert codes(editor.latest("nested.f90")) == [("nested-target", 3)]
    assert codes(editor.latest("host.f90")) == [("syntax-error", 0)]

    await editor.command("buildKernel", "twice.f90", 3, arch="gfx90a")
    assert (await listed())[0]["twice.f90"].build.registers > 0
    await editor.open("kinds.f90", KINDS)
    editor.type("kinds.f90", span(1, 27, 1, 28), "16")
    kernels, _ = await listed(lambda kernels: kernels["twice.f90"].obstacle)
    assert "real kind 16" in kernels["twice.f90"].obstacle and kernels["twice.f90"].build is None

    await editor.open("nested.f90", NESTED)
    assert codes(await editor.after("nested.f90", editor.close, "nested.f90")) == [("nested-target", 3)]
    await editor.open("refused.f90", REFUSED)
    for name in ("nested.f90", "refused.f90"):
        editor.save_outside(name, None)
    await listed(lambda kernels: kernels.keys() == {"old.f", "twice.f90"})
    assert not editor.latest("nested.f90")

    editor.configure({"checkWorkspace": False})
    await until(lambda: not editor.latest("host.f90"))


async def test_a_finding_in_a_closed_callee_is_listed_once_even_while_a_program_writes(start, project):
    async def write():
        while True:
            editor.save_outside("results.out", "1")
            await asyncio.sleep(0.3)

    def listed():
        return codes(editor.latest("kernel.f90")), codes(editor.latest("main.f90"))

    caller = "real a(9)\na = 1\ncall total(a, s)\nprint *, s\nend\n"
    kernel = "subroutine total(a, s)\nreal a(9)\n!$omp target\ns = a(1)\n!$omp end target\nend\n"
    for name, text in {"main.f90": caller, "kernel.f90": kernel, "omp-lsp.toml": 'arch = "volta"'}.items():
        (project / name).write_text(text)
    editor = await start(settings={"checkWorkspace": True})
    writing = asyncio.create_task(write())
    await until(lambda: listed() == ([("lost-scalar-write", 3)], []))
    writing.cancel()
    assert codes(editor.latest("omp-lsp.toml")) == [("invalid-configuration", 0)]
    await editor.open("main.f90", caller)
    await until(lambda: listed() == ([], [("lost-scalar-write", 2)]))
    editor.close("main.f90")
    await until(lambda: listed() == ([("lost-scalar-write", 3)], []))


async def test_a_file_that_ends_the_process_keeps_no_other_from_its_turn(tmp_path, monkeypatch):
    def answer(request):
        if isinstance(request, Snapshot):
            return overview.Files([bad, good], [], [])
        asked.append(request.path)
        return ChildFailure("killed") if request.path == bad else overview.FileOverview((), {}, [], None)

    bad, good, asked, told = tmp_path / "a.f90", tmp_path / "b.f90", [], []
    server = SimpleNamespace(
        loop=asyncio.get_running_loop(),
        ask=lambda _: asyncio.sleep(0, Snapshot([tmp_path], {}, {}, set())),
        checks_workspace=True,
        publications=SimpleNamespace(replace=lambda *_: None),
        tell=told.append,
    )
    monkeypatch.setattr(workspace_check, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(workspace_check, "Child", lambda *_: SimpleNamespace(ask=answer))
    check = workspace_check._WorkspaceCheck(server)
    check._outdate(is_edit=False)
    await check._rounds
    assert asked == [bad, good, bad] and len(told) == 1


def test_only_so_much_code_without_offload_is_checked(tmp_path, monkeypatch):
    def files():
        return overview.Overview().answer(Snapshot([tmp_path], {}, {}, set()))

    (host := tmp_path / "host.f90").write_text(KINDS)
    assert files() == ([], [], [])
    (kernel := tmp_path / "kernel.f90").write_text(TWICE)
    assert files() == ([kernel], [host], [])
    monkeypatch.setattr(overview, "MOST_BYTES", 10)
    assert files() == ([kernel], [], [tmp_path])
