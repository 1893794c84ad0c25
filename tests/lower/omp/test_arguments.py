"""Host and device lowering agree on a kernel's arguments, on a device with memory of its own."""

from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from tests.lower.mlir import accepted
from tests.runtime.running import DEVICES, Ran, run

SOURCE = Path(__file__).with_name("kernel_arguments.f90")


@pytest.mark.parametrize("device", DEVICES)
def test_the_program_passes(tmp_path, device):
    assert run(tmp_path, SOURCE.read_text(), device) == Ran(0, "ok\n")


@pytest.mark.parametrize("side", ["host", "device"])
def test_mlir_accepts_it(side):
    assert "opaque" not in accepted(Analysis(SOURCE.parent).mlir(SOURCE, side))
