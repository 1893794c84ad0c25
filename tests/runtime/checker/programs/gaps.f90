! A row has gaps, so it is copied in and out around a call.
program gaps
  real :: a(5, 2), fetched(2, 50), s
  complex :: z(2, 2)
  character(3) :: c(2, 2)
  character(20) :: line = '7 8'
  a = 0; z = 0; c = 'old'
  !$omp target data map(to: a, z, c)
  !$omp target map(from: fetched)
  a = 1; z = 1; c = 'new'; fetched = 1
  !$omp end target
  read (line, *) a(1, :)
  call set_first(a(2, :), 5.0)
  call set_first(a(3, :), 0.0)
  call set_others(z(1, :), c(1, :))
  if (a(1, 2) + a(2, 1) + a(3, 1) /= 13) error stop 1
  call add(a(4, :), s) ! expect: stale-host-read
  write (line, '(2f5.1)') a(5, :) ! expect: stale-host-read
  call double(fetched(1, :))
  !$omp target map(from: s)
  s = a(2, 2)
  s = s + a(2, 1) ! expect: stale-device-read `a(2, 1)`
  s = s + a(1, 2) ! expect: stale-device-read `a(1, 2)`
  !$omp end target
  !$omp end target data
contains
  subroutine set_first(x, first)
    real :: x(2), first
    x(1) = first
  end subroutine

  subroutine set_others(x, y)
    complex, intent(out) :: x(2)
    character(3), intent(out) :: y(2)
    x = 2; y = 'set'
  end subroutine

  subroutine add(x, total)
    real, intent(in) :: x(2)
    total = sum(x)
  end subroutine

  subroutine double(x)
    real :: x(50)
    x = 2*x
  end subroutine
end program
