"""Host and device lowering agree on a kernel's arguments, on a device with memory of its own."""

from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from tests.lower.mlir import accepted
from tests.runtime.running import DEVICES, Ran, run

SOURCE = Path(__file__).with_name("crossing.f90")


@pytest.mark.parametrize("device", DEVICES)
def test_the_program_passes(tmp_path, device):
    assert run(tmp_path, SOURCE.read_text(), device) == Ran(0, "ok\n")


@pytest.mark.parametrize("side", ["host", "device"])
def test_mlir_accepts_it(side):
    assert "opaque" not in accepted(Analysis(SOURCE.parent).mlir(SOURCE, side))


@pytest.mark.parametrize(
    ("statements", "message"),
    [("allocate(a(1))\nallocate(a(2))", "a is already allocated"), ("deallocate(a)", "a is not allocated")],
)
def test_a_wrong_allocation_stops_the_program(tmp_path, statements, message):
    assert run(tmp_path, f"real, allocatable :: a(:)\n{statements}\nend") == Ran(1, f"ERROR STOP {message}\n")
