subroutine often(w, m, n, s)
  integer :: n, m(n), j, k, t
  real :: w(n), s
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k == 1 .or. w(k) > 0) s = s + w(k)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (m(k) == k) s = s + w(k)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (.not. (k /= 1 .and. m(k) > 0)) s = s + w(k)  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(s) private(t)
  do k = 1, n
    t = m(k)
    if (t == k) s = s + 1  ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    do j = 1, n
      if (j == k) s = s + w(k)  ! expect: missing-reduction
    end do
  end do
  !$omp target teams distribute parallel do map(s) collapse(2)
  do k = 1, n
    do j = 1, n
      if (j == k) s = s + w(k)  ! expect: missing-reduction
    end do
  end do
end subroutine
