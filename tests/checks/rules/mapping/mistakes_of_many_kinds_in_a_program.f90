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
