import pytest

from omp_lsp.cli import checkers
from omp_lsp.workers import child
from omp_lsp.workers.child import Child
from tests.samples import NEEDS_MACRO, NESTED

FILES = {"a.f90": NESTED, "b.F90": NEEDS_MACRO, "c/d.f90": "x = (1 +\nend\n", "omp-lsp.toml": "arch = 1"}


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(checkers, "CORES", 2)
    monkeypatch.setattr(checkers, "_FILES_A_BATCH", 1)


def test_children_find_the_same_in_the_same_order(omp_lsp, two_cores, monkeypatch):
    alone = omp_lsp("check . -D _SIZE=2 --format json", FILES)
    assert [finding["code"] for finding in alone.json()] == [
        "invalid-configuration",
        "nested-target",
        "syntax-error",
    ]
    monkeypatch.setattr(checkers, "BYTES_A_CHILD", 1)
    monkeypatch.setattr(checkers, "_Checker", None)
    assert omp_lsp("check . -D _SIZE=2 --format json --no-cache") == alone


def test_a_child_that_dies_costs_one_file(omp_lsp, two_cores, monkeypatch):
    monkeypatch.setattr(checkers, "BYTES_A_CHILD", 1)
    monkeypatch.setattr(child, "Child", lambda _, title: Child("no_such_module", title))
    found = omp_lsp("check . --format json", FILES).json()[1:]
    assert [(finding["path"], finding["code"]) for finding in found] == [
        (name, "internal-error") for name in [*FILES][:3]
    ]


def test_progress_shows_on_a_terminal(omp_lsp, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    outcome = omp_lsp("check .", FILES)
    assert all(f"{done}/3" in outcome.err for done in range(4)) and "3/3" not in outcome.out
