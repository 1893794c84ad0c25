! Each associate name is mapped for itself.
subroutine s(points, n)
  real :: points(:, :)
  associate (east => points(:, 1), north => points(:, 2))
    !$omp target teams distribute parallel do
    do i = 1, n
      east(i) = -east(i)
      north(i) = -north(i)
    end do
  end associate
end
! ---
program p
  real :: points(9, 3)
  points = 1
  associate (whole => points)
    associate (east => whole(:, 1), north => whole(:, 2))
      !$omp target data map(to: east) map(from: north)
      !$omp target teams loop
      do i = 1, 9
        north(i) = east(i)
      end do
      !$omp end target data
    end associate
  end associate
  print *, points
end
! ---
! The kernel takes a new copy of a scalar associate name, though its structure is mapped.
program p
  type grid
    integer :: n
  end type
  type(grid) :: g
  real :: a(9)
  g%n = 1
  !$omp target data map(to: g)
  g%n = 2
  associate (n => g%n)
    !$omp target map(from: a)
    a = n
    !$omp end target
  end associate
  !$omp end target data
end
! ---
! None of these is the `n` of the array's bounds.
module sizes
  integer :: n
end module
subroutine s(a, n, m)
  use sizes, only: rows => n
  real :: a(n)
  !$omp target map(a)
  a(rows + 1) = 0
  !$omp end target
  associate (n => m)
    !$omp target map(a)
    a(n + 1) = 0
    !$omp end target
  end associate
  call inner(m)
contains
  subroutine inner(n)
    !$omp target map(a)
    a(n + 1) = 0
    !$omp end target
  end subroutine
end
! ---
! A value does not outlast a change under another name.
subroutine s(a)
  real :: a(9)
  integer :: k
  k = 10
  associate (m => k)
    m = 9
    !$omp target map(a)
    a(k) = 0
    !$omp end target
  end associate
end
! ---
program p
 real :: u(10,2)
 u = 1
 associate(a => u(:,1))
 !$omp target enter data map(to:a)
 end associate
 associate(b => u(:,2))
 !$omp target teams loop
 do i=1,10
  b(i) = 2
 end do
 end associate
 print *, u
end
! ---
program p
 real :: u(20)
 u = 1
 associate(lo => u(1:10), hi => u(11:20))
 !$omp target teams loop map(to: lo(1:10)) map(from: hi(1:10))
 do i=1,10
  hi(i) = lo(11-i)
 end do
 end associate
 print *, u
end
