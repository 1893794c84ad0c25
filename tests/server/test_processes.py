"""Builds and programs that crash or hang, and an editor or a server that goes."""

import os
import signal
import subprocess
import sys
import time

import pytest

from omp_lsp.workers.child import Child
from tests.samples import SAXPY
from tests.server.editor import PATIENCE_SECONDS
from tests.server.probes import command, hover
from tests.server.wire import SERVER

CANCELLED = -32800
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
ONE_CORE = "import os; os.cpu_count = os.process_cpu_count = lambda: 1; import omp_lsp.__main__"
SLOW_TOOL = """
import subprocess
from omp_lsp.workers.child import serve_parent

serve_parent(lambda *_: subprocess.Popen(["sleep", "600"]).pid)
"""


def processes(parent=None):
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], text=True)
    rows = map(str.split, table.splitlines())
    return {int(pid) for pid, above, state in rows if parent in (None, int(above)) and state[0] != "Z"}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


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


def test_any_number_of_programs_may_wait_and_all_end_with_a_killed_server(connect, project):
    wire, main = (
        connect(project, command=[sys.executable, "-c", ONE_CORE, "--stdio"]),
        (project / "p.f90").as_uri(),
    )
    wire.open(main, "program p\nopen(1, file='pipe')\nread(1, *) i\nend\n")
    os.mkfifo(project / "pipe")
    runs = 5  # As many threads as asyncio has by default.
    for _ in range(runs):
        command(wire, "runProgram", main, 0)
    eventually(lambda: len(processes(wire.process.pid)) == runs)
    for _ in range(2):
        assert wire.ask("textDocument/foldingRange", textDocument={"uri": main})["result"]
    children = processes(wire.process.pid)
    wire.process.kill()
    eventually(lambda: not children & processes())


@pytest.mark.parametrize("end", [Child.stop, lambda child: child._process.stdin.close()])
def test_a_tool_such_as_ptxas_ends_with_the_worker(end, tmp_path, monkeypatch):
    (tmp_path / "slow_tool.py").write_text(SLOW_TOOL)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Child("slow_tool", "the worker") as child:
        started = child.ask(None)
        assert started in processes()
        end(child)
        eventually(lambda: started not in processes())


def test_the_server_exits_when_nobody_reads_it():
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdout.close()
        server.stdin.write(b"Content-Length: 1\r\n\r\n{")
        assert server.wait(PATIENCE_SECONDS) == 1


def test_the_check_of_the_workspace_ends_with_a_killed_server(connect, project):
    (project / "a.f90").write_text(SAXPY)
    (wire := connect()).initialize(project, checks_workspace=True)
    eventually(lambda: processes(wire.process.pid))
    [child] = processes(wire.process.pid)
    wire.process.kill()
    eventually(lambda: child not in processes())
