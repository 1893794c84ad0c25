"""Small programs that the tests of the server, the command line and the packages share."""

SAXPY = """\
subroutine saxpy(n, a, x, y)
  implicit none
  integer :: n, i
  real :: a, x(n), y(n)
  !$omp target teams distribute parallel do map(to: x) map(tofrom: y)
  do i = 1, n
    y(i) = a*x(i) + y(i)
  end do
end subroutine saxpy
"""

# A kernel has no images to wait for. The directive is on the 4th line, and the refusal on the 6th.
REFUSED = """\
subroutine images(x)
  implicit none
  real :: x
  !$omp target map(tofrom: x)
  x = 2*x
  sync all
  !$omp end target
end subroutine images
"""

NESTED = """\
subroutine nested(x)
  real :: x
  !$omp target
  !$omp target
  x = 1
  !$omp end target
  !$omp end target
end subroutine nested
"""

NEEDS_MACRO = """\
subroutine sized(x)
  implicit none
  real :: x(_SIZE)
  x(1) = 0
end subroutine sized
"""
