module m
  real :: u(99), table(99)
  logical :: is_dirty, is_first = .true.
contains
  subroutine change
    u = 1
    is_dirty = .true.
  end subroutine
  subroutine step
    if (is_dirty) then
      !$omp target update to(u)
      is_dirty = .false.
    end if
    if (is_first) then
      !$omp target update to(table)
      is_first = .false.
    end if
    !$omp target
    u = u + table
    !$omp end target
  end subroutine
end module
program p
  use m
  !$omp target enter data map(alloc: u, table)
  call change
  do k = 1, n
    call step
    if (mod(k, 5) == 0) call change
  end do
end program
