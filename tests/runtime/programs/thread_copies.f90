! threadprivate, copyin and copyprivate.
module per_thread
  implicit none
  type bag
    integer, allocatable :: items(:)
  end type
  integer :: counter = 7
  real, allocatable :: work(:)
  type(bag) :: kept
  !$omp threadprivate(counter, work, kept)
contains
  subroutine count_call()
    integer :: first, second
    common /shared_block/ first, second
    !$omp threadprivate(/shared_block/)
    counter = counter + second
  end subroutine

  subroutine orphaned(n, wrong)
    integer :: n, wrong, sized(n)
    sized = 0
    !$omp single
    sized = n
    !$omp end single copyprivate(sized)
    !$omp atomic
    wrong = wrong + count(sized /= n)
  end subroutine
end module

program thread_copies
  use omp_lib
  use per_thread
  implicit none
  integer :: wrong, first, second, mine, pair(2), seen(0:5)
  integer, pointer :: chosen
  integer, target :: aim
  character(3) :: word
  common /shared_block/ first, second
  !$omp threadprivate(/shared_block/)
  call omp_set_num_threads(3)
  wrong = 0
  counter = 100
  second = 2
  !$omp parallel copyin(/shared_block/) reduction(+: wrong)
  if (counter /= merge(100, 7, omp_get_thread_num() == 0) .or. allocated(work)) wrong = wrong + 1
  counter = omp_get_thread_num()
  call count_call()
  allocate (work(counter), source=0.0)
  !$omp end parallel
  if (wrong /= 0 .or. counter /= 2) stop 1

  work = [1, 2]
  kept = bag([4, 5, 6])
  !$omp parallel copyin(work, kept) reduction(+: wrong)
  if (counter /= omp_get_thread_num() + 2) wrong = wrong + 1
  if (size(work) /= 2 .or. sum(work) /= 3 .or. sum(kept%items) /= 15) wrong = wrong + 1
  !$omp barrier
  kept%items(1) = counter
  !$omp barrier
  if (kept%items(1) /= counter) wrong = wrong + 1
  !$omp end parallel
  if (wrong /= 0) stop 2

  !$omp parallel private(mine, word, chosen)
  !$omp single
  mine = 9
  word = 'abc'
  chosen => aim
  counter = -1
  work = [3, 4, 5]
  !$omp end single copyprivate(mine, word, chosen, counter, work)
  if (mine /= 9 .or. word /= 'abc' .or. .not. associated(chosen, aim) .or. counter /= -1 .or. sum(work) /= 12) stop 3
  call orphaned(4, wrong)
  !$omp end parallel
  if (wrong /= 0) stop 4

  call omp_set_max_active_levels(2)
  !$omp parallel num_threads(2) private(mine)
  mine = 3 * omp_get_thread_num()
  !$omp parallel
  counter = mine + omp_get_thread_num()
  !$omp barrier
  seen(mine + omp_get_thread_num()) = counter
  !$omp end parallel
  if (counter /= mine) stop 5
  !$omp end parallel
  if (any(seen /= [0, 1, 2, 3, 4, 5])) stop 6

  !$omp target parallel num_threads(4) private(pair) reduction(+: wrong)
  pair = 0
  !$omp single
  pair = [8, 9]
  !$omp end single copyprivate(pair)
  wrong = wrong + count(pair /= [8, 9])
  !$omp end target parallel
  if (wrong /= 0) stop 7
  print '(a)', 'ok'
end program
