from compiler_core.analysis import Analysis

LIBRARY = """\
module library
contains
  subroutine show(x)
    real :: x(9)
    print *, x
  end subroutine
  subroutine twice(x)
    real :: x
    x = 2*x
  end subroutine
end module
"""
MAIN = """\
program main
  use library
  real :: a(9)
  a = 1
  !$omp target data map(a)
  !$omp target teams loop
  do i = 1, 9
    call twice(a(i))
  end do
  {}
  !$omp end target data
end program
"""
DECLARED = LIBRARY.replace("real :: x\n", "real :: x\n    !$omp declare target\n")


def project(folder, library, main):
    (folder / "library.f90").write_text(library)
    (folder / "main.f90").write_text(main)
    return Analysis(folder)


def story(diagnostic):
    return diagnostic.code, [
        (place.span.path.name, place.span.line + 1) for place in (diagnostic, *diagnostic.related)
    ]


def test_a_finding_in_another_file_is_shown_at_the_call_with_its_chain(tmp_path):
    [found] = project(tmp_path, DECLARED, MAIN.format("call show(a)")).diagnostics(tmp_path / "main.f90")
    places = [("main.f90", 10), ("library.f90", 5), ("main.f90", 5), ("main.f90", 8), ("library.f90", 10)]
    assert story(found) == ("stale-host-read", places)


def test_a_procedure_in_another_file_needs_declare_target(tmp_path):
    [found] = project(tmp_path, LIBRARY, MAIN.format("")).diagnostics(tmp_path / "main.f90", True)
    assert story(found) == ("missing-declare-target", [("main.f90", 8), ("library.f90", 7)])
    [edit] = found.fix.edits
    assert (edit.span.path.name, edit.span.line + 1, edit.text) == (
        "library.f90",
        8,
        "\n    !$omp declare target",
    )


def test_callers_are_checked_again_only_if_a_summary_changes(tmp_path):
    analysis, computed = project(tmp_path, DECLARED, MAIN.format("")), []
    assert analysis.diagnostics(tmp_path / "main.f90") == ()
    analysis.db.on_compute = lambda name, key: computed.append((name, key))

    analysis.set_buffer(tmp_path / "library.f90", DECLARED.replace("x = 2*x", "y = 3\n    x = y*x"))
    assert analysis.diagnostics(tmp_path / "main.f90") == ()
    assert "procedure_effects" in dict(computed)
    assert not [
        name for name, key in computed if "main" in repr(getattr(getattr(key, "unit", key), "names", ""))
    ]

    analysis.set_buffer(tmp_path / "library.f90", DECLARED.replace("x = 2*x", "print *, x"))
    assert [shown.code for shown in analysis.diagnostics(tmp_path / "library.f90")] == ["device-io"]


def test_a_procedure_without_openmp_gets_no_flow_tree(tmp_path):
    analysis, computed = project(tmp_path, LIBRARY, ""), set()
    analysis.db.on_compute = lambda name, _: computed.add(name)
    assert analysis.diagnostics(tmp_path / "library.f90") == ()
    assert "unit_findings" in computed and "unit_flow" not in computed
