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
