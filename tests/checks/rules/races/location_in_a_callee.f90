module tracking
contains
  subroutine consider(value, k, top, at)
    !$omp declare target
    integer :: at
    if (value > top) then
      top = value
      at = k
    end if
  end subroutine
  subroutine first_only(value, k, first)
    !$omp declare target
    if (k > 1) return
    first = first + value
  end subroutine
  subroutine wrong(x, n, largest, place)
    real :: x(n), largest
    integer :: place
    !$omp target teams distribute parallel do reduction(max: largest) map(place)
    do i = 1, n
      call consider(x(i), i, largest, place)  ! expect: data-race
    end do
  end subroutine
  subroutine right(x, n, first)
    real :: x(n)
    !$omp target teams distribute parallel do map(first)
    do i = 1, n
      call first_only(x(i), i, first)
    end do
  end subroutine
end module
