subroutine example(a, b, n, total)
  integer :: n, i, j
  real :: a(n), b(n, n), total, t, u
  u = 1
  !$omp target teams loop
  do concurrent (j=1:n, i=1:n, i /= j) reduce(+: total) local(t) local_init(u)
    t = b(i, j)
    u = u + t
    b(i, j) = u
    total = total + t
  end do
  !$omp target teams loop
  do concurrent (i=1:n, j=1:n)
    b(i, j) = 0  ! expect: uncoalesced-access
  end do
  !$omp target teams loop map(total)
  do concurrent (i=1:n)
    total = total + a(i)  ! expect: missing-reduction
  end do
  !$omp target  ! expect: serial-kernel
  do concurrent (i=1:n)
    a(i) = 2*a(i)
  end do
  !$omp end target
end
