import asyncio

from lsprotocol import types

from tests.server.editor import FULL_CAPABILITIES, span, until

STALE = """program p
  real :: a(100)
  a = 0
  do k = 1, 3
    !$omp target map(to: a)
    a(1) = k
    !$omp end target
  end do
  print *, a(1)
  open(1, file='wait', status='old', iostat=missing)
  do while (missing == 0)
  end do
end
"""


async def test_a_runs_findings_and_counts_stay_through_edits_until_the_next_run(start, project):
    def from_run():
        return [found for found in editor.latest("p.f90") if found.source == "omp-lsp run"]

    async def measured():
        params = {"uri": editor.uri("p.f90"), "line": 4}
        picture = await editor.client.protocol.send_request_async("omp-lsp/dataMovement", params)
        return picture.run, {row.kind: row.run and tuple(row.run) for row in picture.rows[1].rows}

    editor, printed = await start({**FULL_CAPABILITIES, "experimental": {"programOutput": True}}), []
    editor.client.protocol.fm.features["omp-lsp/programOutput"] = lambda params: printed.append(params.text)
    await editor.open("p.f90", STALE)
    lens = (await editor.lenses("p.f90"))[-1].command
    assert lens.title == "Run with checks" and lens in await editor.actions("p.f90", 2)
    ran = await editor.execute(lens.command, lens.arguments)
    assert "".join(printed) == ran["output"] and float(ran["output"]) == 0
    await until(from_run)
    [found] = from_run()
    assert (found.code, found.range.start.line, ran["findings"]) == ("lost-device-write", 5, 1)
    assert found.message.startswith("in the last run, ")

    await editor.edit("p.f90", span(2, 0, 2, 0), "\n\n")
    assert [found.range.start.line for found in from_run()] == [7]
    run, rows = await measured()
    assert (run.program, tuple(run.total)) == ("p.f90", (3, 3, 1200))
    assert rows == {"to": (0, 3, 1200), "launch": (3, 0, 0), "release": None}
    [fix] = await editor.actions("p.f90", 7, only=["quickfix"])
    [edit] = fix.edit.changes[editor.uri("p.f90")]
    await editor.edit("p.f90", edit.range, edit.new_text)
    assert [found.code for found in editor.latest("p.f90")] == ["transfer-in-loop", "lost-device-write"]
    assert not await editor.actions("p.f90", 7, only=["quickfix"])

    await editor.command("runProgram", "p.f90", 0, arch="cpu")
    assert not from_run() and (await measured())[0] is None

    # A cancelled run keeps what it has printed and found.
    await editor.open("p.f90", STALE)
    (project / "wait").touch()
    printed.clear()
    running = asyncio.ensure_future(editor.command("runWithChecks", "p.f90", 0))
    await until(lambda: printed)
    token = list(editor.client.progress_reports)[-1]
    editor.client.protocol.notify("window/workDoneProgress/cancel", types.WorkDoneProgressCancelParams(token))
    await asyncio.wait([running])
    assert running.exception().code == types.LSPErrorCodes.RequestCancelled
    assert [found.range.start.line for found in from_run()] == [5]
