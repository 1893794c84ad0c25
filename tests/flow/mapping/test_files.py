"""Which file a finding stands in, and what `check` says that it could not follow."""

import pytest

from compiler_core.analysis import Analysis

KERNELS = """module kernels
contains
  subroutine total(a, s)
    real :: a(10), s
    !$omp target
    s = a(1)
    a = 2*a
    !$omp end target
  end subroutine
end module
"""


def project(folder, **files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / f"{name}.f90").write_text(text)
    return Analysis(folder)


def found_in(analysis, name, **options):
    found = analysis.diagnostics(analysis.root / f"{name}.f90", **options)
    return [(one.span.path.stem, one.span.line + 1, one.code) for one in found if one.severity != "hint"]


def main(*lines):
    return "\n".join(("program main", "use kernels", "real :: a(10), s", "a = 1", *lines, "end program"))


def test_a_write_that_only_a_caller_reads_stands_in_the_kernel(tmp_path):
    analysis = project(tmp_path, kernels=KERNELS, main=main("call total(a, s)", "print *, s"))
    assert (
        found_in(analysis, "kernels") == found_in(analysis, "main") == [("kernels", 6, "lost-scalar-write")]
    )
    assert found_in(analysis, "kernels", with_callers=False) == []


@pytest.mark.parametrize(
    ("map_type", "lines", "expected"),
    [
        ("alloc", ["call total(a, s)"], (5, "uninitialized-device-read")),
        ("tofrom", ["a(1) = 5", "call total(a, s)"], (6, "stale-device-read")),
        ("to", ["call total(a, s)"], (5, "lost-device-write")),
    ],
)
def test_a_wrong_map_or_a_missing_update_stands_in_the_caller(tmp_path, map_type, lines, expected):
    after = ["print *, a"] * (map_type == "to")
    text = main(f"!$omp target data map({map_type}: a)", *lines, "!$omp end target data", *after)
    analysis = project(tmp_path, kernels=KERNELS, main=text)
    assert found_in(analysis, "main") == found_in(analysis, "kernels") == [("main", *expected)]


def test_calls_are_followed_through_externals_in_files_without_directives(tmp_path):
    steps = {f"step{n}": f"subroutine step{n}(a)\nreal a(10)\ncall step{n + 1}(a)\nend\n" for n in range(4)}
    last = "subroutine step4(a)\nuse kernels\nreal a(10)\ncall total(a, s)\nend\n"
    text = main("!$omp target data map(a)", "call step0(a)", "print *, a", "!$omp end target data")
    analysis = project(tmp_path, kernels=KERNELS, main=text, step4=last, **steps)
    assert found_in(analysis, "main") == [("main", 7, "stale-host-read")]


def test_the_device_version_of_a_module_is_the_one_that_is_followed(tmp_path):
    on_host = KERNELS.replace("!$omp", "!")
    text = main("!$omp target data map(a)", "call total(a, s)", "print *, a", "!$omp end target data")
    analysis = project(tmp_path, **{"main": text, "lib/kernels": on_host, "lib/accel/kernels": KERNELS})
    assert found_in(analysis, "main") == [("main", 7, "stale-host-read")]


def test_an_unknown_procedure_costs_only_what_it_is_given(tmp_path):
    lines = (
        "!$omp target data map(a, b)",
        "call total(a, s)",
        "call total(b, s)",
        "call write_out(a)",
        "print *, b",
    )
    text = main(*lines, "!$omp end target data").replace("a(10), s", "a(10), b(10), s")
    analysis = project(tmp_path, kernels=KERNELS, main=text)
    found = analysis.diagnostics(tmp_path / "main.f90")
    assert [(one.span.line + 1, one.severity) for one in found] == [(8, "hint"), (9, "warning")]
    coverage = analysis.coverage(tmp_path / "main.f90")
    assert (len(coverage.arrays), len(coverage.lost)) == (2, 1)
    [unchecked] = coverage.unchecked
    assert unchecked.span.line + 1 == 8
    assert unchecked.message.startswith("`a` is passed to `write_out`, whose source was not found")


def test_data_that_escapes_in_one_arm_is_still_followed(tmp_path):
    choice = "if (use_c()) then", "call total_in_c(a, s)", "else", "call total(a, s)", "end if"
    text = main("!$omp target data map(a)", *choice, "!$omp end target data")
    coverage = project(tmp_path, kernels=KERNELS, main=text).coverage(tmp_path / "main.f90")
    assert (len(coverage.lost), len(coverage.doubtful)) == (0, 1)


def test_a_mistake_on_one_path_names_its_condition(tmp_path):
    update = "if (Verbose) then", "!$omp target update from(a)", "end if"
    text = main(
        "!$omp target data map(a)", "call total(a, s)", *update, "print *, a", "!$omp end target data"
    )
    analysis = project(tmp_path, kernels=KERNELS, main=text.replace("real ::", "logical verbose; real ::"))
    [found] = analysis.diagnostics(tmp_path / "main.f90")
    assert found.message.endswith("; this happens when `Verbose` is false")
