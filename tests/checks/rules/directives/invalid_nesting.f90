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
