! A launch that is repeated sees what has changed since the last one.
module repeats
  implicit none
  type :: holder
    integer, pointer :: p(:)
  end type
contains
  subroutine add(a, step, total)
    integer :: a(:), step, total, i
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, size(a)
      a(i) = a(i) + step
      total = total + a(i)
    end do
  end
  integer function first_of(empty, n, b)
    integer :: n, empty(n), b(2)
    !$omp target map(to: empty, b) map(from: first_of)
    first_of = b(1) + sum(empty)
    b(1) = 0
    !$omp end target
  end
  integer function lowest(p)
    integer, pointer :: p(:)
    !$omp target map(from: lowest)
    lowest = lbound(p, 1)
    !$omp end target
  end
end

program main
  use repeats
  implicit none
  integer, target :: a(6), b(6)
  integer, pointer :: p(:)
  integer :: round, total, fresh(2), own(2), seen
  type(holder) :: h

  ! Values, copies in both directions, and whether the data is present.
  a = 0
  total = 0
  do round = 1, 12
    if (round == 4) then
      !$omp target enter data map(to: a)
    else if (round == 8) then
      if (any(a /= 6)) error stop 1
      !$omp target exit data map(from: a)
    end if
    call add(a, round, total)
  end do
  if (any(a /= 78) .or. total /= 6*364) error stop 2

  ! The same bytes, under a descriptor that differs.
  !$omp target data map(a, b)
  do round = 1, 6
    p(round/2:) => a
    if (lowest(p) /= round/2) error stop 3
  end do

  ! What a kernel leaves in its own memory does not reach the next.
  own = 3
  p => a
  do round = 1, 3
    !$omp target map(from: seen) map(alloc: fresh) firstprivate(own, p)
    seen = merge(own(1), -1, fresh(1) /= 5 .and. size(p) == 6)
    fresh = 5
    own = 0
    p => p(2:)
    !$omp end target
    if (seen /= 2 + round) error stop 4
    own = own + 1
  end do
  !$omp end target data

  ! What a kernel only reads is copied again when it has changed.
  do round = 1, 9
    own = round/3
    !$omp target map(to: own) map(from: seen)
    seen = own(2)
    !$omp end target
    if (seen /= round/3) error stop 6
  end do

  ! What it changes is copied again, though an empty array that it only reads has the same address.
  own = 4
  do round = 1, 4
    if (first_of(own, own(2) - 4, own) /= 4) error stop 7
  end do

  ! A component that points elsewhere in turn.
  a = 1
  b = 2
  !$omp target data map(to: h, a, b)
  do round = 1, 9
    h%p => a
    if (mod(round, 3) == 0) h%p => b
    !$omp target map(from: seen) map(h%p)
    seen = h%p(1)
    !$omp end target
    if (seen /= merge(2, 1, mod(round, 3) == 0)) error stop 5
  end do
  !$omp end target data
  print '(a)', 'ok'
end
