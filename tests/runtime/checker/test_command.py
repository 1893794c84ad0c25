"""`run --check` and its files, as a user meets them."""

import json
import signal
import subprocess

import pytest

from omp_lsp import cli
from tests.runtime.test_commands import COMMAND

STALE = """\
real :: a(100)
character(9) :: how
call get_command_argument(1, how)
a = 0
!$omp target data map(to: a)
!$omp target
a = 1
!$omp end target
print *, a(7)
!$omp end target data
flush (6)
if (how == 'crash') print *, 10/(command_argument_count() - 1)
if (how == 'endless') call sleep(1000)
end
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "main.f90").write_text(STALE)
    monkeypatch.chdir(tmp_path)


def findings(folder):
    return [
        (row["path"], row["line"], row["code"]) for row in json.loads((folder / "found.json").read_text())
    ]


def test_a_finding_fails_the_run_and_is_written_with_the_transfers(tmp_path, capfd):
    assert (
        cli.run(["run", "main.f90", "--check", "--findings", "found.json", "--transfers", "moved.json"]) == 1
    )
    said = capfd.readouterr().err
    assert "main.f90:9:10: warning[stale-host-read]: `a(7)` is read on the host" in said
    assert "main.f90:8:17: note: a possible fix: Insert target update from(a)" in said
    assert findings(tmp_path) == [("main.f90", 9, "stale-host-read")]
    none = dict.fromkeys(("launches", "copies_to", "bytes_to", "copies_from", "bytes_from"), 0)
    assert json.loads((tmp_path / "moved.json").read_text()) == [
        {"path": "main.f90", "line": 5, "variable": "a", **none, "copies_to": 1, "bytes_to": 400},
        {"path": "main.f90", "line": 6, "variable": None, **none, "launches": 1},
    ]


def test_a_comment_silences_a_finding(tmp_path, capfd):
    (tmp_path / "main.f90").write_text(STALE.replace("a(7)", "a(7) ! omp-lsp: ignore[stale-host-read]"))
    assert cli.run(["run", "main.f90", "--check"]) == 0
    assert "the checked run found no problems" in capfd.readouterr().err


def test_findings_outlast_a_crash_which_names_its_line(tmp_path, capfd):
    assert (
        cli.run(["run", "main.f90", "--check", "--findings", "found.json", "--", "crash"])
        == 128 + signal.SIGFPE
    )
    assert findings(tmp_path) == [("main.f90", 9, "stale-host-read")]
    assert "main.f90:12:1: note: this is the last statement" in capfd.readouterr().err


def test_findings_outlast_an_interruption(tmp_path):
    command = [*COMMAND, "run", "main.f90", "--check", "--findings", "found.json", "--", "endless"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
    assert findings(tmp_path) == [("main.f90", 9, "stale-host-read")]


def test_the_totals_alone_are_by_line_and_by_variable(capfd):
    assert cli.run(["run", "main.f90", "--device", "cpu", "--trace-totals"]) == 0
    rows = [
        line.split()[:-1] for line in capfd.readouterr().err.splitlines() if not line.startswith("omp-lsp")
    ]
    assert [" ".join(row) for row in rows] == [
        "Total by line launches copies bytes to bytes from",
        "main.f90:5 0 1 400 0",
        "main.f90:6 1 0 0 0",
        "Total by variable copies bytes to bytes from",
        "a 1 400 0",
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--findings found.json", "--findings needs --check"),
        ("--check --device cuda", "--check runs on the cpu device"),
        ("--check --findings main.f90", "would be overwritten"),
        ("--check --findings nowhere/found.json", "nowhere"),
    ],
)
def test_a_wrong_call_is_refused_before_the_run(tmp_path, capfd, flags, words):
    assert cli.run(["run", "main.f90", *flags.split()]) == 2
    assert words in capfd.readouterr().err
    assert (tmp_path / "main.f90").read_text() == STALE


def test_a_shadow_size_that_is_no_number_is_refused(monkeypatch, capfd):
    monkeypatch.setenv("OMP_LSP_SHADOW_MB", "2G")
    assert cli.run(["run", "main.f90", "--check"]) == 2
    assert "OMP_LSP_SHADOW_MB must be a whole number of megabytes, not '2G'" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "line", "code"),
    [
        ("implicit none\nx = 1\nend\n", 2, "undeclared-name"),
        ("!$omp target teams default(none)\nx = 1\n!$omp end target teams\nend\n", 2, "default-none"),
    ],
)
def test_an_error_that_prevents_the_run_is_among_the_findings(tmp_path, source, line, code):
    (tmp_path / "main.f90").write_text(source)
    assert cli.run(["run", "main.f90", "--check", "--findings", "found.json"]) == 1
    assert findings(tmp_path) == [("main.f90", line, code)]
