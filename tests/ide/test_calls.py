from tests.ide.project import Project, start_of

GENERIC_AND_BOUND = """module m
  type t; contains; procedure :: go => whole; generic :: run => go; end type
  interface either; module procedure whole, part; end interface
contains
  subroutine ‸whole(x); class(t) x; end
  subroutine part(y); real y; end
end"""
CALLERS = """subroutine direct(x); use m; type(t) x; call «whole»(x); call other(whole); end
subroutine generic(x); use m; type(t) x; call «either»(x); call either(1.0); end
subroutine bound(x); use m; type(t) x; call x%«go»(); call x%«run»(); end"""


def test_callers_by_name_by_generic_and_by_binding(tmp_path):
    project = Project(tmp_path, GENERIC_AND_BOUND, b_f90=CALLERS)
    assert project.ide.procedure_at(project.cursor).name == "whole"
    links = project.callers(project.cursor)
    assert [link.other.name for link in links] == ["direct", "generic", "bound"]
    assert [span for link in links for span in link.calls] == project.marks
    callees = project.ide.callees(start_of(links[1].other.name_span))
    assert [link.other.name for link in callees] == ["whole", "part"]


def test_only_procedures_have_a_hierarchy(tmp_path):
    project = Project(tmp_path, "module «m»; real «x»; end")
    assert [project.ide.procedure_at(start_of(span)) for span in project.marks] == [None, None]


def names(links):
    return [link.other.name for link in links]


def test_a_call_of_a_binding_reaches_its_overrides(tmp_path):
    child = """module children; use m
      type, extends(t) :: u; contains; procedure :: go => ‸override; end type
    contains
      subroutine override(x); class(u) x; end
    end"""
    users = """subroutine any_type(x); use m; class(t) x; call x%«run»(); end
    subroutine exact_type(x); use m; type(t) x; call x%go(); end"""
    project = Project(tmp_path, child, m_f90=GENERIC_AND_BOUND.replace("‸", ""), b_f90=users)
    [link] = project.callers(project.cursor)
    assert (link.other.name, link.calls) == ("any_type", project.marks)
    assert names(project.ide.callees(start_of(link.other.name_span))) == ["whole", "override"]


def test_callers_under_a_name_that_another_file_gives(tmp_path):
    users = """module wrap; use m; interface wrapped; module procedure whole; end interface; end
    subroutine renamed(x); use m, only: t, other => whole; type(t) x; call «other»(x); end
    subroutine generic(x); use wrap; type(t) x; call «wrapped»(x); end
    subroutine namesake(x); call other(x); end"""
    project = Project(tmp_path, GENERIC_AND_BOUND, b_f90=users)
    assert [span for link in project.callers(project.cursor) for span in link.calls] == project.marks


def test_a_call_leads_into_a_submodule(tmp_path):
    parent = "module m; interface; module subroutine work(); end; end interface; end"
    child = "submodule (m) inside; contains; module procedure work; end procedure; end"
    project = Project(tmp_path, "subroutine ‸user; use m; call work(); end", m_f90=parent, s_f90=child)
    [link] = project.ide.callees(project.cursor)
    assert link.other.extent.path.name == "s.f90"
    assert names(project.callers(start_of(link.other.name_span))) == ["user"]


def test_a_kernels_calls_are_followed_into_external_procedures(tmp_path):
    project = Project(
        tmp_path,
        "!$omp target; call outer(x); !$omp end target; end",
        b_f90="subroutine outer(x); !$omp declare target; call inner(x); end",
    )
    assert project.ide.launch(project.path, 0).calls == ["outer", "inner"]
