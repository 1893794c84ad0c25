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
