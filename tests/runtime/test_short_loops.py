"""Extremes over every short constant length, where the vectoriser has a tail to deal with."""

import pytest

from tests.runtime.running import DEVICES, Ran, run

LENGTHS = range(1, 18)


def extremes(kind, length, opening="", closing=""):
    """The first element is the smallest, and the last the largest."""
    return f"""
        subroutine length{length}(a)
        real({kind}) :: a({length}), high, low, found(5)
        {opening}
        high = -99
        low = 99
        do i = 1, {length}
          high = max(high, a(i))
          low = min(low, -a(i))
        end do
        found(:4) = [maxval(a), -minval(-a), high, -low]
        found(5) = -99
        !$omp simd reduction(max: found(5))
        do i = 1, {length}
          found(5) = max(found(5), a(i))
        end do
        {closing}
        if (any(found /= {length})) print *, {length}, found
        end
    """


def program(kind, *around):
    calls = "".join(f"call length{length}(a)\n" for length in LENGTHS)
    start = f"real({kind}) :: a(20)\ncall random_number(a)\na = int(a) + [(i, i = 1, 20)]\n"
    return f"{start}{calls}end\n" + "".join(extremes(kind, length, *around) for length in LENGTHS)


@pytest.mark.parametrize("kind", [4, 8])
def test_on_the_host(kind, tmp_path):
    assert run(tmp_path, program(kind)) == Ran(0, "")


@pytest.mark.parametrize("device", DEVICES)
def test_in_a_kernel(device, tmp_path):
    assert run(tmp_path, program(4, "!$omp target", "!$omp end target"), device) == Ran(0, "")
