"""A few generated programs print the same optimised, unoptimised and under gfortran."""

import pytest

from tests.generated.compare import differences
from tests.runtime.running import DEVICES, Ran, run

PROGRAMS = 11


@pytest.mark.parametrize("device", DEVICES)
def test_there_is_no_difference(device, tmp_path):
    first = PROGRAMS if device == "cpu" else 0
    assert differences(tmp_path, range(first, first + PROGRAMS), device) == []


def test_the_largest_of_31_reals_compiles(tmp_path):
    source = """
        real :: b(31)
        call random_number(b)
        b(31) = 2
        print '(f4.1)', maxval(b)
        end
    """
    assert run(tmp_path, source) == Ran(0, " 2.0\n")
