subroutine wrong(history, nt, n)
  real :: history(nt, n)
  !$omp target teams loop
  do i = 1, n
    history(2:nt, i) = history(1:nt - 1, i)  ! expect: device-allocation
  end do
end subroutine
subroutine right(history, nt, n)
  real :: history(nt, n)
  !$omp target teams loop
  do i = 1, n
    history(:, i) = 2*history(:, i)
    history(1:2, i) = history(3:4, i)
  end do
end subroutine
