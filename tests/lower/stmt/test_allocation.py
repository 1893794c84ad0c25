import pytest

from tests.runtime.running import Ran, run


@pytest.mark.parametrize(
    ("statements", "message"),
    [("allocate(a(1))\nallocate(a(2))", "a is already allocated"), ("deallocate(a)", "a is not allocated")],
)
def test_a_wrong_allocation_stops_the_program(tmp_path, statements, message):
    assert run(tmp_path, f"real, allocatable :: a(:)\n{statements}\nend") == Ran(1, f"ERROR STOP {message}\n")
