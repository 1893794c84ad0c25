import json
import re
from unittest.mock import Mock

from compiler_core.runtime.outcomes import Failure
from omp_lsp.cli import doctor
from tests.samples import SAXPY

MISSING_PARTS = """\
#include "config.h"
module needy
  use iso_c_binding
  use mpi
  use petsc, only: petscinitialize
  use kinds
  include 'limits.inc'
contains
  subroutine work
    block
      use hdf5
    end block
  end subroutine
end module
"""


def rows(out):
    return dict(re.findall(r"^  (\S.*?)  +(.*)$", out, re.MULTILINE))


def test_it_names_what_is_missing_and_who_needs_it(omp_lsp):
    files = {"a.F90": MISSING_PARTS, "kinds.f90": "module kinds\nuse netcdf\nend\n", "clean.f90": SAXPY}
    status, out, _ = omp_lsp("doctor a.F90", files)
    missing = re.findall(r"`(\S+)` was not found, for a.F90$", out, re.MULTILINE)
    assert (status, missing) == (0, ["config.h", "limits.inc", "hdf5", "netcdf", "petsc"])
    assert "`netcdf` was not found, for a.F90 and 1 other file\n" in omp_lsp("doctor").out
    assert "Nothing is missing in 1 file." in omp_lsp("doctor clean.f90").out


def test_it_shows_a_file_s_own_flags_and_their_source(omp_lsp, tmp_path):
    commands = [{"directory": str(tmp_path), "file": "a.f90", "command": "flang -DGPU -Iinc a.f90"}]
    files = {"a.f90": SAXPY, "compile_commands.json": json.dumps(commands), "omp-lsp.toml": 'arch = "sm_90"'}
    shown = rows(omp_lsp("doctor a.f90 -DN=2", files).out)
    assert {key: value for key, value in shown.items() if key.startswith("from ")} == {
        "from compile_commands.json": "include: inc; defines: GPU",
        "from omp-lsp.toml": "arch: sm_90",
        "from the command line": "defines: N=2",
    }
    assert (shown["defines"], shown["include"], shown["arch"]) == ("GPU, N=2", "inc", "sm_90")
    assert "passed over" not in shown
    shown = rows(omp_lsp("doctor a.f90", {"omp-lsp.toml": 'defines = ["CPU"]'}).out)
    assert (shown["from omp-lsp.toml"], shown["defines"]) == ("defines: CPU", "CPU")
    assert shown["passed over"].startswith("compile_commands.json")


def test_it_works_in_an_empty_folder_and_fails_on_a_wrong_configuration(omp_lsp, tmp_path):
    status, out, _ = omp_lsp("doctor")
    assert (status, rows(out)["root"], rows(out)["defines"]) == (0, str(tmp_path), "none")
    status, out, _ = omp_lsp("doctor", {"omp-lsp.toml": "arch = 3"})
    assert status == 1 and "omp-lsp.toml:1:" in out


def test_it_says_how_to_get_a_missing_tool(omp_lsp, monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "find_tools", lambda: {"ptxas": None, "libdevice": tmp_path})
    shown = rows(omp_lsp("doctor").out)
    assert "[cuda]" in shown["ptxas"] and shown["libdevice"] == str(tmp_path)


def test_it_names_the_gpu_or_why_there_is_none(omp_lsp, monkeypatch):
    monkeypatch.setattr(doctor, "find_gpu", Mock(side_effect=[("H100", "sm_90"), Failure("no driver")]))
    assert rows(omp_lsp("doctor").out)["NVIDIA GPU"] == "H100, sm_90"
    assert rows(omp_lsp("doctor").out)["NVIDIA GPU"].startswith("no driver; ")


def test_it_names_the_mpi_library_or_how_to_get_it(omp_lsp, monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "find_mpich", Mock(side_effect=[None, Mock(library=tmp_path)]))
    assert "omp-lsp[mpi]" in rows(omp_lsp("doctor").out)["MPICH"]
    assert rows(omp_lsp("doctor").out)["MPICH"] == str(tmp_path)
