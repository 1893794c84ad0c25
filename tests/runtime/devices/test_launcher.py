"""The threads of the `cpu` device, at the edges of what one launch can ask."""

import pytest

from tests.runtime.running import run

DEVICES = pytest.mark.parametrize("device", ["cpu", "cpu-like-gpu"])


@DEVICES
def test_a_kernel_takes_more_arguments_than_usual(tmp_path, device):
    names = [f"v{number}" for number in range(1, 151)]
    declared = "".join(f"integer :: {name}(1) = {name[1:]}\n" for name in names)
    added = "".join(f"total = total + {name[1:]}*{name}(1)\n" for name in names)
    kernel = f"!$omp target map(tofrom: total)\n{added}!$omp end target\n"
    ran = run(tmp_path, f"{declared}integer :: total = 0\n{kernel}print *, total\nend\n", device)
    assert (ran.status, int(ran.output)) == (0, sum(number**2 for number in range(1, 151)))


@DEVICES
def test_launches_of_any_shape_follow_each_other(tmp_path, device):
    source = """
        use omp_lib
        integer :: n, pass, count, wanted, wrong = 0
        do pass = 1, 20
          do n = 1, 41, 8
            count = 0
            wanted = 0
            !$omp target teams num_teams(n) thread_limit(3) map(tofrom: count, wanted)
            !$omp parallel
            !$omp barrier
            !$omp atomic
            count = count + 1
            if (omp_get_team_num() + omp_get_thread_num() == 0) wanted = n*omp_get_num_threads()
            !$omp end parallel
            !$omp end target teams
            if (count /= wanted) wrong = wrong + 1
          end do
        end do
        print *, wrong, count >= 41
        end
    """
    ran = run(tmp_path, source, device)
    assert (ran.status, ran.output.split()) == (0, ["0", "T"])


@DEVICES
def test_the_host_answers_every_team_between_quiet_launches(tmp_path, device):
    source = """
        integer :: i, pass, a(9) = 0
        do pass = 1, 3
          !$omp target teams distribute num_teams(9)
          do i = 1, 9
            a(i) = a(i) + i
          end do
          !$omp target teams distribute num_teams(9)
          do i = 1, 9
            print *, a(i)
          end do
        end do
        end
    """
    ran = run(tmp_path, source, device)
    assert sorted(map(int, ran.output.split())) == sorted(i * n for i in range(1, 10) for n in (1, 2, 3))


@DEVICES
def test_the_host_keeps_its_rounding_mode_and_flags_to_itself(tmp_path, device):
    source = """
        use ieee_arithmetic
        real :: a(64), one = 1, three = 3, zero = 0
        logical :: flag
        integer :: pass
        call ieee_set_rounding_mode(ieee_down)
        do pass = 1, 20
          !$omp target teams distribute parallel do
          do i = 1, 64
            a(i) = one / merge(zero, three, i == 1)
          end do
          print '(z8)', a(2:)
        end do
        call ieee_get_flag(ieee_divide_by_zero, flag)
        if (flag) error stop
        print '(z8)', one / three
        end
    """
    ran = run(tmp_path, source, device)
    assert (ran.status, ran.output.split()) == (0, ["3EAAAAAB"] * 63 * 20 + ["3EAAAAAA"])
