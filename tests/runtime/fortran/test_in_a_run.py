"""Services from kernels and threads, and how a program ends."""

import pytest

from tests.runtime.running import DEVICES, run


@pytest.mark.parametrize("device", DEVICES)
def test_threads_write_whole_records_and_a_kernel_stops(tmp_path, device):
    ran = run(
        tmp_path,
        """
        integer :: i, j, a(6)
        character(8) :: text
        a = [1, 2, 3, 4, 5, 6]
        !$omp parallel do num_threads(4) private(j, text)
        do i = 1, 40
          write (text, '(i0)') i
          print '(*(g0, :, 1x))', 'host', trim(text), (i * j, j = 1, 3)
        end do
        !$omp target teams distribute parallel do private(j)
        do i = 1, 40
          print '(*(g0, :, 1x))', 'device', i, (i * j, j = 1, 2), a(::2) + i, a(::3), i > 20
        end do
        !$omp target
        if (a(1) == 1) error stop 7
        !$omp end target
        print *, 'not reached'
        end
        """,
        device,
    )
    lines, numbers = ran.output.splitlines(), range(1, 41)
    assert sorted(lines[:40]) == sorted(f"host {i} {i} {2 * i} {3 * i}" for i in numbers)
    assert sorted(lines[40:80]) == sorted(
        f"device {i} {i} {2 * i} {i + 1} {i + 3} {i + 5} 1 4 {'FT'[i > 20]}" for i in numbers
    )
    assert (lines[80:], ran.status) == (["ERROR STOP 7"], 7)


@pytest.mark.parametrize(
    ("statement", "status", "said"),
    [
        ("stop 3, quiet=n == 1", 3, ""),
        ("error stop 'no ' // trim(text)", 1, "ERROR STOP no one\n"),
        ("call exit(n + 4)", 5, ""),
        ("read (text, *, end=9) n", 2, "main.f90:6: error: 'one' cannot be read as integer(4)\n"),
    ],
)
def test_an_early_end_has_a_status_and_loses_no_output(tmp_path, monkeypatch, statement, status, said):
    monkeypatch.chdir(tmp_path)
    ran = run(
        tmp_path,
        f"""
        integer :: n = 1
        character(5) :: text = 'one'
        open (10, file='log')
        write (10, '(a)') 'kept'
        print '(a)', 'before'
        {statement}
        9 print '(a)', 'after'
        end
        """,
    )
    assert (ran.status, ran.output) == (status, f"before\n{said}")
    assert (tmp_path / "log").read_text() == "kept\n"
