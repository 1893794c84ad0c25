subroutine work(x)
  real, save :: buffer(3)  ! expect: device-saved-local
  real :: table(2) = [1, 2]
  buffer = x
  x = buffer(1) + table(1)
end subroutine
subroutine s(a)
  real :: a(99)
  !$omp target teams loop
  do i = 1, 99
    call work(a(i))
  end do
end subroutine
