program p
  real :: u(99)
  !$omp target data map(u)
  outer: do
    do k = 1, 9
      !$omp target
      u = k
      !$omp end target
      if (is_done()) exit outer
    end do
    !$omp target update from(u)
  end do outer
  print *, u  ! expect: stale-host-read
  !$omp end target data
end program
