subroutine s(x)
  integer :: x(9), i, j
  !$omp target teams distribute parallel do
  do i = 1, 9
    x(i) = 0
    block
      integer :: i
      i = 3
    end block
  end do
  do concurrent (i = 1:9)
    !$omp simd private(i)
    do j = 1, 2
    end do
  end do
end subroutine
