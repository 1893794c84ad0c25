! Reference counts, `always`, `delete`, sections, descriptors, `declare target` variables and `if`.
module resident
  implicit none
  integer :: table(3) = [1, 2, 3], unused = 4
  integer, allocatable :: grown(:)
  !$omp declare target(table, unused, grown)
contains
  integer function looked_up(i)
    !$omp declare target
    integer, intent(in) :: i
    looked_up = table(i) + grown(i)
  end function

  subroutine enter(x)
    integer :: x(:, :)
    !$omp target enter data map(to: x)
  end subroutine

  subroutine double(x)
    integer :: x(:, :)
    !$omp target
    x = 2*x
    !$omp end target
  end subroutine

  subroutine leave(x)
    integer :: x(:, :)
    !$omp target exit data map(from: x)
  end subroutine

  subroutine add(x, n, extra)
    integer :: x(*), n
    integer, optional :: extra(2)
    !$omp target
    x(n) = x(n) + 1
    if (present(extra)) x(n) = x(n) + extra(2)
    !$omp end target
  end subroutine
end module

program data_environment
  use resident
  use omp_lib
  implicit none
  integer :: a(6), grid(4, 3), k, i
  integer, allocatable :: heap(:), never(:)
  integer, target :: pointee(9)
  integer, pointer :: p(:)
  logical :: on_host

  a = 1
  !$omp target map(alloc: a) map(from: k)
  k = a(3)
  !$omp end target
  if (k == 1) stop 1

  !$omp target enter data map(to: a)
  a = 2
  !$omp target enter data map(to: a)
  !$omp target exit data map(from: a)
  if (any(a /= 2)) stop 2
  !$omp target map(always, to: a(2:3))
  a = a + 10
  !$omp end target
  !$omp target exit data map(from: a)
  if (any(a /= [11, 12, 12, 11, 11, 11])) stop 3

  !$omp target enter data map(to: a)
  !$omp target enter data map(to: a)
  !$omp target exit data map(delete: a)
  a = 7
  !$omp target update from(a)
  if (any(a /= 7)) stop 4

  !$omp target data map(tofrom: a(3:4))
  !$omp target
  a(4) = 0
  !$omp end target
  !$omp end target data
  if (any(a /= [7, 7, 7, 0, 7, 7])) stop 5

  grid = 1
  call enter(grid)
  grid = 5
  call double(grid)
  !$omp target update from(grid(2:3, 2:3))
  if (sum(grid) /= 8*5 + 4*2 .or. grid(4, 2) /= 5 .or. grid(3, 3) /= 2) stop 6
  call leave(grid)
  if (any(grid /= 2)) stop 7

  pointee = [(i, i=1, 9)]
  p => pointee(8:2:-3)
  allocate (heap(-1:1), source=3)
  !$omp target map(from: on_host)
  heap(-1) = p(1) + 10*p(3)
  on_host = allocated(never)
  !$omp end target
  if (heap(-1) /= 28 .or. on_host .or. lbound(heap, 1) /= -1) stop 8

  grown = [10, 20, 30]
  !$omp target enter data map(to: grown)
  table = 0
  !$omp target update to(table(3:3))
  !$omp target map(from: k)
  k = looked_up(2) + 100*looked_up(3)
  !$omp end target
  if (k /= 3022) stop 9
  unused = 0
  !$omp target update from(unused)
  if (unused /= 4) stop 10

  do i = 0, 1
    a = 1
    heap = 1
    !$omp target if(i == 1) firstprivate(a, heap) map(from: on_host, k)
    on_host = omp_is_initial_device()
    a = a + 1
    heap(:) = heap + 2
    k = sum(a) + sum(heap)
    !$omp end target
    if ((on_host .neqv. i == 0) .or. k /= 21 .or. any(a /= 1) .or. any(heap /= 1)) stop 11
  end do

  !$omp target data map(a)
  call add(a, 2)
  call add(a, 3, [0, 5])
  !$omp end target data
  if (any(a(1:3) /= [1, 2, 7])) stop 12

  !$omp target nowait depend(out: a) map(from: a)
  a = 3
  !$omp end target
  !$omp target nowait depend(inout: a)
  a = a*a
  !$omp end target
  !$omp taskwait
  if (any(a /= 9)) stop 13
  print '(a)', 'ok'
end program
