from tests.server.editor import codes, span

SUM = """\
subroutine s(x, total)
  real :: x(99)
  !$omp target teams loop map(total)
  do i = 1, 99
    total = total + x(i)
  end do
end subroutine
"""


async def test_a_quick_fix_clears_its_diagnostic(editor):
    assert codes(await editor.open("a.f90", SUM)) == [("missing-reduction", 4)]
    assert not await editor.actions("a.f90", 4, only=["refactor"])
    [action] = await editor.actions("a.f90", 4, only=["quickfix"])
    [edit] = action.edit.changes[editor.uri("a.f90")]
    assert (action.title, edit.range) == ("Add reduction(+: total)", span(2, 36, 2, 36))
    assert await editor.edit("a.f90", edit.range, edit.new_text) == []
