! Arrays of which only a section is present, and sections that have gaps.
program sections
  implicit none
  !$omp requires reverse_offload
  type pair
    integer :: x, y
  end type
  type(pair) :: pairs(3)
  integer :: fixed(4, 4)
  integer, allocatable :: heap(:)
  integer, pointer :: linked(:)

  allocate (heap(5), linked(5), source=0)
  !$omp target data map(heap(3:4), linked(3:4))
  !$omp target
  heap(3:4) = 1
  linked(3:4) = 2
  !$omp end target
  !$omp end target data
  if (any(heap /= [0, 0, 1, 1, 0]) .or. any(linked /= 2*heap)) stop 1

  fixed = 0
  call third_column(fixed)
  if (any(fixed(:, 3) /= 7) .or. sum(fixed) /= 28) stop 2

  fixed = 1
  call add_one(fixed(1:2, :), fixed(3:4, :))
  if (any(fixed(1:2, :) /= 2) .or. any(fixed(3:4, :) /= 1)) stop 3

  fixed = 0
  call number(fixed(2, 4:1:-1))
  if (any(fixed(2, :) /= [4, 3, 2, 1]) .or. sum(fixed) /= 10) stop 4
  pairs = pair(8, 9)
  call number(pairs%y)
  if (any(pairs%x /= 8) .or. any(pairs%y /= [1, 2, 3])) stop 5

  !$omp target map(from: fixed(2:3, 2:3))  ! omp-lsp: ignore[noncontiguous-map]
  fixed(2:3, 2:3) = 5
  !$omp end target
  if (sum(fixed) /= 25) stop 6

  !$omp target
  fixed = 1
  !$omp target device(ancestor: 1) map(always, from: fixed(2:3, 2:3))  ! omp-lsp: ignore[noncontiguous-map]
  fixed(2:3, 2:3) = 0
  !$omp end target
  !$omp end target
  if (sum(fixed) /= 12) stop 7
  print '(a)', 'ok'
contains
  subroutine third_column(a)
    integer :: a(4, *)
    !$omp target data map(a(:, 2:3))
    !$omp target
    a(:, 3) = 7
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine add_one(to, from)
    integer :: to(:, :), from(:, :)
    !$omp target map(from: to) map(to: from)
    to = from + 1
    !$omp end target
  end subroutine

  subroutine number(a)
    integer :: a(:), i
    !$omp target teams distribute parallel do map(from: a)
    do i = 1, size(a)
      a(i) = i
    end do
  end subroutine
end program
