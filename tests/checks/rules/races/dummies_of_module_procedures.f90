! The dummies and the result of a module procedure are its own, and so its internal procedures' too.
module shapes
  interface
    module subroutine areas(n, r, a)
      real, intent(in) :: r(n)
      real, intent(out) :: a(n)
    end subroutine
    module subroutine one_area(radius, area)
      real, intent(in) :: radius
      real, intent(out) :: area
    end subroutine
    module function squared(x) result(y)
      real, intent(in) :: x
    end function
    module function doubled(x)
      real, value :: x
    end function
  end interface
end module
submodule (shapes) bodies
contains
  module procedure areas
    !$omp target teams distribute parallel do
    do i = 1, n
      call one_area(r(i), a(i))
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      call one_area(r(i), a(1))  ! expect: data-race
    end do
    !$omp target map(a(1:n))
    a(n + 1) = 0  ! expect: map-out-of-bounds
    !$omp end target
  end procedure
  module procedure one_area
    !$omp declare target
    area = squared(radius)*doubled(radius)
  end procedure
  module procedure squared
    !$omp declare target
    y = x
    y = y*x
  end procedure
  module procedure doubled
    !$omp declare target
    x = 2*x
    doubled = x
  end procedure
end submodule
