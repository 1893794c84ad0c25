subroutine lost(a, n, s, t, u)
  integer :: n, k, s, t, u, a(n)
  !$omp target firstprivate(s)
  !$omp parallel do reduction(+: s)
  do k = 1, n
    s = s + a(k)  ! expect: missing-reduction
  end do
  !$omp end target
  !$omp target firstprivate(s)
  !$omp parallel do reduction(+: s)
  do k = 1, n
    s = s + a(k)
  end do
  a(1) = s
  !$omp end target
  !$omp target teams distribute parallel do default(firstprivate) shared(a)
  do k = 1, n
    t = t + a(k)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do firstprivate(u)
  do k = 1, n
    if (a(k) > u) u = a(k)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do firstprivate(u)
  do k = 1, n
    if (a(k) > u) u = a(k)
    a(k) = u
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    s = s*1.5  ! expect: data-race
  end do
end subroutine
