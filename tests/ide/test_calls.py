from tests.ide.project import Project, start_of

MODULE = """module m
  type t; contains; procedure :: go => whole; generic :: run => go; end type
  interface either; module procedure whole, part; end interface
contains
  subroutine ‸whole(x); class(t) x; end
  subroutine part(y); real y; end
end"""
USERS = """subroutine direct(x); use m; type(t) x; call «whole»(x); call other(whole); end
subroutine generic(x); use m; type(t) x; call «either»(x); call either(1.0); end
subroutine bound(x); use m; type(t) x; call x%«go»(); call x%«run»(); end"""


def test_callers_by_name_by_generic_and_by_binding(tmp_path):
    project = Project(tmp_path, MODULE, b_f90=USERS)
    assert project.ide.procedure_at(project.cursor).name == "whole"
    links = project.ide.callers(project.cursor)
    assert [each.other.name for each in links] == ["direct", "generic", "bound"]
    assert [span for each in links for span in each.calls] == project.marks
    callees = project.ide.callees(start_of(links[1].other.name_span))
    assert [each.other.name for each in callees] == ["whole", "part"]


def test_only_procedures_have_a_hierarchy(tmp_path):
    project = Project(tmp_path, "module «m»; real «x»; end")
    assert [project.ide.procedure_at(start_of(span)) for span in project.marks] == [None, None]
