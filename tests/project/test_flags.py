import json
import subprocess
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from compiler_core.project.flags import read_flags
from tests.runtime.running import run
from tests.source.reading import write
from tests.tools import tool


def flags(line, files=()):
    found = read_flags(line.split(), Path("/b"), lambda path: dict(files).get(path.name))
    return {key: value for key, value in found.values.items() if value != []}, list(found.not_understood)


@pytest.mark.parametrize(
    ("key", "value", "spellings"),
    [
        ("fixed_line_length", 72, "-extend-source 72, -72, -132 -noextend-source, -N 72"),
        (
            "fixed_line_length",
            132,
            "-extend-source -c, -extend-source a.f, -extend_source 132, -N132, -Mextend",
        ),
        ("source_form", "free", "-f free, -ffree, -fixed -free, -Mfree"),
        ("default_real_kind", 8, "-r8, -real-size 64, -s real64, -sreal64, -Mr8, -autodouble"),
        ("default_integer_kind", 8, "-i8, -fdefault-integer-8, -integer-size 64, -s integer64"),
        (
            "unified_memory",
            True,
            "-fopenmp-force-usm, -gpu=mem:unified, -gpu=cc90,mem:unified:nomanagedalloc",
        ),
        ("offload_concurrent", True, "-stdpar, -stdpar=gpu, -fdo-concurrent-to-openmp=device"),
        ("openmp_version", "4.5", "-fopenmp-version=45"),
        (
            "defines",
            ["A", "B=1"],
            "-Wp,-DA,-DB=1, -Xpreprocessor -D -Xpreprocessor A -DB=1, -DC -D A -Wp,-UC -DB=1",
        ),
    ],
)
def test_the_vendors_spellings(key, value, spellings):
    for spelling in spellings.split(", "):
        assert flags(f"ftn -O2 {spelling} -o a.o") == ({key: value}, []), spelling


def test_response_files_nest_and_may_be_circular():
    files = {"a": '-DA "-DS=x y"\r\n@b', "b": "-r8 @b"}
    assert flags("f95 @a @gone", files.items()) == (
        {"defines": ["A", "S=x y"], "default_real_kind": 8},
        ["@b", "@gone"],
    )


def test_only_flags_that_may_matter_are_listed():
    line = "f95 -O3 -g -s -Wall -freal-4-real-8 -integer-size 16 -gpu=cc80,mem:managed -fPIC a.f90"
    assert flags(line) == ({}, ["-freal-4-real-8", "-integer-size 16", "-gpu=cc80,mem:managed"])


KINDS = """\
module m
  type pair
    integer :: i
    real :: x
  end type
contains
  double precision function twice(x)
    twice = 2*x
  end function
end module
program p
  use m
  use omp_lib
  real(4) :: fixed
  double complex :: z
  logical :: big(5)
  character(8) :: text
  type(pair) :: both
  dimension a(5)
  a = [(1.0/i, i = 1, 5)]
  total = 0
  call omp_set_num_threads(2)
  !$omp target teams distribute parallel do reduction(+: total) map(from: big)
  do i = 1, size(a)
    big(i) = a(i) > 0.3 .and. .not. i == 2
    total = total + merge(a(i), real(i), big(i))
  end do
  write (text, '(i3)', iostat=k) count(big) + maxloc(a, 1) + len_trim('a ') + index('abc', 'c')
  print '(20i3)', kind(1), kind(1.0), kind(1d0), kind(.true.), kind((1, 1)), kind(z), kind(fixed), kind(a)
  print '(20i3)', kind(dble(1)), kind(1 < 2), kind(size(a)), kind(cmplx(1)), kind(nint(a)), kind(twice(1.0))
  print '(f17.13, 5l2, a, 2i4, i21)', total, big, text, k, storage_size(both), huge(i)
end program
"""


@pytest.mark.parametrize(
    "given", ["-fdefault-real-8", "-fdefault-real-8 -fdefault-double-8 -fdefault-integer-8"]
)
def test_a_program_has_the_kinds_that_gfortran_gives_it(tmp_path, given):
    command = {"directory": ".", "file": "main.f90", "command": f"gfortran -fopenmp {given} main.f90"}
    write(tmp_path, {"compile_commands.json": json.dumps([command]), "main.f90": KINDS})
    subprocess.run([tool("gfortran"), *command["command"].split()[1:]], cwd=tmp_path, check=True)
    assert run(tmp_path, KINDS).output == subprocess.check_output(tmp_path / "a.out", text=True)


def test_unified_memory_acts_as_the_directive_does(tmp_path):
    lost = (
        "program p\nreal :: a(9)\na = 0\n!$omp target map(to: a)\na = 1\n!$omp end target\nprint *, a\nend\n"
    )
    for setting, codes in (("false", ["lost-device-write"]), ("true", [])):
        write(tmp_path, {"a.f90": lost, "omp-lsp.toml": f"unified_memory = {setting}"})
        assert [found.code for found in Analysis(tmp_path).diagnostics(tmp_path / "a.f90")] == codes


@pytest.mark.parametrize("flags", [("-fdefault-real-8", "-fno-default-real-8"), ("-Mr8", "-Mnor8")])
def test_a_flag_that_takes_a_kind_back_is_listed_as_not_understood(flags, tmp_path):
    assert read_flags(flags, tmp_path, lambda _: None).not_understood == flags[1:]
