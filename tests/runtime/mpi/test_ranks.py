"""Programs on two ranks of the `mpi` extra's MPICH."""

import ctypes
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import pytest

from compiler_core.analysis import Analysis
from compiler_core.driver import program, toolchain
from compiler_core.runtime.mpi.binding import Binding
from compiler_core.runtime.process import Job, Process
from compiler_core.sema.mpi import mpi_signature, mpi_symbols
from omp_lsp import cli
from omp_lsp.cli import running as running_command
from tests.runtime.running import compiled
from tests.runtime.test_commands import COMMAND, has_ended
from tests.server.editor import FULL_CAPABILITIES, Editor, until

START = "use mpi\ncall mpi_init(ierr)\ncall mpi_comm_rank(mpi_comm_world, me, ierr)\n"
END = "call mpi_barrier(mpi_comm_world, ierr)\ncall mpi_finalize(ierr)\nend\n"
COUNTING = START + "call mpi_comm_size(mpi_comm_world, n, ierr)\nif (me == 0) print '(i0)', n\n" + END
ENDINGS = """\
character(9) :: how
integer :: n
integer :: a(4)
call mpi_init(ierr)
call mpi_comm_rank(mpi_comm_world, me, ierr)
call get_command_argument(1, how)
if (me == 1) then
  if (how == 'status') call exit(7)
  if (how == 'abort') call mpi_abort(mpi_comm_world, 9, ierr)
  if (how == 'mistake') call mpi_send(a, 1, mpi_integer, 5, 0, mpi_comm_world, ierr)
  if (how == 'gaps') call mpi_irecv(a(::2), 2, mpi_integer, 0, 0, mpi_comm_world, n, ierr)
  if (how == 'crash') call mpi_comm_size(mpi_comm_world, a(ishft(me * 1_8, 44)), ierr)
  if (how == 'early') stop
end if
"""


@pytest.fixture(scope="module")
def ending(tmp_path_factory):
    return Job(compiled(tmp_path_factory.mktemp("mpi"), f"use mpi\n{ENDINGS}{END}"), (), ranks=2)


def omp_lsp(folder, *arguments, launcher=(), **options):
    command = [*launcher, *COMMAND, "run", "--device", "cpu", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, **options)


def test_a_tour_of_mpi(tmp_path):
    (tmp_path / "tour.f90").write_text(Path(__file__).with_name("tour.f90").read_text())
    done = omp_lsp(tmp_path, "tour.f90", "--ranks", "2")
    assert (done.returncode, sorted(done.stdout.splitlines())) == (0, ["done on 0", "done on 1"]), done.stderr


def test_the_library_has_every_routine():
    library = ctypes.CDLL(str(toolchain.find_mpich().library))
    names = [name for name in mpi_symbols("mpi") if mpi_signature(name) and not hasattr(Binding, name)]
    assert len(names) > 300
    assert [name for name in names if not hasattr(library, "MPI_" + name[4:].capitalize())] == []


@pytest.mark.parametrize(
    ("how", "status", "said"),
    [
        ("status", 7, "rank 1: the program ended with status 7"),
        ("abort", 9, "rank 1: main.f90:10: error: `mpi_abort` was called with the code 9\n"),
        ("mistake", 2, "rank 1: main.f90:11: error: `mpi_send` failed: Invalid rank has value 5"),
        ("gaps", 2, "rank 1: main.f90:12: error: the buffer of `mpi_irecv` has gaps"),
        ("crash", 139, "rank 1: the program crashed: it used memory that is not its own"),
        ("early", 1, "rank 1 ended without `mpi_finalize`"),
    ],
)
def test_a_rank_that_fails_ends_them_all_and_is_named(ending, how, status, said):
    with TemporaryFile() as output:
        with Process(replace(ending, command=("main", how)), output) as process:
            outcome = process.wait()
        output.seek(0)
        assert said in output.read().decode() + outcome.crash
    assert outcome.status == status


def test_the_users_own_mpiexec_and_library(tmp_path):
    mpich = toolchain.find_mpich()
    (tmp_path / "a.f90").write_text(COUNTING.replace(END, "if (n > 2) call absent\n" + END))
    done = omp_lsp(tmp_path, "a.f90", f"--link={mpich.library}", launcher=[mpich.mpiexec, "-n", "2"])
    assert (done.returncode, done.stdout, done.stderr.count("`absent`")) == (0, "2\n", 1)


def test_a_rank_that_takes_the_host_for_its_device_is_told_once(tmp_path):
    kernels = "do i = 1, 2\n!$omp target device(me)\nn = i\n!$omp end target\nend do\n"
    (tmp_path / "a.f90").write_text(START + kernels + END)
    done = omp_lsp(tmp_path, "a.f90", "--ranks", "2")
    assert (done.returncode, done.stderr.count("runs on the host")) == (0, 1)
    assert "rank 1: a.f90:5: warning: this kernel runs on the host" in done.stderr


def test_one_rank_needs_no_launcher(tmp_path):
    (tmp_path / "a.f90").write_text(COUNTING)
    assert omp_lsp(tmp_path, "a.f90").stdout == "1\n"


async def test_every_rank_ends_with_the_command_and_the_first_has_the_input(tmp_path):
    (tmp_path / "a.f90").write_text(
        "use mpi\ninterface\ninteger function getpid() bind(c)\nend\nend interface\ncharacter :: folder\n"
        + START.removeprefix("use mpi\n")
        + "write (folder, '(i1)') me\nopen (10, file=folder // '/pid')\nwrite (10, *) getpid()\nclose (10)\n"
        "n = 0\nread (*, *, iostat=ierr) n\nprint '(2i2)', me, n\ndo\ncall sleep(1)\nend do\nend\n"
    )
    folders = [tmp_path / name for name in "01"]
    for folder in folders:
        folder.mkdir()
    command, pipe = [*COMMAND, "run", "a.f90", "--ranks", "2"], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe, bufsize=0) as process:
        process.stdin.write(b"5\n")
        printed = {process.stdout.readline() for _ in folders}
        os.kill(process.pid, signal.SIGKILL)
    assert printed == {b" 0 5\n", b" 1 0\n"}
    await until(lambda: all(map(has_ended, folders)))


async def test_the_editor_runs_with_the_projects_options(tmp_path, tmp_path_factory):
    (tmp_path / "omp-lsp.toml").write_text('[run]\nranks = 2\nwithout = ["Plots"]\ndevice = "cpu"\n')
    editor = Editor(tmp_path, tmp_path_factory.mktemp("home"))
    await editor.start(FULL_CAPABILITIES, [tmp_path], None)
    await editor.open(
        "a.f90", COUNTING.replace("use mpi\n", "use mpi\nuse plots\ninteger n, me, ierr\ncall draw\n")
    )
    ran = await editor.command("runProgram", "a.f90", 0)
    assert (ran["exitCode"], ran["output"]) == (0, "2\n")
    await editor.open("serial.f90", "print '(a)', 'once'\nend\n")
    ran = await editor.command("runProgram", "serial.f90", 0)
    assert (ran["exitCode"], ran["output"]) == (0, "once\n")
    await editor.stop()


def test_without_the_extra_it_says_how_to_install_it(tmp_path, monkeypatch, capfd):
    for module in (program, running_command):
        monkeypatch.setattr(module, "find_mpich", lambda: None)
    (tmp_path / "a.f90").write_text(COUNTING)
    for options, status in (([], 1), (["--ranks", "2"], 2)):
        assert cli.run(["run", str(tmp_path / "a.f90"), *options]) == status
        assert capfd.readouterr().err.endswith("pip install 'omp-lsp[mpi]'\n")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("call mpi_comm_rank(0, x, ierr)", "the argument `rank` of `mpi_comm_rank` must be integer"),
        (
            "n = 1\ncall mpi_op_create(f, .true., n, ierr)\ncontains\nsubroutine f\nn = 2\nend subroutine",
            "`f` uses its host's variables",
        ),
        ("call mpi_barrier(0)", "does not match the interface of `mpi_barrier`"),
        ("call mpi_isend([1, n], 2, 0, 0, 0, 0, n, ierr)", "a copy would not last"),
    ],
)
def test_a_call_that_the_library_would_misread_is_refused(tmp_path, statement, message):
    (tmp_path / "a.f90").write_text(f"{statement}\nend\n")
    [stop] = Analysis(tmp_path).program([tmp_path / "a.f90"], "cpu").stops
    assert message in stop.message
