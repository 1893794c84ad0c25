! metadirective and declare variant, and variables that are linked.
module versions
  use omp_lib
  implicit none
  logical, parameter :: tuned = .false.
  integer :: table(4) = 0
  integer, allocatable :: grown(:)
  !$omp declare target link(table, grown)
contains
  integer function version()
    !$omp declare variant(in_parallel) match(construct={parallel})
    !$omp declare variant(on_device) match(device={kind(nohost)})
    !$omp declare variant(in_teams) match(construct={teams}, device={kind(gpu)})
    !$omp declare variant(in_parallel) match(user={condition(score(99): tuned)})
    !$omp declare variant(in_parallel) match(implementation={vendor(score(99): ibm)})
    version = 0
  end function
  integer function in_parallel()
    in_parallel = 1
  end function
  integer function on_device()
    on_device = 2
  end function
  integer function in_teams()
    in_teams = 3
  end function

  integer function threads_used() result(threads)
    !$omp declare target
    threads = 0
    !$omp begin metadirective when(construct={target}: nothing) otherwise(parallel num_threads(3) reduction(+: threads))
    threads = threads + 1
    !$omp end metadirective
  end function

  subroutine touch()
    !$omp declare target
    table(1) = table(2) + grown(3)
  end subroutine
end module

program variants
  use versions
  implicit none
  integer :: got(4), i, j, way, threads(6), total
  logical :: on_host(6)
  got(1) = version()
  !$omp parallel num_threads(1)
  got(2) = version()
  !$omp end parallel
  !$omp target map(got)
  got(3) = version() + 10 * threads_used()
  !$omp end target
  !$omp target teams num_teams(1) map(got)
  got(4) = version()
  !$omp end target teams
  if (any(got /= [0, 1, 12, 3]) .or. threads_used() /= 3) stop 1

  do way = 1, 3
    total = 0
    !$omp metadirective when(user={condition(way == 1)}: parallel do num_threads(2) reduction(+: total)) &
    !$omp when(target_device={kind(gpu)}, user={condition(way == 2)}: target teams loop reduction(+: total))
    do i = 1, 6
      on_host(i) = omp_is_initial_device()
      threads(i) = omp_get_level()
      do j = 1, 6
        if (j > i) exit
        total = total + 1
      end do
    end do
    if (total /= 21 .or. any(on_host .eqv. way == 2) .or. any(threads /= merge(0, 1, way == 3))) stop 2
  end do

  do way = 1, 2
    !$omp target map(threads)
    !$omp metadirective when(user={condition(way == 1)}: parallel do) otherwise(simd)
    do i = 1, 6
      threads(i) = omp_get_level()
    end do
    !$omp end target
    if (any(threads /= 2 - way)) stop 3
  end do

  !$omp target map(threads)
  !$omp metadirective when(device={kind(gpu)}: teams distribute num_teams(2)) otherwise(parallel do)
  do i = 1, 6
    threads(i) = omp_get_num_teams()
  end do
  !$omp end target
  if (any(threads /= 2)) stop 4

  grown = [1, 2, 3]
  do way = 1, 2
    table = 5 * way
    if (omp_target_is_present(address_of(table), 0) /= 0) stop 5
    !$omp target data map(to: table, grown)
    !$omp target
    call touch()
    !$omp end target
    !$omp metadirective when(user={condition(way == 2)}: target update from(table))
    !$omp end target data
    if (table(1) /= merge(5, 13, way == 1)) stop 6
  end do
  print '(a)', 'ok'
contains
  function address_of(array)
    use iso_c_binding
    integer, target :: array(4)
    type(c_ptr) :: address_of
    address_of = c_loc(array)
  end function
end program
