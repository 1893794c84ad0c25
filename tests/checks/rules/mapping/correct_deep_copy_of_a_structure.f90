module mm
  implicit none
  type grid
    integer :: n
    integer, allocatable :: v(:)
    integer, pointer :: p(:)
  end type
  integer :: calls = 0
  !$omp declare target(calls)
contains
  subroutine count_call()
    !$omp declare target
    !$omp atomic
    calls = calls + 1
  end subroutine
  pure subroutine setrow(r, j)
    integer, intent(out) :: r(:)
    integer, intent(in) :: j
    r = j
  end subroutine
  subroutine mapit(g)
    type(grid) :: g
    !$omp target enter data map(to: g)
    !$omp target enter data map(to: g%v, g%p)
  end subroutine
  subroutine unmapit(g)
    type(grid) :: g
    !$omp target exit data map(from: g%v, g%p)
    !$omp target exit data map(delete: g)
  end subroutine
end module
program t3
  use mm
  type(grid) :: g
  integer :: i, a(9, 9), w(9)
  allocate(g%v(9), g%p(9))
  g%n = 9
  g%v = 0
  g%p = 0
  call mapit(g)
  !$omp target teams loop private(w)
  do i = 1, g%n
    call count_call()
    call setrow(a(:, i), i)
    call setrow(w, i)
    g%v(i) = g%p(i) + w(1)
  end do
  call unmapit(g)
  !$omp target update from(calls)
  print *, g%v, calls, g%n, a
  deallocate(g%v, g%p)
end program
