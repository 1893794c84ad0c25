module one
  integer :: x, at
end module
module other
  integer :: x
end module
subroutine s(a, n)
  use one, only: mine => x, j => at
  use other, only: ours => x
  real :: a(n + 1)
  !$omp target teams distribute parallel do private(mine) firstprivate(ours)
  do j = 1, n
    mine = j + ours
    a(mine) = a(mine) + 1
  end do
end
