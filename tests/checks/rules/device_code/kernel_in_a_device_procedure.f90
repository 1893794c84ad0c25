module m
contains
  subroutine clear(a)
    real :: a(:)
    !$omp declare target
    !$omp target teams loop  ! expect: nested-target
    do i = 1, size(a)
      a(i) = 0
    end do
  end subroutine
  subroutine s(a)
    real :: a(:)
    !$omp target
    call clear(a)
    !$omp end target
  end subroutine
end module
