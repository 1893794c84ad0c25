import json
from pathlib import Path

EXAMPLES = {file.name: file.read_text() for file in (Path(__file__).parents[2] / "examples").glob("*.f90")}


def test_the_examples_are_as_the_demo_describes_them(omp_lsp):
    assert omp_lsp("check heat.f90 --format json", EXAMPLES).json() == []
    mistakes = omp_lsp("check mistakes.f90 --format json").json()
    assert [mistake["code"] for mistake in mistakes] == ["nested-target", "syntax-error"]


def test_only_a_run_finds_the_field_that_is_not_copied_back(omp_lsp):
    assert omp_lsp("check fields.f90 --format json", EXAMPLES).json() == []
    omp_lsp("run fields.f90 --check --findings found.json")
    found = json.loads(Path("found.json").read_text())
    assert [(row["line"], row["column"], row["code"]) for row in found] == [(40, 44, "stale-host-read")]
