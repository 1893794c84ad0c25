import asyncio
import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from omp_lsp.scheduling.documents import path_of
from tests.samples import NEEDS_MACRO, NESTED, REFUSED, SAXPY
from tests.server.editor import codes, span, until
from tests.tools import tool


def workers(editor):
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], text=True)
    rows = map(str.split, table.splitlines())
    return [int(pid) for pid, parent, state in rows if int(parent) == editor.process.pid and state[0] != "Z"]


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return state[:1] not in ("", "Z")


async def test_hover_gives_a_summary_then_host_and_device_ir(editor):
    await editor.open("a.f90", SAXPY + REFUSED)
    hover = await editor.hover("a.f90", 4, 10)
    summary, rest = hover.contents.value.split("**Host IR**")
    host, device = rest.split("**Device IR**")
    assert summary.startswith("**SPMD kernel** in `saxpy`")
    assert "omp.target" in host and "host_eval" in host
    assert "omp.target" in device and "host_eval" not in device
    assert hover.range.start.line == 4
    assert "line 15: " in (await editor.hover("a.f90", 12, 10)).contents.value
    assert await editor.hover("a.f90", 6, 1) is None
    assert await editor.hover("a.f90", 900, 900) is None
    assert await editor.hover("closed.f90", 4, 10) is None


async def test_every_region_has_lenses_and_the_same_actions(editor):
    await editor.open("a.f90", SAXPY + NESTED)
    lenses = await editor.lenses("a.f90")
    titles = ["Show device IR", "Show host IR", "Build offload kernel"]
    expected = [(line, title) for line in (4, 11, 12) for title in titles]
    assert [(lens.range.start.line, lens.command.title) for lens in lenses] == expected
    assert list(await editor.actions("a.f90", 6)) == [lens.command for lens in lenses[:3]]
    assert not await editor.actions("a.f90", 1)
    assert not await editor.actions("a.f90", 4, only=[types.CodeActionKind.QuickFix])

    nested = lenses[6].command
    assert (await editor.execute(nested.command, nested.arguments))["text"].count("omp.target") >= 2


async def test_ir_opens_as_a_private_read_only_file_outside_the_workspace(editor, project):
    await editor.open("a.f90", SAXPY)
    for command in ("showHostIR", "showDeviceIR", "showDeviceIR"):
        shown = await editor.command(command, "a.f90", 6)
        file = path_of(shown["uri"])
        assert editor.client.shown_documents[-1].uri == shown["uri"]
        assert file.read_text() == shown["text"] and "omp.target" in shown["text"]
        assert stat.S_IMODE(file.stat().st_mode) == 0o400
        subprocess.run([tool("fir-opt-22"), file], check=True, capture_output=True)
    assert stat.S_IMODE(file.parent.parent.stat().st_mode) == 0o700
    assert not list(project.iterdir())
    assert "__kmpc_target_init" in (await editor.command("showDeviceIR", "a.f90", 4, stage="llvm"))["text"]
    assert (
        ".target sm_90"
        in (await editor.command("showDeviceIR", "a.f90", 4, stage="asm", arch="sm_90"))["text"]
    )


async def test_build_reports_progress_and_uses_the_unsaved_text(editor, project):
    (project / "omp-lsp.toml").write_text('arch = "sm_90"')
    (project / "a.f90").write_text("")
    await editor.open("a.f90", SAXPY)
    built = await editor.command("buildKernel", "a.f90", 5)
    assert (built["path"], built["line"], built["mode"]) == (str(project / "a.f90"), 5, "spmd")
    ptx = Path(built["files"]["asm"])
    assert ptx.is_absolute() and f".entry {built['name']}" in ptx.read_text()
    subprocess.run([tool("ptxas"), "-arch=sm_90", ptx, "-o", os.devnull], check=True)
    [reports] = editor.client.progress_reports.values()
    kinds = [report.kind for report in reports]
    assert (kinds[0], set(kinds[1:-1]), kinds[-1]) == ("begin", {"report"}, "end")
    assert editor.client.messages[-1].message.startswith("Built saxpy, line 5, for sm_90.")


async def test_a_files_name_makes_no_link_in_a_progress_report(editor):
    await editor.open(name := "[x](command:y).f90", "x = (\nend\n")
    with pytest.raises(JsonRpcException):
        await editor.command("runProgram", name, 0)
    titles = [reports[0].title for reports in editor.client.progress_reports.values()]
    assert titles == ["Running [x] (command:y).f90"]


async def test_a_refusal_or_a_wrong_call_costs_only_that_request(editor):
    await editor.open("a.f90", REFUSED)
    with pytest.raises(JsonRpcException, match=r"a\.f90:6: ") as refusal:
        await editor.command("buildKernel", "a.f90", 3)
    assert refusal.value.code == types.LSPErrorCodes.RequestFailed
    assert editor.client.messages[-1].type == types.MessageType.Error
    assert [reports[-1].kind for reports in editor.client.progress_reports.values()] == ["end"]

    for command, name, line, options, complaint in [
        ("showDeviceIR", "a.f90", 0, {}, "not in a target region"),
        ("showDeviceIR", "missing.f90", 3, {}, "not in a target region"),
        ("showDeviceIR", "a.f90", "3", {}, "one object"),
        ("showDeviceIR", "a.f90", 3, {"stage": "ast"}, "one of pft"),
        ("showHostIR", "a.f90", 3, {"stage": "asm"}, "host side"),
        ("buildKernel", "a.f90", 3, {"arch": "../x"}, "sm_"),
    ]:
        with pytest.raises(JsonRpcException, match=complaint):
            await editor.command(command, name, line, **options)
    assert "omp.target" in (await editor.command("showDeviceIR", "a.f90", 3))["text"]


async def test_the_server_answers_during_a_build_and_outlives_its_worker(editor):
    await editor.open("a.f90", SAXPY)
    first = await editor.command("buildKernel", "a.f90", 4)
    [worker] = workers(editor)

    os.kill(worker, signal.SIGSTOP)
    stuck = asyncio.ensure_future(editor.command("buildKernel", "a.f90", 4))
    assert await editor.hover("a.f90", 4, 10)
    assert await editor.edit("a.f90", span(9, 0, 9, 0), "! more\n") == []
    assert not stuck.done()
    os.kill(worker, signal.SIGKILL)
    with pytest.raises(JsonRpcException, match="code generator stopped"):
        await stuck
    assert await editor.command("buildKernel", "a.f90", 4) == first

    [worker] = workers(editor)
    editor.process.kill()
    await editor.process.wait()
    await until(lambda: not is_running(worker))


async def test_a_client_with_no_optional_capability_can_do_the_whole_job(start):
    editor = await start(capabilities={})
    assert codes(await editor.open("b.F90", NEEDS_MACRO)) == [("undefined-macro", 2)]
    assert await editor.after("b.F90", editor.configure, {"defines": ["_SIZE=2"]}) == []
    await editor.open("a.f90", SAXPY)
    assert "omp.target" in (await editor.hover("a.f90", 4, 10)).contents.value
    show, _, build = await editor.actions("a.f90", 4)
    shown = await editor.execute(show.command, show.arguments)
    assert str(path_of(shown["uri"])) in editor.client.messages[-1].message
    assert Path((await editor.execute(build.command, build.arguments))["files"]["asm"]).exists()
    assert not (editor.client.shown_documents or editor.client.progress_reports or editor.registrations)


async def test_the_server_exits_when_the_editor_closes_the_pipe(editor):
    editor.process.stdin.close()
    assert await editor.process.wait() == 1
