"""What a project's CI uses: configurations, baselines, annotations, SARIF and the hints about `ignore`."""

import json
import os
from pathlib import Path

import pytest

from omp_lsp.cli import checkers

SUM = """\
subroutine {}(x, total)
  real :: x(99)
  !$omp target teams loop map(total)
  do i = 1, 99
    total = total + x(i)
  end do
end subroutine
"""
ONE, TWO = SUM.format("one"), SUM.format("two")
GUARDED = f"#ifdef GPU\n{ONE}#endif\n{TWO}"
NAMED = '[configurations.cpu]\n[configurations.gpu]\ndefines = ["GPU"]\n'


def summary(outcome):
    return [(found["code"], found["line"], *found.get("configurations", ())) for found in outcome.json()]


@pytest.mark.parametrize("in_children", [False, True])
def test_check_takes_all_configurations_and_says_which_have_a_finding(omp_lsp, monkeypatch, in_children):
    if in_children:
        monkeypatch.setattr(checkers, "BYTES_A_CHILD", 1)
        monkeypatch.setattr(checkers, "CORES", 2)
    outcome = omp_lsp("check . --format json", {"a.F90": GUARDED, "omp-lsp.toml": NAMED})
    assert summary(outcome) == [("missing-reduction", 14, "cpu", "gpu"), ("missing-reduction", 6, "gpu")]
    assert "switched off" not in outcome.err


def test_one_configuration_can_be_picked(omp_lsp):
    outcome = omp_lsp("check . --configuration cpu --format json", {"a.F90": GUARDED, "omp-lsp.toml": NAMED})
    assert summary(outcome) == [("inactive-target", 4, "cpu"), ("missing-reduction", 14, "cpu")]
    assert [
        len(omp_lsp(f"kernels . --format json {flag}").json()) for flag in ("", "--configuration gpu")
    ] == [1, 2]
    status, _, err = omp_lsp("check . --configuration gup")
    assert status == 2 and "has no configuration `gup`; it has cpu, gpu" in err
    assert "(in cpu, gpu)" in omp_lsp("check .").out


def test_fixes_are_applied_in_every_configuration(omp_lsp):
    status, _, err = omp_lsp("check . --fix --strict", {"a.F90": GUARDED, "omp-lsp.toml": NAMED})
    assert (status, Path("a.F90").read_text().count("reduction(+: total)"), err.count("Changed")) == (0, 2, 1)


def test_a_second_compilation_is_a_configuration_if_its_flags_differ(omp_lsp):
    def build(*commands):
        entries = [{"directory": ".", "file": line.split()[-1], "command": line} for line in commands]
        files = {"a.F90": GUARDED, "b.f90": ONE, "compile_commands.json": json.dumps(entries)}
        return summary(omp_lsp("check . --format json", files))

    assert {len(found) for found in build("f95 a.F90", "f95 -fPIC a.F90")} == {2}
    assert build("f95 a.F90", "f95 b.f90", "f95 -DGPU a.F90") == [
        ("missing-reduction", 14, "build-1", "build-2"),
        ("missing-reduction", 6, "build-2"),
        ("missing-reduction", 5, "build-1"),
    ]


def test_a_baseline_survives_moved_lines_and_tells_a_copy_from_its_original(omp_lsp, monkeypatch):
    status, out, err = omp_lsp(
        "check src --strict --write-baseline known.json", {".git/HEAD": "", "src/a.f90": ONE}
    )
    assert (status, out) == (0, "") and "Recorded 1 finding" in err
    assert json.loads(Path("known.json").read_text())["format_version"] == 1
    monkeypatch.chdir("src")
    check = "check . --strict --baseline ../known.json --format json"
    moved = "! note\n\n" + ONE.upper().replace("X(I)", "X( I )  ! why").replace("\n", "\r\n  ")
    assert omp_lsp(check, {"a.f90": moved})[:2] == (0, "[]\n")
    outcome = omp_lsp(check, {"a.f90": TWO + ONE})
    assert (outcome.status, summary(outcome)) == (1, [("missing-reduction", 5)])
    assert "also lists 1 that did not appear" in omp_lsp(check, {"a.f90": "end\n"}).err


def test_a_baseline_hides_no_broken_configuration(omp_lsp):
    outcome = omp_lsp(
        "check . --write-baseline b.json --format json", {"a.f90": ONE, "omp-lsp.toml": "x = 1"}
    )
    assert (outcome.status, summary(outcome)) == (1, [("invalid-configuration", 1)])


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ONE, "is not a baseline"),
        ("[]", "is not a baseline"),
        ('{"format_version": 2}', "needs a newer omp-lsp"),
    ],
)
def test_what_is_no_baseline_is_neither_read_nor_overwritten(omp_lsp, flag, text, said):
    status, out, err = omp_lsp(f"check {flag} b a.f90", {"a.f90": ONE, "b": text})
    assert (status, out, Path("b").read_text()) == (2, "", text) and said in err


def test_annotations_and_sarif_name_files_from_the_top_of_the_checkout(omp_lsp, monkeypatch):
    files = {".git/HEAD": "", "sub/omp-lsp.toml": "", "sub/a,%.f90": ONE.replace("\n", "\r\n")}
    from_top = omp_lsp("check sub --format sarif", files).json()
    monkeypatch.chdir("sub")
    [line] = omp_lsp("check . --format github").out.splitlines()
    assert line.startswith("::warning file=sub/a%2C%25.f90,line=5,endLine=5,col=5,")
    assert omp_lsp("check . --format sarif").json() == from_top

    [run] = from_top["runs"]
    [result] = run["results"]
    [change] = result["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"] == {"uri": "sub/a%2C%25.f90"}
    assert change["replacements"][0]["insertedContent"] == {"text": " reduction(+: total)"}
    assert run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]
    [later] = omp_lsp("check . --format sarif", {"a,%.f90": "\n" + ONE}).json()["runs"][0]["results"]
    assert later["partialFingerprints"] == result["partialFingerprints"]


@pytest.mark.parametrize(
    ("codes", "more", "said"),
    [
        ("missing-reduction", {}, []),
        (
            "Missing-Reductions",
            {},
            ["there is no diagnostic `missing-reductions`; did you mean `missing-reduction`?"],
        ),
        ("missing-reduction, data-race", {}, ["there is no `data-race` finding here to ignore; remove it"]),
        ("data-race, unused-ignore", {}, []),
        ("data-race", {"omp-lsp.toml": 'rules.data-race = "off"'}, []),
        ("data-race", {"b.f90": "include 'a.f90'"}, []),
    ],
)
def test_hints_about_ignore(omp_lsp, codes, more, said):
    text = ONE.replace("    total =", f"    ! omp-lsp: ignore[{codes}]\n    total =")
    found = omp_lsp("check a.f90 --format json", {"a.f90": text, **more}).json()
    assert [hint["message"] for hint in found if hint["code"] == "unused-ignore"] == said


def test_an_ignore_is_not_idle_if_another_configuration_or_an_unseen_part_may_need_it(omp_lsp):
    text = ONE.replace("x(i)", "x(i)  ! omp-lsp: ignore[missing-reduction]").replace("map(total)", "HOW")
    settings = """
        configurations.racing.defines = ["HOW=map(total)"]
        configurations.right.defines = ["HOW=reduction(+: total)"]
    """
    right = "check . --configuration right"
    assert "unused-ignore" in omp_lsp(right, {"a.F90": text, "omp-lsp.toml": settings}).out
    assert "unused-ignore" not in omp_lsp("check .").out
    assert "unused-ignore" not in omp_lsp(right, {"a.F90": text.replace("  real", "use gone\nreal")}).out


def test_a_baseline_replaces_no_pipe_or_device(omp_lsp):
    os.mkfifo("pipe")
    status, _, err = omp_lsp("check a.f90 --write-baseline pipe", {"a.f90": ONE})
    assert status == 2 and "not a plain file" in err and Path("pipe").is_fifo()


def test_a_checkout_may_be_named_through_a_link_or_from_above(omp_lsp, monkeypatch, tmp_path):
    omp_lsp("check code --write-baseline b.json", {"code/.git/HEAD": "", "code/src/a.f90": ONE})
    Path("link").symlink_to("code")
    monkeypatch.chdir("code")
    for path in ("src", tmp_path / "link" / "src"):
        assert omp_lsp(f"check {path} --strict --baseline ../b.json").status == 0
        assert omp_lsp(f"check {path} --format github").out.startswith("::warning file=src/a.f90,")
