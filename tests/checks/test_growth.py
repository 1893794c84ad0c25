"""Long chains of calls and of tasks cost no more than their length."""

import pytest

from compiler_core.flow.mapping import environment, tasks
from tests.checks.marks import diagnose, places

KERNEL = "!$omp target teams loop{}\ndo i = 1, 9\na(i) = a(i) + 1\nend do\n"


def calls(depth, each_offloads=False, after=""):
    """A main program that maps `a`, and reads it after a kernel `depth` calls down has written it."""
    text = f"real a(9)\na = 1\n!$omp target data map(a)\ncall s{depth}(a)\n{after}\nprint *, a\n"
    text += "!$omp end target data\nend\n"
    for n in range(1, depth + 1):
        body = KERNEL.format("") * (each_offloads or n == 1) + f"call s{n - 1}(a)\n" * (n > 1)
        text += f"subroutine s{n}(a)\nreal a(9)\n{body}end\n"
    return text


@pytest.mark.parametrize(("depth", "found"), [(12, [(6, "stale-host-read")]), (13, [])])
def test_data_is_followed_twelve_calls_deep(tmp_path, depth, found):
    assert places(diagnose(tmp_path, calls(depth))) == found


@pytest.mark.parametrize("depth", range(11, 16))
def test_a_right_program_stays_right_at_any_depth(tmp_path, depth):
    assert places(diagnose(tmp_path, calls(depth, True, "!$omp target update from(a)"))) == []


def test_a_chain_of_calls_is_not_played_again_by_every_caller(tmp_path, monkeypatch):
    moves, move = [], environment.Environment.move
    monkeypatch.setattr(environment.Environment, "move", lambda *given: moves.append(1) or move(*given))
    diagnose(tmp_path, calls(13, True))
    short = len(moves)
    diagnose(tmp_path, calls(26, True))
    assert short < len(moves) - short < 2.5 * short


def test_a_task_remembers_only_those_that_still_run(tmp_path, monkeypatch):
    remembered, awaited = [], tasks.awaited
    monkeypatch.setattr(tasks, "awaited", lambda *given: remembered.append(awaited(*given)) or remembered[-1])
    chain = KERNEL.format(" nowait depend(inout: a)") * 100
    assert places(diagnose(tmp_path, f"real a(9)\na = 1\n{chain}!$omp taskwait\nprint *, a\nend\n")) == []
    assert max(map(len, remembered)) < 40
