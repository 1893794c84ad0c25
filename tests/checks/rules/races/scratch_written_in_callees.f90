module m
  real :: scratch
  !$omp declare target(scratch)
contains
  subroutine fill(w, i)
    real :: w(3)
    w = i
  end subroutine
  subroutine put(a, i)
    real :: a(:)
    scratch = 2*i
    a(i) = scratch
  end subroutine
  subroutine s(a, b, n)
    real :: a(n), b(n), w(3)
    !$omp target teams loop
    do i = 1, n
      call fill(w, i)  ! expect: data-race
      b(i) = sum(w)
      call put(a, i)  ! expect: data-race
    end do
  end subroutine
end module
