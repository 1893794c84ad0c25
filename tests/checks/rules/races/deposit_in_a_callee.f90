module particles
contains
  subroutine deposit(grid, n, x, mass)
    !$omp declare target
    real :: grid(n), mass
    ic = 1 + int(x*n)
    if (ic < 1 .or. ic > n) return
    grid(ic) = grid(ic) + mass
  end subroutine
  subroutine deposit_atomically(grid, n, x, mass)
    !$omp declare target
    real :: grid(n), mass
    ic = 1 + int(x*n)
    !$omp atomic
    grid(ic) = grid(ic) + mass
  end subroutine
  subroutine wrong(pos, w, np, density, nc)
    real :: pos(np), w(np), density(nc)
    !$omp target teams loop
    do ip = 1, np
      call deposit(density, nc, pos(ip), w(ip))  ! expect: data-race
    end do
  end subroutine
  subroutine right(pos, w, np, density, nc)
    real :: pos(np), w(np), density(nc)
    !$omp target teams distribute parallel do
    do ip = 1, np
      call deposit_atomically(density, nc, pos(ip), w(ip))
    end do
  end subroutine
end module
