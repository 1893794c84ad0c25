! workdistribute, depobj, nowait with a value, and updates of sections that have a stride.
program later_directives
  use omp_lib
  implicit none
  type holder
    integer, pointer :: data(:, :)
  end type
  type(holder) :: h
  integer, allocatable :: a(:)
  integer :: i, b(8), total
  integer(omp_depend_kind) :: object
  logical :: deferred
  b = 1
  !$omp target teams workdistribute num_teams(3) map(b, total)
  b = b + 1
  total = sum(b)
  !$omp end target teams workdistribute
  if (any(b /= 2) .or. total /= 16) stop 1

  deferred = total > 0
  !$omp depobj(object) depend(inout: b)
  !$omp target nowait(deferred) depend(depobj: object) map(b)
  b(1) = 5
  !$omp end target
  !$omp depobj(object) update(in)
  !$omp taskwait depend(depobj: object)
  !$omp depobj(object) destroy
  if (b(1) /= 5) stop 2

  allocate (h%data(0:3, 3), source=0)
  a = [(0, i = 1, 7)]
  !$omp target data map(to: h%data, a)
  !$omp target map(h%data)
  h%data = 1
  a = 1
  !$omp end target
  !$omp target update from(h%data(1::2, 3:1:-2), a(2::3))
  if (any(reshape(h%data, [12]) /= [0, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 1]) .or. any(a /= [0, 1, 0, 0, 1, 0, 0])) stop 3
  h%data = 7
  !$omp target update to(h%data(::3, 2))
  !$omp target update from(h%data)
  !$omp end target data
  if (any(h%data(:, 2) /= [7, 1, 1, 7]) .or. sum(h%data) /= 24) stop 4
  print '(a)', 'ok'
end program
