module helpers
  implicit none
contains
  integer function counted()
    !$omp declare target
    integer :: calls = 0
    calls = calls + 1 ! expect: device-saved-local
    counted = calls
  end function

  subroutine add_to(x)
    !$omp declare target
    real :: x
    x = x + 1 ! expect: missing-reduction
  end subroutine

  subroutine twice(x, y)
    !$omp declare target
    real :: x, y
    y = 2*x ! expect: uninitialized-private
  end subroutine
end module

program main
  use helpers
  use omp_lib
  implicit none
  integer, parameter :: n = 40
  real, target :: a(n), b(n), grid(3, n)
  real :: work(3), own(3), s, t, shared_sum
  real, pointer :: column(:)
  integer :: i, j, bins(4), flag
  a = [(i, i = 1, n)]; b = 0; s = 0; t = 0; bins = 0; flag = 0; grid = 0; shared_sum = 0; work = 0
  column => grid(:, 1)

  !$omp target teams distribute parallel do
  do i = 2, n
    a(i) = a(i - 1) + 2 ! expect: loop-carried-dependence `a(2)`
  end do

  ! Only two neighbouring iterations collide, which any split into blocks gives to one thread.
  !$omp target teams distribute parallel do
  do i = 1, n
    b(merge(3, i, i == 4)) = i ! expect: data-race `b(3)`
  end do

  !$omp target teams loop map(tofrom: s)
  do i = 1, n
    s = s + a(i) ! expect: missing-reduction
    bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1 ! expect: data-race `atomic`
    work = a(i) ! expect: data-race `work(1)`
    t = a(i) ! expect: data-race all threads share `t`
    b(i) = t + counted()
  end do

  !$omp target parallel do
  do i = 1, n
    column => grid(:, i) ! expect: data-race `column`
    call add_to(shared_sum)
  end do

  !$omp target teams distribute parallel do map(tofrom: flag)
  do i = 1, n
    !$omp critical
    flag = flag + 1 ! expect: cross-team-critical
    !$omp end critical
  end do

  !$omp target teams distribute map(tofrom: s)
  do j = 1, 4
    !$omp parallel do reduction(+: s)
    do i = 1, n
      s = s + i ! expect: missing-reduction several teams combine
    end do
  end do

  !$omp target teams distribute num_teams(4)
  do i = 1, n
    if (omp_get_team_num() == 0) bins(1) = 0
    t = 0
    t = t + i ! expect: data-race all teams share `t`
    b(i) = t
  end do

  !$omp target parallel num_threads(4)
  b(omp_get_thread_num() + 1) = 5 ! expect: loop-carried-dependence
  a(omp_get_thread_num() + 1) = b(1)
  !$omp end target parallel

  !$omp target teams distribute parallel do private(t, own, s)
  do i = 1, n
    if (i == 1) t = 1
    own(1:2) = 0
    b(i) = t ! expect: uninitialized-private (39 times)
    b(i) = b(i) + own(3) ! expect: uninitialized-private `own(3)`
    call twice(s, b(i))
  end do

  !$omp target parallel num_threads(2) map(tofrom: flag)
  !$omp flush ! expect: not-checked
  !$omp end target parallel
end program
