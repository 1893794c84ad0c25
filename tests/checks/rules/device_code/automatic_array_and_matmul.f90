subroutine s(a, m, r)
  real :: a(3, 3, 99), r(3, 99)
  !$omp target teams loop
  do i = 1, 99
    block
      real :: work(m), fixed(3)
      fixed = reshape([1, 2, 3], [3])
      work = 0  ! expect: device-allocation
      r(:, i) = matmul(a(:, :, i), fixed)  ! expect: device-runtime-call
    end block
  end do
end subroutine
