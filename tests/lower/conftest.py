from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis


@pytest.fixture
def analysed(tmp_path):
    def analyse(text, **others):
        for name, other in {"a": text, **others}.items():
            (tmp_path / f"{name}.f90").write_text(dedent(other).lstrip())
        return Analysis(tmp_path), tmp_path / "a.f90"

    return analyse
