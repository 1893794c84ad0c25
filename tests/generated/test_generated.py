"""A few generated programs print the same optimised, unoptimised and under gfortran."""

import pytest

from tests.generated.compare import differences
from tests.runtime.running import DEVICES

PROGRAMS = 11


@pytest.mark.parametrize("device", DEVICES)
def test_there_is_no_difference(device, tmp_path):
    first = PROGRAMS if device == "cpu" else 0
    assert differences(tmp_path, range(first, first + PROGRAMS), device) == []
