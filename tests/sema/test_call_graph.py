import pytest

from compiler_core.analysis import Analysis
from compiler_core.pft.outline import file_units
from compiler_core.project import limits
from compiler_core.sema import call_graph


class Workspace:
    def __init__(self, folder, **files):
        self.folder = folder
        for name, text in files.items():
            path = folder / f"{name.replace('__', '/')}.f90"
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        self.analysis = Analysis(folder)
        self.db = self.analysis.db

    def unit(self, file, name):
        return next(unit for unit in file_units(self.db, self.folder / f"{file}.f90") if unit.name == name)

    def ask(self, question, file, name):
        found = question(self.db, self.unit(file, name))
        return sorted(f"{unit.path.relative_to(self.folder).with_suffix('')}:{unit.name}" for unit in found)


SHAPES = """module shapes
  type, abstract :: shape
  contains
    procedure(drawing), deferred :: draw
    generic :: show => draw
  end type
  abstract interface
    subroutine drawing(self)
      import shape
      class(shape) :: self
    end subroutine
  end interface
  interface
    module subroutine flush_all()
    end subroutine
  end interface
  interface scale
    module procedure scale_real
  end interface
contains
  subroutine scale_real(x)
  end subroutine
end module
"""
DISCS = """module discs
  use shapes
  type, extends(shape) :: disc
  contains
    procedure :: draw => draw_disc
  end type
  type, extends(disc) :: ring
  contains
    procedure :: draw => draw_ring
  end type
contains
  subroutine draw_disc(self)
    class(disc) :: self
  end subroutine
  subroutine draw_ring(self)
    class(ring) :: self
  end subroutine
end module
submodule (shapes) flushing
contains
  module procedure flush_all
  end procedure
end submodule
"""
MAIN = """program main
  use shapes, tidy => flush_all
  class(shape), allocatable :: picture(:)
  CALL PICTURE(1) % SHOW
  call tidy
  call scale(area &
    (2.0))
end program
"""
AREA = "function area(r)\n  area = sqrt(r)\nend function\n"


def test_edges_cross_files_by_every_kind_of_call(tmp_path):
    workspace = Workspace(tmp_path, shapes=SHAPES, discs=DISCS, app__main=MAIN, lib__area=AREA)
    called = ["discs:draw_disc", "discs:draw_ring", "discs:flush_all", "lib/area:area", "shapes:scale_real"]
    assert workspace.ask(call_graph.callees, "app/main", "main") == called
    for callee in called:
        assert workspace.ask(call_graph.callers, *callee.split(":")) == ["app/main:main"]


@pytest.mark.parametrize(
    ("wrapping", "calling"),
    [
        ("use m\ninterface g\nmodule procedure v, & ! both\n w\nend interface", "use wrap\ncall g(1.0)"),
        ("use m\ngeneric :: g => v, w", "use wrap\ncall g(1.0)"),
        ("use m, g => w", "use wrap\ncall g(1.0)"),
        ("use m\ninterface g\nprocedure w\nend interface", "use outer\ncall h(1.0)"),
        (
            "use m\ntype t\ncontains\nprocedure, nopass :: w\ngeneric :: g => w\nend type",
            "use wrap\ntype(t) x\ncall x%g(1.0)",
        ),
    ],
)
def test_a_caller_may_use_a_name_from_another_module(tmp_path, wrapping, calling):
    workspace = Workspace(
        tmp_path,
        m="module m\ncontains\nsubroutine v(i)\nend subroutine\nsubroutine w(x)\nend subroutine\nend\n",
        wrap=f"module wrap\n{wrapping}\nend\n",
        outer="module outer\nuse wrap, h => g\nend\n",
        main=f"program main\n{calling}\nend\n",
    )
    assert workspace.ask(call_graph.callers, "m", "w") == ["main:main"]


def test_a_call_into_another_folder_may_reach_each_version(tmp_path):
    workspace = Workspace(tmp_path, app__main="print *, area(1.0)\nend\n", cpu__area=AREA, gpu__area=AREA)
    assert workspace.ask(call_graph.callees, "app/main", "") == ["cpu/area:area", "gpu/area:area"]


def test_a_large_workspace_joins_external_procedures_only_within_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CALL_GRAPH_FILES", 2)
    near = "subroutine near\n print *, area(1.0)\nend\n"
    workspace = Workspace(tmp_path, app__main="print *, area(1.0)\nend\n", lib__area=AREA, lib__near=near)
    assert workspace.ask(call_graph.callees, "app/main", "") == []
    assert workspace.ask(call_graph.callers, "lib/area", "area") == ["lib/near:near"]


def test_components_follow_edits(tmp_path):
    def procedures(**calls):
        return "".join(
            f"subroutine {name}\n" + "".join(f"call {callee}\n" for callee in callees) + "end\n"
            for name, callees in calls.items()
        )

    def components():
        return {
            "".join(unit.name for unit in call_graph.component(workspace.db, workspace.unit("m", name)))
            for name in "edcba"
        }

    workspace = Workspace(tmp_path, m=procedures(a="b", b="ca", c="d", d="ce", e=""))
    assert components() == {"ab", "cd", "e"}
    workspace.analysis.set_buffer(tmp_path / "m.f90", procedures(a="b", b="c", c="d", d="e", e="b"))
    assert components() == {"a", "bcde"}
