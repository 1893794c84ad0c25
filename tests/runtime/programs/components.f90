! Components, pointer attachment, deep copies and mappers.
module shapes
  implicit none
  type leaf
    integer, allocatable :: v(:)
  end type
  type tree
    integer :: k, fixed(3)
    type(leaf), allocatable :: leaves(:)
    integer, pointer :: p(:), q(:)
  end type
  type view
    integer :: n, skipped
    integer, pointer :: data(:)
  end type
  !$omp declare mapper(view :: w) map(to: w%n) map(w%data(1:w%n))
end module

program components
  use shapes
  implicit none
  type(tree) :: t
  type(view) :: w
  integer, target :: first(4), second(4)
  integer :: i, k

  first = 1
  second = 2
  t%k = 5
  t%fixed = 6
  t%p => first
  t%q => second
  allocate (t%leaves(3))
  do i = 1, 2
    allocate (t%leaves(i)%v(i), source=i)
  end do

  !$omp target
  t%leaves(2)%v(2) = t%leaves(1)%v(1) + t%k
  if (.not. allocated(t%leaves(3)%v)) t%k = 0
  !$omp end target
  if (any(t%leaves(2)%v /= [2, 6]) .or. t%k /= 0) stop 1

  ! Each is mapped by a directive of its own, and the kernel reaches both through `t`.
  !$omp target enter data map(to: t%p)
  !$omp target enter data map(to: t%q)
  first = 0
  !$omp target
  t%q = t%q + t%p + t%fixed(1)
  !$omp end target
  if (.not. associated(t%p, first) .or. any(second /= 2)) stop 2
  !$omp target exit data map(from: t%q)
  !$omp target exit data map(delete: t%p)
  if (any(second /= 9) .or. any(first /= 0)) stop 3

  ! Copying the whole leaves the pointer attached.
  !$omp target enter data map(to: t)
  !$omp target enter data map(to: t%p)
  t%k = 8
  !$omp target update to(t)
  !$omp target
  t%p(1) = t%k
  t%k = 9
  !$omp end target
  !$omp target exit data map(from: t%p)
  !$omp target exit data map(from: t)
  if (first(1) /= 8 .or. t%k /= 9 .or. .not. associated(t%p, first)) stop 4

  !$omp target map(to: t%k) map(from: t%fixed(2:3))
  t%fixed(2:3) = t%k
  t%k = -1
  !$omp end target
  if (any(t%fixed /= [6, 9, 9]) .or. t%k /= 9) stop 5

  first = 1
  w = view(2, 7, first)
  !$omp target map(from: k)
  w%data(1:w%n) = 4
  w%n = 0
  k = w%skipped
  !$omp end target
  if (any(first /= [4, 4, 1, 1]) .or. w%n /= 2 .or. k == 7) stop 6
  print '(a)', 'ok'
end program
