"""A file that cannot be read or written is reported, and the others still get their turn."""

import os
import subprocess
import sys

import pytest

from tests.tools import tool

SUM = "subroutine {}(x, s)\nreal x(99)\n!$omp target teams loop\ndo i = 1, 99\ns = s + x(i)\nend do\nend\n"


@pytest.fixture
def run(tmp_path):
    """Root gives up its right to ignore permissions."""
    for name in "abc":
        (tmp_path / f"{name}.f90").write_text(SUM.format(name))
    humble = [] if os.geteuid() else [tool("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]

    def run(line):
        command = [*humble, sys.executable, "-m", "omp_lsp", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("line", ["check .", "kernels .", "build . --arch cpu -o out"])
def test_unreadable_paths_are_named_and_passed_over(run, tmp_path, line):
    (tmp_path / "b.f90").chmod(0)
    (tmp_path / "closed").mkdir(0)
    (tmp_path / "gone.f90").symlink_to("nowhere.f90")
    os.mkfifo(tmp_path / "pipe.f90")
    (tmp_path / "piped.f90").symlink_to("pipe.f90")
    done = run(line)
    (tmp_path / "closed").rmdir()
    assert done.returncode == 2
    for said in (
        "b.f90: Permission denied",
        "closed: Permission denied",
        "gone.f90: No such file",
        "pipe.f90: Not a file",
        "piped.f90: Not a file",
        "a.f90:",
        "c.f90:",
    ):
        assert said in done.stdout + done.stderr


@pytest.mark.parametrize("line", ["include 'x.inc'", '#include "x.inc"', '#include "outer.h"'])
def test_check_names_an_included_file_that_it_did_not_read(run, tmp_path, line):
    (tmp_path / "i.F90").write_text(f"subroutine i\n{line}\ninclude 'omp_lib.h'\nend\n")
    (tmp_path / "outer.h").write_text('#include "x.inc"\n')
    done = run("check i.F90")
    assert done.returncode == 0
    assert "did not find or check 1 included file: `x.inc`" in done.stderr
    assert "no problems in what could be read" in done.stderr
    (tmp_path / "x.inc").touch(0)
    done = run("check i.F90 --format json")
    assert (done.returncode, done.stdout.strip()) == (2, "[]")
    assert "x.inc: Permission denied" in done.stderr


def test_fix_goes_on_after_a_read_only_file(run, tmp_path):
    (tmp_path / "b.f90").chmod(0o444)
    done = run("check . --fix")
    assert done.returncode == 2
    assert ["reduction" in (tmp_path / f"{name}.f90").read_text() for name in "abc"] == [True, False, True]
    for said in (
        "Changed a.f90",
        "b.f90 is not fixed: Permission denied",
        "Changed c.f90",
        "Applied 2 fixes",
    ):
        assert said in done.stderr
    assert "b.f90:5:1: warning[missing-reduction]" in done.stdout
