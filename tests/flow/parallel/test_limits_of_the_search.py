"""Where the search for races gives up it says so, and chains of calls cost their length."""

from collections import Counter

import pytest

from compiler_core.analysis import Analysis
from compiler_core.flow.parallel import races
from compiler_core.pft.location import locate
from compiler_core.pft.outline import file_units

KERNEL = "subroutine s(a, n, lock)\nreal a(n)\n!$omp target{}\ndo i = 1, n\n{}\nend do\n{}end\n"


def unchecked(folder, body, is_parallel=True):
    path = folder / "main.f90"
    path.write_text(
        KERNEL.format(" teams loop" * is_parallel, body, "" if is_parallel else "!$omp end target\n")
    )
    db = Analysis(folder).db
    return [
        (locate(db, loc).line + 1, why) for loc, why in races.unchecked_kernels(db, file_units(db, path)[0])
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [("call solver(a(i))", "`solver`, which cannot be followed"), ("call omp_set_lock(lock)", "takes locks")],
)
def test_a_kernel_that_is_not_searched_is_named(tmp_path, body, reason):
    [(line, why)] = unchecked(tmp_path, body)
    assert line == 3 and reason in why


def test_a_kernel_that_is_searched_or_serial_is_not(tmp_path):
    assert unchecked(tmp_path, "a(i) = 1") == []
    assert unchecked(tmp_path, "call solver(a(i))", is_parallel=False) == []


def test_too_many_pairs_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(races, "MOST_PAIRS", 20)
    [(_, why)] = unchecked(tmp_path, "\n".join(f"a(9*i + {k}) = 1" for k in range(9)))
    assert "first 20 pairs" in why


def chain(depth):
    link = "subroutine s{}(x)\n!$omp declare target\nreal w(int(x))\nw = x\n{}\nend\n"
    links = (link.format(n, f"call s{n - 1}(x)" if n else "") for n in range(depth))
    return "".join(links) + f"!$omp target\ncall s{depth - 1}(x)\n!$omp end target\nend\n"


def test_each_link_of_a_chain_is_searched_once_and_keeps_few_notes(tmp_path):
    path, depth, computed = tmp_path / "main.f90", 40, Counter()
    path.write_text(chain(depth))
    analysis = Analysis(tmp_path)
    analysis.db.on_compute = lambda name, _: computed.update([name])
    found = [finding for finding in analysis.diagnostics(path) if finding.code == "device-allocation"]
    assert len(found) == depth
    assert max(len(finding.related) for finding in found) <= 8
    assert computed["_routes"] == 1 and computed["_allocations"] == depth + 1
