module physics
contains
  subroutine column(q, levels, work, total)
    !$omp declare target
    real :: q(levels), work(levels)
    do k = 1, levels
      work(k) = q(k)**2
    end do
    total = sum(work)
  end subroutine
  subroutine wrong(q, depth, s, nk, nc)
    integer :: depth(nc)
    real :: q(nk, nc), s(nc), scratch(60)
    !$omp target teams loop
    do ic = 1, nc
      call column(q(:, ic), depth(ic), scratch, s(ic))  ! expect: data-race
    end do
  end subroutine
  subroutine right(q, depth, s, scratch, nk, nc)
    integer :: depth(nc)
    real :: q(nk, nc), s(nc), scratch(nk, nc)
    !$omp target teams loop
    do ic = 1, nc
      call column(q(:, ic), depth(ic), scratch(:, ic), s(ic))
    end do
  end subroutine
end module
