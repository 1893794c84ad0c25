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
