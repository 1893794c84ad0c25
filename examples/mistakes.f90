! Two mistakes, on purpose, for `omp-lsp check` to find.
subroutine scale_rows(n, a, factor)
  implicit none
  integer, intent(in) :: n
  real, intent(inout) :: a(n, n)
  real, intent(in) :: factor
  integer :: i, j

  !$omp target map(tofrom: a)
  do j = 1, n
    !$omp target parallel do
    do i = 1, n
      a(i, j) = factor*a(i, j)
    end do
  end do
  !$omp end target

  a(1, 1) = (a(1, 1) + factor
end subroutine scale_rows
