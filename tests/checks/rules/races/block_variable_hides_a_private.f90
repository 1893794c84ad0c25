! A variable of a block hides the private one.
subroutine s(a)
  real :: a(9), t
  !$omp target teams distribute parallel do private(t)
  do i = 1, 9
    block
      real :: t
      t = a(i)
    end block
    a(i) = t  ! expect: uninitialized-private
  end do
end
