import os
import pickle
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from compiler_core.cache.pickling import pickled
from compiler_core.cache.saving import NOT_SAVED
from compiler_core.checks import report
from compiler_core.flow.access.tree import Choice
from compiler_core.project import store
from compiler_core.query import Query
from omp_lsp.cli import checkers
from tests.cache.projects import FILES, check, edit, outcomes, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, empty_cache):
    monkeypatch.chdir(tmp_path)
    write(FILES)


@pytest.mark.parametrize("seed", range(4))
def test_cached_results_equal_fresh_ones_whatever_changes(seed, monkeypatch):
    monkeypatch.setattr(checkers, "_FILES_A_BATCH", (100, 2)[seed % 2])
    seen = set()
    for cached, fresh in outcomes(seed, 25):
        assert cached == fresh and "internal-error" not in fresh[1]
        seen.add(fresh)
    assert len(seen) > 10


def test_unchanged_files_are_not_analysed_even_if_they_are_written_again(computed):
    first = check(".")
    write(FILES)
    computed.clear()
    assert (check("."), check("main.f90")[0], computed) == (first, 0, set())


def test_an_edit_repeats_its_procedure_and_the_callers_only_if_its_summary_changes(computed):
    def solved():
        computed.clear()
        codes = re.findall(r"warning\[(.*?)\]", check(".")[1])
        return codes, {unit for name, unit in computed if name == "summary"}

    before = solved()[0]
    for number in range(3):
        edit("lib/kernels.F90", "    integer :: i\n", f"    integer :: i\n    print *, {number}\n")
        assert solved() == (before, {"scale"})
    edit("steps.f90", "!$omp target update from(x)", "")
    codes, units = solved()
    assert "stale-host-read" in set(codes) - set(before) and {"step", "main"} <= units


def test_a_file_that_was_left_out_for_a_while_is_brought_up_to_date():
    check(".")
    edit("lib/kernels.F90", "y = 2*y", "print *, y")
    check("fields.F90")
    edit("steps.f90", "!$omp target update from(x)", "")
    check("lib/output.f90")
    assert check(".") == check(". --no-cache")


def test_an_entry_does_not_grow_with_the_edits(empty_cache):
    sizes = []
    for number in range(8):
        edit("main.f90", f"x = {number + 1}", f"x = {number + 2}")
        check(".")
        sizes.append(sum(entry.stat().st_size for entry in empty_cache.iterdir()))
    assert sizes[-1] <= sizes[1] * 1.02


def test_children_save_what_a_later_process_with_other_hashes_restores(monkeypatch):
    monkeypatch.setattr(checkers, "CORES", 2)
    monkeypatch.setattr(checkers, "BYTES_A_CHILD", 1)
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    check(".")
    edit("steps.f90", "!$omp target update from(x)", "")
    edited = check(".")
    monkeypatch.setattr(checkers, "BYTES_A_CHILD", 10**9)
    assert edited == check(". --no-cache")
    monkeypatch.setattr(checkers._Checker, "check", None)
    assert check(".") == edited


def test_a_failure_of_ours_is_not_kept(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(report.UNIT_RULES["data-race"], "check", None)
        assert "internal-error" in check(".")[1]
    assert check(".") == check(". --no-cache")


def test_no_cache_writes_nothing(empty_cache):
    check(". --no-cache")
    assert not empty_cache.parent.exists()


@pytest.mark.parametrize("kind", ["catalogue", "findings"])
def test_an_entry_that_is_cut_short_is_made_again(empty_cache, kind):
    first = check(".")
    [entry] = empty_cache.glob(f"{kind}-*")
    entry.chmod(0o600)
    os.truncate(entry, entry.stat().st_size // 2)
    entry.chmod(0o400)
    assert check(".") == first and store.load(entry.name)


@pytest.mark.parametrize("is_killed", [False, True], ids=["full disk", "killed while writing"])
def test_a_write_that_fails_halfway_loses_nothing(empty_cache, computed, is_killed):
    check(".")
    edit("steps.f90", "!$omp target update from(x)", "")
    fresh = check(". --no-cache")
    # Past this size a write fails, and the process dies there unless it ignores the signal, as Python does.
    start = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n" * is_killed
    ran = subprocess.run(
        [sys.executable, "-Bc", start + "from omp_lsp.cli import main; main()", "check", "--unchecked", "."],
        capture_output=True,
        text=True,
        preexec_fn=lambda: [resource.setrlimit(*limit) for limit in _LIMITS],
    )
    assert ran.returncode < 0 if is_killed else (ran.returncode, ran.stdout, ran.stderr) == fresh
    computed.clear()
    assert check(".") == fresh and ("unit_findings", "twice") not in computed


_LIMITS = (resource.RLIMIT_FSIZE, (5000, 5000)), (resource.RLIMIT_CORE, (0, 0))


def test_what_is_equal_only_to_itself_is_not_pickled():
    assert pickled([Choice((), True, 0)]) is None
    assert pickle.loads(pickled([Path("a"), {1: ()}])) == [Path("a"), {1: ()}]


def test_the_queries_that_are_not_saved_exist():
    modules = (module for name, module in sys.modules.items() if name.startswith("compiler_core"))
    names = {value.name for module in modules for value in vars(module).values() if type(value) is Query}
    assert not NOT_SAVED - names
