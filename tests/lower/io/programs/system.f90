program system
  implicit none
  integer :: i, n, length, status, count4, rate4, largest4, values(10)
  integer(8) :: before, after, rate8
  integer, allocatable :: seed(:)
  real(8) :: rate, started, ended, x(20000), again(20000)
  real :: single(3, 2)
  real(16) :: quad
  character(5) :: word, zone
  character(8) :: date
  character(10) :: time
  character(200) :: command

  print *, command_argument_count()
  do i = 1, 4
    call get_command_argument(i, word, length, status)
    print *, word, length, sign(min(abs(status), 1), status)
  end do
  call get_command_argument(2, length=length, status=status)
  call getarg(1, word)
  call get_command(command)
  print *, length, status, word, trim(command(index(command, ' '):))
  call get_environment_variable('GREETING  ', word, length, status)
  print *, word, length, status
  call get_environment_variable('NO_SUCH_VARIABLE', value=word, status=status)
  print *, word, status
  call ask(length=length)
  print *, length

  call system_clock(count4, rate4, largest4)
  call system_clock(before, rate8)
  call cpu_time(started)
  print *, count4 >= 0, rate4, largest4, rate8

  call random_seed(size=n)
  allocate (seed(n))
  seed = 7
  call random_seed(put=seed)
  call random_number(x)
  call random_seed(get=seed)
  call random_number(again)
  print *, any(x == again), minval(x) >= 0, maxval(x) < 1
  print *, abs(sum(x) / size(x) - 0.5) < 0.02, abs(sum(x * again) / size(x) - 0.25) < 0.02
  call random_seed(put=seed)
  call random_number(x)
  print *, all(x == again)
  call random_seed()
  call random_number(x)
  print *, any(x == again)
  single = -1
  call random_number(single(2, :))
  call random_number(quad)
  print *, single >= 0 .and. single < 1, quad >= 0 .and. quad < 1

  call sleep(0)
  call system_clock(count=after, count_rate=rate)
  call cpu_time(ended)
  print *, after > before, rate, ended >= started

  values = -7
  call date_and_time(date, time, zone, values)
  write (command, '(i4, 5i2.2, ".", i3.3)') values(1:3), values(5:8)
  print *, command == date // time, zone, values(4), values(9:)
contains
  subroutine ask(value, length)
    character(3), optional :: value
    integer, optional :: length
    call get_environment_variable('GREETING', value, length)
  end subroutine
end program
