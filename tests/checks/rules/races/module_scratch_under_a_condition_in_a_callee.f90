module microphysics
  real :: rates(4)
  !$omp declare target(rates)
contains
  subroutine shared_rates(q)
    !$omp declare target
    if (q > 1e-6) then
      rates = q*q
      q = q - sum(rates)
    end if
  end subroutine
  subroutine own_rates(q)
    !$omp declare target
    real :: rates(4)
    if (q > 1e-6) then
      rates = q*q
      q = q - sum(rates)
    end if
  end subroutine
  subroutine both(q, n)
    real :: q(n)
    !$omp target teams loop
    do i = 1, n
      call shared_rates(q(i))  ! expect: data-race
    end do
    !$omp target teams loop
    do i = 1, n
      call own_rates(q(i))
    end do
  end subroutine
end module
