import subprocess
import sys
from pathlib import Path

import pytest

from tests.tools import tool

MAIN = "use physics\nreal :: a(99)\ndo i = 1, 99\n  a(i) = twice(i)\nend do\nprint *, a\nend"
PHYSICS = "\ufeffmodule physics\r\ncontains\r\nfunction twice(i) ! \udce9\r\n  twice = 2*i\r\nend\r\nend\r\n"


def test_the_diff_is_what_write_does_in_every_file_that_it_needs(omp_lsp):
    files = {"main.f90": MAIN, "physics.f90": PHYSICS}
    assert omp_lsp("port main.f90 --from loop --line 3 --write", files) == (0, "", "Changed 2 files.\n")
    written = {name: Path(name).read_bytes() for name in files}
    assert written["physics.f90"] == PHYSICS.replace(
        "  twice =", "  !$omp declare target\r\n  twice ="
    ).encode(errors="surrogateescape")
    assert omp_lsp("check . --strict").status == 0

    omp_lsp("--version", files)
    diff = subprocess.run(
        [sys.executable, "-m", "omp_lsp", "port", ".", "--from", "loop"], capture_output=True
    )
    assert diff.returncode == 0 and Path("main.f90").read_text() == MAIN
    subprocess.run([tool("git"), "apply", "-p0", "--whitespace=nowarn"], input=diff.stdout, check=True)
    assert {name: Path(name).read_bytes() for name in files} == written


def test_what_is_left_undone_is_named_and_makes_the_status_1(omp_lsp):
    status, out, err = omp_lsp(
        "port a.f90 --from loop", {"a.f90": MAIN.replace("twice(i)", "a(i + 1)"), "b.f90": PHYSICS}
    )
    assert (status, out) == (1, "") and "a.f90:4:3: warning: the loop on line 3 is not offloaded" in err
    status, _, err = omp_lsp("port a.f90 --from parallel --line 3")
    assert status == 1 and "which `--from loop` offloads" in err
    for job in ("--data", "--from loop"):
        status, _, err = omp_lsp(f"port a.f90 {job} --line 999")
        assert status == 1 and "starts on this line" in err


@pytest.mark.parametrize(
    "rest",
    ["a.f90", "a.f90 --data", ". --from loop --line 3", "a.f90 --from loop --keep", "b.f90 --from loop"],
)
def test_a_wrong_call_is_refused(omp_lsp, rest):
    assert omp_lsp(f"port {rest}", {"a.f90": MAIN}).status == 2
