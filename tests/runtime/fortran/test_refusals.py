"""What is wrong or unsupported is refused before the run, at its line."""

import pytest

from compiler_core.results import Refusal
from tests.runtime.running import compiled

DECLARATIONS = """
type chain
  integer, pointer :: next
end type
type(chain) :: link
integer :: n, v(3)
real :: x
character(9) :: s
namelist /group/ n
"""


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("write (*, nml=n)", "`nml=` needs the name of a namelist"),
        ("read (5, group) x", "a namelist takes the place of both the format and the items"),
        ("read (9, *, rec=1) n", "`rec=` cannot go with `*`"),
        ("open (9, access='KEYED')", "`access=` supports only 'sequential', 'stream', 'direct', 'append'"),
        ("open (9, carriagecontrol='list')", "`carriagecontrol=` is not supported"),
        ("open (file='a')", "either `newunit=` or a unit"),
        ("inquire (9, iolength=n) x", "`iolength=` cannot go with another specifier"),
        ("print 7, n", "no `format` statement has the label 7"),
        ("print '(i5', n", "not enclosed in parentheses"),
        ("print '(f5)', x", "`f5` in the format needs a number of digits"),
        ("print '(i2, q)', n", "cannot be read from `q)` on"),
        ("print '(ex9.2)', x", "`ex` is not supported"),
        ("print '(*(1x))', n", "for ever without an item"),
        ("print *, link", "has pointers or allocatables"),
        ("read *, n + 1", "an item to read must be a variable"),
        ("write (x, *) n", "a unit must be a scalar of type integer"),
        ("write (s) n", "an internal file needs a format"),
        ("write (*, *, advance='no') n", "`advance=` needs a format"),
        ("read (*, *, iostat=x) n", "`iostat=` must be a scalar of type integer"),
        ("read (*, *, end=8) n", "label 8"),
        ("stop x", "the code must be a scalar of type integer or character"),
        ("call random_number(v)", "`harvest` of `random_number` must be real"),
        ("call cpu_time()", "`time` of `cpu_time` is missing"),
        ("call date_and_time(values=v)", "`values` needs at least 8 elements"),
        ("call get_command(s, errmsg=s)", "supports only the arguments command, length, status"),
        ("call tokenize(s, ',', v, v)", "`tokenize` is not supported"),
    ],
)
def test_it_is_refused(tmp_path, statement, message):
    with pytest.raises(Refusal) as refusal:
        compiled(tmp_path, f"{DECLARATIONS}{statement}\nend\n")
    (note,) = refusal.value.notes
    assert message in note.message
    assert note.span.line == DECLARATIONS.count("\n") - 1
