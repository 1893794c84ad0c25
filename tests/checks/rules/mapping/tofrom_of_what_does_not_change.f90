module steps
contains
  subroutine add(x, y, n)
    real :: x(n), y(n)
    !$omp target teams distribute parallel do map(x, y)
    do i = 1, n
      y(i) = y(i) + x(i)
    end do
  end subroutine

  subroutine double(v)
    !$omp declare target
    v = 2*v
  end subroutine
end module

program example
  use steps
  real :: x(100), y(100), unused(100), few(4)
  real, target :: t(100)
  real, pointer :: p(:)
  x = 1; y = 1; unused = 1; few = 1; t = 1
  !$omp target map(tofrom: x, y)  ! expect: needless-copy
  y(1) = size(x)
  !$omp end target
  !$omp target data map(y) &
  !$omp map(x) &  ! expect: needless-copy
  !$omp map(unused)  ! expect: needless-copy
  !$omp target map(x)
  y(1) = x(1)
  !$omp end target
  !$omp end target data
  ! Its callee's maps copy nothing.
  !$omp target data map(to: x) map(y)
  call add(x, y, 100)
  !$omp end target data
  ! Changed by a call, through a pointer or by code that cannot be seen; or small, or mapped by default.
  !$omp target map(x, few)
  call double(x(1))
  x(2) = few(1) + y(1)
  !$omp end target
  p => t
  !$omp target map(t)
  p(1) = t(2)
  !$omp end target
  !$omp target data map(x)
  !$omp target data use_device_addr(x)
  call library(x)
  !$omp end target data
  !$omp end target data
  print *, x, y, t
end
