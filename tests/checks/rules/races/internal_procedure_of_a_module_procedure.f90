module sh
  interface
    module subroutine one(x)
      !$omp declare target
      real :: x
    end subroutine
    module subroutine run(a, n, t)
      real :: a(n), t
    end subroutine
  end interface
end module
submodule (sh) b
contains
  module procedure one
    call inner
  contains
    subroutine inner
      x = 2*x
    end subroutine
  end procedure
  module procedure run
    !$omp target teams loop private(t)
    do i = 1, n
      t = a(i)
      call one(t)
      a(i) = t
    end do
  end procedure
end submodule
