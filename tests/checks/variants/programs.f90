! Whole programs in which the mistake is spread over a module, its callers, branches and loops.
module state
  integer, parameter :: n = 64
  integer :: u(n), flag
contains
  subroutine upload()
    !$omp target enter data map(to: u)
  end subroutine
  subroutine download()
    !$omp target exit data map(release: u)
  end subroutine
  subroutine bump()
    integer :: i
    !$omp target
    !$omp teams distribute parallel do
    do i = 1, n
      u(i) = u(i) + 1  ! expect: lost-device-write
    end do
    !$omp end target
  end subroutine
  subroutine raise()
    !$omp target
    flag = 1  ! expect: lost-scalar-write
    !$omp end target
  end subroutine
end module
program p
  use state
  u = 0
  call upload()
  do k = 1, 3
    call bump()
  end do
  call download()
  call raise()
  if (any(u /= 3) .or. flag /= 1) error stop
end program
! ---
! The loop's test reads a flag that the kernel cannot change.
program p
  real :: u(99), change
  logical :: done
  u = 1
  done = .false.
  !$omp target data map(u)
  do while (.not. done)
    !$omp target
    u(1) = u(1)/2
    if (u(1) < 0.1) done = .true.  ! expect: lost-scalar-write
    !$omp end target
  end do
  !$omp end target data
end program
! ---
program p
  real :: u(99), residual
  u = 1
  !$omp target data map(u, residual)
  do k = 1, 9
    residual = 0
    !$omp target update to(residual)
    !$omp target teams loop reduction(max: residual)
    do i = 1, 99
      residual = max(residual, u(i))
    end do
    if (residual < 1) exit  ! expect: stale-host-read
  end do
  !$omp end target data
end program
! ---
program p
  real, allocatable, target :: a(:)
  real, pointer :: q(:)
  allocate(a(9), q(9))
  a = 0
  q = 0
  !$omp target data map(a, q)
  !$omp target teams loop
  do i = 1, 9
    q(i) = i
    a(i) = i
  end do
  call check(q)
  !$omp end target data
contains
  subroutine check(x)
    real, intent(in) :: x(:)
    if (x(1) /= 1) error stop  ! expect: stale-host-read
  end subroutine
end program
! ---
! The swap on the host is not seen by the device.
program p
  real :: old(99), new(99)
  old = 1
  !$omp target data map(old, new)
  do k = 1, 9
    !$omp target teams loop
    do i = 2, 98
      new(i) = old(i - 1) + old(i + 1)  ! expect: stale-device-read
    end do
    !$omp target update from(new)
    old = new
  end do
  !$omp end target data
end program
! ---
program p
  type settings
    real :: dt
    real :: sum
  end type
  type(settings) :: s
  real :: a(9)
  s%dt = 1
  !$omp target data map(to: s) map(from: a)
  s%dt = 2
  !$omp target
  a = s%dt  ! expect: stale-device-read
  s%sum = 3  ! expect: lost-device-write
  !$omp end target
  !$omp end target data
  print *, s%sum
end program
! ---
! A read under a condition, of data that only this statement writes.
program p
  real :: y(99), x(99)
  y = 1
  x = 1
  !$omp target teams loop map(from: y)
  do i = 1, 99
    if (x(i) > 0) y(i) = y(i) + 1  ! expect: uninitialized-device-read
  end do
end program
! ---
program p
  real :: y(99), z(99)
  y = 1
  !$omp target data map(from: y, z)
  !$omp target teams loop
  do i = 1, 50
    y(i) = 2
  end do
  !$omp target teams loop
  do i = 1, 99
    z(i) = y(i)  ! expect: uninitialized-device-read
  end do
  !$omp end target data
end program
! ---
! A helper maps a local array, and nothing unmaps it.
module m
contains
  subroutine upload(x)
    real :: x(:)
    !$omp target enter data map(to: x)  ! expect: unbalanced-map
  end subroutine
  subroutine work(n)
    real, allocatable :: t(:)
    allocate(t(n))
    t = 0
    call upload(t)
  end subroutine
end module
! ---
module m
  real, allocatable :: table(:)
  !$omp declare target(table)
end module
program p
  use m
  real :: r(9)
  allocate(table(9))
  table = 1
  !$omp target enter data map(to: table)
  table = 2
  !$omp target teams loop map(from: r)
  do i = 1, 9
    r(i) = table(i)  ! expect: stale-device-read
  end do
  !$omp target exit data map(delete: table)
end program
! ---
! A section of each column is mapped, used and copied back in turn.
program p
  real :: g(99, 4)
  g = 0
  do k = 1, 4
    !$omp target teams loop map(g(:, k)) nowait
    do i = 1, 99
      g(i, k) = g(i, k) + k
    end do
  end do
  !$omp taskwait
  !$omp target enter data map(to: g(:, 1))
  !$omp target enter data map(to: g(:, 2))
  !$omp target exit data map(from: g(:, 1))
  !$omp target exit data map(from: g(:, 2))
  print *, g
end program
! ---
program p
  real :: a(99)
  integer :: lo, hi
  a = 0
  lo = 10
  hi = 20
  !$omp target map(a(lo:hi))
  a(lo - 1) = 1  ! expect: map-out-of-bounds
  !$omp end target
  !$omp target map(a(1:50))
  a(1:50) = 1
  !$omp end target
end program
! ---
subroutine s(a, lo, hi, n)
  integer :: hi
  real :: a(n)
  !$omp target data map(a(lo:hi))
  !$omp target teams loop
  do i = lo, hi + 1, 1
    a(i) = 0  ! expect: map-out-of-bounds
  end do
  !$omp end target data
end subroutine
! ---
program p
  real :: a(100)
  a = 0
  !$omp target teams loop map(a(1:50))
  do i = 1, 50
    a(2*i) = 1  ! expect: map-out-of-bounds
  end do
end program
! ---
program p
  real :: a(100)
  a = 0
  !$omp target teams loop map(a(1:50))
  do i = 1, 100, 2
    a(i) = 1  ! expect: map-out-of-bounds
  end do
end program
! ---
subroutine s(p, n)
  type particle
    real :: x, y
  end type
  type(particle) :: p(n)
  real :: g(9, 9)
  !$omp target enter data map(to: p(:)%x)  ! expect: noncontiguous-map
  !$omp target data map(g(1:4, 1:4))  ! expect: noncontiguous-map
  !$omp end target data
end subroutine
! ---
module aliases
  integer :: global(4), total
contains
  subroutine first(part, n, whole)
    integer :: n, part(n), whole(4)
    !$omp target map(to: part, whole) map(from: total)
    total = whole(4) + sum(part)
    !$omp end target
  end subroutine
  subroutine last(part)
    integer :: part(1)
    !$omp target map(to: part, global) map(from: total)
    total = global(4) + part(1)
    !$omp end target
  end subroutine
end module
program main
  use aliases
  integer :: own(4)
  own = 1; global = 3
  call first(own, 0, own)
  call last(global)
  print *, total
end program
