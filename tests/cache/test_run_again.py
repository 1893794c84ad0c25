"""A run from the cache equals a fresh one, and repeats only what an edit touched."""

import platform
import subprocess
import sys

import pytest

from compiler_core.driver import separate
from compiler_core.query import Database
from tests.cache import runs
from tests.cache.projects import edit, write
from tests.runtime.running import compiled, started


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, empty_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Database, "verifies_parts", False)


def objects(folder):
    return set(folder.glob("object-*"))


def test_random_changes_give_what_a_fresh_run_loads():
    statuses = []
    for cached, fresh in runs.outcomes(seed=1, changes=20):
        assert cached == fresh
        statuses.append(fresh[0])
    assert statuses.count(0) > 15


def test_parts_written_in_forks_are_those_of_one_process_and_follow_edits(monkeypatch):
    def alone():
        with monkeypatch.context() as patch:
            patch.setattr(separate, "CORES", 1)
            return runs.loaded("--no-cache")

    monkeypatch.setattr(separate, "CORES", 3)
    monkeypatch.setattr(separate, "OPERATIONS_A_PROCESS", 1)
    write(runs.FILES)
    assert (first := runs.loaded("")) == alone()
    edit("lib/kernels.f90", "continue", "x = 4\ncontinue")
    assert runs.loaded("") == alone() != first


def test_an_edit_changes_the_pieces_of_its_own_procedure_alone():
    write(runs.FILES)
    *_, host, device = runs.loaded("")
    edit("lib/kernels.f90", "continue", "x = 4\ncontinue")
    *_, new_host, new_device = runs.loaded("")
    quick = [{key for _, key in side[::2]} for side in (host, new_host)]
    assert len(quick[1] - quick[0]) == 1
    assert [key for _, key in new_device] == [key for _, key in device]


@pytest.mark.parametrize("shared", ["!$omp declare target(d, e)", "common /both/ d, e"])
def test_a_shared_variable_follows_the_sign_of_its_zero(shared):
    module = f"module m\nreal :: d, e(99)\n{shared}\ndata d /0.0/, e /98*1.0, 0.0/\nend\n"
    write({"omp-lsp.toml": "", "m.f90": module, "main.f90": "use m\nprint *, d, e\nend\n"})
    earlier = runs.loaded("")
    for old in ("/0.0", " 0.0"):
        edit("m.f90", old, f"{old[0]}-0.0")
        assert earlier != (earlier := runs.loaded("")) == runs.loaded("--no-cache")


def test_another_family_of_processor_lowers_for_itself(empty_cache, monkeypatch):
    write({"omp-lsp.toml": "", "main.f90": "end\n"})
    for family in ("x86_64", "aarch64"):
        monkeypatch.setattr(platform, "machine", lambda family=family: family)
        runs.loaded("")
    assert len([*empty_cache.glob("findings-*")]) == 2


def test_the_command_follows_edits_and_a_damaged_object(empty_cache):
    def printed():
        command = [sys.executable, "-m", "omp_lsp", "run", "main.f90", "--device", "cpu"]
        return [*map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())]

    write(runs.FILES)
    assert printed() == [25.5] * 5 + [11]
    edit("fields.F90", "= 1.5", "= 2.5")
    for path in objects(empty_cache):
        path.chmod(0o600)
        path.write_bytes(path.read_bytes()[:-9])
        path.chmod(0o400)
    assert printed() == [26.5] * 5 + [11]


def test_a_checked_run_places_its_findings_after_an_edit():
    def findings():
        command = [sys.executable, "-m", "omp_lsp", "run", "a.f90", "--check"]
        return subprocess.run(command, capture_output=True, text=True).stderr

    kernel = "!$omp target map(to: x)\nx = 2\n!$omp end target\n"
    write({"a.f90": f"real :: x(9)\nx = 1\n{kernel}print *, x(1)\nend\n"})
    assert "a.f90:6:" in findings()
    edit("a.f90", "x = 1\n", "x = 1\nx(2) = 3\nx(3) = 4\n")
    assert "a.f90:8:" in findings()


def test_the_maths_library_gives_the_same_bits_in_both_forms(tmp_path):
    """Its nest has the main program optimised at once, but not what it calls through a pointer."""
    powers = "y(:, i) = [8**x(i), 10**x(i), x(i)**2.0, x(i)**(-1.0), real(8d0**x(i) - 8**x(i))]"
    source = f"""
        real :: x(4000), y(5, 4000), z(5, 4000)
        external powers
        procedure(), pointer :: quick
        call random_number(x)
        do i = 1, 4000
          {powers}
        end do
        quick => powers
        call quick(x, z)
        print '(i0)', count(y /= z)
        end
        subroutine powers(x, y)
          real :: x(4000), y(5, 4000)
          do i = 1, 4000
            {powers}
          end do
        end
    """
    assert started(compiled(tmp_path, source), "cpu", pieces="quick").output == "0\n"


def test_hot_code_is_optimised_and_gives_the_same_bits(tmp_path, empty_cache):
    """A fused multiplication and addition would change them. The sleep lets the worker finish."""
    source = """
        real(8) :: x(1000), first(1000)
        do k = 1, 3001
          x = 0.1d0
          !$omp target teams distribute parallel do
          do i = 1, 1000
            x(i) = x(i) * i - i / 10.0d0
          end do
          if (k == 1) first = x
          if (any(x /= first)) error stop
          if (k == 3000) call sleep(1)
        end do
        print *, maxval(abs(x))
        end
    """
    program = compiled(tmp_path, source)
    quick = started(program, "cpu", pieces="quick")
    notes = b"".join(path.read_bytes() for path in empty_cache.glob("pieces-*"))
    assert quick.status == 0
    assert notes.count(b"optimised") == 2  # The kernel, and the main program with its nest.
    assert started(program, "cpu", pieces="quick") == quick
