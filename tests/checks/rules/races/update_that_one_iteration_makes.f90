subroutine once(w, v, m, n, s)
  integer :: n, m(n), j, k, top
  real :: w(n), v(0:n, 2), s
  logical :: first, inner, odd
  first(j) = j == 1
  inner(j) = .not. (j >= n)
  odd(j) = mod(j, 2) == 1
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k >= size(w)) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k >= ubound(v, 1)) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k > size(v, 1) - 2) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (first(k)) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (.not. inner(k)) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k == m(1)) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (k == 1 .and. w(k) > 0) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, size(w)
    if (k >= n) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s) private(top)
  do k = 1, n
    top = m(2)
    if (k == top) s = s + w(k)
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    do j = 1, n
      if (j == k .and. j == 1) s = s + w(k)
    end do
  end do
  !$omp target teams distribute parallel do 
  do k = 1, n
    do j = 1, n
      if (m(j) == k) w(j) = w(j) + 1
    end do
  end do
  !$omp target teams distribute parallel do map(s)
  do k = 1, n
    if (odd(k)) s = s + w(k)  ! expect: missing-reduction
  end do
end subroutine
