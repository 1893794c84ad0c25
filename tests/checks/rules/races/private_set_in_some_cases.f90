subroutine s(a, n, w)
  real :: a(n), w(3)
  !$omp target teams distribute parallel do private(w, c)
  do i = 1, n
    select case (mod(i, 3))
    case (0)
      c = 1
    case (1)
      c = 2
    case default
      a(i) = 0
    end select
    a(i) = c*w(2)  ! expect: uninitialized-private
  end do
end subroutine
