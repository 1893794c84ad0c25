! OpenMP on the host.
program host_threads
  use omp_lib
  implicit none
  integer :: seen(0:3), total, last, i, flag, mine, order(8), next, depth
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nest
  real(8) :: product

  call omp_set_num_threads(4)
  call omp_init_lock(lock)
  call omp_init_nest_lock(nest)
  total = 0
  flag = 0
  next = 0
  !$omp parallel private(mine, depth)
  seen(omp_get_thread_num()) = omp_get_thread_num() + 1
  !$omp barrier
  if (sum(seen) /= 10 .or. .not. omp_in_parallel()) stop 1
  ! Thread 0 goes on only if thread 3 really runs meanwhile.
  if (omp_get_thread_num() == 3) then
    !$omp atomic write
    flag = 1
  end if
  mine = 0
  do while (mine == 0)
    !$omp atomic read
    mine = flag
  end do
  do i = 1, 1000
    call omp_set_lock(lock)
    total = total + 1
    call omp_unset_lock(lock)
  end do
  call omp_set_nest_lock(nest)
  depth = omp_test_nest_lock(nest)
  call omp_unset_nest_lock(nest)
  call omp_unset_nest_lock(nest)
  if (depth /= 2) stop 2
  !$omp do ordered schedule(static, 1)
  do i = 1, 8
    !$omp ordered
    next = next + 1
    order(next) = i
    !$omp end ordered
  end do
  !$omp end parallel
  if (total /= 4000 .or. any(order /= [(i, i=1, 8)]) .or. omp_in_parallel()) stop 3

  product = 1
  !$omp parallel do reduction(*: product) lastprivate(last) num_threads(3)
  do i = 1, 10
    product = product*i
    last = i*omp_get_num_threads()
  end do
  if (product /= 3628800 .or. last /= 30) stop 4

  call omp_set_max_active_levels(2)
  total = 0
  !$omp parallel num_threads(2) reduction(+: total)
  !$omp parallel num_threads(3) reduction(+: total)
  total = total + 10*omp_get_ancestor_thread_num(1) + omp_get_team_size(2) + omp_get_team_size(3)
  !$omp end parallel
  !$omp end parallel
  if (total /= 30 + 6*2) stop 5

  total = 0
  !$omp teams num_teams(3) reduction(+: total)
  total = total + omp_get_team_num() + omp_get_num_teams()
  !$omp end teams
  if (total /= 12) stop 6

  !$omp parallel
  !$omp single
  do i = 0, 3
    !$omp task firstprivate(i)
    !$omp target map(from: seen(i:i))
    seen(i) = -i
    !$omp end target
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  if (any(seen /= [0, -1, -2, -3])) stop 7
  print '(a)', 'ok'
end program
