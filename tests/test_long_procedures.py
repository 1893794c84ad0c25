"""An edit to a long procedure repeats only the work near it, and gives what a fresh analysis gives."""

import random
from collections import Counter

import pytest

from compiler_core.analysis import Analysis
from compiler_core.flow.access import procedure
from compiler_core.openmp import sharing
from compiler_core.query import Database
from compiler_core.sema import program, references

_HEAD = """subroutine long(a, b, n, total)
  implicit none
  integer :: n, i, m
  real :: a(n), b(n), total, t, u
  real, allocatable :: c(:)"""
HEAD = _HEAD.split("\n")
KERNEL = "!$omp target teams distribute parallel do private(t) map(to: b) map(tofrom: a)"
TYPED = [
    "t = t + b(i)",
    "a(i) = t",
    "a(i) = a(i + 1)",
    "u = b(i)",
    "a(i) = u",
    "total = total + b(i)",
    "b(i) = norm2(a)",
    "m = 4",
    "m = m + 1",
    "a(m) = c(m + 1)",
    "allocate(c(m))",
    "deallocate(c)",
    "a(i) = missing",
    "a(i) = t +",
    "print *, a(1)",
    "if (t > 0) exit",
    "if (m > 0) then\nt = 1\nend if",
    "associate(t => a)\nt(1) = 2\nend associate",
    "block\nreal :: t(n)\nt(1) = 2\nend block",
    "do m = 1, n",
    "end do",
    "!$omp target enter data map(to: a(1:m), c)",
    "!$omp target update from(a)",
    "!$omp target\nu = 1\n!$omp end target",
]


def source(kernels, statements):
    body = [f"t = t + {number}.5*b(i)" for number in range(statements)]
    return [*HEAD, *[KERNEL, "do i = 1, n", "t = 0", *body, "a(i) = t", "end do"] * kernels, "end"]


def analysed(analysis, path, lines):
    analysis.set_buffer(path, "\n".join(lines))
    return analysis.diagnostics(path, with_fixes=True)


@pytest.mark.parametrize("shape", [(1, 1000), (100, 5)], ids=["one kernel", "many kernels"])
@pytest.mark.parametrize("replaced", [0, 1], ids=["inserted", "changed"])
def test_an_edit_reads_only_the_statements_near_it(tmp_path, monkeypatch, shape, replaced):
    analysis, path, lines = Analysis(tmp_path), tmp_path / "a.f90", source(*shape)
    assert analysed(analysis, path, lines) == ()
    monkeypatch.setattr(Database, "verifies_parts", False)
    calls = Counter()

    def count(module, name):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: calls.update([name]) or original(*given))

    count(procedure, "read_statement")
    count(sharing, "variables_of")
    count(references, "mentions")
    middle = next(at for at in range(len(lines) // 2, len(lines)) if lines[at].startswith("t = t"))
    lines[middle : middle + replaced] = ["total = total + t"]
    assert [shown.code for shown in analysed(analysis, path, lines)] == ["missing-reduction"]
    assert len(calls) == 3
    assert max(calls.values()) <= 30, calls


@pytest.mark.parametrize("seed", range(4))
def test_edits_give_what_a_fresh_analysis_gives(tmp_path, seed):
    chance, analysis, path = random.Random(seed), Analysis(tmp_path), tmp_path / "a.f90"
    lines, codes = source(*((1, 60), (3, 15))[seed % 2]), set()
    for _ in range(40):
        at = chance.randrange(len(HEAD), len(lines))
        edited = [*lines[:at], *chance.choice(TYPED).split("\n"), *lines[at + (chance.random() < 0.2) :]]
        found = analysed(analysis, path, edited)
        assert found == analysed(Analysis(tmp_path), path, edited)
        codes |= {item.code for item in found}
        if all(item.code != "syntax-error" for item in found):
            lines = edited
    assert len(codes) > 4


def test_a_declaration_reads_only_the_statements_that_use_its_name(tmp_path, monkeypatch):
    analysis, path, lines = Analysis(tmp_path), tmp_path / "a.f90", source(100, 5)
    lines.insert(len(HEAD) + 3, "total = total + late")
    assert "undeclared-name" in [shown.code for shown in analysed(analysis, path, lines)]
    monkeypatch.setattr(Database, "verifies_parts", False)
    read, original = [], procedure.read_statement
    monkeypatch.setattr(procedure, "read_statement", lambda *given: read.append(0) or original(*given))
    lines.insert(2, "real :: late")
    assert [shown.code for shown in analysed(analysis, path, lines)] == ["missing-reduction"]
    assert 0 < len(read) <= 30


@pytest.mark.parametrize("seed", range(2))
def test_declarations_give_what_a_fresh_analysis_gives(tmp_path, monkeypatch, seed):
    chance, analysis, path = random.Random(seed), Analysis(tmp_path), tmp_path / "a.f90"
    body = source(3, 10)[len(HEAD) :]
    for typed in (typed for typed in TYPED if typed not in ("a(i) = t +", "do m = 1, n", "end do")):
        at = chance.choice([at for at, line in enumerate(body) if line.startswith("t = t")])
        body[at:at] = typed.split("\n")
    forms = ["", "real :: {}", "integer :: {}", "real, pointer :: {}(:)", "real, parameter :: {} = 1"]
    forms += ["real, save :: {}", "real, external :: {}", "real :: {0}; common /{0}{0}/ {0}"]
    declared, seen = dict.fromkeys(("t", "u", "m", "c", "missing", "norm2"), "real :: {}"), set()
    for _ in range(25):
        declared[chance.choice(sorted(declared))] = chance.choice(forms)
        head = [*HEAD[:2], "integer :: n, i; real :: a(n), b(n), total"]
        lines = [*head, *(form.format(name) for name, form in declared.items()), *body]
        monkeypatch.setattr(program, "LONG_PROCEDURE", 0)
        found = analysed(analysis, path, lines)
        monkeypatch.setattr(program, "LONG_PROCEDURE", 1000)
        assert found == analysed(Analysis(tmp_path), path, lines)
        seen.add(found)
    assert len(seen) > 8


def test_typing_line_after_line_never_runs_out_of_room(tmp_path):
    analysis, path, lines = Analysis(tmp_path), tmp_path / "a.f90", source(1, 1)
    for number in range(30):
        lines.insert(len(HEAD) + 3, f"t = t + wrong{number}")
        found = analysed(analysis, path, lines)
        assert [item.span.line for item in found] == list(range(len(HEAD) + 3, len(HEAD) + 4 + number))


def test_a_block_keeps_its_symbol_after_an_insertion(tmp_path):
    analysis, fresh, path = Analysis(tmp_path), Analysis(tmp_path), tmp_path / "a.f90"
    lines = [*HEAD, "t = 1", "end"]
    analysed(analysis, path, lines)
    lines[-1:-1] = ["block", "integer, save :: calls = 0", "calls = calls + 1", "end block"]
    assert analysed(analysis, path, lines) == analysed(fresh, path, lines)
    assert "B6Ecalls" in analysis.mlir(path, "host")
    assert analysis.mlir(path, "host") == fresh.mlir(path, "host")
