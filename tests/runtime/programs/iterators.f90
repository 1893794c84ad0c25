! An item with iterators stands for one item for each of their values, all mapped by the one construct.
module iterated
  implicit none
  type :: link
    integer :: tag = 0
    integer, pointer :: to => null()
    integer, allocatable :: row(:)
  end type
  type :: bare
    integer, pointer :: to(:)
  end type
contains
  subroutine odd_columns(m)
    integer :: m(:, :)
    !$omp target map(iterator(j = 1:size(m, 2):2), tofrom: m(:, j))
    m(:, 1) = 1
    m(:, 3) = 3
    !$omp end target
  end
end

program main
  use iterated
  use omp_lib
  use iso_c_binding
  implicit none
  type(link), target :: links(4)
  type(bare), allocatable :: grid(:, :)
  integer, target :: a(8), m(2, 4)
  integer :: i, j, it, n, total

  do i = 1, 4
    allocate (links(i)%to, source=i)
    links(i)%row = [(10*i, j = 1, i)]
  end do
  it = 77
  total = 0
  !$omp target map(to: links) map(iterator(it = 1:4), to: links(it)%to) map(tofrom: total)
  do i = 1, 4
    total = total + links(i)%to
    links(i)%to = 0
  end do
  !$omp end target
  if (total /= 10 .or. links(3)%to /= 3 .or. it /= 77) error stop 1

  ! Without the parent, backwards, and with bounds that depend on the iterator.
  !$omp target map(iterator(integer(8) :: it = 4:2:-2), tofrom: links(it)%to, links(it)%row(2:it))
  links(2)%to = links(4)%row(4)
  links(4)%row(2) = links(4)%to
  !$omp end target
  if (links(2)%to /= 40 .or. any(links(4)%row /= [40, 4, 40, 40])) error stop 2

  ! Two iterators, whose ranges are read once.
  allocate (grid(2, 0:2))
  do j = 0, 2
    do i = 1, 2
      allocate (grid(i, j)%to(3), source=i + j)
    end do
  end do
  n = 2
  !$omp target data map(iterator(i = 1:2, j = 0:n), tofrom: grid(i, j)%to)
  n = 0
  !$omp target map(iterator(i = 1:2, j = 0:2), present, alloc: grid(i, j)%to)
  grid(2, 2)%to = grid(1, 0)%to + grid(2, 1)%to + 5
  !$omp end target
  if (any(grid(2, 2)%to /= 4)) error stop 3
  !$omp end target data
  if (any(grid(2, 2)%to /= 9) .or. is_present(grid(2, 2)%to(1))) error stop 4

  ! Motion, an empty range, and one reference for a whole construct.
  a = 1
  !$omp target enter data map(to: a)
  a = 2
  !$omp target update to(iterator(it = 1:8:3): a(it))
  !$omp target update to(iterator(it = 1:n): a(it))
  a = 0
  !$omp target update from(iterator(it = 1:2): a(2*it - 1:2*it))
  if (any(a /= [2, 1, 1, 2, 0, 0, 0, 0])) error stop 5
  !$omp target exit data map(iterator(it = 6:7), from: a(it))
  if (any(a(5:) /= [0, 1, 2, 0]) .or. is_present(a(1))) error stop 6

  ! Only what is listed is present.
  !$omp target enter data map(iterator(it = 1:3:2), to: links(it)%to)
  if (.not. is_present(links(3)%to) .or. is_present(links(2)%to)) error stop 7
  links(3)%to = 0
  !$omp target update from(iterator(it = 3:3): links(it)%to)
  !$omp target exit data map(iterator(it = 1:3:2), delete: links(it)%to)
  if (links(3)%to /= 3 .or. is_present(links(3)%to)) error stop 8

  m = 0
  call odd_columns(m)
  if (any(m(2, :) /= [1, 0, 3, 0])) error stop 9

  !$omp task depend(out: a(2)) shared(a)
  a(2) = 5
  !$omp end task
  !$omp task depend(iterator(it = 1:8), in: a(it)) shared(a, total)
  total = a(2)
  !$omp end task
  !$omp taskwait
  if (total /= 5) error stop 10
  print '(a)', 'ok'
contains
  logical function is_present(x)
    integer, target :: x
    is_present = omp_target_is_present(c_loc(x), 0) /= 0
  end
end
