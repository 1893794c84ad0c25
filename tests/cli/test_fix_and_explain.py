from pathlib import Path

import pytest

from compiler_core.analysis import Analysis

BROKEN = """\
\ufeffsubroutine s(a, b, total) ! caf\udce9
  real :: a(99), b(99)
  !$omp target teams loop
  do i = 1, 99
    t = a(i)
    b(i) = t
    total = total + t
  end do
end subroutine""".replace("\n", "\r\n")


def test_fix_changes_the_directive_and_no_other_byte(omp_lsp):
    assert omp_lsp("check a.f90 --strict", {"a.f90": BROKEN}).status == 1
    Path("a.f90").chmod(0o640)
    Path("link.f90").symlink_to("a.f90")
    outcome = omp_lsp("check link.f90 --fix --strict")
    assert (outcome.status, outcome.out) == (0, "")
    assert "Applied 2 fixes" in outcome.err
    wanted = BROKEN.replace("teams loop", "teams loop private(t) reduction(+: total)")
    assert Path("a.f90").read_bytes() == wanted.encode(errors="surrogateescape")
    assert Path("link.f90").is_symlink() and Path("a.f90").stat().st_mode & 0o777 == 0o640


def test_sarif_names_the_rule_and_the_place(omp_lsp):
    log = omp_lsp("check . --format sarif", {"my dir/a.f90": BROKEN}).json()
    [run] = log["runs"]
    result = run["results"][0]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "data-race", "warning")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "data-race"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20dir/a.f90"},
        "region": {"startLine": 5, "startColumn": 5, "endLine": 5, "endColumn": 6},
    }


def test_explain_prints_a_rule_or_suggests_one(omp_lsp):
    assert "private(t)" in omp_lsp("explain data-race").out
    outcome = omp_lsp("explain data-races")
    assert outcome.status == 2 and "did you mean data-race?" in outcome.err


@pytest.mark.parametrize("saved_while_fixing", ["a.f90", "b.f90"])
def test_fix_leaves_a_file_that_changes_meanwhile(omp_lsp, monkeypatch, saved_while_fixing):
    """a.f90 uses b.f90, so that one has been read before its turn."""
    module = f"module b\ncontains\n{BROKEN[1:]}\nend module\n"
    saved, real = f"! A new first line.\n{module}".encode(errors="surrogateescape"), Analysis.safe_fixes

    def safe_fixes(analysis, path):
        found = real(analysis, path)
        if path.name == saved_while_fixing:
            Path("b.f90").write_bytes(saved)
        return found

    monkeypatch.setattr(Analysis, "safe_fixes", safe_fixes)
    outcome = omp_lsp(
        "check . --fix", {"a.f90": "use b\nimplicit none\ncall s(x, x, x)\nend\n", "b.f90": module}
    )
    assert Path("b.f90").read_bytes() == saved
    assert outcome.status == 2 and "b.f90 is not fixed: it changed" in outcome.err
