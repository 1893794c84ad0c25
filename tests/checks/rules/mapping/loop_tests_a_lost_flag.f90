! The loop's test reads a flag that the kernel cannot change.
program p
  real :: u(99), change
  logical :: done
  u = 1
  done = .false.
  !$omp target data map(u)
  do while (.not. done)
    !$omp target
    u(1) = u(1)/2
    if (u(1) < 0.1) done = .true.  ! expect: lost-scalar-write
    !$omp end target
  end do
  !$omp end target data
end program
