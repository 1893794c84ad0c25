! The first three programs are correct, and close to mistakes.
program t1
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), i, s, idx(n), m
  a = 1
  !$omp target map(tofrom: a)
  do i = 2, n
    a(i) = a(i) + a(i - 1)
  end do
  !$omp end target
  !$omp target teams distribute parallel do map(from: b) lastprivate(s)
  do i = 1, n
    s = i
    b(i) = s
  end do
  print *, s, b
  m = 0
  !$omp target teams distribute parallel do map(tofrom: m)
  do i = 1, n
    !$omp atomic compare
    if (a(i) > m) m = a(i)
  end do
  print *, m
  !$omp target teams loop
  do i = 1, n
    if (i /= 1) a(i) = a(i) - a(1)
  end do
  !$omp target data map(alloc: b) map(tofrom: a)
  !$omp target teams distribute parallel do
  do i = 1, n/2
    b(i) = 1
    b(n + 1 - i) = 2
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = b(i)
  end do
  !$omp end target data
  !$omp target teams distribute parallel do map(from: b)
  do i = 1, n
    if (i == 1) then
      b(i) = 0
    else
      b(i) = a(i - 1)
    end if
  end do
  print *, b
  !$omp target teams distribute parallel do map(from: b)
  do i = 1, n, 2
    b(i) = 0
    b(i + 1) = 1
  end do
  print *, b
  !$omp target map(from: b)
  b(1) = 0
  b(n) = 0
  !$omp parallel do
  do i = 2, n - 1
    b(i) = 1
  end do
  !$omp end target
  print *, b
end program
! ---
program t2
  implicit none
  integer :: g(20, 20), i, j, s, t, flag
  integer, allocatable :: u(:), v(:), w(:)
  !$omp target data map(from: g)
  !$omp target teams loop collapse(2)
  do j = 2, 19
    do i = 2, 19
      g(i, j) = 1
    end do
  end do
  !$omp target teams loop
  do i = 1, 20
    g(i, 1) = 0
    g(i, 20) = 0
  end do
  !$omp target teams loop
  do i = 2, 19
    g(1, i) = 0
    g(20, i) = 0
  end do
  !$omp end target data
  print *, g
  allocate(u(9), v(9))
  u = 1
  !$omp target enter data map(to: u) map(alloc: v)
  do t = 1, 4
    if (mod(t, 2) == 1) then
      !$omp target
      v = u + 1
      !$omp end target
    else
      !$omp target
      u = v + 1
      !$omp end target
    end if
  end do
  !$omp target exit data map(from: u) map(delete: v)
  print *, u
  deallocate(v)
  s = 0
  !$omp target teams distribute reduction(+: s)
  do j = 1, 20
    !$omp parallel do reduction(+: s)
    do i = 1, 20
      s = s + g(i, j)
    end do
  end do
  !$omp target teams map(tofrom: s) reduction(+: s)
  !$omp distribute parallel do reduction(+: s)
  do j = 1, 20
    s = s + 1
  end do
  !$omp end target teams
  !$omp target teams loop reduction(+: s)
  do j = 1, 20
    !$omp loop reduction(+: s)
    do i = 1, 20
      s = s + g(i, j)
    end do
  end do
  !$omp target teams distribute parallel do reduction(+: u)
  do j = 1, 200
    u(mod(j, 9) + 1) = u(mod(j, 9) + 1) + 1
  end do
  !$omp target teams distribute parallel do simd reduction(+: s) private(t)
  do j = 1, 20
    t = j
    s = s + t
  end do
  print *, s, u
  !$omp parallel
  !$omp single
  !$omp target nowait depend(out: u)
  u = 1
  !$omp end target
  !$omp task depend(in: u)
  print *, u
  !$omp end task
  !$omp end single
  !$omp end parallel
  !$omp target map(g) nowait depend(out: g)
  g = 1
  !$omp end target
  !$omp taskwait depend(in: g)
  print *, g
end program
! ---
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
! ---
program f1
  implicit none
  integer :: a(100), b(100), i, j, t, k, n, s
  integer, allocatable :: u(:)
  a = 1
  n = 100
  !$omp target teams distribute parallel do map(to: a) map(from: b) private(t)
  do i = 1, 100
    do k = 1, 3
      t = t + a(i)  ! expect: uninitialized-private
    end do
    b(i) = t
  end do
  !$omp target teams distribute parallel do map(to: a) map(from: b) private(n)
  do i = 1, 100
    do k = 1, n  ! expect: uninitialized-private
      b(i) = k
    end do
  end do
  !$omp target map(from: b) private(s)
  b(1) = s  ! expect: uninitialized-private
  !$omp end target
  allocate(u(100))
  u = 0
  !$omp target enter data map(to: u)
  !$omp target teams loop
  do i = 1, 100
    u(i) = 1
  end do
  write (*, *) (u(i), i = 1, 100)  ! expect: stale-host-read
  !$omp target exit data map(from: u)
  !$omp target data map(to: a) map(from: b)
  do k = 1, 3
    do i = 1, 100
      a(i) = k
    end do
    !$omp target teams loop
    do i = 1, 100
      b(i) = a(i)  ! expect: stale-device-read
    end do
  end do
  !$omp end target data
  !$omp target data map(tofrom: a)
  !$omp target nowait
  a(1) = 1
  !$omp end target
  !$omp target update from(a)  ! expect: missing-wait
  !$omp taskwait
  !$omp end target data
  !$omp target teams distribute parallel do map(a) shared(k)
  do i = 1, 100
    do k = 1, 3  ! expect: data-race
      a(i) = a(i) + k
    end do
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 100
    a(1) = a(1) + b(i)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 100
    a((i + 1)/2) = a((i + 1)/2) + b(i)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 50
    a(2*i) = a(i)  ! expect: loop-carried-dependence
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 99
    b(i) = a(i + 1)
    a(i) = 0  ! expect: loop-carried-dependence
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 100
    if (i > 1) a(i) = a(i - 1)  ! expect: loop-carried-dependence
  end do
  !$omp target teams distribute parallel do map(a)
  do i = 1, 100
    if (i /= 1) then
      a(i) = a(i - 1)  ! expect: loop-carried-dependence
    end if
  end do
end program
! ---
module sv
contains
  subroutine tick(x)
    !$omp declare target
    integer :: x, n
    data n /0/
    logical :: first = .true.  ! expect: device-saved-local
    if (first) first = .false.
    x = 1
  end subroutine
  function vec(k) result(r)
    !$omp declare target
    integer :: r(k)
    r = 1
  end function
  subroutine app(f, x)
    !$omp declare target
    interface
      integer function f(x)
        integer :: x
      end function
    end interface
    integer :: x
    x = f(x)  ! expect: device-indirect-call
  end subroutine
  subroutine blk(n)
    integer :: n
    block
      real :: w(n)
      !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
    end block
  end subroutine
  subroutine st(a)
    integer :: a(9)
    character(20) :: s
    !$omp target
    write (s, *) a(1)  ! expect: device-io
    !$omp end target
  end subroutine
  subroutine grow(w, n)
    real, allocatable :: w(:), t(:)
    allocate(t(2*n))
    !$omp target enter data map(to: w)
    call move_alloc(from=t, to=w)  ! expect: freed-while-mapped
  end subroutine
  subroutine lp(a, n)
    real :: a(n), x
    !$omp target teams distribute parallel do
    do  ! expect: non-canonical-loop
    end do
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      m = j + 1  ! expect: data-race
      do i = 1, m  ! expect: non-canonical-loop
      end do
    end do
    !$omp target teams distribute parallel do
    do j = 1, n
      if (a(j) < 0) return  ! expect: non-canonical-loop
    end do
  end subroutine
end module
! ---
program sections_start_at_one
  type pair
    integer :: key
  end type
  type(pair) :: p(0:3)
  integer :: u(0:3, 2), i
  associate(column => u(:, 2), keys => p%key)
    !$omp target teams distribute parallel do
    do i = 1, 4
      column(i) = i
      keys(i) = i
    end do
  end associate
  associate(whole => u)
    !$omp target teams distribute parallel do map(whole(0:2, 1))
    do i = 0, 3
      whole(i, 1) = i  ! expect: map-out-of-bounds
    end do
  end associate
  print *, u, p
end program
