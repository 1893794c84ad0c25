module m
  real :: scratch
  !$omp declare target(scratch)
contains
  subroutine fill(w, i)
    real :: w(3)
    w = i  ! expect: data-race
  end subroutine
  subroutine put(a, i)
    real :: a(:)
    scratch = 2*i  ! expect: data-race
    a(i) = scratch
  end subroutine
  subroutine s(a, b, n)
    real :: a(n), b(n), w(3)
    !$omp target teams loop
    do i = 1, n
      call fill(w, i)
      b(i) = sum(w)
      call put(a, i)
    end do
  end subroutine
end module
