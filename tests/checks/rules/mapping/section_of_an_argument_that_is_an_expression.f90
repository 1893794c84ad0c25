! No caller can have mapped more of a temporary.
module smoothing
contains
  subroutine smooth(field, n, total)
    real, intent(in) :: field(n + 1)
    !$omp target teams distribute parallel do map(to: field(1:n)) map(tofrom: total) reduction(+: total)
    do i = 1, n
      total = total + field(i + 1) ! expect: map-out-of-bounds
    end do
  end subroutine
end module

program main
  use smoothing
  real :: field(9)
  field = 1
  total = 0
  call smooth(2 * field, 8, total)
  print *, total
end program
