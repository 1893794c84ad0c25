! A team behaves as if one thread ran its sequential code, and its threads share its variables.
module team_order
  use omp_lib
  implicit none
contains
  subroutine count_in(total, lock)
    !$omp declare target
    integer :: total
    integer(omp_lock_kind) :: lock
    do while (.not. omp_test_lock(lock))
    end do
    total = total + 1
    call omp_unset_lock(lock)
  end
end

program main
  use team_order
  implicit none
  integer, parameter :: n = 64
  real :: a(n, 4), pivot
  integer :: i, k, again, ticket, seen(8, 2), threads(2), asked(2)
  integer(omp_lock_kind) :: locks(2)

  do again = 1, 50
    a = 2
    !$omp target teams num_teams(4) thread_limit(8) private(k, pivot)
    k = omp_get_team_num() + 1
    pivot = a(1, k)
    !$omp parallel do
    do i = 1, n
      a(i, k) = a(i, k)/pivot
    end do
    !$omp end target teams
    if (any(a /= 1)) error stop 1

    ! Even a thread that is not asked for reads how many are.
    asked = 2
    seen = 0
    !$omp target teams num_teams(2) thread_limit(8) private(k)
    k = omp_get_team_num() + 1
    !$omp parallel num_threads(asked(k))
    seen(omp_get_thread_num() + 1, k) = 1
    if (omp_get_thread_num() == 0) asked(k) = 8
    !$omp end parallel
    !$omp end target teams
    if (any(seen(3:, :) /= 0)) error stop 2
  end do

  call omp_init_lock(locks(1))
  call omp_init_lock(locks(2))
  seen = 0
  !$omp target teams num_teams(2) thread_limit(27) private(k, ticket)
  k = omp_get_team_num() + 1
  ticket = 0
  !$omp parallel num_threads(8)
  call omp_set_lock(locks(k))
  ticket = ticket + 1
  seen(ticket, k) = 1
  threads(k) = omp_get_num_threads()
  call omp_unset_lock(locks(k))
  !$omp end parallel
  !$omp end target teams
  if (any(sum(seen, 1) /= threads)) error stop 3

  ! The lock is taken in a procedure.
  seen = 0
  !$omp target teams num_teams(2) thread_limit(27) private(k, ticket)
  k = omp_get_team_num() + 1
  ticket = 0
  !$omp parallel num_threads(8)
  call count_in(ticket, locks(k))
  call omp_set_lock(locks(k))
  seen(1, k) = max(seen(1, k), ticket)
  threads(k) = omp_get_num_threads()
  call omp_unset_lock(locks(k))
  !$omp end parallel
  !$omp end target teams
  if (any(seen(1, :) /= threads)) error stop 4
  print '(a)', 'ok'
end
