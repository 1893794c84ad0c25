"""What is said, where the code alone does not tell."""

import pytest

from compiler_core.analysis import Analysis
from tests.checks.marks import diagnose


@pytest.mark.parametrize("typo", ["tmperature", "temperatrue", "temprature"])
def test_a_name_is_suggested_among_many(tmp_path, typo):
    others = "".join(f"real tally_{n}, zone_{n}\n" for n in range(300))
    [found] = diagnose(tmp_path, f"implicit none\n{others}real temperature\n{typo} = 1\nend\n")
    assert found.message.endswith("did you mean `temperature`?")


@pytest.mark.parametrize("power", ["j**(10**9)", "(2)**(10**9)", "j**1000000000"])
def test_a_huge_power_of_any_constant_names_the_limit(tmp_path, power):
    [found] = diagnose(tmp_path, f"integer, parameter :: j = 2, k = {power}\nend\n")
    assert found.code == "limit-exceeded"


def test_a_table_of_numbers_is_one_error(tmp_path):
    [found] = diagnose(tmp_path, "".join(f"a,{n},3.5\n" for n in range(1100)))
    assert (found.code, found.span.line) == ("limit-exceeded", 0)
    assert "limit of 1,000" in found.message


def test_a_generic_kernel_is_explained_in_the_words_of_its_directives(tmp_path):
    path = tmp_path / "a.f90"
    path.write_text(
        "real a(9)\n!$omp target\n!$omp loop\ndo i = 1, 9\na(i) = 1\nend do\n!$omp end target\nend\n"
    )
    [kernel] = Analysis(tmp_path).kernels(path)
    assert kernel.generic_because.message.startswith("`loop` stands")


def test_what_mpi_receives_at_a_device_address_is_written_on_the_device(tmp_path):
    [found] = diagnose(
        tmp_path,
        "use mpi\nreal a(4)\n!$omp target data map(from: a)\n!$omp target data use_device_addr(a)\n"
        "call mpi_recv(a, 4, mpi_real, 0, 0, mpi_comm_world, mpi_status_ignore, ierr)\n"
        "!$omp end target data\nprint *, a\n!$omp end target data\nend\n",
    )
    assert "`a` is written on the device here" in [note.message for note in found.related]
