subroutine disagreeing(a, b, n, total, top)
  integer :: n, i
  real :: a(n), b(n), total, top
  !$acc data copyin(A(1:n)) &
  !$acc&     pcopy(b)
  !$omp target data map(to: a) map(to: b)  ! expect: openacc-mismatch
  !$omp target teams loop reduction(+: total)  ! expect: openacc-mismatch
  !$acc parallel loop reduction(+: total) reduction(max: top)
  do i = 1, n
    total = total + a(i)
  end do
  !$acc parallel loop reduction(max: top)
  !$omp target teams loop reduction(min: top)  ! expect: openacc-mismatch
  do i = 1, n
    top = min(top, b(i))
  end do
  !$acc end data
  !$omp end target data
end subroutine

subroutine agreeing(a, b, n, total)
  integer :: n, i
  real :: a(n), b(n), total
  !$acc enter data copyin(a) create(b)
  !$omp target enter data map(to: a)
  !$omp target enter data map(alloc: b)
  !$acc kernels present(a)
  !$omp target teams loop reduction(+: total) map(to: a)
  do i = 1, n
    total = total + a(i)
    b(i) = a(i)
  end do
  !$acc end kernels
#ifdef _OPENACC
  !$acc exit data copyout(a)
#endif
  !$acc exit data copyout(b)
  !$omp target exit data map(release: a) map(from: b)
end subroutine
