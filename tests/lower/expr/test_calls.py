"""Which procedure a call runs."""

import pytest

from tests.runtime.running import Ran, run

EXTENDED_IN_A_BLOCK = "subroutine s\nuse m\nblock\ntype, extends(box) :: cube\nend type\nend block\nend"
BOUND = """
module m
  type box
    integer :: n = 7
  contains
    procedure, nopass :: show
  end type
  interface
    {prefix} subroutine show(n)
      integer :: n
    end subroutine
  end interface
contains
  subroutine dispatch(self)
    class(box) :: self
    call self%show(self%n)
  end subroutine
end module
{definition}
use m
type(box) :: b
call dispatch(b)
end
"""
SHOW = "subroutine show(n)\ninteger :: n\nprint '(i0)', n\nend subroutine"


@pytest.mark.parametrize(
    ("prefix", "definition"),
    [("", SHOW), ("module", f"submodule (m) parts\ncontains\nmodule {SHOW}\nend submodule")],
    ids=["external", "submodule"],
)
def test_a_binding_finds_a_procedure_outside_its_module(tmp_path, prefix, definition):
    assert run(tmp_path, BOUND.format(prefix=prefix, definition=definition)) == Ran(0, "7\n")


@pytest.mark.parametrize(
    ("other", "is_direct"),
    [
        ("", True),
        ("module n\nuse m\nTYPE, EXTENDS ( Box ) :: cube\nend type\nend module", False),
        ("module n\nuse m, only: base => box\ntype, extends(base) :: cube\nend type\nend module", False),
        (EXTENDED_IN_A_BLOCK, False),
    ],
)
def test_a_binding_is_called_directly_if_nothing_extends_its_type(analysed, other, is_direct):
    analysis, path = analysed(
        """
        module m
          type box
          contains
            procedure :: show
          end type
        contains
          subroutine show(self)
            class(box) :: self
            call self%show()
          end subroutine
        end module
        """,
        b=other,
    )
    assert ("fir.call @_QMmTbox.call.show" not in analysis.mlir(path, "host")) == is_direct
