"""`make test-gpu` must give its report though a kernel hangs."""

import os
import sys

from tools.gpu_report import Trial


def test_a_step_that_hangs_keeps_its_output_and_leaves_no_process(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    passed, text = Trial("cpu").run("sh", "-c", 'exec 3>"$0"; echo so far; sleep 600 & wait', pipe, seconds=2)
    assert (passed, text) == (False, "so far\n\nIt had not ended after 2 s.")
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # It ends only once `sleep` has.
    os.close(reader)


def test_a_step_passes_by_its_status():
    assert Trial("cpu").run(sys.executable, "-c", "print('ok')") == (True, "ok")
    assert Trial("cpu").run(sys.executable, "-c", "exit(3)") == (False, "")
