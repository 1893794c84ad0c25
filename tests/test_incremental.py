"""An edit recomputes the procedure that it touches, and others only if something they read changed."""

import pytest

from compiler_core.analysis import Analysis
from compiler_core.pft.nodes import UnitId

KERNEL = """
  subroutine {name}(a, n)
    integer :: n, i
    real(wp) :: a(n)
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = {value}
    end do
  end subroutine
"""
SOURCE = f"""module m
  integer, parameter :: wp = 8
contains
{KERNEL.format(name="first", value="1.5")}
{KERNEL.format(name="second", value="2.5")}
{KERNEL.format(name="caller", value="helper(i)")}
  real function helper(i)
    !$omp declare target
    integer, intent(in) :: i
    helper = 3.5 * i
  end function
end module
"""
# It only picks a procedure's statements out of the file, to see whether they changed.
SLICING = {"unit_statements"}


def everything(analysis, path):
    return (
        analysis.diagnostics(path),
        analysis.kernels(path),
        [analysis.mlir(path, s) for s in ("host", "device")],
    )


@pytest.fixture
def recomputed(tmp_path):
    """The queries that an edit runs again, by procedure."""
    path, analysis = tmp_path / "m.f90", Analysis(tmp_path)
    analysis.set_buffer(path, SOURCE)
    everything(analysis, path)

    def after(old, new):
        found = {}

        def note(query, key):
            for part in key if isinstance(key, tuple) else (key,):
                if isinstance(part, UnitId) and query not in SLICING:
                    found.setdefault(part.name, set()).add(query)

        analysis.db.on_compute = note
        fresh = Analysis(tmp_path)
        for side in (analysis, fresh):
            side.set_buffer(path, SOURCE.replace(old, new))
        assert everything(analysis, path) == everything(fresh, path)
        return found

    return after


def test_editing_a_procedure_recomputes_no_other(recomputed):
    found = recomputed("2.5", "2.75")
    assert list(found) == ["second"]
    assert {"unit_tree", "procedure", "kernels_alone"} <= found["second"]
    assert "unit_scope" not in found["second"]


def test_inserting_lines_above_recomputes_nothing(recomputed):
    assert recomputed("module m\n", "! A comment\n\nmodule m\n") == {}


def test_inserting_a_statement_recomputes_nothing_below(recomputed):
    assert list(recomputed("a(i) = 1.5\n", "a(i) = 1.5\n a(i) = -a(i)\n")) == ["first"]


def test_editing_a_callee_leaves_its_caller_alone(recomputed):
    assert list(recomputed("3.5", "4.5")) == ["helper"]


def test_a_changed_interface_reaches_the_caller(recomputed):
    found = recomputed("real function", "real(8) function")
    assert sorted(found) == ["caller", "helper"]


def test_a_changed_parameter_reaches_its_users(recomputed):
    assert {"first", "second", "caller"} <= recomputed("wp = 8", "wp = 4").keys()
