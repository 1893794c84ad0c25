subroutine s(a, n)
  real :: a(n, n)
  !$omp target teams distribute parallel do
  do j = 1, n
    do i = 1, n
      a(i, j) = 0  ! expect: uncoalesced-access
    end do
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    do j = 1, n
      a(i, j) = 0
    end do
  end do
  !$omp target parallel do  ! expect: idle-threads
  do i = 1, n
    a(i, 1) = 0
  end do
  !$omp target teams loop  ! expect: idle-threads
  do i = 1, 4
    do j = 1, n
      a(i, j) = 0
    end do
  end do
end subroutine
