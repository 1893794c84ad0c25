! Conditions that belong together.
subroutine s(a, gpu, steps)
  real :: a(9)
  logical :: gpu
  integer :: step, steps
  !$omp target data map(a)
  do step = 1, steps
    if (gpu) then
      !$omp target
      a = a + 1
      !$omp end target
    end if
    if (.not. gpu) print *, a(1)
    if (step == steps) then
      !$omp target update from(a)
    end if
  end do
  print *, a
  !$omp end target data
end subroutine
