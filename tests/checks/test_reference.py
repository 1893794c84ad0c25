import re
from pathlib import Path

import pytest

from compiler_core.checks.reference import CODES, documentation, reference
from compiler_core.checks.registry import RULES
from tests.checks.marks import marked, opened, places


def test_the_reference_is_current():
    """Regenerate it with `python -m compiler_core.checks.reference > docs/diagnostics.md`."""
    assert (Path(__file__).parents[2] / "docs" / "diagnostics.md").read_text() == reference()


def test_every_rule_has_a_severity():
    assert set(RULES) <= set(CODES)


@pytest.mark.parametrize("code", RULES)
def test_the_example_of_a_rule_gives_its_finding(tmp_path, code):
    [example] = re.findall(r"```fortran\n(.*?)```", documentation(code), re.DOTALL)
    for settings in re.findall(r"```toml\n(.*?)```", documentation(code), re.DOTALL):
        (tmp_path / "omp-lsp.toml").write_text(settings)
    assert code in [marked_code for _, marked_code in marked(example)]
    analysis, path = opened(tmp_path, example, "main.f90"), tmp_path / "main.f90"
    found = places((*analysis.diagnostics(path), *analysis.coverage(path).unchecked), hints=True)
    assert [place for place in found if place[1] == code] == marked(example)
