subroutine s(a, n, w)
  real :: a(n), w(n)
  integer, parameter :: none = 0
  logical :: ok
  !$omp target exit data map(to: a)  ! expect: invalid-clause
  !$omp target update  ! expect: invalid-clause
  !$omp target data map(delete: w)  ! expect: invalid-clause
  !$omp end target data
  !$omp target teams distribute schedule(static)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target teams loop num_teams(none)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target teams loop collapse(1) collapse(1)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target teams loop private(t) reduction(+: t)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target teams loop reduction(+: ok)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target parallel do shared(i)  ! expect: invalid-clause
  do i = 1, 9
  end do
  !$omp target parallel do firstprivate(t) lastprivate(t) if(target: n > 1) if(parallel: n > 2) nowait
  do i = 1, 9
  end do
end subroutine
! ---
subroutine s(a)
  real :: a(9, 9)
  !$omp target teams
  !$omp barrier  ! expect: invalid-nesting
  !$omp distribute
  do j = 1, 9
    !$omp distribute  ! expect: invalid-nesting
    do i = 1, 9
    end do
  end do
  !$omp end target teams
  !$omp target parallel do
  do j = 1, 9
    call wait()
  end do
  !$omp target simd
  do j = 1, 9
    !$omp parallel  ! expect: invalid-nesting
    !$omp end parallel
  end do
  !$omp target data map(a)
  if (a(1, 1) > 0) return  ! expect: invalid-nesting
  !$omp end target data
end subroutine
subroutine wait()
  !$omp barrier  ! expect: invalid-nesting
end subroutine
! ---
subroutine s(a, go)
  real :: a(9)
  logical :: go
  !$omp target
  if (go) then  ! expect: teams-not-alone
    !$omp teams
    !$omp end teams
  end if
  !$omp end target
  !$omp target
  !$omp teams
  !$omp end teams
  !$omp teams  ! expect: teams-not-alone
  !$omp end teams
  !$omp end target
end subroutine
! ---
subroutine s(a, n, last)
  real :: a(n, n)
  integer :: last(n)
  !$omp target teams loop collapse(2)
  rows: do j = 1, n
    do i = 1, n
      if (a(i, j) < 0) cycle rows  ! expect: non-canonical-loop
      if (a(i, j) > 0) cycle
    end do
  end do rows
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, last(j)  ! expect: non-canonical-loop
    end do
  end do
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = j, 2*j + n
      if (a(i, j) > 0) go to 10
      if (a(i, j) < 0) go to 20  ! expect: non-canonical-loop
10    continue
    end do
  end do
20 continue
  !$omp target teams loop collapse(2)  ! expect: collapse-depth
  do j = 1, n
    do i = 1, n
    end do
    do i = 1, n
    end do
  end do
  !$omp target teams loop collapse(2) private(t)
  do j = 1, n
    t = j
    do i = 1, n
      a(i, j) = t
    end do
  end do
end subroutine
! ---
subroutine s(a, b, n, c)
  real :: a(n)
  real, allocatable :: b(:)
  integer, parameter :: two = 2
  !$omp target teams default(none) shared(a, n)
  !$omp distribute parallel do
  do i = 1, n
    do k = 1, two
      a(i) = c  ! expect: default-none
    end do
  end do
  !$omp end target teams
  !$omp target teams loop defaultmap(none: allocatable)
  do i = 1, n
    a(i) = b(i)  ! expect: default-none
  end do
  !$omp target teams loop defaultmap(none) map(a)
  do i = 1, n  ! expect: default-none
    a(i) = 0
  end do
end subroutine
! ---
module m
  !$omp requires reverse_offload
contains
  subroutine s(x)
    use omp_lib
    !$omp target map(x)
    !$omp target device(ancestor: 1) nowait  ! expect: reverse-offload-restriction, reverse-offload
    print *, omp_get_thread_num()  ! expect: reverse-offload-restriction
    !$omp end target
    !$omp end target
  end subroutine
end module
! ---
module m
  implicit none
contains
  subroutine s(x)
    real :: x
    !$omp declare target
    !$omp target device(ancestor: 1) map(x)  ! expect: reverse-offload-requires
    x = 1
    !$omp end target
  end subroutine
end module
! ---
subroutine s(a)
  real :: a(9)
  !omp target update to(a)  ! expect: ignored-directive
  !$opm target update to(a)  ! expect: ignored-directive
  !$omptarget update to(a)  ! expect: ignored-directive
  !omp is what the directives above should start with
  !!$omp target update to(a)
  ! !$omp target update to(a)
  !$omp target update to(a)
  !$omp& if(.true.)  ! expect: ignored-directive
end subroutine
! ---
subroutine s(x, t)
  integer :: x(9), t, i
  !$omp target teams loop reduction(+: t) reduction(max: t)  ! expect: invalid-clause
  do i = 1, 9
    t = t + x(i)
  end do
end subroutine
! ---
subroutine s(x)
  integer :: x(9), i, j
  !$omp target teams distribute parallel do
  do i = 1, 9
    x(i) = 0
    block
      integer :: i
      i = 3
    end block
  end do
  do concurrent (i = 1:9)
    !$omp simd private(i)
    do j = 1, 2
    end do
  end do
end subroutine
