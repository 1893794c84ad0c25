! Writes a million reals, one at a time, in several ways. It prints the CPU seconds of each on standard error.
program output
  use iso_fortran_env, only: error_unit
  implicit none
  integer, parameter :: n = 1000000
  real(8), allocatable :: x(:)
  real(8) :: start
  integer :: i, unit

  x = [(sin(real(i, 8)) * 10.0d0**mod(i, 5), i = 1, n)]
  call begin('formatted', 'sequential')
  do i = 1, n
    write (unit, *) x(i)
  end do
  call finish('list-directed')
  call begin('formatted', 'sequential')
  do i = 1, n
    write (unit, '(es24.15)') x(i)
  end do
  call finish('es24.15')
  call begin('formatted', 'sequential')
  do i = 1, n
    write (unit, '(i8, 1x, f12.4)') i, x(i)
  end do
  call finish('i8,f12.4')
  call begin('formatted', 'sequential')
  write (unit, '(5e16.8)') (x(i) + 1, i = 1, n)
  call finish('implied-do')
  call begin('unformatted', 'sequential')
  do i = 1, n
    write (unit) x(i)
  end do
  call finish('unformatted')
  call begin('unformatted', 'stream')
  do i = 1, n
    write (unit) x(i)
  end do
  call finish('stream')
  call cpu_time(start)
  do i = 1, n
    print *, x(i)
  end do
  call report('print')

contains

  subroutine begin(form, access)
    character(*), intent(in) :: form, access
    open (newunit=unit, status='scratch', form=form, access=access)
    call cpu_time(start)
  end subroutine

  subroutine finish(name)
    character(*), intent(in) :: name
    flush (unit)
    call report(name)
    close (unit)
  end subroutine

  subroutine report(name)
    character(*), intent(in) :: name
    real(8) :: now
    call cpu_time(now)
    write (error_unit, '(a, 1x, f0.4)') name, now - start
  end subroutine
end program
