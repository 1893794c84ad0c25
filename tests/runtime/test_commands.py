"""`omp-lsp run`, `omp-lsp.runProgram` and the manual's example, as a user meets them."""

import os
import signal
import subprocess
import sys
import time

import pytest
from lsprotocol import types

from compiler_core.runtime.outcomes import Failure
from omp_lsp import cli
from omp_lsp.common import running
from tests.server.editor import FULL_CAPABILITIES, Editor, until

COMMAND = [sys.executable, "-m", "omp_lsp"]
ENDLESS = """\
open (10, file='pid')
write (10, *) pid()
close (10)
print *, 'started'
!$omp target
do
end do
!$omp end target
contains
integer function pid()
  interface
    integer function getpid() bind(c)
    end
  end interface
  pid = getpid()
end function
end
"""
LIBRARY = "module library\ninteger :: answer = {}\nend\n"


def has_ended(folder):
    pid = (folder / "pid").read_text().strip()
    return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout[:1] in (b"", b"Z")


def test_arguments_input_and_status_pass_through_and_the_given_files_win(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/rival.f90").write_text(LIBRARY.format(1))
    (tmp_path / "library.f90").write_text(LIBRARY.format(40))
    (tmp_path / "app/main.f90").write_text(
        "use library\ncharacter(9) :: word\ncall get_command_argument(2, word)\nread *, n\n"
        "print '(a)', trim(word)\ncall exit(answer + n)\nend\n"
    )
    command = [*COMMAND, "run", "app/main.f90", "library.f90", "--", "-x", "--trace"]
    done = subprocess.run(command, cwd=tmp_path, input="2\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (42, "--trace\n")
    assert done.stderr.startswith("omp-lsp: running on ")


def test_a_missing_gpu_is_said_plainly(tmp_path, monkeypatch, capsys):
    def no_gpu():
        raise Failure("no NVIDIA driver was found")

    monkeypatch.setattr(running, "find_gpu", no_gpu)
    (tmp_path / "a.f90").write_text("end\n")
    assert cli.run(["run", str(tmp_path / "a.f90"), "--device", "cuda"]) == 1
    assert "cannot run on a GPU: no NVIDIA driver was found" in capsys.readouterr().err


@pytest.mark.parametrize("clause", ["map(x)", ""])
def test_an_error_of_the_language_stops_a_large_program_too(clause, tmp_path, capsys):
    kernel = f"subroutine s(x)\nreal :: x(*)\n!$omp target {clause}\nx(1) = 2\n!$omp end target\nend\n"
    (tmp_path / "a.f90").write_text("real :: y(9)\ncall s(y)\nend\n" + kernel + "\n" * 500)
    assert cli.run(["run", str(tmp_path / "a.f90"), "--device", "cpu"]) == 1
    assert "assumed-size-map" in capsys.readouterr().err


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_program_that_compiles_does_not_start_while_it_is_checked(tmp_path, monkeypatch, capfd, is_linked):
    def refuses_at_length(*_):
        time.sleep(2)
        return True

    monkeypatch.setattr("omp_lsp.cli.running._Preparation._has_other_errors", refuses_at_length)
    (tmp_path / "a.f90").write_text("print *, 'started'\nflush 6\nend\n")
    (tmp_path / "a.c").write_text('__attribute__((constructor)) void f(void) { write(1, "loaded", 6); }')
    subprocess.run(["cc", "-c", "-include", "unistd.h", "-fPIC", "a.c"], cwd=tmp_path, check=True)
    linked = [f"--link={tmp_path / 'a.o'}"] * is_linked
    assert cli.run(["run", str(tmp_path / "a.f90"), "--device", "cpu", *linked]) == 1
    assert capfd.readouterr().out == ""


def test_a_large_program_runs_with_a_note_that_it_is_not_wholly_checked(tmp_path, capsys):
    (tmp_path / "a.f90").write_text("\n" * 500 + "end\n")
    assert cli.run(["run", str(tmp_path / "a.f90"), "--device", "cpu"]) == 0
    assert "more than 500 lines is checked first only for errors" in capsys.readouterr().err


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
async def test_the_program_ends_with_the_command(ending, tmp_path):
    (tmp_path / "a.f90").write_text(ENDLESS)
    command = [*COMMAND, "run", "a.f90", "--device", "cpu"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert b"started" in process.stdout.readline()
        os.kill(process.pid, ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    await until(lambda: has_ended(tmp_path))


async def test_an_editor_runs_unsaved_text_and_can_cancel(tmp_path, tmp_path_factory):
    editor = Editor(tmp_path, tmp_path_factory.mktemp("home"))
    await editor.start(FULL_CAPABILITIES, [tmp_path], None)
    await editor.open("a.f90", "!$omp target map(k)\nk = 7\n!$omp end target\nprint '(i0)', k\nstop 3\nend\n")
    ran = await editor.command("runProgram", "a.f90", 0)
    assert (ran["exitCode"], ran["output"]) == (3, "7\nSTOP 3\n")

    await editor.open("endless.f90", ENDLESS)
    client, pid = editor.client, tmp_path / "pid"
    target = {"uri": editor.uri("endless.f90"), "line": 0, "arch": "cpu"}
    command = types.ExecuteCommandParams("omp-lsp.runProgram", [target])
    for cancel in (
        lambda: client.window_work_done_progress_cancel(
            types.WorkDoneProgressCancelParams(list(client.progress_reports)[-1])
        ),
        lambda: client.cancel_request(types.CancelParams(0)),
    ):
        pid.write_text("")
        answer = client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, command, msg_id=0)
        await until(pid.read_text)
        cancel()
        await until(answer.done)
        assert answer.exception().code == types.LSPErrorCodes.RequestCancelled
        await until(lambda: has_ended(tmp_path))
    await editor.stop()


@pytest.mark.parametrize(
    ("statement", "status", "said"),
    [("a(10) = 1", 0, "warning[map-out-of-bounds]"), ("a(10 = 1", 1, "error[syntax-error]")],
)
def test_only_an_error_of_the_language_stops_a_run(tmp_path, statement, status, said):
    kernel = f"!$omp target map(a(1:9))\n{statement}\n!$omp end target"
    (tmp_path / "a.f90").write_text(
        f"real a(10)\nif (command_argument_count() > 0) then\n{kernel}\nend if\nend\n"
    )
    command = [*COMMAND, "run", "a.f90", "--device", "cpu"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert said in done.stderr
