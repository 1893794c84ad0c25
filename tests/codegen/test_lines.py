"""Which source line each line of a preview comes from."""

import pytest

from compiler_core.analysis import Analysis
from compiler_core.driver.backend import compile_device

SOURCE = """\
subroutine s(x, y)
  use other
  real :: x(99), y(99)
  !$omp target teams distribute parallel do
  do i = 1, 99
    x(i) = sqrt(x(i))
    y(i) = third(y(i))
  end do
end
"""
OTHER = "module other\ncontains\nreal function third(a)\n!$omp declare target\nthird = a/3\nend\nend\n"
DIRECTIVE, ROOT, CALL = 3, 5, 6


@pytest.fixture
def source(tmp_path):
    (tmp_path / "other.f90").write_text(OTHER)
    (tmp_path / "s.f90").write_text(SOURCE)
    return Analysis(tmp_path), tmp_path / "s.f90"


def lines_of(part, text, lines):
    return {
        line for row, line in zip(text.splitlines(), lines, strict=True) if part in row and row[0] in " \t"
    }


def test_llvm_has_lines_only_of_its_own_file(source):
    analysis, path = source
    code = analysis.device_code(path, DIRECTIVE, "sm_80", with_lines=True)
    assert code.llvm == analysis.device_code(path, DIRECTIVE, "sm_80").llvm
    assert lines_of("sqrt", code.llvm, code.lines) == {ROOT}
    assert lines_of("fdiv", code.llvm, code.lines) == {None}
    host = analysis.host_code(path, DIRECTIVE, with_lines=True)
    assert host.llvm == analysis.host_code(path, DIRECTIVE).llvm
    assert lines_of("__tgt_target_kernel", host.llvm, host.lines) == {DIRECTIVE}


@pytest.mark.parametrize(("arch", "division"), [("sm_80", "div.rn"), ("gfx90a", "v_div_"), ("cpu", "divs")])
def test_assembly_gives_inlined_code_of_another_file_the_line_of_its_call(source, arch, division):
    analysis, path = source
    built = compile_device(analysis.device_code(path, DIRECTIVE, arch, with_lines=True))
    assert lines_of("sqrt", built.asm, built.lines) == {ROOT}
    assert lines_of(division, built.asm, built.lines) == {CALL}
    assert ".loc" not in built.asm.split()
