! A section of each column is mapped, used and copied back in turn.
program p
  real :: g(99, 4)
  g = 0
  do k = 1, 4
    !$omp target teams loop map(g(:, k)) nowait
    do i = 1, 99
      g(i, k) = g(i, k) + k
    end do
  end do
  !$omp taskwait
  !$omp target enter data map(to: g(:, 1))
  !$omp target enter data map(to: g(:, 2))
  !$omp target exit data map(from: g(:, 1))
  !$omp target exit data map(from: g(:, 2))
  print *, g
end program
