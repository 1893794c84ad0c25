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
! ---
program p
  real :: u(999), c(999), seen(999)
  u = 0
  c = 1
  do k = 1, 99
    call step(u, c, seen)
    c(1) = seen(1)
  end do
end program
subroutine step(u, c, seen)
  real :: u(999), c(999), seen(999)
  !$omp target teams loop map(to: c) map(u, seen)  ! expect: transfer-in-loop
  do i = 1, 999
    u(i) = u(i) + c(i)
    seen(i) = u(i)
  end do
end subroutine
! ---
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
