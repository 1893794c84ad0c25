import os
import sysconfig

import pytest

from tests.samples import SAXPY


@pytest.fixture
def source(tmp_path):
    """A kernel on the 5th line whose result is lost, with a character before the fault that is not ASCII."""
    folder = tmp_path / "my prøject"
    folder.mkdir()
    (folder / "omp-lsp.toml").write_text('arch = "sm_90"\n')
    text = SAXPY.replace("tofrom: y", "to: y").replace("y(i) = ", "if ('é' /= '') y(i) = ")
    text += (
        "program p\n  real :: x(4), y(4)\n  x = 1\n  y = 1\n  call saxpy(4, 2., x, y)\n  print *, y\nend\n"
    )
    (folder / "saxpy.F90").write_text(text, "utf-8")
    return folder / "saxpy.F90"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def environment(home):
    """A new user's, with omp-lsp on the path."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "TERM": "xterm-256color"}
