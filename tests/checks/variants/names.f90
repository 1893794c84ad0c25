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
subroutine s(a, n, total)
  real :: a(0:n + 1)
  associate (t => total)
    !$omp target teams distribute parallel do reduction(+: t)
    do i = 1, n
      associate (k => i + 1, m => i)
        a(k) = 2*a(k) + m
        associate (cell => a(k))
          cell = cell + 1
          t = t + cell
        end associate
      end associate
    end do
  end associate
end
! ---
subroutine s(a, n)
  real :: a(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    associate (first => a(1))
      first = first + i  ! expect: missing-reduction
    end associate
  end do
end
! ---
! The dummies and the result of a module procedure are its own, and so its internal procedures' too.
module shapes
  interface
    module subroutine areas(n, r, a)
      real, intent(in) :: r(n)
      real, intent(out) :: a(n)
    end subroutine
    module subroutine one_area(radius, area)
      real, intent(in) :: radius
      real, intent(out) :: area
    end subroutine
    module function squared(x) result(y)
      real, intent(in) :: x
    end function
    module function doubled(x)
      real, value :: x
    end function
  end interface
end module
submodule (shapes) bodies
contains
  module procedure areas
    !$omp target teams distribute parallel do
    do i = 1, n
      call one_area(r(i), a(i))
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      call one_area(r(i), a(1))
    end do
    !$omp target map(a(1:n))
    a(n + 1) = 0  ! expect: map-out-of-bounds
    !$omp end target
  end procedure
  module procedure one_area
    !$omp declare target
    area = squared(radius)*doubled(radius)  ! expect: data-race
  end procedure
  module procedure squared
    !$omp declare target
    y = x
    y = y*x
  end procedure
  module procedure doubled
    !$omp declare target
    x = 2*x
    doubled = x
  end procedure
end submodule
! ---
! The module's `slot` and `calls` are not the caller's.
module tables
  integer, private :: slot(100), calls
  !$omp declare target(slot, calls)
contains
  subroutine lookup(found, key)
    !$omp declare target
    integer :: found
    found = slot(key)
  end subroutine
  subroutine note(key)
    !$omp declare target
    calls = key  ! expect: data-race
  end subroutine
  subroutine reset()
    !$omp declare target
    calls = 0
  end subroutine
end module
program p
  use tables
  real :: a(100)
  integer :: slot, calls
  !$omp target teams distribute parallel do private(slot, calls)
  do i = 1, 100
    call lookup(slot, i)
    calls = i
    call note(calls)
    a(i) = slot
  end do
  calls = 1
  !$omp target
  a(1) = calls
  call reset()
  !$omp end target
  print *, calls
end
! ---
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
! ---
! A variable of a block hides the private one.
subroutine s(a)
  real :: a(9), t
  !$omp target teams distribute parallel do private(t)
  do i = 1, 9
    block
      real :: t
      t = a(i)
    end block
    a(i) = t  ! expect: uninitialized-private
  end do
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
module sh
  interface
    module subroutine one(x)
      !$omp declare target
      real :: x
    end subroutine
    module subroutine run(a, n, t)
      real :: a(n), t
    end subroutine
  end interface
end module
submodule (sh) b
contains
  module procedure one
    call inner
  contains
    subroutine inner
      x = 2*x
    end subroutine
  end procedure
  module procedure run
    !$omp target teams loop private(t)
    do i = 1, n
      t = a(i)
      call one(t)
      a(i) = t
    end do
  end procedure
end submodule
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
! ---
subroutine s(a,n)
 real :: a(n)
 integer :: i
 !$omp target teams distribute parallel do
 do i=1,n
  block
   real :: t
   t = a(i)
   block
     integer :: n
     n = i
     a(n) = t
   end block
  end block
 end do
end
! ---
subroutine s(a,n,m)
 real :: a(n,m)
 integer :: i
 !$omp target teams distribute parallel do
 do j=1,m
  associate(col => a(:,j))
   do i=2,n
    col(i) = col(i-1)
   end do
   call f(col)
   block
    integer :: j
    do j=1,n
      col(j) = col(j) + 1
    end do
   end block
  end associate
 end do
contains
subroutine f(x)
real x(:)
x(1) = x(2)
end subroutine
end
! ---
module k
 real :: t = 1
 !$omp declare target(t)
contains
 real function g(x)
  !$omp declare target
  g = x*t
 end function
end module
subroutine s(a,n)
 use k, only: g
 real :: a(n)
 !$omp target teams distribute parallel do private(t) default(none) shared(a,n)
 do i=1,n
  t = g(a(i))
  a(i) = t
 end do
end
! ---
module k
 integer :: n, i
end module
subroutine s(a,n)
 use k, only: m => n, ii => i
 real :: a(n,m)
 !$omp target teams distribute parallel do collapse(2)
 do ii=1,m
 do i=1,n
  a(i,ii) = a(i,ii) + 1
 end do
 end do
 !$omp target teams distribute parallel do
 do ii=1,m
  do i=2,n
  a(i,ii) = a(i-1,ii) + 1
  end do
 end do
end
