"""Deep and wide trees of calls cost no more than their size."""

from collections import Counter

import pytest

from omp_lsp.common.interpreter import DeepThread
from tests.checks.marks import diagnose, opened, places

KERNEL = "!$omp target teams loop{}\ndo i = 1, 9\na(i) = a(i) + 1\nend do\n"


def chain(depth, body="call s{below}(a)\n", after=""):
    """A main program that maps `a`, and reads it after a kernel `depth` calls down has written it."""
    text = f"real a(9)\na = 1\n!$omp target data map(a)\ncall s{depth}(a)\n{after}\nprint *, a\n"
    text += f"!$omp end target data\nend\nsubroutine s1(a)\nreal a(9)\n{KERNEL.format('')}end\n"
    return text + "".join(
        f"subroutine s{n}(a)\nreal a(9)\n{body.format(below=n - 1)}end\n" for n in range(2, depth + 1)
    )


def solved(folder, text):
    analysis, computed = opened(folder, text, "main.f90"), Counter()
    analysis.db.on_compute = lambda name, _: computed.update([name])
    found = DeepThread(lambda: analysis.diagnostics(folder / "main.f90")).result()
    return places(found), computed["summary"]


@pytest.mark.parametrize(
    "body",
    [
        "call s{below}(a)\n" * 3,
        KERNEL.format("") + "call s{below}(a)\n",
        "!$omp target data map(a)\ncall s{below}(a)\n!$omp end target data\n",
        "!$omp target enter data map(to: a)\ncall s{below}(a)\n!$omp target exit data map(release: a)\n",
    ],
    ids=["three calls each", "a kernel each", "nested regions", "nested pairs"],
)
def test_each_procedure_of_a_chain_is_solved_a_few_times(tmp_path, body):
    found, summaries = solved(tmp_path, chain(60, body))
    assert (6, "stale-host-read") in found
    assert summaries < 8 * 60


def test_a_right_program_stays_right_at_depth(tmp_path):
    assert solved(tmp_path, chain(40, after="!$omp target update from(a)"))[0] == []


def test_independent_branches_do_not_multiply(tmp_path):
    arms = "".join(f"if (c({n})) then\n{KERNEL.format('')}end if\n" for n in range(1, 61))
    text = (
        f"logical c(60)\nreal a(9)\n!$omp target data map(a)\n{arms}print *, a\n!$omp end target data\nend\n"
    )
    analysis = opened(tmp_path, text, "main.f90")
    assert [found.code for found in analysis.diagnostics(tmp_path / "main.f90")] == ["stale-host-read"]
    assert not analysis.coverage(tmp_path / "main.f90").doubtful


def test_a_long_chain_of_tasks_is_waited_for(tmp_path):
    tasks = KERNEL.format(" nowait depend(inout: a)") * 100
    assert places(diagnose(tmp_path, f"real a(9)\na = 1\n{tasks}!$omp taskwait\nprint *, a\nend\n")) == []


def test_typing_in_a_kernel_solves_nothing_again(tmp_path):
    text, computed = chain(3), Counter()
    analysis = opened(tmp_path, text, "main.f90")
    analysis.diagnostics(tmp_path / "main.f90")
    analysis.db.on_compute = lambda name, _: computed.update([name])
    analysis.set_buffer(tmp_path / "main.f90", text.replace("a(i) = a(i) + 1", "  a(i) = 25*a(i) + 1"))
    [found] = analysis.diagnostics(tmp_path / "main.f90")
    assert (computed["unit_flow"], computed["summary"]) == (1, 0)
    assert (found.related[-1].span.column, found.related[-1].span.end_column) == (2, 6)


def test_a_recursion_that_changes_the_reference_count_is_followed_only_so_far(tmp_path):
    text = """recursive subroutine again(a)
real a(9)
!$omp target exit data map(release: a)
if (a(1) > 0) call again(a)
end
"""
    assert opened(tmp_path, text, "main.f90").coverage(tmp_path / "main.f90").doubtful
