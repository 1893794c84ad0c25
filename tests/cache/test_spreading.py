"""A long file is checked on all cores, and gives what one process would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.sources import module
from compiler_core.cache import spreading
from compiler_core.checks import report
from compiler_core.driver.forks import done_apart
from tests.cache import projects
from tests.cache.projects import check, edit, write

RACY = module(6, statements=2).replace(" private(t4)", "").replace(" private(t1)", "")


@pytest.fixture(autouse=True)
def on_three_cores(tmp_path, monkeypatch, empty_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spreading, "CORES", 3)
    monkeypatch.setattr(spreading, "STATEMENTS_A_PROCESS", 1)


def alone(line):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spreading, "CORES", 1)
        return check(f"{line} --no-cache")


def parsed(computed):
    return {unit for name, unit in computed if name == "unit_tree" and unit.startswith("step_")}


@pytest.mark.parametrize("seed", range(4, 6))
def test_results_equal_those_of_one_process_whatever_changes(seed, monkeypatch, empty_cache):
    def checked(line):
        if line.endswith(" --no-cache"):
            return alone(line.removesuffix(" --no-cache"))
        if next(turns) % 3 == 0:
            shutil.rmtree(empty_cache, ignore_errors=True)
        return check(line)

    turns = iter(range(100))
    monkeypatch.setattr(projects, "check", checked)
    for spread, fresh in projects.outcomes(seed, 15):
        assert spread == fresh and "internal-error" not in fresh[1]


def test_this_process_reads_only_its_share_and_saves_the_others(computed):
    write({"long.f90": RACY})
    expected = alone(".")
    assert len(re.findall(r"\[data-race\]", expected[1])) == 2
    computed.clear()
    assert check(".") == expected
    assert parsed(computed) == {"step_0", "step_1"}
    edit("long.f90", "collapse(3) &\n    !$omp   reduction(max: peak4)", "private(t4) reduction(max: peak4)")
    computed.clear()
    edited = check(".")
    assert parsed(computed) == {"step_4"}
    assert edited == alone(".") != expected


def test_fixes_are_tried_on_what_a_fork_found():
    write({"long.f90": RACY})
    expected, fixed = alone(". --fix"), Path("long.f90").read_text()
    write({"long.f90": RACY})
    assert (check(". --fix"), Path("long.f90").read_text()) == (expected, fixed)
    assert fixed != RACY


def test_the_share_of_a_fork_that_dies_is_checked_here(monkeypatch, computed):
    write({"long.f90": RACY})
    expected = alone(".")
    monkeypatch.setattr(spreading, "snapshot", lambda *_: os._exit(1))
    computed.clear()
    assert check(".") == expected and len(parsed(computed)) == 6


def test_a_failure_in_a_fork_is_reported_and_not_kept(monkeypatch):
    write({"long.f90": RACY})
    with monkeypatch.context() as patch:
        patch.setattr(report.UNIT_RULES["data-race"], "check", None)
        assert "internal-error" in (failed := check("."))[1] and failed == alone(".")
    assert check(".") == alone(".")


def test_work_is_shared_among_processes_and_what_fails_is_missing():
    found = done_apart(lambda key: (12 // key, os.getpid()), [3, 0, 4, 6], 3)
    assert {key: value for key, (value, _) in found.items()} == {3: 4, 4: 3, 6: 2}
    assert found[3][1] == found[6][1] == os.getpid() != found[4][1]


def test_a_fork_ends_when_its_parent_is_killed():
    script = """if True:
        import os, time
        from compiler_core.driver.forks import done_apart
        def work(key):
            if key:
                with open("fork", "w") as alive:
                    print(file=alive, flush=True)
                    time.sleep(60)
                    alive.write("still here")
            time.sleep(60)
        done_apart(work, [0, 1], 2)
    """
    os.mkfifo("fork")
    with subprocess.Popen([sys.executable, "-c", script]) as parent, Path("fork").open() as fork:
        fork.readline()
        parent.kill()
        assert fork.read() == ""


@pytest.mark.parametrize("inherited", ["signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "os.close(2)"])
def test_what_a_job_runner_hands_down_changes_nothing(inherited):
    write({"long.f90": module(70)})
    command = [sys.executable, "-m", "omp_lsp", "check", ".", "--no-cache", "--format", "json"]
    script = f"import os, signal, sys; {inherited}; os.execv(sys.executable, {command})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and json.loads(done.stdout) == []
