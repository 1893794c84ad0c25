module m
  type t
    real, pointer :: v(:), w(:)
  end type
contains
  subroutine work(f)
    type(t) :: f
    !$omp target teams loop
    do i = 1, 9
      f%v(i) = f%w(i)  ! expect: unmapped-component
    end do
  end subroutine
end module
program p
  use m
  type(t) :: f
  real, target :: store(9)
  allocate(f%v(9))
  f%w => store
  !$omp target enter data map(to: f, f%v)
  call work(f)
end program
