subroutine s(key, h, n)
  integer :: key(n), h(8)
  !$omp target teams loop
  do i = 1, n
    h(key(i)) = h(key(i)) + 1  ! expect: missing-reduction
  end do
end subroutine
