module grid
use iso_fortran_env, only: wp => real64
implicit none
integer, parameter :: n = 16
type cell
real(wp) :: mass
end type cell
real(wp) :: field(0:n)
contains
pure function twice(x) result(y)
!$omp declare target
real(wp), intent(in) :: x
real(wp) :: y
y = 2.0_wp*x
end function twice
subroutine total(a, s)
real(wp), intent(in) :: a(n)
real(wp), intent(out) :: s
integer :: i
s = 0
!$omp target teams distribute parallel do reduction(+: s) map(to: a) num_teams(n/4)
do 10 i = 1, n
if (a(i) .gt. 1.5d0) s = s + twice(a(i))
10 continue
end subroutine total
end module grid
subroutine relax(cells, m)
use grid
implicit none
integer :: m, j
type(cell) :: cells(m)
!$omp target map(tofrom: cells)
field(0) = 1
!$omp parallel do
do j = 1, m
cells(j)%mass = field(0)
end do
!$omp end target
end subroutine relax
subroutine mistakes(value, count)
implicit none
real :: value
integer :: count
!$omp target firstprivate(cuont)
!$omp target update to(value)
value = 1
!$omp end target
end subroutine mistakes
