! The kernel and the read are both in procedures.
module m
  real, allocatable :: u(:)
contains
  subroutine advance()
    integer :: i
    !$omp target teams loop
    do i = 1, size(u)
      u(i) = u(i) + 1
    end do
  end subroutine
  real function total()
    total = sum(u)  ! expect: stale-host-read
  end function
end module
program p
  use m
  allocate(u(8))
  u = 0
  !$omp target enter data map(to: u)
  call advance()
  print *, total()
  !$omp target exit data map(delete: u)
end program
! ---
! A caller maps the argument, so the procedure alone is not at fault.
subroutine s(y, n)
  real :: y(n)
  !$omp target teams loop map(from: y)
  do i = 1, n
    y(i) = y(i) + 1
  end do
end subroutine
! ---
! Here the caller is seen not to map it.
program p
  real :: y(9)
  y = 1
  call s(y, 9)
  print *, y
end program
subroutine s(y, n)
  real :: y(n)
  !$omp target teams loop map(to: y)
  do i = 1, n
    y(i) = 2  ! expect: lost-device-write
  end do
end subroutine
! ---
program p
  type grid
    integer :: n
    real, allocatable :: v(:), w(:)
  end type
  type(grid) :: g
  allocate(g%v(9), g%w(9))
  g%v = 1
  g%w = 1
  !$omp target enter data map(to: g%v, g%w)
  g%w(2) = 5
  !$omp target teams loop
  do i = 1, 9
    g%v(i) = g%v(i) + g%w(i)  ! expect: stale-device-read
  end do
  print *, g%w(1)
  print *, g%v(1)  ! expect: stale-host-read
  !$omp target exit data map(delete: g%v, g%w)
end program
! ---
! The host's write reaches the kernel of the next pass.
program p
  real :: u(0:9), v(8)
  u = 0
  !$omp target data map(to: u) map(from: v)
  do step = 1, 5
    !$omp target teams loop
    do i = 1, 8
      v(i) = u(i - 1)  ! expect: stale-device-read
    end do
    u(0) = step
  end do
  !$omp end target data
end program
! ---
! The host and the device use different elements.
program p
  real :: u(0:9)
  u = 0
  !$omp target data map(to: u)
  u(0) = 1
  !$omp target teams loop
  do i = 1, 8
    u(i) = u(i) + 1
  end do
  print *, u(0), u(9)
  !$omp end target data
end program
! ---
subroutine s(a, n)
  real :: a(n)
  !$omp target data map(a)
  !$omp target teams loop
  do i = 1, n
    a(i) = i
  end do
  !$omp target update from(a(1:n - 1))
  print *, a(1)
  print *, a(n)  ! expect: stale-host-read
  !$omp end target data
end subroutine
! ---
subroutine s(a, verbose)
  real :: a(9)
  logical :: verbose
  !$omp target data map(a)
  !$omp target
  a = 1
  !$omp end target
  if (verbose) then
    !$omp target update from(a)
  end if
  print *, a  ! expect: stale-host-read
  !$omp end target data
end subroutine
! ---
! Conditions that belong together.
subroutine s(a, gpu, steps)
  real :: a(9)
  logical :: gpu
  integer :: step, steps
  !$omp target data map(a)
  do step = 1, steps
    if (gpu) then
      !$omp target
      a = a + 1
      !$omp end target
    end if
    if (.not. gpu) print *, a(1)
    if (step == steps) then
      !$omp target update from(a)
    end if
  end do
  print *, a
  !$omp end target data
end subroutine
! ---
program p
  real :: a(9)
  a = 0
  !$omp target data map(a)
  do k = 1, 9
    !$omp target
    a = a + 1
    !$omp end target
    if (mod(k, 3) == 0) print *, a(1)  ! expect: stale-host-read
  end do
  !$omp end target data
end program
! ---
! The update goes the wrong way.
program p
  real :: a(9), b(9)
  a = 0
  !$omp target data map(to: a) map(from: b)
  a = 2
  !$omp target update from(a)
  !$omp target
  b = a  ! expect: stale-device-read
  !$omp end target
  !$omp end target data
end program
! ---
program p
  real :: a(9)
  a = 0
  !$omp target data map(a)
  !$omp target
  a = 2
  !$omp end target
  !$omp target update to(a)
  print *, a  ! expect: stale-host-read
  !$omp end target data
end program
! ---
program p
  real :: a(9), b(9)
  a = 0
  !$omp target enter data map(to: a)
  call fill(a)
  !$omp target enter data map(to: a)  ! expect: ineffective-map
  !$omp target map(from: b)
  b = a
  !$omp end target
contains
  subroutine fill(x)
    real, intent(out) :: x(:)
    x = 4
  end subroutine
end program
! ---
program p
  real :: a(9)
  a = 0
  !$omp target enter data map(to: a)
  !$omp target enter data map(to: a)
  !$omp target
  a = 1
  !$omp end target
  !$omp target exit data map(from: a)  ! expect: ineffective-map
  print *, a
end program
! ---
! Only the interior is set, and all is copied back.
program p
  real :: a(9)
  a = 0
  !$omp target teams loop map(from: a)
  do i = 2, 8
    a(i) = 1
  end do
  print *, a(2:8)
  print *, a(1)  ! expect: uninitialized-device-read
end program
! ---
program p
  real :: a(9), t(9), s
  a = 0
  !$omp target data map(alloc: a, t)
  !$omp target teams loop
  do i = 1, 9
    call twice(a(i), t(i))
  end do
  !$omp target map(from: s)
  s = t(1)
  !$omp end target
  !$omp end target data
contains
  subroutine twice(x, y)
    y = 2*x  ! expect: uninitialized-device-read
  end subroutine
end program
! ---
program p
  real :: s
  s = 0
  !$omp target teams distribute parallel do reduction(+: s) map(from: s)  ! expect: uninitialized-device-read
  do i = 1, 9
    s = s + i
  end do
end program
! ---
! An unknown procedure may have set the device's copy, but it cannot fetch what a later kernel writes.
program p
  real :: a(9)
  !$omp target data map(alloc: a)
  call library(a)
  !$omp target
  a = a + 1
  !$omp end target
  print *, a  ! expect: stale-host-read
  !$omp end target data
end program
! ---
program p
  !$omp requires unified_shared_memory
  real :: a(9)
  !$omp target map(to: a)
  a = 1
  !$omp end target
  print *, a
end program
! ---
program p
  integer :: s, t
  s = 0
  !$omp target data map(tofrom: s)
  !$omp target
  t = 4
  call set(s, t)
  !$omp end target
  !$omp end target data
  t = 1
  print *, s, t
contains
  subroutine set(x, y)
    integer :: x, y
    x = y  ! expect: lost-scalar-write
  end subroutine
end program
! ---
real function dot(x)
  real :: x(999)
  dot = 0
  !$omp target
  !$omp teams distribute parallel do reduction(+: dot)  ! expect: lost-scalar-write
  do i = 1, 999
    dot = dot + x(i)
  end do
  !$omp end target
end function
! ---
program p
  real :: a(9), c
  !$omp target
  c = 2  ! expect: lost-scalar-write
  !$omp end target
  !$omp target map(from: a)
  a = c
  !$omp end target
end program
! ---
program p
  real :: a(9), b(9)
  a = 1
  !$omp target data map(to: a) map(alloc: b)
  associate (x => b)
    !$omp target
    x = a  ! expect: lost-device-write
    !$omp end target
  end associate
  !$omp end target data
  print *, b
end program
! ---
module m
  real :: dt = 1
  !$omp declare target(dt)
contains
  real function scaled(x)
    !$omp declare target
    scaled = dt*x  ! expect: stale-device-read
  end function
  subroutine configure()
    dt = 2
  end subroutine
end module
program p
  use m
  real :: a(9)
  call configure()
  !$omp target teams loop map(from: a)
  do i = 1, 9
    a(i) = scaled(1.0)
  end do
end program
! ---
module m
  implicit none
contains
  subroutine fill(a)
    real :: a(9)
    integer :: i
    !$omp target teams loop map(present, alloc: a)
    do i = 1, 9
      a(i) = a(i) + i
    end do
  end subroutine
  subroutine forgets_the_update()
    real :: a(9)
    a = 0
    !$omp target data map(a)
    call fill(a)
    print *, a(1)  ! expect: stale-host-read
    !$omp target update from(present: a)
    print *, a(1)
    !$omp end target data
  end subroutine
  subroutine mapped_by_a_caller(a)
    real :: a(9)
    call fill(a)
    print *, a(1)  ! expect: stale-host-read
  end subroutine
end module
