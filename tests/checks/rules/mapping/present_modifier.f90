module m
  implicit none
contains
  subroutine fill(a)
    real :: a(9)
    integer :: i
    !$omp target teams loop map(present, alloc: a)
    do i = 1, 9
      a(i) = a(i) + i
    end do
  end subroutine
  subroutine forgets_the_update()
    real :: a(9)
    a = 0
    !$omp target data map(a)
    call fill(a)
    print *, a(1)  ! expect: stale-host-read
    !$omp target update from(present: a)
    print *, a(1)
    !$omp end target data
  end subroutine
  subroutine mapped_by_a_caller(a)
    real :: a(9)
    call fill(a)
    print *, a(1)  ! expect: stale-host-read
  end subroutine
end module
