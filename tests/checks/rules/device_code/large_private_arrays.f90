module columns
  type state
    real(8) :: v(8)
  end type
contains
  subroutine smooth(x, k)
    !$omp declare target
    real :: x, work(256)  ! expect: large-private-array
    real :: small(255)
    real, parameter :: table(1000) = 1
    integer :: k
    work = x
    small = x
    x = work(k) + small(k) + table(k)
  end subroutine

  subroutine example(a, k, n)
    integer :: n, i, j, k
    real :: a(1000, n), row(1000), bins(1000), unused(1000)
    type(state) :: states(16)
    !$omp target teams distribute parallel do private(unused) &
    !$omp private(states)  ! expect: large-private-array
    do j = 1, n
      states(k)%v = j
      a(1, j) = states(k)%v(1)
      call smooth(a(2, j), k)
    end do
    !$omp target teams distribute parallel do
    do j = 1, n
      block
        real :: own(300)
        own = a(:300, j)  ! expect: large-private-array
        a(1, j) = own(k)
      end block
    end do
    ! One copy for each team.
    !$omp target teams distribute private(row)
    do j = 1, n
      !$omp parallel do
      do i = 1, 1000
        row(i) = a(i, j)
      end do
      a(1, j) = row(k)
    end do
    !$omp target teams loop private(row)
    do j = 1, n
      !$omp loop
      do i = 1, 1000
        row(i) = a(i, j)
      end do
      a(1, j) = row(k)
    end do
    bins = 0
    !$omp target teams distribute parallel do reduction(+: bins)
    do j = 1, n
      bins(k) = bins(k) + 1
    end do
  end subroutine
end module
