"""What no editor should do, and what goes wrong around a server."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.samples import NESTED, SAXPY
from tests.server.editor import PATIENCE_SECONDS
from tests.server.replay import replay
from tests.server.wire import SERVER, Wire, position

USER = "subroutine user(x)\n  use sizes\n  implicit none\n  real :: x\n  x = width\nend subroutine user\n"
SIZES = "module sizes\n  integer, parameter :: width = 4\nend module sizes\n"
ENDLESS = "program p\nopen(1, file='started')\nclose(1)\ndo\nend do\nend\n"
CRASHING = """program p
real :: a(2)
call s(a)
end
subroutine s(a)
real :: a(*)
!$omp target ! omp-lsp: ignore[assumed-size-map]
a(1) = 1
!$omp end target
end
"""
CANCELLED = -32800


@pytest.fixture
def connect(home):
    wires = []

    def connect(folder=None, cache=home / "cache"):
        wires.append(wire := Wire(env={"XDG_CACHE_HOME": str(cache), "TMPDIR": str(home)}))
        if folder:
            wire.initialize(folder)
        return wire

    yield connect
    for wire in wires:
        with wire:
            assert "internal error" not in wire.log()


def codes(wire, uri):
    found = wire.diagnostics(uri)
    assert "internal-error" not in str(found), found
    return [each["code"] for each in found]


def hover(wire, uri, line=4, column=10):
    return wire.ask("textDocument/hover", textDocument={"uri": uri}, position=position(line, column))


def command(wire, name, uri, line=4):
    arguments = [{"uri": uri, "line": line, "arch": "cpu"}]
    return wire.start("workspace/executeCommand", command=f"omp-lsp.{name}", arguments=arguments)


def processes(parent=None):
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], text=True)
    rows = map(str.split, table.splitlines())
    return {int(pid) for pid, above, state in rows if parent in (None, int(above)) and state[0] != "Z"}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_every_wrong_request_gets_an_error_and_the_next_an_answer(connect, project):
    wire, uri = connect(), (project / "a.f90").as_uri()
    wire.open(uri, NESTED)
    assert hover(wire, uri)["error"]["code"] == -32002
    assert wire.ask("initialize")["error"]["code"] == -32602
    wire.initialize(project)
    wire.open(uri, SAXPY)
    assert codes(wire, uri) == []

    for body, code in [
        (b"{", -32700),
        (b"", -32700),
        (b"\xff", -32700),
        (b"[" * 10**5, -32700),
        (b"[]", -32600),
    ]:
        wire.frame(body)
        assert wire.reply(None)["error"]["code"] == code
    wire.write(b"noise\r\n\r\nContent-Length: 3\r\n\r\n{ longer than it says }")
    assert wire.reply(None)["error"]["code"] == -32700
    for message, code in [
        ({"method": "no/such"}, -32601),
        ({"method": "textDocument/hover", "params": {"position": 1}}, -32602),
        ({"method": "textDocument/hover"}, -32602),
        ({"method": "workspace/executeCommand", "params": {"command": "no"}}, -32602),
        ({"method": "initialize", "params": {"capabilities": {}}}, -32600),
        ({"method": "shutdown", "jsonrpc": "1.0"}, -32600),
        ({"method": ["shutdown"]}, -32600),
    ]:
        wire.send(id="wrong", **message)
        assert wire.reply("wrong")["error"]["code"] == code, message
    assert hover(wire, uri, -1)["error"]["code"] == -32602

    wire.send(id=77, result=None)
    wire.send()
    wire.notify("$/cancelRequest", id=77)
    for method in ("$/cancelRequest", "textDocument/didOpen", "no/such"):
        wire.notify(method)
    for other in ((project / "closed.f90").as_uri(), "git:/a.f90", "file:///%00", ""):
        wire.versions[other] = 1
        wire.change(other, (0, 0), (0, 0), "x")
        for method in ("didSave", "didClose"):
            wire.notify(f"textDocument/{method}", textDocument={"uri": other})
        assert hover(wire, other)["result"] is None
    wire.change(uri, (900, 900), (901, 0), NESTED + "! \ud800")
    assert codes(wire, uri) == ["nested-target"]
    assert hover(wire, uri, 900, 900)["result"] is None
    assert hover(wire, uri)["result"]
    assert wire.unclaimed == []

    wire.send(id="last", method="shutdown")
    assert wire.reply("last")["result"] is None
    assert hover(wire, uri)["error"]["code"] == -32600
    wire.send(method="exit")
    assert wire.process.wait() == 0


def test_the_disk_may_change_in_any_way(connect, project):
    def changed(*paths):
        wire.notify(
            "workspace/didChangeWatchedFiles", changes=[{"uri": p.as_uri(), "type": 2} for p in paths]
        )
        return codes(wire, uri)

    (project / "up").symlink_to(project)
    (project / "loop.f90").symlink_to("loop.f90")
    os.mkfifo(project / "pipe.f90")
    (old := project / "été 1").mkdir()
    (old / "sizes.f90").write_text(SIZES.replace("width", "height"))
    wire, uri, broken = connect(project), (project / "user.f90").as_uri(), ["undeclared-name"]
    wire.open(uri, USER)
    assert codes(wire, uri) == broken
    wire.open("untitled:Untitled-1", USER + SAXPY)
    assert codes(wire, "untitled:Untitled-1") == broken
    assert (
        "omp.target" in wire.reply(command(wire, "showDeviceIR", "untitled:Untitled-1", 10))["result"]["text"]
    )

    old.rename(project / ".hidden")
    assert changed(old) == []
    (new := project / "new").mkdir()
    branch = [new / f"m{n}.f90" for n in range(1000)]
    for n, path in enumerate(branch):
        path.write_text(f"module {'sizes' if n == 999 else path.stem}\nend\n")
    assert changed(*branch) == broken
    for kind in ("begin", "end"):
        wire.wait(lambda message, kind=kind: message.get("params", {}).get("value", {}).get("kind") == kind)

    branch[0].write_text("module m0\nuse sizes\ninteger :: width\nend\n")
    branch[999].write_text("module sizes\nuse m0\nend\n")
    assert changed(branch[0], branch[999]) == []


def test_builds_and_runs_can_be_cancelled_and_end_with_the_editor(connect, project):
    def run_for_ever():
        (project / "started").unlink(missing_ok=True)
        request = command(wire, "runProgram", main, 0)
        eventually((project / "started").exists)
        return request

    wire, kernel, main = connect(project), (project / "a.f90").as_uri(), (project / "p.f90").as_uri()
    wire.open(kernel, SAXPY)
    building = command(wire, "buildKernel", kernel)
    wire.change(kernel, (0, 0), (0, 0), "\n" * 20)
    assert wire.reply(building)["result"]["line"] == 5

    [worker] = processes(wire.process.pid)
    os.kill(worker, signal.SIGSTOP)
    wire.unclaimed.clear()
    building = command(wire, "buildKernel", kernel, 24)
    begun = wire.wait(lambda message: message.get("method") == "$/progress")["params"]
    assert hover(wire, kernel, 24)["result"]
    wire.notify("window/workDoneProgress/cancel", token=begun["token"])
    assert wire.reply(building)["error"]["code"] == CANCELLED
    assert worker not in processes()

    wire.open(main, CRASHING)
    assert "crashed" in wire.reply(command(wire, "runProgram", main, 0))["result"]["output"]
    wire.open(main, ENDLESS)
    running = run_for_ever()
    wire.notify("$/cancelRequest", id=running)
    assert wire.reply(running)["error"]["code"] == CANCELLED
    assert processes(wire.process.pid) == set()

    run_for_ever()
    assert wire.reply(command(wire, "buildKernel", kernel, 24))["result"]["line"] == 25
    children = processes(wire.process.pid)
    assert len(children) == 2
    wire.process.stdin.close()
    assert wire.process.wait() == 1
    eventually(lambda: not children & processes())


def test_the_server_exits_when_nobody_reads_it():
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdout.close()
        server.stdin.write(b"Content-Length: 1\r\n\r\n{")
        assert server.wait(PATIENCE_SECONDS) == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_without_a_cache_folder_ir_still_shows_and_a_full_disk_costs_one_request(connect, project):
    (project / "file").write_text("")
    wire, uri = connect(project, cache=project / "file"), (project / "a.f90").as_uri()
    wire.open(uri, SAXPY)
    shown = Path(wire.reply(command(wire, "showDeviceIR", uri))["result"]["uri"].removeprefix("file://"))
    assert shown.parent.parent.stat().st_mode & 0o777 == 0o700
    text = shown.read_text()

    resource.prlimit(wire.process.pid, resource.RLIMIT_FSIZE, (100, 100))
    assert str(shown) in wire.reply(command(wire, "showDeviceIR", uri))["error"]["message"]
    assert (list(shown.parent.iterdir()), shown.read_text()) == ([shown], text)
    assert hover(wire, uri)["result"]


def test_random_edits_give_what_a_fresh_analysis_gives(project):
    for name, text in {"user": USER + SAXPY + NESTED, "sizes": SIZES}.items():
        (project / f"{name}.f90").write_text(text)
    run = replay(project, edits=150, seed=0, per_session=30)
    assert run.faults == []
    assert run.counts["compared"] >= 10
