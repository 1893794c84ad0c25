! Memory that Fortran lets a kernel change under one name and read under another.
module aliases
  implicit none
  type :: pair
    integer, allocatable :: first(:), second(:)
    integer, pointer :: view(:)
  end type
contains
  subroutine bump(x)
    !$omp declare target
    integer :: x
    x = x + 1
  end
  subroutine targets(a, b, seen)
    integer, target :: a(:), b(:)
    integer :: seen
    !$omp target map(seen)
    seen = b(1)
    a(1) = 5
    seen = 10*seen + b(1)
    !$omp end target
  end
  subroutine strided(a, b)
    real(8) :: a(:), b(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 2, size(a) - 1
      a(i) = b(i - 1) + b(i + 1)
    end do
  end
end

program main
  use aliases
  implicit none
  integer, target :: t(4)
  integer, pointer :: p(:)
  integer :: a(4), seen, i, h
  real(8) :: x(200), y(300)
  type(pair) :: g

  t = 1
  call targets(t, t, seen)
  if (seen /= 15) error stop 1

  t = 1
  p => t
  !$omp target map(seen, t, p)
  seen = t(1)
  p(1) = 6
  seen = 10*seen + t(1)
  !$omp end target
  if (seen /= 16) error stop 2

  a = 1
  associate (b => a)
    !$omp target map(seen, a, b)
    seen = a(1)
    b(1) = 7
    seen = 10*seen + a(1)
    !$omp end target
  end associate
  if (seen /= 17) error stop 3

  a = 1
  !$omp target map(seen)
  seen = a(1)
  call bump(a(1))
  seen = 10*seen + a(1)
  !$omp end target
  if (seen /= 12) error stop 4

  g%first = [1, 1]
  g%second = [2, 2]
  nullify (g%view)
  !$omp target map(seen, g)
  seen = g%first(1) + g%second(1)
  g%second(1) = 8
  call bump(g%first(1))
  seen = 100*seen + 10*g%first(1) + g%second(1)
  !$omp end target
  if (seen /= 328) error stop 5

  ! A hash wraps, even on its way to a subscript.
  h = huge(h)
  a = [1, 2, 3, 4]
  !$omp target map(seen)
  seen = a(merge(2, 1, h + 1 < h))
  !$omp end target
  if (seen /= 2) error stop 6

  x = 0
  y = [(i, i=1, 300)]
  call strided(x(1:100), y(1:100))
  call strided(x(200:101:-1), y(3:300:3))
  if (any(x(2:99) /= [(2*i, i=2, 99)]) .or. any(x(199:102:-1) /= [(6*i, i=2, 99)])) error stop 7
  print '(a)', 'ok'
end
